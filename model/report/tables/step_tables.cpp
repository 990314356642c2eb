#include "model/report/tables/step_tables.h"

#include "model/analysis/steps/interruption_words.h"
#include "model/core/text/json.h"
#include "model/core/text/text.h"
#include "model/report/palette.h"
#include "model/trace/short_name.h"

#include <fmt/core.h>

namespace ks {
namespace {

using Data = Heading::Data;

const char* causeLabel(IdleCause cause) { return kIdleCauseLabels[static_cast<std::size_t>(cause)]; }

} // namespace

std::vector<Column<StepTotal>> stepColumns() {
    using Row = StepTotal;
    return {{{"Step", "name", Format::Text, "One pass of the program's loop"}, &Row::name},
            {{"Wall time", "wall_us", Format::Time,
              "From the end of the step before to its own, with the profiler running"},
             &Row::wallNs},
            {{"GPU time", "gpu_time_us", Format::Time, "The sum of the GPU events that it launched"}, &Row::timeNs},
            {{"Launches", "gpu_events", Format::Count, "Kernels, copies and memsets"}, &Row::count}};
}

std::vector<Column<TimeSplit>> timeSplitColumns() {
    using Row = TimeSplit;
    std::vector<Column<Row>> columns = {
        {{"Wall", "wall_us", Format::Time, "From the end of the step before to its own, with the profiler running"},
         &Row::wallNs},
        {{"Compute", "compute_us", Format::Time, "Some kernel, other than communication, or a memset was running"},
         &Row::computeNs},
        {{"Exposed comm.", "exposed_communication_us", Format::Time, "Communication ran with no compute beside it"},
         &Row::communicationNs},
        {{"Copies", "exposed_copy_us", Format::Time, "A copy ran with neither beside it"}, &Row::copyNs},
        {{"Idle", "idle_us", Format::Time, "Nothing ran"}, &Row::idleTotalNs},
        {inJson("communication_us", Format::Time), &Row::allCommunicationNs},
        {inJson("overlap_percent"), &Row::overlapPercent}};
    for (std::size_t cause = 0; cause < kIdleCauses; ++cause)
        columns.push_back({inJson(fmt::format("idle_us_by_cause.{}", kIdleCauseKeys[cause]), Format::Time),
                           [cause](const Row& row) { return row.idleNs[cause]; }});
    return columns;
}

std::vector<Column<StepSplit>> splitColumns(const Interpretation& meaning) {
    using Row = StepSplit;
    const std::vector<Column<Row>> identity = {
        {{"Step", "name", Format::Text, "Warm-up and outliers are over a fifth, and three deviations, from the median",
          Data::OnlyCsv},
         [](const Row& row) {
             return row.mark == StepMark::Usual ? row.name : fmt::format("{} ({})", row.name, nameOf(row.mark));
         }},
        {inJson("step"), &Row::name},
        {{"Device", "device", Format::Count, "By its id"},
         [meaning](const Row& row) { return meaning.trace().devices[row.device].id; }},
        {inJson("kind"), [](const Row& row) { return nameOf(row.phase); }},
        {inJson("mark"), [](const Row& row) { return nameOf(row.mark); }}};
    const std::vector<Column<Row>> queue = {
        {{"Launch delay", "launch_delay_us", Format::Time, "The median time from a call's start to its kernel's"},
         &Row::medianLaunchDelayNs},
        {{"Queue", "mean_queue_depth", Format::Number,
          "How many more were waiting when a kernel started, on average. Near zero, the host is the limit"},
         &Row::meanQueueDepth},
        {{"Deepest", "deepest_queue", Format::Count, "The most that were waiting"}, &Row::deepestQueue}};
    return identity + columnsOfPart<Row>(timeSplitColumns(), std::identity()) + queue;
}

std::vector<Column<IdleOwner>> idleOwnerColumns() {
    using Row = IdleOwner;
    return {{{"The host was in", "owner", Format::Text, "The range or operator that ran instead of the next launch",
              Data::OnlyCsv},
             [](const Row& row) { return Cell::textOrUnknown(row.name); }},
            {{"Cause", "cause", Format::Text, "", Data::OnlyCsv}, [](const Row& row) { return causeLabel(row.cause); }},
            {inJson("cause"), [](const Row& row) { return kIdleCauseKeys[static_cast<std::size_t>(row.cause)]; }},
            {inJson("owner"), &Row::name},
            {{"Idle per step", "idle_us", Format::Time, "In a typical step. Interruptions are listed by themselves"},
             &Row::nsPerStep}};
}

std::vector<Column<IdleGap>> idleGapColumns(const Interpretation& meaning) {
    using Row = IdleGap;
    const auto stepOf = [meaning](const Row& row) {
        const auto step = std::ranges::upper_bound(meaning.steps(), row.range.beginNs, {},
                                                   [](const Step& one) { return one.period.endNs; });
        const bool isInside = step != meaning.steps().end() && step->period.beginNs <= row.range.beginNs;
        return meaning.hasSteps() && isInside ? Cell(step->name) : Cell();
    };
    const auto nextWorkOf = [meaning](const Row& row) {
        const Trace& trace = meaning.trace();
        const auto later = std::ranges::lower_bound(
            trace.gpuEvents, row.range.endNs, {}, [&](const GpuEvent& gpu) { return trace.events.startNs[gpu.event]; });
        const auto next = std::ranges::find(later, trace.gpuEvents.end(), row.device, &GpuEvent::device);
        return next != trace.gpuEvents.end() ? Cell(shortName(trace.nameOf(next->event))) : Cell();
    };
    return {{{"The host was in", "owner", Format::Text, "For most of the gap"},
             [](const Row& row) { return Cell::textOrUnknown(row.owner); }},
            {{"Cause", "cause"}, [](const Row& row) { return causeLabel(row.cause); }},
            {{"Gap", "length_us", Format::Time}, [](const Row& row) { return row.range.lengthNs(); }},
            {{"At", "start_us", Format::Time, "From the start of the trace"},
             [meaning](const Row& row) { return row.range.beginNs - meaning.trace().extent.beginNs; }},
            {{"Step", "step"}, stepOf},
            {{"Next on the GPU", "next"}, nextWorkOf, [](const Row&) { return CellStyle{.isCode = true}; }}};
}

const char* labelOf(Phase phase) {
    constexpr const char* kLabels[] = {"Steps", "Prefill", "Decode", "Other work"};
    return kLabels[static_cast<std::size_t>(phase)];
}

const char* labelOf(Limit limit) {
    constexpr const char* kLabels[] = {"GPU", "Host", "Communication", "Copies", "Unknown"};
    return kLabels[static_cast<std::size_t>(limit)];
}

std::vector<Column<Step>> periodColumns(const Interpretation& meaning) {
    const bool hasTimes = !meaning.trace().hasRoundedTimes;
    const auto title = [&](const char* text, auto member) {
        return std::ranges::any_of(meaning.steps(), [&](const Step& step) { return (step.*member).has_value(); }) ? text
                                                                                                                  : "";
    };
    return {{{"Step", "name"}, &Step::name},
            {{"Kind", "kind"}, [](const Step& step) { return nameOf(step.phase); }},
            {{"Start", "start_us", Format::Time, "From the start of the trace"},
             [originNs = meaning.trace().extent.beginNs](const Step& step) { return step.period.beginNs - originNs; }},
            {{"Period", "wall_us", Format::Time, "From the end of the step before to its own"},
             [hasTimes](const Step& step) { return hasTimes ? Cell(step.period.lengthNs()) : Cell(); }},
            {{"GPU time", "gpu_time_us", Format::Time, "The sum of the GPU events that it launched"}, &Step::gpuTimeNs},
            {inJson("mark"), [](const Step& step) { return nameOf(step.mark); }},
            {inJson("interruption_us", Format::Time), &Step::interruptedNs},
            {{title("Batch", &Step::batch), "batch", Format::Count},
             [](const Step& step) { return Cell::whole(step.batch); }},
            {{title("Tokens", &Step::tokens), "tokens", Format::Count},
             [](const Step& step) { return Cell::whole(step.tokens); }}};
}

std::vector<Column<PhaseSummary>> phaseColumns() {
    using Row = PhaseSummary;
    return {{{"Phase"}, [](const Row& row) { return labelOf(row.phase); }},
            {{"", "kind"}, [](const Row& row) { return nameOf(row.phase); }},
            {{"Count", "count", Format::Count}, &Row::count},
            {{"Mean", "mean_us", Format::Time, "With its share of the interruptions"},
             [](const Row& row) { return row.mean.wallNs; }},
            {{"Typical", "wall_us", Format::Time, "The median period"}, &Row::wallNs},
            {{"GPU time", "gpu_time_us", Format::Time, "The median"}, &Row::gpuTimeNs},
            {{"Limit", "", Format::Text, "The largest part of the mean step, without what interrupts it only once"},
             [](const Row& row) { return labelOf(row.judgement.limit); }},
            {{"", "limit"}, [](const Row& row) { return nameOf(row.judgement.limit); }}};
}

std::vector<Column<InterruptionGroup>> interruptionColumns(const Interpretation& meaning) {
    using Row = InterruptionGroup;
    const auto shareOf = [loopNs = meaning.account().loop.lengthNs()](const Row& row) {
        return percentOf(row.totalNs, loopNs);
    };
    return {{{"Interruption"}, [meaning](const Row& row) { return labelOf(meaning, row); }},
            {{"", "kind"}, [](const Row& row) { return kInterruptionKinds[static_cast<std::size_t>(row.kind)]; }},
            {{"Count", "count", Format::Count}, &Row::count},
            {{"How often"}, [meaning](const Row& row) { return describeFrequency(meaning, row); }},
            {inJson("steps_apart"), &Row::stepsApart},
            {{"Each", "median_us", Format::Time, "The median"}, &Row::medianNs},
            {{"Total", "time_us", Format::Time}, &Row::totalNs},
            {{"% of loop", "percent", Format::Percent},
             shareOf,
             [shareOf](const Row& row) { return CellStyle{.barFraction = shareOf(row) / 100, .barRgb = kHostRgb}; }},
            {inJson("owner"),
             [meaning](const Row& row) {
                 return row.owner != kNoEvent ? Cell(std::string(meaning.trace().nameOf(row.owner))) : Cell();
             }},
            {{"What is in it", "description"},
             [meaning](const Row& row) { return withQuotes(describeContent(meaning, row)); }}};
}

std::vector<Column<StepChoice>> stepChoiceColumns(const Interpretation& meaning) {
    using Row = StepChoice;
    const auto isInUse = [chosen = meaning.loop().candidate](const Row& row) { return chosen == row.rule.candidate; };
    const auto reasonsOf = [](const Row& row, const char* separator) {
        std::vector<std::string> reasons;
        reasons.reserve(row.tests.size());
        for (const LoopTest& test : row.tests)
            reasons.push_back(fmt::format("{} ({:+.0f})", withQuotes(test.reason), test.points));
        return joined(reasons, separator);
    };
    const auto testsOf = [](const Row& row) {
        Json tests = Json::array();
        for (const LoopTest& test : row.tests)
            tests.push_back({{"name", test.name}, {"points", test.points}, {"reason", test.reason}});
        return Cell::structure(std::move(tests));
    };
    return {{{"--steps", "rule", Format::Text, "What chooses it on the command line"},
             [](const Row& row) { return row.rule.text(); }},
            {{"Candidate", "description"},
             [](const Row& row) { return withQuotes(row.description); },
             [isInUse](const Row& row) { return CellStyle{.strong = isInUse(row)}; }},
            {{"In use"}, [isInUse](const Row& row) { return isInUse(row) ? "yes" : ""; }},
            {inJson("chosen"), isInUse},
            {inJson("source"), [](const Row& row) { return kStepSources[static_cast<std::size_t>(row.source)]; }},
            {{"Count", "count", Format::Count}, &Row::count},
            {{"Typical", "wall_us", Format::Time, "The median period"}, &Row::periodNs},
            {inJson("mean_step_us", Format::Time), &Row::meanStepNs},
            {{"Score", "score", Format::Count, "The sum of its tests' points; the whole trace has 0"},
             [](const Row& row) { return static_cast<std::int64_t>(scoreOf(row.tests)); }},
            {inJson("tests"), testsOf},
            {{"Why"},
             [reasonsOf](const Row& row) { return reasonsOf(row, " "); },
             {},
             [reasonsOf](const Row& row) { return reasonsOf(row, "\n"); }}};
}

} // namespace ks
