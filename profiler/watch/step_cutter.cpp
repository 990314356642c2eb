#include "profiler/watch/step_cutter.h"

#include "model/analysis/code/host_time.h"
#include "profiler/record/step_watch.h"

#include <algorithm>

namespace ks {

namespace {

/// Steps that cannot be autotuning. A program that keeps compiling has none that are steady, so a long loop will do.
std::vector<std::size_t> stepsToLearnFrom(const Interpretation& meaning, bool isAll) {
    constexpr std::size_t kFewestSteps = 6;
    constexpr std::int64_t kLongLoopNs = 10'000'000'000;
    std::vector<std::size_t> steps = steadyStepsOf(meaning);
    if (steps.size() >= kFewestSteps && lastsLongEnough(meaning, steps)) return steps;
    steps = mainStepsOf(meaning);
    if (steps.size() >= kFewestSteps && (isAll || spanNsOf(meaning, steps) >= kLongLoopNs)) return steps;
    return {};
}

} // namespace

std::optional<StepMarker> findStepMarker(const Interpretation& meaning, bool isAll) {
    constexpr double kLeastSteadyShare = 0.8;
    const Trace& trace = meaning.trace();
    const std::vector<std::size_t> steady = stepsToLearnFrom(meaning, isAll);
    if (steady.empty()) return std::nullopt;

    struct Use {
        std::map<std::int32_t, std::int64_t> countInStep;
        std::int64_t firstStepsEndNs = 0, launches = 0, untilThen = 0;
    };
    std::map<StringId, Use> uses;
    const auto stacks = stacksOf(meaning);
    bool trains = false;
    for (const GpuEvent& gpu : trace.gpuEvents) {
        const std::int32_t step = meaning.stepOf(gpu);
        if (trace.events.role[gpu.event] != Role::Kernel) continue;
        Use& use = uses[trace.events.name[gpu.event]];
        ++use.launches;
        if (step < 0 || !std::ranges::binary_search(steady, std::size_t(step))) continue;
        ++use.countInStep[step];
        if (std::cmp_equal(step, steady.front()))
            std::tie(use.firstStepsEndNs, use.untilThen) = std::pair(trace.events.endNs(gpu.event), use.launches);
        trains = trains || meaning.categoryOf(gpu).name == "optimizer" || stacks->frames[stacks->of(gpu)].isInBackward;
    }
    // The kernel that comes most steadily, then most seldom, and then last.
    std::optional<StepMarker> best;
    std::tuple<double, std::int64_t, std::int64_t> bestScore;
    for (const auto& [name, use] : uses) {
        const auto first = use.countInStep.find(static_cast<std::int32_t>(steady.front()));
        if (first == use.countInStep.end()) continue;
        const auto alike =
            std::ranges::count_if(use.countInStep, [&](const auto& one) { return one.second == first->second; });
        const std::tuple score(static_cast<double>(alike) / static_cast<double>(steady.size()), -first->second,
                               use.firstStepsEndNs);
        if (std::get<0>(score) < kLeastSteadyShare || (best && score <= bestScore)) continue;
        best = {std::hash<std::string_view>()(trace.strings[name]), first->second, use.firstStepsEndNs,
                use.untilThen / first->second, trains};
        bestScore = score;
    }
    return best;
}

void StepCutter::add(const StreamedWork& work) {
    constexpr std::size_t kMostWaiting = 1'000'000;
    m_waiting.push_back(work);
    if (m_waiting.size() > kMostWaiting) m_waiting.pop_front();
}

void StepCutter::setMarker(const StepMarker& marker) {
    m_marker = marker;
    m_busyUntilNs = std::max(marker.sinceNs, m_open.startNs);
    m_open = {{.startNs = m_busyUntilNs}};
    m_seen = m_usualLaunches = 0;
    if (m_number == 0) m_number = marker.stepsBefore;
    std::erase_if(m_waiting, [&](const StreamedWork& work) { return work.range.beginNs < m_open.startNs; });
}

std::vector<CutStep> StepCutter::cut(std::int64_t settledNs) {
    constexpr std::int64_t kMostStepsOfOtherWork = 100, kLongestOtherWorkNs = 10'000'000'000;
    std::vector<CutStep> steps;
    if (!m_marker) return steps;
    std::ranges::stable_sort(m_waiting, {}, [](const StreamedWork& work) { return work.range.beginNs; });
    for (; !m_waiting.empty() && m_waiting.front().range.beginNs < settledNs; m_waiting.pop_front()) {
        const StreamedWork& work = m_waiting.front();
        for (; !m_resumptionsNs.empty() && m_resumptionsNs.front() <= work.range.endNs; m_resumptionsNs.pop_front()) {
            m_open = {{.startNs = work.range.beginNs}};
            m_isOpenWhole = false;
        }
        const TimeRange gap{m_busyUntilNs, work.range.beginNs};
        if (gap.lengthNs() > m_open.longestGap.lengthNs()) m_open.longestGap = gap;
        m_open.busyNs += std::max<std::int64_t>(0, work.range.endNs - std::max(work.range.beginNs, m_busyUntilNs));
        m_busyUntilNs = std::max(m_busyUntilNs, work.range.endNs);
        m_open.signature += work.shape;
        ++m_open.launches;
        m_open.durationNs = m_busyUntilNs - m_open.startNs;
        if (work.name != m_marker->name || ++m_seen < m_marker->count) continue;
        m_seen = 0;
        if (!std::exchange(m_isOpenWhole, true)) {
            m_open = {{.startNs = m_busyUntilNs}};
            m_open.followsPause = true;
            continue;
        }
        m_open.number = ++m_number;
        m_usualLaunches = m_usualLaunches > 0 ? std::min(2 * m_usualLaunches, m_open.launches) : m_open.launches;
        steps.push_back(std::exchange(m_open, {{.startNs = m_busyUntilNs}}));
    }
    if (m_open.launches > kMostStepsOfOtherWork * m_usualLaunches && m_open.durationNs > kLongestOtherWorkNs)
        m_marker.reset();
    return steps;
}

} // namespace ks
