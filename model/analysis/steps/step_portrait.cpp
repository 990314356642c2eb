#include "model/analysis/steps/step_portrait.h"

#include <algorithm>

namespace ks {
namespace {

StepPortrait portraitOf(const TraceAnalysis& analysis, const PhaseSummary& phase, const Progress& progress) {
    const Interpretation& meaning = analysis.meaning;
    StepPortrait portrait{phase};
    std::vector<bool> counts(meaning.steps().size());
    double splits = 0;
    std::optional<std::size_t> lastStep;
    for (const StepSplit& split : analysis.steps.steps) {
        if (split.phase != phase.phase) continue;
        if (std::exchange(lastStep, split.step) != split.step)
            portrait.passes.push_back({split.wallNs, split.mark == StepMark::Usual});
        counts[split.step] = analysis.steps.isTypical[split.step];
        splits += counts[split.step] ? 1 : 0;
    }

    std::vector<double> byCategory(meaning.categories().size());
    forEachGpuEvent(meaning, analysis.filter.inTime(), progress, [&](const GpuEvent& gpu) {
        if (meaning.stepOf(gpu) != kOutsideSteps && counts[meaning.stepOf(gpu)])
            byCategory[meaning.categoryIdOf(gpu)] += static_cast<double>(meaning.trace().events.durationNs[gpu.event]);
    });
    for (std::size_t id = 0; id < byCategory.size(); ++id) {
        if (byCategory[id] > 0) portrait.parts.push_back({static_cast<CategoryId>(id), byCategory[id] / splits});
    }
    std::ranges::stable_sort(portrait.parts, std::greater(), &StepPortrait::Part::timeNs);
    return portrait;
}

} // namespace

std::vector<StepPortrait> portraitsOf(const TraceAnalysis& analysis, const Progress& progress) {
    std::vector<StepPortrait> portraits;
    for (const PhaseSummary& phase : analysis.steps.phases) {
        if (phase.phase != Phase::Other || analysis.steps.phases.size() == 1)
            portraits.push_back(portraitOf(analysis, phase, progress));
    }
    std::ranges::sort(portraits, {}, [](const StepPortrait& portrait) { return portrait.phase.phase; });
    return portraits;
}

} // namespace ks
