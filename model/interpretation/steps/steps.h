#pragma once

#include "model/interpretation/classification.h"
#include "model/interpretation/dependencies.h"

namespace ks {

constexpr std::int32_t kOutsideSteps = -1;

enum class Phase : std::uint8_t { Step, Prefill, Decode, Other };
constexpr const char* kPhases[] = {"step", "prefill", "decode", "other"};
inline const char* nameOf(Phase phase) { return kPhases[static_cast<std::size_t>(phase)]; }

/// One pass of the program's loop.
struct Step {
    std::string name;
    TimeRange range; ///< On the host.
    Phase phase = Phase::Step;
    TrackId thread = 0; ///< On which that range ends.
    std::optional<double> batch, tokens;
    /// Until both its range and its GPU work have ended: from the end of the step before, if it follows that.
    TimeRange period;
    bool followsPrevious = false;
    std::int64_t gpuTimeNs = 0;
};

/// By its whole name, or by the number that ends it.
inline bool isNamed(const std::string& step, const std::string& given) {
    return step == given || step.ends_with('#' + given) || step.ends_with(' ' + given);
}

/// What makes a step.
struct StepRule {
    enum class Mode : std::uint8_t {
        Auto,    ///< The profiler's markers; else ranges of a known form; else the loop in the launches.
        Markers, ///< Only the first of those.
        Ranges,
        MarkersAsDrawn ///< The markers, each with its range for a period. Totals and diffs go by this unless told.
    };
    Mode mode = Mode::Auto;
    std::string ranges;             ///< Each host range whose name this expression is found in.
    std::optional<Phase> mainPhase; ///< In place of the one that takes most time.
    bool isChosen = false;          ///< By the user, so that it holds for totals and diffs too.

    /// "auto", "markers" or an expression; empty for the default. Throws Error for a bad expression.
    static StepRule parse(const std::string& text);
    bool operator==(const StepRule&) const = default;
};

enum class StepSource : std::uint8_t { Markers, Ranges, Detected, None };
constexpr const char* kStepSources[] = {"markers", "ranges", "detected", "none"};

struct Steps {
    std::vector<Step> all; ///< By start. Where the rule finds none there is one, which covers the trace.
    StepSource source = StepSource::None;
    std::string method;            ///< For people: how they were found, and how surely.
    Flat<std::int32_t> ofGpuEvent; ///< The step that launched it.
    std::vector<Phase> phases;     ///< Those that it has: most time first, but other work last.
    std::int64_t startupNs = 0;
};

/// What steps are found from.
struct StepEvidence {
    const Trace& trace;
    const Classification& classification;
    const Dependencies& dependencies;
    const Progress& progress;
};

/// Throws Error for a bad expression, or one that no range matches.
Steps findSteps(const StepEvidence& evidence, const StepRule& rule);

} // namespace ks
