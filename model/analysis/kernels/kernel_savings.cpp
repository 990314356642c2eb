#include "model/analysis/kernels/kernel_savings.h"

#include "model/analysis/kernels/grouper.h"
#include "model/analysis/replay/step_model.h"
#include "model/core/parallel.h"

#include <fmt/core.h>

#include <algorithm>

namespace ks {
namespace {

struct Launches {
    std::vector<std::pair<NodeId, double>> atRoof, tuned;
    double recoverableNs = 0;
    KernelSaving saving;
};

KernelSavings computeSavings(const Interpretation& meaning, const StepModel& model, GroupBy by) {
    // Each saving is a replay. Past this many nodes in all, about a tenth of a second, the smallest go by the path
    // alone.
    constexpr std::size_t kMostVisits = 12'000'000;
    const Trace& trace = meaning.trace();
    const StepGraph& graph = model.graph();
    Grouper grouper(meaning, by);
    std::map<std::pair<StringId, StringId>, Launches> rows;
    const auto forRowsOf = [&](GpuIndex work, const auto& visit) {
        const GpuEvent& gpu = trace.gpuEvents[work];
        const StringId group = grouper.groupOf(gpu);
        visit(rows[{group, trace.events.name[gpu.event]}]);
        if (by != GroupBy::Name) visit(rows[{group, kEmptyString}]);
    };
    const std::vector<double> slackNs = model.slackNs();
    for (NodeId node = 0; node < graph.nodes.size(); ++node) {
        const StepGraph::Node& one = graph.nodes[node];
        if (!isOnGpu(one.kind)) continue;
        const LaunchRate rate = meaning.rateOf(trace.gpuEvents[one.work]);
        forRowsOf(one.work, [&](Launches& row) {
            if (rate.recoverableNs) row.recoverableNs += row.atRoof.emplace_back(node, *rate.recoverableNs).second;
            if (const auto gainNs = tuningGainNs(rate, one.durationNs)) row.tuned.emplace_back(node, *gainNs);
            if (one.step == model.period() && slackNs[node] < row.saving.slackNs.value_or(HUGE_VAL))
                row.saving.slackNs = slackNs[node];
        });
    }
    for (const CriticalPath::Piece& piece : model.unchanged().path.pieces) {
        if (piece.work != kNoWork) forRowsOf(piece.work, [&](Launches& row) { row.saving.pathNs += piece.timeNs; });
    }
    std::vector<Launches*> largestFirst;
    largestFirst.reserve(rows.size());
    for (auto& entry : rows) largestFirst.push_back(&entry.second);
    std::ranges::stable_sort(largestFirst, std::greater(), &Launches::recoverableNs);
    std::size_t visits = 0;
    std::vector<Launches*> replayed;
    for (Launches* row : largestFirst) {
        if (!row->tuned.empty()) row->saving.tunedNs = model.savingNs(row->tuned);
        if (row->atRoof.empty()) continue;
        const double eachStepNs = row->recoverableNs / static_cast<double>(graph.periods.size());
        if (eachStepNs > 0) visits += graph.nodes.size();
        if (eachStepNs > 0 && visits <= kMostVisits)
            replayed.push_back(row);
        else
            row->saving.atRoofNs = std::min(eachStepNs, row->saving.pathNs);
    }
    parallelFor(replayed.size(),
                [&](std::size_t i) { replayed[i]->saving.atRoofNs = model.savingNs(replayed[i]->atRoof); });
    KernelSavings savings;
    for (const auto& [key, row] : rows) savings[{std::string(grouper.labels[key.first]), key.second}] = row.saving;
    return savings;
}

} // namespace

std::optional<double> tuningGainNs(const LaunchRate& rate, double durationNs) {
    if (rate.attached == nullptr || !rate.attached->bestNs || !(rate.attached->aloneNs > 0)) return std::nullopt;
    return durationNs * (1 - *rate.attached->bestNs / *rate.attached->aloneNs);
}

std::shared_ptr<const KernelSavings> kernelSavingsOf(const Interpretation& meaning, Phase phase, GroupBy by) {
    return meaning.remembered(
        fmt::format("savings of {} by {}", nameOf(phase), kGroupings[static_cast<std::size_t>(by)]), [&] {
            const auto model = StepModel::of(meaning, phase);
            return model->isTrusted() ? computeSavings(meaning, *model, by) : KernelSavings();
        });
}

} // namespace ks
