#include "model/interpretation/steps/candidates.h"

#include "model/core/text/pattern.h"
#include "model/core/text/text.h"
#include "model/interpretation/steps/loop_tests.h"
#include "model/interpretation/steps/server_steps.h"
#include "model/interpretation/steps/step_ranges.h"

#include <fmt/core.h>

#include <set>

namespace ks {
namespace {

/// More than all other tests can give.
constexpr double kStatedPoints = 100;
/// Beside the whole trace. Those further down are parts of layers.
constexpr std::size_t kMostCandidates = 6;

std::string describeRanges(const Trace& trace, const std::vector<EventId>& ranges) {
    return fmt::format("Ranges such as `{}`", elided(trace.nameOf(ranges.front()), 60));
}

/// A name that says what it counts outweighs anything that the launches show.
std::optional<LoopTest> testName(const Trace& trace, const std::vector<EventId>& ranges) {
    static const Pattern saysStep("step|iter", Pattern::Case::Ignored),
        saysBatch("batch|frame|token", Pattern::Case::Ignored);
    std::set<std::pair<StringId, StringId>> names;
    for (const EventId id : ranges)
        names.emplace(trace.tracks[trace.events.track[id]].processId, trace.events.name[id]);
    const std::string_view name = trace.nameOf(ranges.front());
    if (names.size() < 2) return std::nullopt;
    if (saysStep.foundIn(name)) return LoopTest{"name", 20, "Its name counts steps."};
    if (saysBatch.foundIn(name)) return LoopTest{"name", 16, "Its name counts inputs."};
    if (names.size() < 3 || names.size() < ranges.size()) return std::nullopt;
    return LoopTest{"name", 8, "Its name has a counter."};
}

std::optional<StepCandidate> candidateOfRanges(const Trace& trace, const LaunchSequence& launches,
                                               std::vector<EventId> ranges) {
    const std::optional<LoopTest> name = testName(trace, ranges);
    if (!name) return std::nullopt;
    Loop loop;
    for (const EventId id : ranges) {
        const std::size_t earliest = loop.passes.empty() ? 0 : loop.passes.back().end;
        const Pass pass{std::max(earliest, launches.firstFrom(trace.events.startNs[id])),
                        launches.firstFrom(trace.events.endNs(id))};
        if (pass.end > pass.begin) loop.passes.push_back(pass);
    }
    if (loop.passes.size() < 2) return std::nullopt;
    loop.usual = loop.passes[loop.passes.size() / 2];
    loop.likeness = launches.likeness(loop.usual, loop.passes[loop.passes.size() / 2 - 1], &HostLaunch::family);
    const Level level = describeLevel(launches, std::move(loop));
    if (2 * launches.shareOf(level.kernels, level.gpuNs, level.span()) < 1) return std::nullopt;
    StepCandidate candidate{.source = StepSource::Ranges,
                            .description = describeRanges(trace, ranges),
                            .tests = testAlone(trace, launches, level),
                            .ranges = std::move(ranges)};
    candidate.tests.insert(candidate.tests.begin(), *name);
    return candidate;
}

void addDetected(const StepEvidence& evidence, const LaunchSequence& launches, std::vector<StepCandidate>& all) {
    if (evidence.trace.origin.timesKernelsAlone || evidence.trace.hasRoundedTimes) return;
    std::vector<Level> levels =
        findLevels(launches, findCodeLoops(evidence.trace, launches, evidence.progress), evidence.progress);
    std::vector<std::vector<LoopTest>> tests = testLevels(evidence.trace, launches, levels);
    for (std::size_t i = 0; i < levels.size(); ++i)
        all.push_back({.source = StepSource::Detected,
                       .description = "A pass of " + counted(levels[i].total.kernels, "GPU event"),
                       .tests = std::move(tests[i]),
                       .passes = std::move(levels[i].passes)});
}

} // namespace

std::optional<StepCandidate> statedCandidate(const StepEvidence& evidence) {
    if (std::vector<EventId> markers = findMarkers(evidence); !markers.empty())
        return StepCandidate{
            .source = StepSource::Markers,
            .description = "The profiler's markers",
            .tests = {{"stated", kStatedPoints, "The program told its profiler where each step ends."}},
            .ranges = std::move(markers)};
    std::vector<EventId> ranges = findServersRanges(evidence);
    if (ranges.empty()) return std::nullopt;
    return StepCandidate{.source = StepSource::Ranges,
                         .description = describeRanges(evidence.trace, ranges),
                         .tests = {{"stated", kStatedPoints, "The server marks its own iterations."}},
                         .ranges = std::move(ranges)};
}

std::vector<StepCandidate> findCandidates(const StepEvidence& evidence, const LaunchSequence& launches) {
    std::vector<StepCandidate> all;
    if (auto stated = statedCandidate(evidence)) all.push_back(std::move(*stated));
    for (std::vector<EventId>& ranges : findCountedRanges(evidence)) {
        evidence.progress.checkCancel();
        if (auto candidate = candidateOfRanges(evidence.trace, launches, std::move(ranges)))
            all.push_back(std::move(*candidate));
    }
    addDetected(evidence, launches, all);
    const auto scoreOfOne = [](const StepCandidate& candidate) { return scoreOf(candidate.tests); };
    std::ranges::stable_sort(all, std::greater(), scoreOfOne);
    all.resize(std::min(all.size(), kMostCandidates));
    all.insert(std::ranges::lower_bound(all, 0.0, std::greater(), scoreOfOne), {.description = "The whole trace"});
    return all;
}

} // namespace ks
