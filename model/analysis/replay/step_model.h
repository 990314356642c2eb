#pragma once

#include "model/analysis/replay/changes.h"
#include "model/analysis/replay/critical_path.h"

namespace ks {

/// The median step: as it was, as the model has it, and after some changes.
struct Prediction {
    Phase phase = Phase::Step;
    std::size_t steps = 0; ///< That were replayed.
    std::optional<double> measuredNs, replayedNs, predictedNs;
    std::optional<double> meanMeasuredNs, meanPredictedNs; ///< The mean step, interruptions included.
    std::optional<double> misfit; ///< Of the unchanged replay with the profiler, as a fraction.
    bool isUnprofiled = false;
    std::string doubt; ///< Why there is no prediction.
    std::string caveat;
    CriticalPath path;               ///< After the changes.
    std::vector<std::string> unused; ///< Changes that apply to nothing.
};

/// A replay that misses by more than this lacks something that matters.
constexpr double kLargestMisfit = 0.05;
/// Empty where it fits.
std::string doubtOfMisfit(double misfit, std::size_t lostLaunches);
/// The period nearest to the median, the later of two.
std::size_t medianPeriod(const std::vector<double>& lengthsNs);

/// The replay of one phase, from which every saving comes.
class StepModel {
public:
    StepModel(const Interpretation& meaning, Phase phase, std::optional<std::size_t> onlyStep = {});
    /// Made once for each interpretation and phase.
    static std::shared_ptr<const StepModel> of(const Interpretation& meaning, Phase phase);

    const StepGraph& graph() const { return *m_graph; }
    bool isTrusted() const { return m_unchanged.doubt.empty(); }
    const Prediction& unchanged() const { return m_unchanged; }
    /// The index of the median step among the graph's periods.
    std::size_t period() const { return m_period; }

    /// `meaning` is the one that it was made from. `timing`, if given, gets the changed replay.
    Prediction predict(const Interpretation& meaning, const Changes& changes, RankReplay* timing = nullptr) const;
    /// By how much the mean step would shorten. Nothing where the model is not trusted.
    std::optional<double> savingNs(const Interpretation& meaning, const Changes& changes) const;
    /// The same for nodes that are shorter by so much; if the host needed only a share of its time, where one is given.
    double savingNs(const std::vector<std::pair<NodeId, double>>& shortened,
                    std::optional<double> hostShare = {}) const;
    /// For each node of the median step.
    std::vector<double> slackNs() const { return slackOf(*m_graph, m_base.scenario, m_base.replay, m_period); }

private:
    void calibrateTo(const Interpretation& meaning, double unprofiledNs);
    void replayWith(Scenario scenario);
    /// Of the lengths of all periods, those of the phase's first steps.
    std::vector<double> firstOf(std::vector<double> lengthsNs) const;
    /// Negative for a loss.
    double meanChangeOf(const std::vector<double>& beforeNs, const std::vector<double>& afterNs) const;
    double savingOf(const Scenario& scenario, const std::vector<double>& beforeNs) const;

    std::shared_ptr<const StepGraph> m_graph;
    RankReplay m_base;
    std::vector<double> m_lengthsNs;
    std::vector<double> m_weights; ///< By period: the share of the loop's steps that it stands for.
    double m_meanNs = 0;           ///< The unchanged mean step, without the profiler if that is known.
    std::size_t m_period = 0;
    bool m_holdsOtherWork = false; ///< The mean step has a share of passes that are not replayed here.
    Prediction m_unchanged;
};

} // namespace ks
