#include "model/analysis/findings/findings.h"

#include "model/analysis/findings/headline.h"
#include "model/analysis/findings/laws.h"
#include "model/analysis/findings/rules.h"
#include "model/analysis/replay/step_model.h"
#include "model/core/parallel.h"
#include "model/core/text/units.h"

#include <algorithm>
#include <cmath>

namespace ks {
namespace {

std::string adviceFor(const Interpretation& meaning) {
    const Trace& trace = meaning.trace();
    const bool hasShapes = std::ranges::any_of(meaning.works(), [](const Work& work) { return !work.shapes.empty(); });
    const auto lacksBytes = [&](const GpuEvent& gpu) { return meaning.creditOf(gpu).source == WorkSource::None; };
    if (meaning.sampled().empty() && !trace.origin.howToRecordShapes.empty() && trace.hasOperators && !hasShapes &&
        std::ranges::any_of(trace.gpuEvents, lacksBytes))
        return fmt::format("Shapes were not recorded, so bytes and FLOPs cannot be estimated: {}.",
                           trace.origin.howToRecordShapes);
    return meaning.basis().lacksPeaks() && hasShapes
               ? "The device's peaks are unknown, so no kernel is judged against them: give its GB/s and TFLOP/s."
               : "";
}

/// The line that launches most of their time.
void nameLineOfKernels(const Interpretation& meaning, Finding& finding) {
    const Trace& trace = meaning.trace();
    const auto stacks = stacksOf(meaning);
    TimeByLine time;
    for (const GpuEvent& gpu : trace.gpuEvents) {
        if (finding.kernels->members[trace.indexOf(gpu)])
            time.add(*stacks, stacks->of(gpu), static_cast<double>(trace.events.durationNs[gpu.event]));
    }
    const std::vector<TimeByLine::Part> lines = time.largest();
    if (lines.empty()) return;
    finding.line = stacks->usersLineOf(lines.front().frame);
    finding.evidence +=
        fmt::format(" `{}` launches {:.0f}% of their time.", finding.line->place(), 100 * lines.front().ns / time.ns);
}

std::vector<Finding> findInLoop(const Situation& situation) {
    std::vector<Finding> findings;
    for (const LoopRule rule : loopRules()) std::ranges::move(rule(situation), std::back_inserter(findings));
    return findings;
}

} // namespace

std::string describeStepSaving(const Finding& finding) {
    if (!finding.stepSavingNs) return {};
    if (*finding.stepSavingNs < kLeastShare * finding.recoverableNs)
        return "Fixing this alone would not shorten the step, since something else then sets its length.";
    return fmt::format("Fixing this would shorten the mean step by {}.", formatTime(*finding.stepSavingNs));
}

std::vector<Finding> rankFindings(std::vector<Finding> findings, double judgedNs, double meanNs) {
    constexpr std::size_t kMostFindings = 6; // What fits on a screen; a seventh would be among the least anyway.
    std::ranges::stable_sort(findings, std::greater(),
                             [](const Finding& one) { return std::pair(!one.happensOnce, one.recoverableNs); });
    // Kernels on several streams can outlast the step.
    double leftNs = judgedNs, leftOfOnceNs = std::max(0.0, meanNs - judgedNs);
    std::vector<Finding> kept;
    for (Finding& finding : findings) {
        double& budgetNs = finding.happensOnce ? leftOfOnceNs : leftNs;
        finding.recoverableNs = std::clamp(std::round(finding.recoverableNs), 0.0, std::floor(budgetNs));
        budgetNs -= finding.recoverableNs;
        const bool matters = finding.recoverableNs > kLeastShare * judgedNs && kept.size() < kMostFindings;
        if (matters || finding.isAlwaysShown) kept.push_back(std::move(finding));
    }
    return kept;
}

Diagnosis diagnose(const Interpretation& meaning, const Filter& filter, const StepBreakdown& steps,
                   const KernelFaults& kernelFaults) {
    const Trace& trace = meaning.trace();
    if (trace.origin.hasNoTimes)
        return {.headline =
                    trace.origin.name + " keeps only each kernel's total, so this cannot show what limits the step."};
    if (trace.hasRoundedTimes)
        return {.headline = "Start times in this file were rounded, so it cannot show what limits the step."};
    if (steps.steps.empty())
        return {.headline =
                    meaning.hasSteps() && !trace.gpuEvents.empty() ? "No step lies in this part of the trace." : ""};

    Diagnosis diagnosis{.limit = steps.judgement.limit, .advice = adviceFor(meaning)};
    std::vector<Finding> ofLoop;
    const auto judgeLoop = [&] {
        const Situation situation(meaning, steps);
        diagnosis.headline = headlineOf(situation);
        diagnosis.caveat = caveatOf(situation);
        ofLoop = findInLoop(situation);
    };
    sideBySide([&] { kernelFaults(steps, diagnosis); }, judgeLoop);
    std::ranges::move(diagnosis.findings, std::back_inserter(ofLoop));
    const double judgedNs = steps.judgement.split.wallNs;
    diagnosis.findings = rankFindings(std::move(ofLoop), judgedNs, judgedNs + steps.mean.wallNs - steps.judged.wallNs);
    const auto model = StepModel::of(meaning, steps.phase);
    for (Finding& finding : diagnosis.findings) {
        if (finding.kernels && !finding.isInsideKernel && !trace.rows<StackFrame>().empty())
            nameLineOfKernels(meaning, finding);
        if (!finding.change.empty()) finding.stepSavingNs = model->savingNs(meaning, finding.change);
    }
    enforceLaws(meaning, filter, steps, diagnosis);
    // A change may also take away the waiting that another finding is charged with.
    for (Finding& finding : diagnosis.findings) {
        if (finding.stepSavingNs) finding.stepSavingNs = std::min(*finding.stepSavingNs, finding.recoverableNs);
    }
    return diagnosis;
}

} // namespace ks
