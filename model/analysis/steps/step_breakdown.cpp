#include "model/analysis/steps/step_breakdown.h"

#include "model/analysis/host/idle_causes.h"
#include "model/core/block_sort.h"
#include "model/core/statistics.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <unordered_map>
#include <utility>

namespace ks {
namespace {

/// More than anyone scrolls through, and few enough for a heap to keep cheaply.
constexpr std::size_t kMostGaps = 500;

/// Sweeps one device's events, by start, and gives each moment of each window to one part.
class DeviceSweep {
public:
    struct Shared {
        const Interpretation& meaning;
        IdleExplainer explainer;
        StepBreakdown& result;
        std::unordered_map<std::uint64_t, IdleOwner> owners;
    };

    DeviceSweep(Shared& shared, std::size_t device, const std::vector<std::pair<std::size_t, TimeRange>>& windows)
        : m_shared(shared), m_trace(shared.meaning.trace()), m_device(device), m_windows(windows),
          m_nowNs(windows.front().second.beginNs) {
        for (const auto& [step, range] : windows) {
            m_endNs = std::max(m_endNs, range.endNs);
            splits.push_back(
                {{.wallNs = static_cast<double>(range.lengthNs())}, step, device, shared.meaning.steps()[step].name});
        }
    }

    void add(const GpuEvent& gpu, bool isCommunication) {
        const TimeRange range = m_trace.events.range(gpu.event);
        advanceTo(range.beginNs, &gpu);
        std::int64_t& untilNs = isCommunication                                  ? m_communicationUntilNs
                                : m_trace.events.role[gpu.event] == Role::Memcpy ? m_copyUntilNs
                                                                                 : m_computeUntilNs;
        if (isCommunication)
            spread({std::max(range.beginNs, untilNs), range.endNs},
                   [](TimeSplit& split) -> double& { return split.allCommunicationNs; });
        untilNs = std::max(untilNs, range.endNs);
        if (m_last == nullptr || range.endNs >= m_trace.events.endNs(m_last->event)) m_last = &gpu;
        m_stretch.push_back(m_trace.indexOf(gpu));
    }

    void finish() {
        advanceTo(m_endNs, nullptr);
        endStretch(true);
    }

    std::vector<StepSplit> splits;

private:
    /// Returns how much of `range` lies in the windows.
    template <class Part>
    std::int64_t spread(TimeRange range, Part part) {
        std::int64_t totalNs = 0;
        for (std::size_t i = m_firstOpen; i < m_windows.size() && m_windows[i].second.beginNs < range.endNs; ++i) {
            const TimeRange window = m_windows[i].second;
            const std::int64_t sharedNs = std::max<std::int64_t>(0, std::min(range.endNs, window.endNs) -
                                                                        std::max(range.beginNs, window.beginNs));
            part(splits[i]) += static_cast<double>(sharedNs);
            totalNs += sharedNs;
        }
        return totalNs;
    }

    void advanceTo(std::int64_t timeNs, const GpuEvent* next) {
        const std::pair<std::int64_t, double TimeSplit::*> layers[] = {
            {m_computeUntilNs, &TimeSplit::computeNs},
            {m_communicationUntilNs, &TimeSplit::communicationNs},
            {m_copyUntilNs, &TimeSplit::copyNs}};
        for (const auto& layer : layers) {
            const std::int64_t endNs = std::min(layer.first, timeNs);
            if (endNs > m_nowNs)
                spread({std::exchange(m_nowNs, endNs), endNs},
                       [&](TimeSplit& split) -> double& { return split.*layer.second; });
        }
        if (timeNs > m_nowNs && m_nowNs < m_endNs) addGap({m_nowNs, timeNs}, next);
        m_nowNs = std::max(m_nowNs, timeNs);
        while (m_firstOpen < m_windows.size() && m_windows[m_firstOpen].second.endNs <= m_nowNs) ++m_firstOpen;
    }

    void addGap(TimeRange gap, const GpuEvent* next) {
        const IdlePiece* largest = nullptr;
        std::int64_t largestNs = 0;
        const std::vector<IdlePiece>& pieces = m_shared.explainer.explain(gap, m_last, next);
        for (const IdlePiece& piece : pieces) {
            const std::int64_t ns = spread(piece.range, [&](TimeSplit& split) -> double& {
                return split.idleNs[static_cast<std::size_t>(piece.cause)];
            });
            if (ns == 0) continue;
            if (ns > largestNs) std::tie(largest, largestNs) = std::pair(&piece, ns);
            const StringId name = piece.owner != kNoEvent ? m_trace.events.name[piece.owner] : kEmptyString;
            IdleOwner& owner = m_shared.owners[std::uint64_t{name} << 8 | static_cast<unsigned>(piece.cause) << 1 |
                                               (piece.isRange ? 1 : 0)];
            if (owner.gaps++ == 0)
                owner = {piece.cause,
                         ownerName(piece),
                         piece.isRange,
                         0,
                         1,
                         {},
                         kNoEvent,
                         piece.owner != kNoEvent ? m_trace.events.kind[piece.owner] : Kind::Plain};
            owner.nsPerStep += static_cast<double>(ns);
            if (piece.range.lengthNs() > owner.longest.lengthNs())
                std::tie(owner.longest, owner.event) = std::pair(piece.range, eventOf(piece, next));
        }
        if (pieces.front().cause <= IdleCause::Synchronisation)
            endStretch(pieces.front().cause == IdleCause::Synchronisation);
        if (largest != nullptr) keepIfLong(gap, *largest, next);
    }

    /// Faster kernels only lengthen a gap in which the host is late. They do bring forward the end of a
    /// synchronisation.
    void endStretch(bool isCritical) {
        for (const std::size_t index : m_stretch) m_shared.result.critical[index] = isCritical;
        m_stretch.clear();
    }

    void keepIfLong(TimeRange gap, const IdlePiece& largest, const GpuEvent* next) {
        std::vector<IdleGap>& gaps = m_shared.result.longestGaps;
        const auto longer = [](const IdleGap& a, const IdleGap& b) { return a.range.lengthNs() > b.range.lengthNs(); };
        if (gaps.size() == kMostGaps) {
            if (gap.lengthNs() <= gaps.front().range.lengthNs()) return;
            std::ranges::pop_heap(gaps, longer);
            gaps.pop_back();
        }
        gaps.push_back({gap, m_device, largest.cause, ownerName(largest), eventOf(largest, next)});
        std::ranges::push_heap(gaps, longer);
    }

    EventId eventOf(const IdlePiece& piece, const GpuEvent* next) const {
        const GpuEvent* neighbour = next != nullptr ? next : m_last;
        return piece.owner != kNoEvent ? piece.owner : neighbour != nullptr ? neighbour->event : kNoEvent;
    }

    std::string ownerName(const IdlePiece& piece) const {
        if (piece.owner != kNoEvent) return std::string(m_trace.nameOf(piece.owner));
        return piece.cause == IdleCause::HostLate ? "(between operators)" : "";
    }

    Shared& m_shared;
    const Trace& m_trace;
    std::size_t m_device;
    const std::vector<std::pair<std::size_t, TimeRange>>& m_windows;
    std::size_t m_firstOpen = 0;
    std::int64_t m_nowNs, m_endNs = INT64_MIN;
    std::int64_t m_computeUntilNs = INT64_MIN, m_communicationUntilNs = INT64_MIN, m_copyUntilNs = INT64_MIN;
    const GpuEvent* m_last = nullptr;   ///< The one that ends latest so far.
    std::vector<std::size_t> m_stretch; ///< Since the host last let the device run dry.
};

std::vector<std::pair<std::size_t, TimeRange>> windowsOf(const Interpretation& meaning, const Filter& filter) {
    std::vector<std::pair<std::size_t, TimeRange>> windows;
    for (std::size_t step = 0; step < meaning.steps().size(); ++step) {
        TimeRange range = meaning.steps()[step].range;
        if (filter.range)
            range = {std::max(range.beginNs, filter.range->beginNs), std::min(range.endNs, filter.range->endNs)};
        if (filter.step.value_or(step) == step && range.lengthNs() > 0) windows.emplace_back(step, range);
    }
    return windows;
}

void measureQueue(const Interpretation& meaning, const std::vector<const GpuEvent*>& events,
                  std::vector<StepSplit>& splits, const Progress& progress) {
    const Trace& trace = meaning.trace();
    std::vector<std::int64_t> calledNs;
    for (const GpuEvent* gpu : events) {
        if (gpu->launch != kNoEvent) calledNs.push_back(trace.events.startNs[gpu->launch]);
    }
    blockSort(calledNs, std::less(), progress);
    std::vector<std::vector<double>> delaysNs(splits.size());
    std::size_t called = 0, started = 0;
    for (const GpuEvent* gpu : events) {
        if (gpu->launch == kNoEvent) continue;
        const std::int64_t startNs = trace.events.startNs[gpu->event];
        while (called < calledNs.size() && calledNs[called] <= startNs) ++called;
        ++started;
        const auto split =
            std::ranges::lower_bound(splits, static_cast<std::size_t>(meaning.stepOf(*gpu)), {}, &StepSplit::step);
        if (split == splits.end() || split->step != static_cast<std::size_t>(meaning.stepOf(*gpu))) continue;
        const std::size_t depth = called - std::min(called, started);
        split->deepestQueue = std::max(split->deepestQueue, depth);
        split->meanQueueDepth = split->meanQueueDepth.value_or(0) + static_cast<double>(depth);
        delaysNs[split - splits.begin()].push_back(static_cast<double>(startNs - trace.events.startNs[gpu->launch]));
    }
    for (std::size_t i = 0; i < splits.size(); ++i) {
        if (delaysNs[i].empty()) continue;
        *splits[i].meanQueueDepth /= static_cast<double>(delaysNs[i].size());
        splits[i].medianLaunchDelayNs = median(std::move(delaysNs[i]));
    }
}

/// Unusual is over three robust deviations, and a fifth, from the median. Slow ones at the start are warm-up.
std::vector<StepSplit::Mark> markSteps(const Interpretation& meaning) {
    std::vector<StepSplit::Mark> marks(meaning.steps().size());
    if (marks.size() < 3) return marks;
    std::vector<double> wallsNs;
    wallsNs.reserve(marks.size());
    for (const Step& step : meaning.steps()) wallsNs.push_back(static_cast<double>(step.range.lengthNs()));
    const double usualNs = median(wallsNs), limitNs = std::max(3 * robustDeviation(wallsNs), usualNs / 5);
    for (std::size_t i = 0; i < marks.size(); ++i) {
        if (std::abs(wallsNs[i] - usualNs) <= limitNs) continue;
        const bool isWarming = wallsNs[i] > usualNs && (i == 0 || marks[i - 1] == StepSplit::Mark::WarmUp);
        marks[i] = isWarming ? StepSplit::Mark::WarmUp : StepSplit::Mark::Outlier;
    }
    return marks;
}

} // namespace

double TimeSplit::idleTotalNs() const { return std::reduce(idleNs.begin(), idleNs.end()); }

std::optional<double> TimeSplit::overlapPercent() const {
    return allCommunicationNs > 0 ? std::optional(100 * (1 - communicationNs / allCommunicationNs)) : std::nullopt;
}

void TimeSplit::add(const TimeSplit& other, double weight) {
    for (const auto part : {&TimeSplit::wallNs, &TimeSplit::computeNs, &TimeSplit::communicationNs, &TimeSplit::copyNs,
                            &TimeSplit::allCommunicationNs})
        this->*part += weight * other.*part;
    for (std::size_t cause = 0; cause < kIdleCauses; ++cause) idleNs[cause] += weight * other.idleNs[cause];
}

const char* nameOf(StepSplit::Mark mark) {
    return mark == StepSplit::Mark::WarmUp ? "warm-up" : mark == StepSplit::Mark::Outlier ? "outlier" : "";
}

StepBreakdown breakDownSteps(const Interpretation& meaning, const Filter& filter, const Progress& progress) {
    const Trace& trace = meaning.trace();
    constexpr std::size_t kMostRows = 2'000'000; // Steps times devices; it bounds the memory of a malformed trace.
    const auto windows = windowsOf(meaning, filter);
    StepBreakdown result{.stepCount = windows.size(), .critical = CriticalEvents(trace.gpuEvents.size(), true)};
    if (windows.empty() || trace.gpuEvents.empty() || trace.hasRoundedTimes) return result;
    std::vector<std::vector<const GpuEvent*>> byDevice(trace.devices.size());
    for (const GpuEvent& gpu : trace.gpuEvents) {
        if (filter.device.value_or(gpu.device) == gpu.device && trace.isPlaced(gpu.event))
            byDevice[gpu.device].push_back(&gpu);
    }
    DeviceSweep::Shared shared{meaning, IdleExplainer(trace, progress), result};
    const CategoryId communication = meaning.categoryNamed("communication");
    for (std::size_t device = 0; device < byDevice.size() && result.steps.size() < kMostRows; ++device) {
        if (byDevice[device].empty()) continue;
        DeviceSweep sweep(shared, device, windows);
        for (const GpuEvent* gpu : byDevice[device]) {
            progress.checkCancel();
            sweep.add(*gpu, meaning.categoryIdOf(*gpu) == communication);
        }
        sweep.finish();
        measureQueue(meaning, byDevice[device], sweep.splits, progress);
        std::ranges::move(sweep.splits, std::back_inserter(result.steps));
        ++result.deviceCount;
    }
    std::ranges::stable_sort(result.steps, {}, &StepSplit::step);
    const std::vector<StepSplit::Mark> marks = markSteps(meaning);
    const double weight = 1 / static_cast<double>(std::max<std::size_t>(1, result.steps.size()));
    for (StepSplit& split : result.steps) {
        split.mark = marks[split.step];
        result.mean.add(split, weight);
    }
    for (auto& entry : shared.owners) result.owners.emplace_back(std::move(entry.second)).nsPerStep *= weight;
    std::ranges::sort(result.owners, [](const IdleOwner& a, const IdleOwner& b) {
        return std::tie(b.nsPerStep, a.name, a.cause) < std::tie(a.nsPerStep, b.name, b.cause);
    });
    std::ranges::sort(result.longestGaps, {},
                      [](const IdleGap& gap) { return std::pair(-gap.range.lengthNs(), gap.range.beginNs); });
    return result;
}

} // namespace ks
