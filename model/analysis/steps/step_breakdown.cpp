#include "model/analysis/steps/step_breakdown.h"

#include "model/analysis/host/idle_causes.h"
#include "model/core/block_sort.h"
#include "model/core/parallel.h"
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
            splits.push_back({{.wallNs = static_cast<double>(range.lengthNs())},
                              step,
                              device,
                              shared.meaning.steps()[step].name,
                              StepSplit::Mark::Usual,
                              shared.meaning.steps()[step].phase});
        }
    }

    void add(const GpuEvent& gpu, bool isCommunication) {
        const TimeRange range = m_shared.meaning.dependencies().rangeOf(m_trace, gpu);
        advanceTo(range.beginNs, &gpu);
        std::int64_t& untilNs = isCommunication                                  ? m_communicationUntilNs
                                : m_trace.events.role[gpu.event] == Role::Memcpy ? m_copyUntilNs
                                                                                 : m_computeUntilNs;
        if (isCommunication)
            spread({std::max(range.beginNs, untilNs), range.endNs},
                   [](TimeSplit& split) -> double& { return split.allCommunicationNs; });
        untilNs = std::max(untilNs, range.endNs);
        if (m_last == nullptr || range.endNs >= m_shared.meaning.dependencies().rangeOf(m_trace, *m_last).endNs)
            m_last = &gpu;
    }

    void finish() { advanceTo(m_endNs, nullptr); }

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
            if (piece.cause == IdleCause::LaunchOverhead && piece.isQueued)
                spread(piece.range, [](TimeSplit& split) -> double& { return split.queuedOverheadNs; });
            creditOwner(piece, next);
        }
        if (largest != nullptr) keepIfLong(gap, *largest, next);
    }

    void creditOwner(const IdlePiece& piece, const GpuEvent* next) {
        const StringId name = piece.owner != kNoEvent ? m_trace.events.name[piece.owner] : kEmptyString;
        IdleOwner& owner =
            m_shared
                .owners[std::uint64_t{name} << 8 | static_cast<unsigned>(piece.cause) << 1 | (piece.isRange ? 1 : 0)];
        if (owner.gaps++ == 0) {
            owner = {.cause = piece.cause, .name = ownerName(piece), .isRange = piece.isRange, .gaps = 1};
            if (piece.owner != kNoEvent) owner.kind = m_trace.events.kind[piece.owner];
        }
        const auto ns = spread(piece.range, [&](const StepSplit& split) -> double& {
            const std::size_t step = split.step;
            if (owner.nsByStep.empty() || owner.nsByStep.back().first != step) owner.nsByStep.emplace_back(step, 0);
            return owner.nsByStep.back().second;
        });
        if (ns > owner.longest.lengthNs())
            std::tie(owner.longest, owner.event) = std::pair(piece.range, eventOf(piece, next));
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
    const GpuEvent* m_last = nullptr; ///< The one that ends latest so far.
};

std::vector<std::pair<std::size_t, TimeRange>> windowsOf(const Interpretation& meaning, const Filter& filter) {
    std::vector<std::pair<std::size_t, TimeRange>> windows;
    for (std::size_t step = 0; step < meaning.steps().size(); ++step) {
        TimeRange range = meaning.steps()[step].period;
        if (filter.phase && filter.phase != meaning.steps()[step].phase) continue;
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
    NearbySearch search;
    for (const GpuEvent* gpu : events) {
        if (gpu->launch == kNoEvent) continue;
        const std::int64_t startNs = trace.events.startNs[gpu->event];
        while (called < calledNs.size() && calledNs[called] <= startNs) ++called;
        ++started;
        const auto step = static_cast<std::size_t>(meaning.stepOf(*gpu));
        const auto split = search.firstFrom(splits, step, std::mem_fn(&StepSplit::step));
        if (split == splits.end() || split->step != step) continue;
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

/// Frequent outliers are how the program runs, but a rare long pause can hide among them.
std::vector<std::size_t> rareAmong(const Interpretation& meaning, std::vector<std::size_t> outliers, std::size_t steps,
                                   double usualStepNs) {
    constexpr std::size_t kRarity = 8;
    constexpr double kFarLonger = 3;
    const std::size_t most = std::max<std::size_t>(1, steps / kRarity);
    if (outliers.size() <= most) return outliers;
    const auto wallNs = [&](std::size_t step) { return static_cast<double>(meaning.steps()[step].period.lengthNs()); };
    std::vector<double> wallsNs;
    std::ranges::transform(outliers, std::back_inserter(wallsNs), wallNs);
    const double usualNs = std::max(median(std::move(wallsNs)), usualStepNs);
    std::erase_if(outliers, [&](std::size_t step) { return wallNs(step) < kFarLonger * usualNs; });
    if (outliers.size() > most) outliers.clear();
    return outliers;
}

/// Unusual is over three robust deviations, and a fifth, from its phase's median. Slow ones at the start are warm-up.
void markSteps(const Interpretation& meaning, StepBreakdown& result) {
    std::vector<StepSplit::Mark> marks(meaning.steps().size());
    result.isTypical.assign(marks.size(), true);
    for (const Phase phase : meaning.loop().phases) {
        std::vector<std::size_t> steps, outliers;
        std::vector<double> wallsNs;
        for (std::size_t i = 0; i < marks.size(); ++i) {
            if (meaning.steps()[i].phase != phase) continue;
            steps.push_back(i);
            wallsNs.push_back(static_cast<double>(meaning.steps()[i].period.lengthNs()));
        }
        if (steps.size() < 3 || phase == Phase::Other) continue;
        const double usualNs = median(wallsNs), limitNs = std::max(3 * robustDeviation(wallsNs), usualNs / 5);
        for (std::size_t i = 0; i < steps.size(); ++i) {
            if (std::abs(wallsNs[i] - usualNs) <= limitNs) continue;
            const bool isWarming = wallsNs[i] > usualNs && (i == 0 || marks[steps[i - 1]] == StepSplit::Mark::WarmUp);
            marks[steps[i]] = isWarming ? StepSplit::Mark::WarmUp : StepSplit::Mark::Outlier;
            if (isWarming)
                result.isTypical[steps[i]] = false;
            else
                outliers.push_back(steps[i]);
        }
        for (const std::size_t step : rareAmong(meaning, std::move(outliers), steps.size(), usualNs))
            result.isTypical[step] = false;
    }
    for (StepSplit& split : result.steps) split.mark = marks[split.step];
}

void summarisePhases(const Interpretation& meaning, StepBreakdown& result) {
    for (const Phase phase : meaning.loop().phases) {
        std::vector<const StepSplit*> all, typical;
        for (const StepSplit& split : result.steps) {
            if (split.phase == phase) all.push_back(&split);
        }
        if (all.empty()) continue;
        if (std::ranges::none_of(all, [&](const StepSplit* split) { return result.isTypical[split->step]; })) {
            for (const StepSplit* split : all) result.isTypical[split->step] = true; // The user chose those.
        }
        std::ranges::copy_if(all, std::back_inserter(typical),
                             [&](const StepSplit* split) { return result.isTypical[split->step]; });
        std::vector<double> wallsNs, gpuNs;
        for (std::size_t i = 0; i < all.size(); i += result.deviceCount) {
            wallsNs.push_back(static_cast<double>(meaning.steps()[all[i]->step].period.lengthNs()));
            gpuNs.push_back(static_cast<double>(meaning.steps()[all[i]->step].gpuTimeNs));
        }
        PhaseSummary& summary =
            result.phases.emplace_back(PhaseSummary{phase, wallsNs.size(), median(wallsNs), median(gpuNs)});
        for (const StepSplit* split : typical) summary.typical.add(*split, 1 / static_cast<double>(typical.size()));
        if (phase != result.phase) continue;
        result.typical = summary.typical;
        for (const StepSplit* split : all) result.mean.add(*split, 1 / static_cast<double>(all.size()));
        for (IdleOwner& owner : result.owners) {
            for (const auto& [step, ns] : owner.nsByStep) {
                if (meaning.steps()[step].phase == phase && result.isTypical[step])
                    owner.nsPerStep += ns / static_cast<double>(typical.size());
            }
        }
    }
}

} // namespace

double TimeSplit::idleTotalNs() const { return std::reduce(idleNs.begin(), idleNs.end()); }

double TimeSplit::partFor(Limit limit) const {
    switch (limit) {
    case Limit::Gpu: return computeNs + queuedOverheadNs;
    case Limit::Host: return hostNs();
    case Limit::Communication: return communicationNs;
    case Limit::Copies: return copyNs;
    default: return idleFor(IdleCause::OtherStream) + idleFor(IdleCause::Unknown);
    }
}

Limit TimeSplit::limit() const {
    return std::ranges::max({Limit::Unknown, Limit::Gpu, Limit::Host, Limit::Communication, Limit::Copies}, {},
                            [&](Limit one) { return partFor(one); });
}

std::optional<double> TimeSplit::overlapPercent() const {
    return allCommunicationNs > 0 ? std::optional(100 * (1 - communicationNs / allCommunicationNs)) : std::nullopt;
}

void TimeSplit::add(const TimeSplit& other, double weight) {
    for (const auto part : {&TimeSplit::wallNs, &TimeSplit::computeNs, &TimeSplit::communicationNs, &TimeSplit::copyNs,
                            &TimeSplit::allCommunicationNs, &TimeSplit::queuedOverheadNs})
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
    StepBreakdown result{.phase = judgedPhase(meaning, filter)};
    result.stepCount = std::ranges::count(windows, result.phase,
                                          [&](const auto& window) { return meaning.steps()[window.first].phase; });
    if (windows.empty() || trace.gpuEvents.empty() || trace.hasRoundedTimes) return result;
    std::vector<std::vector<const GpuEvent*>> byDevice(trace.devices.size());
    for (const GpuEvent& gpu : trace.gpuEvents) {
        if ((filter.device ? filter.device == gpu.device : meaning.dependencies().isWorking[gpu.device]) &&
            trace.isPlaced(gpu.event))
            byDevice[gpu.device].push_back(&gpu);
    }
    DeviceSweep::Shared shared{meaning, IdleExplainer(meaning), result};
    const CategoryId communication = meaning.categoryNamed("communication");
    for (std::size_t device = 0; device < byDevice.size() && result.steps.size() < kMostRows; ++device) {
        if (byDevice[device].empty()) continue;
        DeviceSweep sweep(shared, device, windows);
        const auto sweepEvents = [&] {
            for (const GpuEvent* gpu : byDevice[device]) {
                progress.checkCancel();
                sweep.add(*gpu, meaning.categoryIdOf(*gpu) == communication);
            }
            sweep.finish();
        };
        // Each writes its own fields of the splits.
        sideBySide(sweepEvents, [&] { measureQueue(meaning, byDevice[device], sweep.splits, progress); });
        std::ranges::move(sweep.splits, std::back_inserter(result.steps));
        ++result.deviceCount;
    }
    std::ranges::stable_sort(result.steps, {}, &StepSplit::step);
    for (auto& entry : shared.owners) result.owners.push_back(std::move(entry.second));
    markSteps(meaning, result);
    summarisePhases(meaning, result);
    std::ranges::sort(result.owners, [](const IdleOwner& a, const IdleOwner& b) {
        return std::tie(b.nsPerStep, a.name, a.cause) < std::tie(a.nsPerStep, b.name, b.cause);
    });
    std::ranges::sort(result.longestGaps, {},
                      [](const IdleGap& gap) { return std::pair(-gap.range.lengthNs(), gap.range.beginNs); });
    return result;
}

} // namespace ks
