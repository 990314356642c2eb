#pragma once

#include "model/interpretation/classification.h"
#include "model/interpretation/dependencies.h"
#include "model/interpretation/steps/account.h"

namespace ks {

constexpr std::int32_t kOutsideSteps = -1;

enum class Phase : std::uint8_t { Step, Prefill, Decode, Other };
constexpr const char* kPhases[] = {"step", "prefill", "decode", "other"};
inline const char* nameOf(Phase phase) { return kPhases[static_cast<std::size_t>(phase)]; }

enum class StepMark : std::uint8_t { Usual, WarmUp, Outlier };
constexpr const char* kStepMarks[] = {"", "warm-up", "outlier"};
inline const char* nameOf(StepMark mark) { return kStepMarks[static_cast<std::size_t>(mark)]; }

/// One pass of the program's loop.
struct Step {
    std::string name;
    TimeRange range; ///< On the host.
    Phase phase = Phase::Step;
    TrackId thread = 0; ///< On which that range ends.
    std::optional<double> batch, tokens;
    std::optional<double> generating; ///< The requests of a server's batch that are past their prompts.
    /// For a round of speculative decoding: the tokens that were drafted for each request, or 0 if that is unknown.
    std::optional<double> drafts;
    /// Until both its range and its GPU work have ended: from the end of the step before, if it follows that.
    TimeRange period;
    bool followsPrevious = false;
    std::int64_t gpuTimeNs = 0;
    StepMark mark = StepMark::Usual;
    std::int64_t interruptedNs = 0; ///< Of its period.
    /// Whether its period counts towards what limits the loop: it is no warm-up, and any interruption in it recurs.
    bool isJudged = true;

    bool isTypical() const { return mark != StepMark::WarmUp && interruptedNs == 0; }
};

/// By its whole name, or by the number that ends it.
inline bool isNamed(const std::string& step, const std::string& given) {
    return step == given || step.ends_with('#' + given) || step.ends_with(' ' + given);
}

/// What makes a step.
struct StepRule {
    enum class Mode : std::uint8_t {
        Auto,      ///< The candidate with the highest score.
        Markers,   ///< The profiler's markers, or else the whole trace.
        Ranges,    ///< Each host range whose name the expression is found in.
        Kernel,    ///< From each launch of a kernel whose name it is found in.
        Candidate, ///< One of the runners-up.
    };
    Mode mode = Mode::Auto;
    std::string expression;
    std::size_t candidate = 0;      ///< From 0, the likeliest.
    std::optional<Phase> mainPhase; ///< In place of the one that takes most time.

    /// "auto", "markers", "candidate:N" from 1, "kernel:EXPRESSION" or an expression; empty for the default. Throws
    /// Error.
    static StepRule parse(const std::string& text);
    /// What parse() takes.
    std::string text() const;
    bool operator==(const StepRule&) const = default;
};

enum class StepSource : std::uint8_t { Markers, Ranges, Detected, None };
constexpr const char* kStepSources[] = {"markers", "ranges", "detected", "none"};

struct Steps {
    std::vector<Step> all; ///< By start. Where the rule finds none there is one, which covers the trace.
    StepSource source = StepSource::None;
    std::string method;                   ///< For people: how they were found, and how surely.
    std::optional<std::size_t> candidate; ///< Which they are, unless the user defined them.
    Flat<std::int32_t> ofGpuEvent;        ///< The step that launched it.
    std::vector<Phase> phases;            ///< Those that it has: most time first, but other work last.
    Account account;

    /// The median period of the phase's steps, which must have some.
    double medianPeriodNs(Phase phase) const;
    /// The loop's mean step; or for one of a server's phases, the mean of its periods in the loop.
    double meanStepNs(Phase phase) const;
    /// Whether an interruption counts towards that mean.
    bool countsFor(Phase phase, const Interruption& interruption) const;
    /// A time that the user gives for a step may be the mean, interruptions included. This leaves those out.
    double typicalPartOf(double givenNs) const;
};

/// What steps are found from.
struct StepEvidence {
    const Trace& trace;
    const Classification& classification;
    const Dependencies& dependencies;
    const Progress& progress;
};

/// Throws Error for a bad expression, or one that nothing matches.
Steps findSteps(const StepEvidence& evidence, const StepRule& rule);

} // namespace ks
