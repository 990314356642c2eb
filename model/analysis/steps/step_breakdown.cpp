#include "model/analysis/steps/step_breakdown.h"

#include "model/analysis/steps/device_sweep.h"
#include "model/analysis/steps/judgement.h"
#include "model/core/statistics.h"

#include <algorithm>
#include <numeric>

namespace ks {
namespace {

/// Null if the time lies in none between two steps.
const Interruption* interruptionAt(const Account& account, std::int64_t timeNs) {
    const auto found = std::ranges::upper_bound(account.interruptions, timeNs, {},
                                                [](const Interruption& one) { return one.range.endNs; });
    return found != account.interruptions.end() && found->range.beginNs <= timeNs && !found->isInStep ? &*found
                                                                                                      : nullptr;
}

TimeRange clipped(TimeRange range, const Filter& filter) {
    if (!filter.range) return range;
    return {std::max(range.beginNs, filter.range->beginNs), std::min(range.endNs, filter.range->endNs)};
}

/// The steps in view, and what lies between them in the loop.
std::vector<StepWindow> windowsOf(const Interpretation& meaning, const Filter& filter) {
    const std::vector<Step>& steps = meaning.steps();
    const Account& account = meaning.account();
    std::vector<StepWindow> windows;
    const auto add = [&](std::size_t step, TimeRange range, bool isListed, bool isBetween) {
        const Interruption* interruption = isBetween ? interruptionAt(account, range.beginNs) : nullptr;
        const bool isWanted = interruption != nullptr && !filter.step &&
                              (!filter.phase || meaning.loop().countsFor(*filter.phase, *interruption));
        range = clipped(range, filter);
        if ((isListed || isWanted) && range.lengthNs() > 0)
            windows.push_back({.step = step, .range = range, .isListed = isListed, .interruption = interruption});
    };
    for (std::size_t i = 0; i < steps.size(); ++i) {
        if (i > 0 && !steps[i].followsPrevious)
            add(i, {steps[i - 1].period.endNs, steps[i].period.beginNs}, false, true);
        const bool isListed = filter.phase.value_or(steps[i].phase) == steps[i].phase && filter.step.value_or(i) == i;
        add(i, steps[i].period, isListed, steps[i].phase == Phase::Other);
    }
    return windows;
}

class PhaseSummariser {
public:
    /// `splits` is by window, on the mean device.
    PhaseSummariser(const Interpretation& meaning, const Filter& filter, const std::vector<StepWindow>& windows,
                    const std::vector<TimeSplit>& splits, StepBreakdown& result)
        : m_meaning(meaning), m_filter(filter), m_windows(windows), m_splits(splits), m_result(result) {}

    void add(Phase phase) {
        std::vector<std::size_t> own;
        std::vector<double> wallsNs, gpuNs;
        for (std::size_t i = 0; i < m_windows.size(); ++i) {
            if (!m_windows[i].isListed || stepOf(i).phase != phase) continue;
            own.push_back(i);
            wallsNs.push_back(static_cast<double>(stepOf(i).period.lengthNs()));
            gpuNs.push_back(static_cast<double>(stepOf(i).gpuTimeNs));
        }
        if (own.empty()) return;
        PhaseSummary summary{
            .phase = phase, .count = own.size(), .wallNs = median(wallsNs), .gpuTimeNs = median(gpuNs)};
        const auto isTypical = [&](std::size_t window) { return stepOf(window).isTypical(); };
        const bool hasTypical = std::ranges::any_of(own, isTypical);
        const bool isChosen = m_filter.step || m_filter.range || !hasTypical;
        if (!isChosen) std::erase_if(own, [&](std::size_t window) { return stepOf(window).mark == StepMark::WarmUp; });
        const auto typicalCount =
            static_cast<double>(hasTypical ? std::ranges::count_if(own, isTypical) : std::ssize(own));
        for (const std::size_t window : own) {
            if (hasTypical && !isTypical(window)) continue;
            m_result.isTypical[m_windows[window].step] = true;
            summary.typical.add(m_splits[window], 1 / typicalCount);
        }
        addMeans(own, isChosen, summary);
        const bool isJudged = phase == m_result.phase;
        summary.judgement = judge(m_meaning, summary, isJudged, !isChosen && !m_filter.device);
        m_result.phases.push_back(summary);
        if (!isJudged) return;
        m_result.mean = summary.mean;
        m_result.judged = summary.judged;
        m_result.typical = summary.typical;
        m_result.judgement = summary.judgement;
        addOwners(phase, typicalCount * static_cast<double>(m_result.deviceCount));
        if (hasTypical) addInterruptions(phase, static_cast<double>(own.size()));
    }

private:
    const Step& stepOf(std::size_t window) const { return m_meaning.steps()[m_windows[window].step]; }

    /// All that the user chose to look at is judged.
    void addMeans(const std::vector<std::size_t>& own, bool isChosen, PhaseSummary& summary) const {
        const double weight = 1 / static_cast<double>(own.size());
        for (const std::size_t window : own) {
            summary.mean.add(m_splits[window], weight);
            const bool counts = isChosen || stepOf(window).isJudged || summary.phase == Phase::Other;
            summary.judged.add(counts ? m_splits[window] : summary.typical, weight);
        }
        for (std::size_t i = 0; i < m_windows.size(); ++i) {
            const Interruption* interruption = m_windows[i].interruption;
            if (interruption == nullptr || !m_meaning.loop().countsFor(summary.phase, *interruption)) continue;
            summary.mean.add(m_splits[i], weight);
            if (isChosen || m_meaning.account().groups[interruption->group].isJudged())
                summary.judged.add(m_splits[i], weight);
        }
    }

    void addOwners(Phase phase, double typicalSplits) {
        for (IdleOwner& owner : m_result.owners) {
            for (const auto& [step, ns] : owner.nsByStep) {
                if (m_meaning.steps()[step].phase == phase && m_result.isTypical[step])
                    owner.nsPerStep += ns / typicalSplits;
            }
        }
    }

    void addInterruptions(Phase phase, double steps) {
        for (const Interruption& interruption : m_meaning.account().interruptions) {
            if (m_filter.step || !m_meaning.loop().countsFor(phase, interruption)) continue;
            const auto ns = static_cast<double>(clipped(interruption.range, m_filter).lengthNs());
            m_result.interruptionsNs[interruption.group] += std::max(0.0, ns) / steps;
        }
    }

    const Interpretation& m_meaning;
    const Filter& m_filter;
    const std::vector<StepWindow>& m_windows;
    const std::vector<TimeSplit>& m_splits;
    StepBreakdown& m_result;
};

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
    const auto sizeOf = [&](Limit one) { return partFor(one); };
    const Limit largest =
        std::ranges::max({Limit::Unknown, Limit::Gpu, Limit::Host, Limit::Communication, Limit::Copies}, {}, sizeOf);
    if (largest != Limit::Gpu || 2 * idleTotalNs() <= wallNs) return largest;
    return 2 * hostNs() >= idleTotalNs() ? Limit::Host : Limit::Unknown;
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

StepBreakdown breakDownSteps(const Interpretation& meaning, const Filter& filter, const Progress& progress) {
    const Trace& trace = meaning.trace();
    const std::vector<StepWindow> windows = windowsOf(meaning, filter);
    StepBreakdown result{.isTypical = std::vector<bool>(meaning.steps().size()),
                         .phase = judgedPhase(meaning, filter),
                         .interruptionsNs = std::vector<double>(meaning.account().groups.size())};
    result.stepCount = std::ranges::count_if(windows, [&](const StepWindow& window) {
        return window.isListed && meaning.steps()[window.step].phase == result.phase;
    });
    if (windows.empty() || trace.gpuEvents.empty() || trace.hasRoundedTimes) return result;

    std::vector<std::vector<StepSplit>> byDevice = sweepDevices(meaning, filter.device, windows, result, progress);
    result.deviceCount = byDevice.size();
    if (byDevice.empty()) return result;
    std::vector<TimeSplit> means(windows.size());
    for (std::size_t i = 0; i < windows.size(); ++i) {
        for (std::vector<StepSplit>& splits : byDevice) {
            means[i].add(splits[i], 1 / static_cast<double>(byDevice.size()));
            if (windows[i].isListed) result.steps.push_back(std::move(splits[i]));
        }
        if (meaning.account().holds(windows[i].step)) result.loop.add(means[i], 1);
    }
    PhaseSummariser summariser(meaning, filter, windows, means, result);
    for (const Phase phase : meaning.loop().phases) summariser.add(phase);
    std::ranges::sort(result.owners, [](const IdleOwner& a, const IdleOwner& b) {
        return std::tie(b.nsPerStep, a.name, a.cause, a.isOwnWork) <
               std::tie(a.nsPerStep, b.name, b.cause, b.isOwnWork);
    });
    std::ranges::sort(result.longestGaps, {},
                      [](const IdleGap& gap) { return std::pair(-gap.range.lengthNs(), gap.range.beginNs); });
    return result;
}

} // namespace ks
