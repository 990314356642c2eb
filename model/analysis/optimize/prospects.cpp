#include "model/analysis/optimize/prospects.h"

#include "model/analysis/replay/step_model.h"
#include "model/analysis/steps/step_breakdown.h"
#include "model/core/text/text.h"

#include <cmath>
#include <set>

namespace ks {
namespace {

/// Of the GPU's time. Halving a smaller kernel would not show in any step.
constexpr double kLeastShare = 0.001;
/// A race cannot tell a smaller gain from noise.
constexpr double kLeastHeadroom = 0.01;
/// A kernel is off the path if, made this much shorter, it passes on under a tenth of that to the step.
constexpr double kTrialShare = 0.2, kLeastPassedOn = 0.1;
/// Recording slows the host, as does a program's start. A kernel that it hides then may count later.
constexpr double kHostShare = 0.5;

struct Totals {
    std::vector<double> eachStepNs, launches;
    std::map<std::array<std::int32_t, 3>, double> byGridNs;
    double timeNs = 0, recoverableNs = 0;
    bool isWorkKnown = true;
};

StepTimes stepTimesOf(const Interpretation& meaning, std::vector<double> lengthsNs) {
    std::vector<double> busyNs, waitingNs;
    for (const StepSplit& split : breakDownSteps(meaning, {}).steps) {
        if (split.phase != meaning.mainPhase()) continue;
        busyNs.push_back(split.busyNs());
        waitingNs.push_back(split.hostNs());
    }
    if (busyNs.empty()) return {describe(std::move(lengthsNs))};
    return {describe(std::move(lengthsNs)), describe(std::move(busyNs)), median(std::move(waitingNs))};
}

/// A template costs the host more than a library's call does, so here the host is taken to be as fast as it is alone.
bool doProductsPaceStep(const Interpretation& meaning, const SteadyState& steady) {
    constexpr double kLeastShareOfStep = 0.01;
    const std::set<CategoryId> products{meaning.categoryNamed("gemm"), meaning.categoryNamed("convolution")};
    std::set<StringId> names;
    for (const GpuEvent& gpu : meaning.trace().gpuEvents) {
        if (products.contains(meaning.categoryIdOf(gpu))) names.insert(meaning.trace().events.name[gpu.event]);
    }
    std::map<std::string, double> shares;
    for (const StringId name : names) shares.emplace(meaning.trace().strings[name], kTrialShare);
    return stepSavingNs(meaning, shares).value_or(INFINITY) >= kLeastShareOfStep * steady.step.wholeNs.median;
}

} // namespace

SteadyState steadyStateOf(const Interpretation& meaning) {
    const Trace& trace = meaning.trace();
    std::vector<double> lengthsNs;
    std::map<std::int32_t, std::size_t> positions;
    for (std::size_t i = 0; meaning.hasSteps() && i < meaning.steps().size(); ++i) {
        if (meaning.steps()[i].phase != meaning.mainPhase()) continue;
        positions[static_cast<std::int32_t>(i)] = lengthsNs.size();
        lengthsNs.push_back(static_cast<double>(meaning.steps()[i].period.lengthNs()));
    }
    if (lengthsNs.size() < kSamplesForInterval)
        throw Error("{}: has {}, and telling a gain from noise takes a loop of at least {}", trace.source,
                    counted(lengthsNs.size(), "step"), kSamplesForInterval);

    std::map<StringId, Totals> totals;
    for (const GpuEvent& gpu : trace.gpuEvents) {
        const auto position = positions.find(meaning.stepOf(gpu));
        if (position == positions.end() || trace.events.role[gpu.event] != Role::Kernel) continue;
        const auto ns = static_cast<double>(trace.events.durationNs[gpu.event]);
        const std::optional<double> recoverableNs = meaning.rateOf(gpu).recoverableNs;
        Totals& kernel = totals[trace.events.name[gpu.event]];
        kernel.eachStepNs.resize(lengthsNs.size());
        kernel.eachStepNs[position->second] += ns;
        kernel.launches.resize(lengthsNs.size());
        ++kernel.launches[position->second];
        kernel.byGridNs[trace.geometries[gpu.geometry].grid] += ns;
        kernel.timeNs += ns;
        kernel.recoverableNs += recoverableNs.value_or(0);
        kernel.isWorkKnown = kernel.isWorkKnown && recoverableNs;
    }
    SteadyState steady{stepTimesOf(meaning, std::move(lengthsNs))};
    for (auto& [name, total] : totals) {
        SteadyKernel kernel{describe(std::move(total.eachStepNs)), median(std::move(total.launches)),
                            std::move(total.byGridNs)};
        if (kernel.eachStepNs.median == 0) continue; // Most steps lack it.
        for (auto& entry : kernel.shareByGrid) entry.second /= total.timeNs;
        if (total.isWorkKnown) kernel.recoverableShare = total.recoverableNs / total.timeNs;
        steady.kernels.emplace(trace.strings[name], std::move(kernel));
    }
    return steady;
}

bool haveSameStep(const SteadyState& before, const SteadyState& after, double templateLaunches) {
    std::size_t shared = 0, asOften = 0;
    double added = 0;
    for (const auto& [name, kernel] : after.kernels) {
        const auto earlier = before.kernels.find(name);
        if (earlier == before.kernels.end()) {
            added += name.starts_with("triton_tem_") ? kernel.launches : 0;
            continue;
        }
        ++shared;
        asOften += earlier->second.launches == kernel.launches ? 1 : 0;
    }
    return shared > 0 ? 2 * asOften > shared : added == std::round(templateLaunches);
}

Prospects findProspects(const Interpretation& meaning, const SteadyState& steady) {
    double gpuNs = 0;
    for (const auto& entry : steady.kernels) gpuNs += entry.second.eachStepNs.median;
    Prospects prospects{.productsPaceStep = doProductsPaceStep(meaning, steady)};
    for (const auto& [name, kernel] : steady.kernels) {
        const double ns = kernel.eachStepNs.median;
        if (ns < kLeastShare * gpuNs)
            prospects.skipped[name] = "too small to matter";
        else if (kernel.recoverableShare.value_or(1) < kLeastHeadroom)
            prospects.skipped[name] = "at its roof";
        else if (stepSavingNs(meaning, {{name, kTrialShare}}, kHostShare).value_or(ns) <
                 kLeastPassedOn * kTrialShare * ns)
            prospects.skipped[name] = "off the critical path";
        else
            prospects.worthwhile.push_back(name);
    }
    return prospects;
}

std::optional<double> stepSavingNs(const Interpretation& meaning, const std::map<std::string, double>& shares,
                                   std::optional<double> hostShare) {
    const auto model = StepModel::of(meaning, meaning.mainPhase());
    if (!model->isTrusted()) return std::nullopt;
    const Trace& trace = meaning.trace();
    const std::map<std::string_view, double> byName(shares.begin(), shares.end());
    std::vector<std::pair<NodeId, double>> shortened;
    for (NodeId node = 0; node < model->graph().nodes.size(); ++node) {
        const StepGraph::Node& one = model->graph().nodes[node];
        if (!isOnGpu(one.kind)) continue;
        const auto share = byName.find(trace.nameOf(trace.gpuEvents[one.work].event));
        if (share != byName.end()) shortened.emplace_back(node, share->second * one.durationNs);
    }
    return model->savingNs(shortened, hostShare);
}

} // namespace ks
