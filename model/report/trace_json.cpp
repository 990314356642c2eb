#include "model/report/trace_json.h"

#include "model/core/units.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <ranges>

namespace ks {
namespace {

Json wholeNumber(std::optional<double> value) {
    return value && *value < 9e18 ? Json(static_cast<std::int64_t>(*value)) : Json(value);
}

Json listOfNotes(const std::vector<Note>& notes) {
    Json list = Json::array();
    for (const Note& note : notes)
        list.push_back({{"kind", note.kind}, {"message", note.message}, {"count", note.count}, {"first", note.first}});
    return list;
}

Json splitAsJson(const TimeSplit& split) {
    Json causes;
    for (std::size_t cause = 0; cause < kIdleCauses; ++cause)
        causes[kIdleCauseKeys[cause]] = microsecondsJson(split.idleNs[cause]);
    return {{"wall_us", microsecondsJson(split.wallNs)},
            {"compute_us", microsecondsJson(split.computeNs)},
            {"exposed_communication_us", microsecondsJson(split.communicationNs)},
            {"exposed_copy_us", microsecondsJson(split.copyNs)},
            {"idle_us", microsecondsJson(split.idleTotalNs())},
            {"idle_us_by_cause", std::move(causes)},
            {"communication_us", microsecondsJson(split.allCommunicationNs)},
            {"overlap_percent", split.overlapPercent()}};
}

Json findingsAsJson(const std::vector<Finding>& findings) {
    Json list = Json::array();
    for (const Finding& finding : findings) {
        list.push_back(
            {{"kind", finding.kind},
             {"message", finding.message},
             {"recoverable_us", microsecondsJson(finding.recoverableNs)},
             {"step_saving_us", microsecondsJson(finding.kernels ? finding.stepSavingNs : finding.recoverableNs)},
             {"evidence", finding.evidence},
             {"action", finding.action}});
    }
    return list;
}

Json totalsAsJson(const Summary& summary) {
    Json categories = Json::array(), steps = Json::array();
    for (const CategoryTotal& total : summary.categories)
        categories.push_back({{"name", total.category.name},
                              {"count", total.count},
                              {"time_us", toMicroseconds(total.timeNs)},
                              {"percent", total.percent}});
    for (const StepTotal& step : summary.steps)
        steps.push_back({{"name", step.name},
                         {"wall_us", microsecondsJson(step.wallNs)},
                         {"gpu_time_us", toMicroseconds(step.timeNs)},
                         {"gpu_events", step.count}});
    return {{"wall_us", toMicroseconds(summary.wallNs)},
            {"gpu",
             {{"events", summary.gpu.count},
              {"time_us", toMicroseconds(summary.gpu.timeNs)},
              {"busy_us", toMicroseconds(summary.busyNs)},
              {"busy_percent", summary.busyPercent}}},
            {"categories", std::move(categories)},
            {"steps", std::move(steps)}};
}

/// Counts and times add up over ranks; a wall time is the longest.
Summary summedOverRanks(const JobAnalysis& job) {
    Summary sum;
    const auto add = [](GpuTotal& total, const GpuTotal& part) {
        total = {total.count + part.count, total.timeNs + part.timeNs};
    };
    std::map<std::string, std::size_t> stepIndex;
    for (const RankSummary& rank : job.ranks) {
        add(sum.gpu, rank.summary.gpu);
        sum.busyNs += rank.summary.busyNs;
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

} // namespace

Json microsecondsJson(std::optional<double> ns) { return ns ? Json(std::round(*ns) / 1e3) : Json(); }

Json notesAsJson(const Trace& trace) { return listOfNotes(trace.notes); }

Json summaryAsJson(const Trace& trace, const TraceAnalysis& analysis) {
    constexpr std::size_t kMostOwners = 20;
    Json json = {{"source", trace.source},
                 {"dialect", trace.dialect},
                 {"events", trace.eventsInFile},
                 {"devices", Json::array()}};
    for (std::size_t i = 0; i < trace.devices.size(); ++i) {
        const Device& device = trace.devices[i];
        json["devices"].push_back({{"id", device.id},
                                   {"name", device.name.empty() ? Json() : Json(device.name)},
                                   {"peak_gbps", analysis.basis.peaks[i].gbps}});
    }
    json.update(totalsAsJson(analysis.summary));
    json["headline"] = analysis.diagnosis.headline;
    json["caveat"] = analysis.diagnosis.caveat;
    json["advice"] = analysis.diagnosis.advice;
    json["findings"] = findingsAsJson(analysis.diagnosis.findings);
    Json splits = Json::array(), owners = Json::array();
    for (const StepSplit& split : analysis.steps.steps) {
        splits.push_back({{"step", split.name},
                          {"device", trace.devices[split.device].id},
                          {"mark", nameOf(split.mark)},
                          {"launch_delay_us", microsecondsJson(split.medianLaunchDelayNs)},
                          {"mean_queue_depth", split.meanQueueDepth},
                          {"deepest_queue", split.deepestQueue}});
        splits.back().update(splitAsJson(split));
    }
    for (const IdleOwner& owner : analysis.steps.owners | std::views::take(kMostOwners))
        owners.push_back({{"cause", kIdleCauseKeys[static_cast<std::size_t>(owner.cause)]},
                          {"owner", owner.name},
                          {"idle_us", microsecondsJson(owner.nsPerStep)}});
    json["breakdown"] = {
        {"mean", splitAsJson(analysis.steps.mean)}, {"steps", std::move(splits)}, {"idle_owners", std::move(owners)}};
    json["notes"] = notesAsJson(trace);
    json["straggler"] = nullptr;
    return json;
}

Json jobAsJson(const JobAnalysis& job) {
    Json ranks = Json::array(), collectives = Json::array();
    std::size_t events = 0;
    for (const RankSummary& rank : job.ranks) {
        events += rank.events;
        ranks.push_back({{"rank", rank.rank},
                         {"world_size", rank.worldSize},
                         {"source", rank.path},
                         {"waits_us", microsecondsJson(rank.waitsNs)},
                         {"delays_others_us", microsecondsJson(rank.delaysOthersNs)}});
        ranks.back().update(splitAsJson(rank.mean));
    }
    for (const CollectiveRow& row : job.collectives) {
        collectives.push_back({{"name", row.collective.name},
                               {"bytes", wholeNumber(row.collective.bytes)},
                               {"ranks", row.collective.ranks > 0 ? Json(row.collective.ranks) : Json()},
                               {"count", row.count},
                               {"mean_us", microsecondsJson(row.meanNs)},
                               {"transfer_us", microsecondsJson(row.transferNs)},
                               {"waiting_us", microsecondsJson(row.waitingNs)},
                               {"gbps", row.gbps},
                               {"bus_gbps", row.busGbps}});
    }
    Json json = {{"source", job.source}, {"events", events}};
    json.update(totalsAsJson(summedOverRanks(job)));
    json.update({{"headline", job.verdict},
                 {"findings", findingsAsJson(job.findings)},
                 {"notes", listOfNotes(job.notes)},
                 {"straggler", job.straggler},
                 {"ranks", std::move(ranks)},
                 {"collectives", std::move(collectives)}});
    return json;
}

Json kernelsAsJson(const Trace& trace, const std::vector<KernelRow>& kernels, const RateBasis& basis) {
    Json rows = Json::array();
    for (const KernelRow& row : kernels) {
        rows.push_back({{"name", row.name},
                        {"short_name", row.shortName},
                        {"category", row.category.name},
                        {"count", row.count},
                        {"time_us", toMicroseconds(row.timeNs)},
                        {"mean_us", row.meanNs() / 1e3},
                        {"min_us", toMicroseconds(row.shortestNs)},
                        {"max_us", toMicroseconds(row.longestNs)},
                        {"percent", row.percent},
                        {"bytes", wholeNumber(row.bytes)},
                        {"bytes_source", row.bytes ? Json(nameOf(row.source)) : Json()},
                        {"launches_with_bytes", row.withBytes.count},
                        {"time_with_bytes_us", toMicroseconds(row.withBytes.timeNs)},
                        {"gbps", row.gbps},
                        {"flops", wholeNumber(row.flops)},
                        {"tflops", row.tflops},
                        {"percent_of_peak", row.percentOfPeak},
                        {"percent_of_peak_bandwidth", row.percentOfBandwidth},
                        {"above_peak", row.isAbovePeak()},
                        {"bound", row.bound != Bound::Unknown ? Json(nameOf(row.bound)) : Json()},
                        {"recoverable_us", microsecondsJson(row.recoverableNs)},
                        {"step_saving_us", microsecondsJson(row.stepSavingNs)},
                        {"alone_us", microsecondsJson(row.aloneNs)},
                        {"best_us", microsecondsJson(row.bestNs)},
                        {"tuning_saving_us", microsecondsJson(row.tuningSavingNs)},
                        {"explanation", explainWork(trace, row, basis)}});
    }
    return rows;
}

Json slicesAsJson(std::span<const SliceRow> slices) {
    Json rows = Json::array();
    for (const SliceRow& row : slices) {
        rows.push_back({{"name", row.name},
                        {"count", row.count},
                        {"self_us", toMicroseconds(row.selfNs)},
                        {"total_us", toMicroseconds(row.totalNs)}});
    }
    return rows;
}

} // namespace ks
