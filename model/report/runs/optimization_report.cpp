#include "model/report/runs/optimization_report.h"

#include "model/core/text/json.h"
#include "model/core/text/text.h"
#include "model/core/text/units.h"
#include "model/run/config_text.h"

#include <cmath>

namespace ks {
namespace {

constexpr std::size_t kLongestName = 48;

std::string describeChanges(const KernelGain& gain) {
    return describeChange(gain.name, gain.changes.front().own, gain.changes.front().winner) +
           (gain.changes.size() > 1 ? ", and " + counted(gain.changes.size() - 1, "more layout") : "");
}

std::vector<std::string> usersConfigs(const Optimization& result) {
    std::vector<std::string> lines;
    for (const KernelGain& gain : result.gains) {
        for (const KernelGain::Change& change : gain.changes) {
            if (gain.isConfirmed && change.isUsers)
                lines.push_back(fmt::format("{}: {}", gain.name, asTritonConfig(change.winner)));
        }
    }
    return lines;
}

std::string describeShift(const char* what, double beforeNs, double afterNs, double marginNs) {
    const double sizeNs = std::abs(beforeNs - afterNs);
    return fmt::format("{} went from {} to {}: {} ± {} {}{}.", what, formatTime(beforeNs), formatTime(afterNs),
                       formatTime(sizeNs), formatTime(marginNs), afterNs > beforeNs ? "slower" : "faster",
                       sizeNs <= marginNs ? ", which is within the noise"
                                          : ", or " + formatPercent(100 * sizeNs / beforeNs));
}

std::string describePairs(const PairedSteps& paired) {
    const bool areSingle = paired.stepsInTurn == 1;
    std::string text = fmt::format(
        "The step's time is from {} of {}, with the winners and without, in one run with no recorder.",
        counted(paired.count, "pair"), areSingle ? "steps" : counted(paired.stepsInTurn, "step") + " in a row");
    if (paired.isThrottled || !areSingle)
        text += fmt::format(" Power or heat held the GPU's clock back, so {} may gain less than its kernels do.",
                            areSingle ? "a long run" : "the step");
    return text;
}

} // namespace

std::string describeChange(const std::string& kernel, const Params& own, const Params& winner) {
    if (own.empty()) return (kernel.starts_with("convolution") ? "cuDNN → " : "cuBLAS → ") + winner.text();
    std::vector<std::string> parts;
    for (const auto& [name, value] : winner) {
        const Value* before = own.find(name);
        if (before != nullptr && *before != value)
            parts.push_back(fmt::format("{} {} → {}", name, textOf(*before), textOf(value)));
    }
    return joined(parts, ", ");
}

std::string verdictOf(const Optimization& result) {
    const double beforeNs = result.stepBeforeNs();
    if (!result.after) {
        return fmt::format("The step stays at {}: {}.", formatTime(beforeNs),
                           !result.gains.empty()    ? "no winner was faster in the program itself"
                           : result.kernelsLeft > 0 ? "the search has found no faster config so far"
                           : result.kernelsSearched + result.kernelsRemembered > 0
                               ? "the search found no config that beats the program's own"
                               : "no Triton kernel on its critical path has time to give");
    }
    if (!result.isGainExplained())
        return fmt::format("The tuned kernels take {} less in each step, but the step's own gain is not known.",
                           formatTime(result.kernelsSavingNs()));
    const StepTimes &before = result.before, &after = *result.after;
    std::string step = describeShift("The step", beforeNs, *result.stepAfterNs(), *result.marginNs());
    const bool isStepClear = std::abs(beforeNs - *result.stepAfterNs()) > *result.marginNs();
    if (!result.isPacedByHost()) return step;
    return (isStepClear ? step : "The step shows no clear change, since the host paces it.") + ' ' +
           describeShift("The GPU's work in each step", before.busyNs.median, after.busyNs.median,
                         marginBetween(before.busyNs, after.busyNs));
}

std::vector<Column<KernelGain>> gainColumns(std::size_t longestName) {
    using Row = KernelGain;
    return {{{"Kernel"},
             [=](const Row& row) { return elided(row.name, longestName); },
             [](const Row&) { return CellStyle{.isCode = true}; },
             &Row::name},
            {inJson("name"), &Row::name},
            {{"Before", "before_us", Format::Time, "Its time in each step"}, &Row::beforeNs},
            {{"Predicted gain", "predicted_us", Format::Time, "In each step, from timing it alone"}, &Row::predictedNs},
            {{"Measured gain", "measured_us", Format::Time, "In each step of the program"}, &Row::measuredNs},
            {{"Winner", "status", Format::Text, "It is kept only if the program itself confirms the gain"},
             [](const Row& row) { return row.isConfirmed ? "kept" : "dropped"; },
             [](const Row& row) { return CellStyle{.muted = !row.isConfirmed}; }},
            {{"Change", "change"}, describeChanges}};
}

std::vector<std::string> detailsOf(const Optimization& result) {
    std::vector<std::string> lines;
    if (!result.isGainExplained())
        lines.push_back(fmt::format(
            "The step went from {} to {}, which is far more than the winners explain. Something else differed between "
            "the two, such as another process on the GPU. Run the same command again on a quiet machine.",
            formatTime(result.before.wholeNs.median), formatTime(result.after->wholeNs.median)));
    else if (result.isPacedByHost() && !result.paired)
        lines.push_back(fmt::format(
            "The step went from {} to {} (± {}), of which the GPU waited for the host for {} and {}. The host's speed "
            "varies between runs{}. The step gains as far as the host keeps up.",
            formatTime(result.before.wholeNs.median), formatTime(result.after->wholeNs.median),
            formatTime(*result.marginNs()), formatTime(result.before.waitingNs), formatTime(result.after->waitingNs),
            result.areRunsUnrecorded ? "" : ", and recording slows it"));
    if (result.areRunsUnrecorded)
        lines.emplace_back("The step's time is from two runs, one with the winners and one without, with no recorder.");
    if (result.paired) lines.push_back(describePairs(*result.paired));
    for (const std::string& reason : result.reruns)
        lines.push_back(fmt::format("The program ran once more: {}.", reason));
    if (result.templatesSavingNs)
        lines.push_back(fmt::format("The matrix templates, with what Inductor fused into them, save {} of each step.",
                                    formatTime(*result.templatesSavingNs)));
    if (result.after)
        lines.push_back(fmt::format("The tuned kernels take {} less in each step; {} was predicted.",
                                    formatTime(result.kernelsSavingNs()), formatTime(result.kernelsPredictedNs())));
    if (result.configsTried > 0)
        lines.push_back(fmt::format("The search tried {} of {}.", counted(result.configsTried, "config"),
                                    counted(result.kernelsSearched, "kernel")));
    if (result.kernelsRemembered > 0)
        lines.push_back(fmt::format("It remembered the result for {}.", counted(result.kernelsRemembered, "kernel")));
    std::map<std::string, std::size_t> reasons;
    for (const auto& entry : result.skipped) ++reasons[entry.second];
    for (const auto& [reason, count] : reasons)
        lines.push_back(fmt::format("It left out {}: {}.", counted(count, "kernel"), reason));
    std::ranges::move(usersConfigs(result), std::back_inserter(lines));
    if (result.after)
        lines.push_back(
            fmt::format("To use the winners, put \"kernelscope apply {} --\" before your command, or import "
                        "kernelscope_winners.py from that directory.",
                        shellQuoted(result.directory)));
    return lines;
}

Report optimizationReport(const Optimization& result) {
    Report report;
    const Optimization::Seconds& seconds = result.seconds;
    report.addLead(verdictOf(result)).named("summary");
    report
        .addFigures({{inJson("step.before_us", Format::Time), result.stepBeforeNs()},
                     {inJson("step.after_us", Format::Time), result.stepAfterNs()},
                     {inJson("step.margin_us", Format::Time), result.marginNs()},
                     {inJson("step.is_gain_explained"), result.isGainExplained()},
                     {inJson("step.pairs"), result.paired ? result.paired->count : 0},
                     {inJson("step.busy_before_us", Format::Time), result.before.busyNs.median},
                     {inJson("step.busy_after_us", Format::Time), result.after ? result.after->busyNs.median : Cell()},
                     {inJson("step.predicted_saving_us", Format::Time), result.predictedStepSavingNs},
                     {inJson("predicted_us", Format::Time), result.kernelsPredictedNs()},
                     {inJson("measured_us", Format::Time), result.kernelsSavingNs()},
                     {inJson("kernels_searched"), result.kernelsSearched},
                     {inJson("kernels_remembered"), result.kernelsRemembered},
                     {inJson("kernels_left"), result.kernelsLeft},
                     {inJson("configs_tried"), result.configsTried},
                     {inJson("seconds.recording"), seconds.recording},
                     {inJson("seconds.exporting"), seconds.exporting},
                     {inJson("seconds.searching"), seconds.searching},
                     {inJson("seconds.checking"), seconds.checking},
                     {inJson("seconds.confirming"), seconds.confirming},
                     {inJson("seconds.racing_products"), seconds.racingProducts},
                     {inJson("reruns"), Cell::structure(result.reruns)},
                     {inJson("skipped"), Cell::structure(result.skipped)}})
        .only(kJson);
    report.addRows({result.gains, gainColumns(kLongestName)})
        .named("kernels")
        .only(kJson | (result.gains.empty() ? 0U : kPeople));
    report.addSentences(detailsOf(result));
    report.addSentences(result.warnings, "Warning: ").named("warnings");
    report.addSentences(usersConfigs(result)).named("triton_configs").only(kJson);
    return report;
}

} // namespace ks
