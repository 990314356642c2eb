#include "model/analysis/replay/step_model.h"

#include "model/core/statistics.h"
#include "model/core/text.h"
#include "model/core/units.h"

#include <fmt/core.h>

#include <algorithm>

namespace ks {
namespace {

/// Enough steps for a steady median, and few enough to replay for each of a few hundred kernels.
constexpr std::size_t kMostNodes = 60'000;

} // namespace

std::string doubtOfMisfit(double misfit, std::size_t lostLaunches) {
    if (std::abs(misfit) <= kLargestMisfit) return {};
    return fmt::format(
        "The unchanged replay misses the measured step by {:.0f}%, so nothing is predicted. The trace lacks {}.",
        100 * std::abs(misfit),
        lostLaunches > 0
            ? "the kernels of " + counted(lostLaunches, "launch")
            : "what some queued work waited for: another process, a peer, or work from before the recording");
}

std::size_t medianPeriod(const std::vector<double>& lengthsNs) {
    const double middleNs = median(lengthsNs);
    const auto nearest = std::ranges::min_element(lengthsNs.rbegin(), lengthsNs.rend(), {},
                                                  [&](double ns) { return std::round(std::abs(ns - middleNs)); });
    return nearest.base() - lengthsNs.begin() - 1;
}

StepModel::StepModel(const Interpretation& meaning, Phase phase, std::optional<std::size_t> onlyStep)
    : m_graph(std::make_shared<const StepGraph>(buildStepGraph(meaning, phase, kMostNodes, onlyStep))),
      m_unchanged{phase, m_graph->periods.size()} {
    const StepGraph& graph = *m_graph;
    if (graph.nodes.empty()) {
        m_unchanged.doubt = "The trace cannot be replayed: " + graph.obstacle + '.';
        return;
    }
    const auto replayWith = [&](Scenario scenario) {
        m_base = {&graph, std::move(scenario)};
        m_base.replay = Replay(graph, m_base.scenario);
        m_lengthsNs = m_base.replay.lengthsNs(graph, m_base.scenario);
        m_unchanged.replayedNs = median(m_lengthsNs);
    };
    std::vector<double> measuredNs;
    std::ranges::transform(graph.periods, std::back_inserter(measuredNs), &StepGraph::Period::lengthNs);
    m_unchanged.measuredNs = median(measuredNs);
    replayWith(Scenario::asMeasured(graph));
    m_unchanged.misfit = *m_unchanged.replayedNs / std::max(1.0, *m_unchanged.measuredNs) - 1;
    m_unchanged.doubt = doubtOfMisfit(*m_unchanged.misfit, meaning.trace().lostLaunches.size());
    constexpr double kCloseFit = 0.02;
    if (isTrusted() && std::abs(*m_unchanged.misfit) > kCloseFit)
        m_unchanged.caveat =
            fmt::format("The trace lacks the cause of {:.0f}% of the step, which the replay leaves out.",
                        100 * std::abs(*m_unchanged.misfit));
    if (const auto unprofiledNs = meaning.assumptions().unprofiledNs; unprofiledNs && isTrusted()) {
        const auto calibration = calibrate(*unprofiledNs, [&](double hostShare) {
            const Scenario scenario = withoutTracing(graph, hostShare);
            return median(Replay(graph, scenario).lengthsNs(graph, scenario));
        });
        m_unchanged.isUnprofiled = calibration.has_value();
        if (calibration) {
            Scenario scenario = withoutTracing(graph, calibration->hostShare);
            scenario.scale = calibration->scale;
            replayWith(std::move(scenario));
        } else {
            m_unchanged.caveat = unmetCaveat(*unprofiledNs);
        }
    }
    if (isTrusted()) m_unchanged.predictedNs = m_unchanged.replayedNs;
    m_period = medianPeriod(m_lengthsNs);
    m_unchanged.path = criticalPathOf({&m_base, 1}, 0, m_period);
}

std::shared_ptr<const StepModel> StepModel::of(const Interpretation& meaning, Phase phase) {
    return meaning.remembered(fmt::format("model of {}", nameOf(phase)), [&] { return StepModel(meaning, phase); });
}

Prediction StepModel::predict(const Interpretation& meaning, const Changes& changes, RankReplay* timing) const {
    Prediction prediction = m_unchanged;
    if (!isTrusted()) return prediction;
    RankReplay changed{m_graph.get(), m_base.scenario};
    prediction.unused = applyChanges(meaning, *m_graph, changes, changed.scenario);
    changed.replay = Replay(*m_graph, changed.scenario);
    const std::vector<double> lengthsNs = changed.replay.lengthsNs(*m_graph, changed.scenario);
    prediction.predictedNs = median(lengthsNs);
    prediction.path = criticalPathOf({&changed, 1}, 0, medianPeriod(lengthsNs));
    constexpr double kLargeGain = 1.5;
    if (prediction.path.limit() == Limit::Host && *prediction.replayedNs > kLargeGain * *prediction.predictedNs)
        prediction.caveat += std::string(prediction.caveat.empty() ? "" : " ") +
                             "The host's speed is taken from this trace. It often runs faster in a shorter step, "
                             "so the gain may be larger.";
    if (timing != nullptr) *timing = std::move(changed);
    return prediction;
}

/// The mean, since a loader may stall only every fourth step; but not over the few steps that are far from the rest.
double StepModel::savingOf(const Scenario& scenario, const std::vector<double>& beforeNs) const {
    const std::vector<double> lengthsNs = Replay(*m_graph, scenario).lengthsNs(*m_graph, scenario);
    std::vector<double> savingsNs(lengthsNs.size());
    std::ranges::transform(beforeNs, lengthsNs, savingsNs.begin(), std::minus());
    std::ranges::sort(savingsNs);
    const std::size_t trimmed = savingsNs.size() < 3 ? 0 : std::max<std::size_t>(1, savingsNs.size() / 8);
    return std::max(
        0.0, std::round(meanAndVariance(std::span(savingsNs).subspan(trimmed, savingsNs.size() - 2 * trimmed)).first));
}

std::optional<double> StepModel::savingNs(const Interpretation& meaning, const Changes& changes) const {
    if (!isTrusted()) return std::nullopt;
    Scenario scenario = m_base.scenario;
    applyChanges(meaning, *m_graph, changes, scenario);
    return savingOf(scenario, m_lengthsNs);
}

double StepModel::savingNs(const std::vector<std::pair<NodeId, double>>& shortened,
                           std::optional<double> hostShare) const {
    Scenario scenario = hostShare ? withoutTracing(*m_graph, *hostShare) : m_base.scenario;
    const std::vector<double> beforeNs =
        hostShare ? Replay(*m_graph, scenario).lengthsNs(*m_graph, scenario) : m_lengthsNs;
    for (const auto& [node, ns] : shortened)
        scenario.durationsNs[node] = std::max(0.0, scenario.durationsNs[node] - ns);
    return savingOf(scenario, beforeNs);
}

} // namespace ks
