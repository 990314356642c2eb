#include "model/report/steps_report.h"

#include "model/analysis/steps/inference.h"
#include "model/core/units.h"
#include "model/report/findings_report.h"
#include "model/report/tables/step_tables.h"

#include <fmt/core.h>

#include <algorithm>

namespace ks {

std::string describeLoop(const Interpretation& meaning) {
    const Steps& loop = meaning.loop();
    // Less than a step before the first is where the recording happened to begin.
    const bool hasStartup = meaning.hasSteps() && loop.startupNs > loop.all[loop.all.size() / 2].period.lengthNs();
    return loop.method + (hasStartup ? fmt::format(" Start-up took {}, and is left out of the verdict.",
                                                   formatTime(static_cast<double>(loop.startupNs)))
                                     : "");
}

std::vector<std::pair<Heading, Cell>> inferenceFigures(const Interpretation& meaning) {
    const InferenceFigures figures = inferenceFiguresOf(meaning);
    std::vector<std::pair<Heading, Cell>> all = {
        {{"First token", "inference.first_token_us", Format::Time, "The median prefill"}, figures.firstTokenNs},
        {{"Each token", "inference.token_us", Format::Time, "The median decode step"}, figures.tokenNs},
        {{"99th percentile", "inference.token_p99_us", Format::Time, "Of the decode steps"}, figures.tokenTailNs},
        {{"Batch", "inference.batch", Format::Count, "The median decode step's"}, figures.batch},
        {{"Tokens a second", "inference.tokens_per_second", Format::Number, "While decoding"},
         figures.tokensPerSecond}};
    for (auto& [heading, cell] : all) {
        if (!cell.known()) heading.title.clear();
    }
    return all;
}

Report phasesReport(const Interpretation& meaning, const StepBreakdown& breakdown) {
    Report report;
    const bool isShown = !breakdown.phases.empty();
    if (isShown) report.addSentence(describeLoop(meaning));
    report.addRows({breakdown.phases, phaseColumns()})
        .only(isShown && meaning.hasSteps() ? kPeople : 0)
        .named("phases");
    report.addFigures(inferenceFigures(meaning)).only(kJson | (inferenceFiguresOf(meaning).isKnown() ? kPeople : 0));
    return report;
}

Report stepsReport(const Interpretation& meaning, const Filter& filter) {
    Report report;
    report.addValue("source", kStepSources[static_cast<std::size_t>(meaning.loop().source)]);
    report.addValue("method", meaning.loop().method);
    report.addValue("startup_us", meaning.loop().startupNs, Format::Time);
    report.append(phasesReport(meaning, breakDownSteps(meaning, filter)));
    std::vector<Step> steps;
    for (std::size_t i = 0; i < meaning.steps().size(); ++i) {
        if (filter.step.value_or(i) == i && filter.phase.value_or(meaning.steps()[i].phase) == meaning.steps()[i].phase)
            steps.push_back(meaning.steps()[i]);
    }
    report.addRows({std::move(steps), periodColumns(meaning)}).named("steps").alsoCsv().limit(kLongTable, kLongTable);
    report.append(notesReport(meaning.trace().notes));
    return report;
}

} // namespace ks
