#include "model/interpretation/steps/steps.h"

#include "model/core/error.h"
#include "model/core/statistics.h"
#include "model/core/text/pattern.h"
#include "model/core/text/text.h"
#include "model/interpretation/steps/candidates.h"
#include "model/interpretation/steps/step_ranges.h"
#include "model/trace/short_name.h"

#include <fmt/core.h>

#include <cmath>

namespace ks {
namespace {

constexpr std::string_view kCandidatePrefix = "candidate:", kKernelPrefix = "kernel:";

/// The launches that hold a kernel in whose name `expression` is found.
std::vector<std::size_t> launchesOfKernel(const StepEvidence& evidence, const LaunchSequence& launches,
                                          const std::string& expression) {
    const Trace& trace = evidence.trace;
    const Pattern pattern(expression);
    std::vector<std::optional<bool>> verdicts(trace.strings.size());
    std::vector<bool> isBoundary(trace.events.size());
    for (const GpuEvent& gpu : trace.gpuEvents) {
        const std::string_view name = trace.nameOf(gpu.event);
        std::optional<bool>& verdict = verdicts[trace.events.name[gpu.event]];
        if (!verdict) verdict = pattern.foundIn(name) || pattern.foundIn(shortName(name));
        if (*verdict) isBoundary[gpu.launch != kNoEvent ? gpu.launch : gpu.event] = true;
    }
    std::vector<std::size_t> found;
    for (std::size_t i = 0; i < launches.size(); ++i) {
        if (isBoundary[launches[i].event]) found.push_back(i);
    }
    return found;
}

StepCandidate candidateOfKernel(const StepEvidence& evidence, const LaunchSequence& launches,
                                const std::string& expression) {
    const std::vector<std::size_t> starts = launchesOfKernel(evidence, launches, expression);
    if (starts.size() < 2)
        throw Error("{}: has {} of a kernel whose name matches '{}', and steps need at least two",
                    evidence.trace.source, counted(starts.size(), "launch"), expression);
    StepCandidate candidate{.source = StepSource::Detected};
    for (std::size_t i = 0; i + 1 < starts.size(); ++i) candidate.passes.push_back({starts[i], starts[i + 1]});
    candidate.passes.push_back(
        {starts.back(), std::min(launches.size(), starts.back() + candidate.passes.back().size())});
    return candidate;
}

StepCandidate candidateOfUsersRanges(const StepEvidence& evidence, const std::string& expression) {
    std::vector<EventId> ranges = findRanges(evidence, expression);
    if (ranges.empty()) throw Error("{}: has no host range whose name matches '{}'", evidence.trace.source, expression);
    return {.source = StepSource::Ranges, .ranges = std::move(ranges)};
}

std::string methodOfDetection(const StepCandidate& candidate, bool wasChosen) {
    constexpr double kSureScore = 4; // A loop whose passes have a marked end.
    std::string method = fmt::format("Found in the launches: a{} repeats.", candidate.description.substr(1));
    const auto ending = std::ranges::find_if(
        candidate.tests, [](const LoopTest& test) { return test.name == "optimiser" || test.name == "closing wait"; });
    if (const auto code = std::ranges::find(candidate.tests, "code", &LoopTest::name); code != candidate.tests.end())
        method += ' ' + code->reason;
    if (ending != candidate.tests.end()) method += ' ' + ending->reason;
    if (!wasChosen && scoreOf(candidate.tests) < kSureScore) method += " That is a guess; you can choose another step.";
    return method;
}

std::string methodOf(const Trace& trace, const StepCandidate& candidate, const StepRule& rule) {
    const bool wasChosen = rule.mode == StepRule::Mode::Candidate;
    switch (candidate.source) {
    case StepSource::Markers: return "Marked by the profiler.";
    case StepSource::Ranges:
        return fmt::format("Marked by ranges such as `{}`.", elided(trace.nameOf(candidate.ranges.front()), 60));
    case StepSource::Detected:
        return rule.mode == StepRule::Mode::Kernel ? "Each step begins with the kernel that you chose."
                                                   : methodOfDetection(candidate, wasChosen);
    case StepSource::None: break;
    }
    return wasChosen ? "All of the trace is taken as one step." : "No loop was found, so all of the trace is one step.";
}

StepCandidate candidateFor(const StepEvidence& evidence, const StepRule& rule,
                           std::optional<LaunchSequence>& launches) {
    if (rule.mode == StepRule::Mode::Ranges) return candidateOfUsersRanges(evidence, rule.expression);
    if (rule.mode == StepRule::Mode::Kernel)
        return candidateOfKernel(evidence, launches.emplace(evidence), rule.expression);
    std::optional<StepCandidate> stated = rule.candidate == 0 ? statedCandidate(evidence) : std::nullopt;
    if (rule.mode == StepRule::Mode::Markers)
        return stated && stated->source == StepSource::Markers ? std::move(*stated) : StepCandidate();
    if (stated) return std::move(*stated);
    std::vector<StepCandidate> all = findCandidates(evidence, launches.emplace(evidence));
    if (rule.candidate >= all.size())
        throw Error("{}: has {} for the step; `kernelscope steps` lists them", evidence.trace.source,
                    counted(all.size(), "candidate"));
    return std::move(all[rule.candidate]);
}

} // namespace

StepRule StepRule::parse(const std::string& text) {
    if (text.empty() || text == "auto") return {};
    if (text == "markers") return {.mode = Mode::Markers};
    if (text.starts_with(kCandidatePrefix)) {
        static const Pattern number("^candidate:([1-9]\\d{0,5})$");
        if (!number.foundIn(text)) throw Error("expected candidate:N, with N from 1, but found '{}'", text);
        return {.mode = Mode::Candidate, .candidate = std::stoul(number.capture(text)) - 1};
    }
    const bool isKernel = text.starts_with(kKernelPrefix);
    const StepRule rule{.mode = isKernel ? Mode::Kernel : Mode::Ranges,
                        .expression = text.substr(isKernel ? kKernelPrefix.size() : 0)};
    const Pattern checked(rule.expression);
    return rule;
}

std::string StepRule::text() const {
    switch (mode) {
    case Mode::Markers: return "markers";
    case Mode::Ranges: return expression;
    case Mode::Kernel: return fmt::format("{}{}", kKernelPrefix, expression);
    case Mode::Candidate: return fmt::format("{}{}", kCandidatePrefix, candidate + 1);
    case Mode::Auto: break;
    }
    return "auto";
}

double Steps::medianPeriodNs(Phase phase) const {
    std::vector<double> periodsNs;
    for (const Step& step : all) {
        if (step.phase == phase) periodsNs.push_back(static_cast<double>(step.period.lengthNs()));
    }
    return median(std::move(periodsNs));
}

double Steps::meanStepNs(Phase phase) const {
    double totalNs = 0, count = 0;
    for (std::size_t i = 0; i < all.size(); ++i) {
        if (all[i].phase != phase || (phase != Phase::Other && !account.holds(i))) continue;
        totalNs += static_cast<double>(all[i].period.lengthNs());
        ++count;
    }
    for (const Interruption& interruption : account.interruptions) {
        if (!interruption.isInStep && countsFor(phase, interruption))
            totalNs += static_cast<double>(interruption.range.lengthNs());
    }
    return count > 0 ? totalNs / count : medianPeriodNs(phase);
}

bool Steps::countsFor(Phase phase, const Interruption& interruption) const {
    if (all[interruption.step].phase != phase) return false;
    const InterruptionKind kind = account.groups[interruption.group].kind;
    const bool isWaiting = kind == InterruptionKind::Unrecorded || kind == InterruptionKind::Request;
    return interruption.isInStep || (phase == Phase::Step && !isWaiting);
}

double Steps::typicalPartOf(double givenNs) const {
    const double interruptedNs = account.judgedInterruptionNs();
    if (interruptedNs == 0) return givenNs;
    const double typicalNs = medianPeriodNs(phases.front()), meanNs = typicalNs + interruptedNs;
    const bool isNearerTheMean = givenNs * givenNs > typicalNs * meanNs;
    return isNearerTheMean ? givenNs * typicalNs / meanNs : givenNs;
}

Steps findSteps(const StepEvidence& evidence, const StepRule& rule) {
    std::optional<LaunchSequence> launches;
    const StepCandidate candidate = candidateFor(evidence, rule, launches);
    Steps steps = stepsOf(evidence, candidate, launches);
    steps.method = methodOf(evidence.trace, candidate, rule);
    if (rule.mode == StepRule::Mode::Auto || rule.mode == StepRule::Mode::Candidate) steps.candidate = rule.candidate;
    std::ranges::stable_partition(steps.phases, [&](Phase phase) { return phase == rule.mainPhase; });
    return steps;
}

} // namespace ks
