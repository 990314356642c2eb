#include "model/analysis/ranks/ranks.h"

#include <map>

namespace ks {

Summary summedOverRanks(const JobAnalysis& job) {
    Summary sum;
    const auto add = [](GpuTotal& total, const GpuTotal& part) {
        total = {total.count + part.count, total.timeNs + part.timeNs};
    };
    std::map<std::string, std::size_t> stepIndex;
    for (const RankSummary& rank : job.ranks) {
        add(sum.gpu, rank.summary.gpu);
        sum.busyNs += rank.summary.busyNs;
        sum.hasTimeline = sum.hasTimeline && rank.summary.hasTimeline;
        sum.wallNs = std::max(sum.wallNs, rank.summary.wallNs);
        for (const CategoryTotal& part : rank.summary.categories) {
            const auto found = std::ranges::find(sum.categories, part.id, &CategoryTotal::id);
            if (found == sum.categories.end())
                sum.categories.push_back(part);
            else
                add(*found, part);
        }
        for (const StepTotal& part : rank.summary.steps) {
            const auto [entry, isNew] = stepIndex.try_emplace(part.name, sum.steps.size());
            StepTotal& step = isNew ? sum.steps.emplace_back(StepTotal{{}, part.name}) : sum.steps[entry->second];
            add(step, part);
            step.wallNs = std::max(step.wallNs, part.wallNs);
        }
    }
    for (CategoryTotal& total : sum.categories) total.percent = percentOf(total.timeNs, sum.gpu.timeNs);
    std::ranges::stable_sort(sum.categories, std::greater(), &CategoryTotal::timeNs);
    return sum;
}

} // namespace ks
