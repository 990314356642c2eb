#include "model/analysis/kernels/kernel_ranking.h"

#include "model/analysis/kernels/grouper.h"
#include "model/analysis/kernels/kernel_savings.h"
#include "model/core/text/text.h"
#include "model/core/text/units.h"
#include "model/trace/short_name.h"

#include <algorithm>
#include <map>
#include <unordered_map>

namespace ks {
namespace {

void addTo(std::optional<double>& total, std::optional<double> value) {
    if (value) total = total.value_or(0) + *value;
}

class Accumulator {
public:
    void add(const Interpretation& meaning, const GpuEvent& gpu, const LaunchRate& rate, bool countsForStep) {
        const std::int64_t durationNs = meaning.trace().events.durationNs[gpu.event];
        m_metrics.add(meaning.metricsOf(gpu), static_cast<double>(durationNs));
        if (m_row.count == 0 || durationNs > m_row.longestNs)
            std::tie(m_row.longestEvent, m_row.attached) = std::pair(gpu.event, rate.attached);
        m_row.add(durationNs);
        m_row.shortestNs = std::min(m_row.shortestNs, durationNs);
        m_row.longestNs = std::max(m_row.longestNs, durationNs);
        m_timeByCategory[meaning.categoryIdOf(gpu)] += durationNs;
        addTo(m_row.flops, rate.flops);
        if (rate.flops) {
            m_flopsNs += durationNs;
            m_flopsWorkingNs += rate.workingNs;
        }
        if (rate.attached != nullptr && rate.attached->bestNs) addBenchmark(*rate.attached);
        if (countsForStep) addTo(m_row.tuningSavingNs, tuningGainNs(rate, static_cast<double>(durationNs)));
        if (countsForStep) addTo(m_row.recoverableNs, rate.recoverableNs);
        if (!rate.bytes || rate.isBorrowed) return;
        if (rate.neededBytes) m_comparedBytes += *rate.bytes;
        addTo(m_row.neededBytes, rate.neededBytes);
        m_row.source = m_row.withBytes.count == 0 ? rate.source : std::min(m_row.source, rate.source);
        m_row.withBytes.add(durationNs);
        m_bytesWorkingNs += rate.workingNs;
        addTo(m_row.bytes, rate.bytes);
        if (!rate.memoryNs) return;
        m_judgedNs += rate.workingNs;
        if (rate.isWasteful) m_wastefulNs += rate.workingNs;
        m_memoryNs += *rate.memoryNs;
        addTo(m_computeNs, rate.computeNs);
        m_roofNs += std::max(*rate.memoryNs, rate.computeNs.value_or(0));
        m_timeByBound[static_cast<std::size_t>(rate.bound)] += durationNs;
    }

    KernelRow finish(const Interpretation& meaning, std::int64_t totalNs, double steps) const {
        KernelRow row = m_row;
        row.metrics = m_metrics.result();
        row.categoryId =
            std::ranges::max_element(m_timeByCategory, {}, [](const auto& entry) { return entry.second; })->first;
        row.category = meaning.categories()[row.categoryId];
        row.percent = percentOf(row.timeNs, totalNs);
        if (m_bytesWorkingNs > 0) row.gbps = *row.bytes / m_bytesWorkingNs;
        row.waitedNs = static_cast<double>(row.withBytes.timeNs) - m_bytesWorkingNs;
        if (row.neededBytes > 0) row.excess = m_comparedBytes / *row.neededBytes;
        row.flopsPercent = percentOf(m_flopsNs, row.timeNs);
        if (m_flopsWorkingNs > 0) row.tflops = *row.flops / m_flopsWorkingNs / 1e3;
        if (m_judgedNs > 0) {
            row.percentOfBandwidth = 100 * m_memoryNs / m_judgedNs;
            if (m_computeNs) row.percentOfCompute = 100 * *m_computeNs / m_judgedNs;
            row.percentOfPeak = 100 * m_roofNs / m_judgedNs;
            row.isWasteful = 2 * m_wastefulNs > m_judgedNs;
            row.bound = static_cast<Bound>(std::ranges::max_element(m_timeByBound) - m_timeByBound.begin());
        }
        for (std::optional<double>* total : {&row.recoverableNs, &row.tuningSavingNs}) {
            if (*total) **total /= steps;
        }
        if (row.aloneNs) *row.aloneNs /= m_timedAlone;
        if (row.bestNs) *row.bestNs /= m_benchmarked;
        return row;
    }

private:
    void addBenchmark(const AttachedKernel& attached) {
        ++m_benchmarked;
        addTo(m_row.bestNs, attached.bestNs);
        if (!(attached.aloneNs > 0)) return;
        ++m_timedAlone;
        addTo(m_row.aloneNs, attached.aloneNs);
    }

    KernelRow m_row;
    MetricSum m_metrics;
    std::map<CategoryId, std::int64_t> m_timeByCategory;
    std::array<std::int64_t, 4> m_timeByBound{};
    std::int64_t m_flopsNs = 0;
    double m_flopsWorkingNs = 0, m_bytesWorkingNs = 0, m_judgedNs = 0, m_wastefulNs = 0;
    std::optional<double> m_computeNs;
    double m_comparedBytes = 0, m_memoryNs = 0, m_roofNs = 0, m_benchmarked = 0, m_timedAlone = 0;
};

bool takesLonger(const KernelRow& a, const KernelRow& b) {
    return std::tie(b.timeNs, a.name) < std::tie(a.timeNs, b.name);
}

const char* describeSource(WorkSource source) {
    switch (source) {
    case WorkSource::Copy: return "from the sizes in the file";
    case WorkSource::File: return "as the file states them";
    case WorkSource::Workload: return "from the exported workload's arguments";
    case WorkSource::Sampled: return "of DRAM traffic, from sampled counters";
    case WorkSource::Counters: return "of DRAM traffic, counted by Nsight Compute";
    case WorkSource::LowerBound: return "at least, estimated from shapes";
    default: return "estimated from shapes";
    }
}

} // namespace

KernelGroups groupKernels(const Interpretation& meaning, const Filter& filter, GroupBy by, const Progress& progress) {
    const Trace& trace = meaning.trace();
    Grouper grouper(meaning, by);
    std::unordered_map<std::uint64_t, Accumulator> byName;
    std::unordered_map<StringId, Accumulator> byGroup;
    std::int64_t totalNs = 0;
    StepCounter steps(meaning, filter);
    forEachGpuEvent(meaning, filter, progress, [&](const GpuEvent& gpu) {
        const LaunchRate rate = meaning.rateOf(gpu);
        const bool counts = steps.add(gpu);
        const StringId group = grouper.groupOf(gpu);
        byName[std::uint64_t{group} << 32 | trace.events.name[gpu.event]].add(meaning, gpu, rate, counts);
        if (by != GroupBy::Name) byGroup[group].add(meaning, gpu, rate, counts);
        totalNs += trace.events.durationNs[gpu.event];
    });

    const double stepCount = steps.count();
    const auto savings = kernelSavingsOf(meaning, judgedPhase(meaning, filter), by);
    const auto addSavings = [&](KernelRow& row, StringId group, StringId name) {
        const auto found = savings->find({std::string(grouper.labels[group]), name});
        if (found == savings->end()) return;
        const KernelSaving& saving = found->second;
        std::tie(row.stepSavingNs, row.pathNs, row.slackNs) = std::tie(saving.atRoofNs, saving.pathNs, saving.slackNs);
        if (saving.tunedNs) row.tuningSavingNs = saving.tunedNs;
    };
    KernelGroups result;
    for (const auto& [group, totals] : byGroup) {
        KernelRow& row = result.groups.emplace_back(totals.finish(meaning, totalNs, stepCount));
        row.nameId = group;
        addSavings(row, group, kEmptyString);
        row.shortName = row.name = grouper.labels[group];
    }
    std::ranges::sort(result.groups, takesLonger);
    std::vector<std::size_t> positions(grouper.labels.size());
    for (std::size_t i = 0; i < result.groups.size(); ++i) positions[result.groups[i].nameId] = i;

    std::vector<std::pair<KernelRow, std::size_t>> rows;
    rows.reserve(byName.size());
    std::vector<std::string_view> names;
    for (const auto& [key, totals] : byName) {
        progress.checkCancel();
        KernelRow& row = rows.emplace_back(totals.finish(meaning, totalNs, stepCount), positions[key >> 32]).first;
        row.nameId = static_cast<StringId>(key);
        row.name = trace.strings[row.nameId];
        addSavings(row, key >> 32, row.nameId);
        names.push_back(trace.strings[row.nameId]);
    }
    std::vector<std::string> brief = distinctShortNames(names);
    for (std::size_t i = 0; i < rows.size(); ++i) rows[i].first.shortName = std::move(brief[i]);
    std::ranges::sort(rows, takesLonger, &std::pair<KernelRow, std::size_t>::first);
    for (auto& [row, group] : rows) {
        result.kernels.push_back(std::move(row));
        result.groupOf.push_back(group);
    }
    return result;
}

std::vector<KernelRow> rankKernels(const Interpretation& meaning, const Filter& filter, const Progress& progress) {
    return groupKernels(meaning, filter, GroupBy::Name, progress).kernels;
}

std::string explainWork(const Interpretation& meaning, const KernelRow& kernel) {
    const Trace& trace = meaning.trace();
    const GpuEvent& longest = *trace.gpuEventOf(kernel.longestEvent);
    const Work& work = meaning.workOf(longest);
    if (!kernel.bytes && !meaning.sampled().empty()) return "None of these launches ran while counters were sampled.";
    if (!kernel.bytes) {
        return trace.events.role[longest.event] == Role::Kernel && !work.bytesPerBlock
                   ? work.formula
                   : "The trace does not give its size.";
    }
    std::string text = fmt::format("{} {}, in {}", formatBytes(*kernel.bytes), describeSource(kernel.source),
                                   formatTime(static_cast<double>(kernel.withBytes.timeNs) - kernel.waitedNs));
    if (kernel.withBytes.count < kernel.count)
        text += fmt::format(", for {} of its {}", kernel.withBytes.count, counted(kernel.count, "launch"));
    text += '.';
    if (kernel.waitedNs > 0)
        text += fmt::format(" That leaves out {} in which it had started early, and waited for the kernel before it.",
                            formatTime(kernel.waitedNs));
    constexpr double kOftenShared = 25;
    if (const auto shared = kernel.metrics.value(kSharedPercent); shared > kOftenShared)
        text += fmt::format(" It shares {} of its samples with other launches, so its part is a guess by time.",
                            formatPercent(*shared));
    if (kernel.excess) text += fmt::format(" Its shapes need {}.", formatBytes(*kernel.neededBytes));
    if (kernel.source <= WorkSource::Estimate || (work.flops && kernel.flops))
        text += work.formula.ends_with('.') ? ' ' + work.formula : " Its longest launch: " + work.formula + '.';
    if (meaning.creditOf(longest).isShared)
        text += " Its operator launched other kernels too, and they share that work by their time.";
    text += fmt::format(" Peak: {}.", meaning.basis().source);
    const CopyRoute route =
        kernel.name == trace.nameOf(longest.event) ? longest.route : CopyRoute::Unknown; // Not of a group.
    if (route == CopyRoute::ToDevice || route == CopyRoute::ToHost)
        text += " A copy to or from the host is limited by the link, so it is not held against that.";
    if (route == CopyRoute::WithinDevice)
        text += " A copy within the device reads and writes each byte, so half the peak is its limit.";
    if (kernel.isWasteful && kernel.percentOfPeak >= kGoodPercent)
        text += " It is not green, since a kernel can be this busy with work that a better one would not do.";
    if (kernel.isAbovePeak()) text += " Above the peak, so its data was in the cache, or its work is overstated.";
    return text;
}

} // namespace ks
