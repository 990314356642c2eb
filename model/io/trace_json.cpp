#include "model/io/trace_json.h"

#include "model/core/units.h"

namespace ks {
namespace {

Json wholeNumber(std::optional<double> value) {
    return value && *value < 9e18 ? Json(static_cast<std::int64_t>(*value)) : Json(value);
}

} // namespace

Json notesAsJson(const Trace& trace) {
    Json notes = Json::array();
    for (const Note& note : trace.notes)
        notes.push_back({{"kind", note.kind}, {"message", note.message}, {"count", note.count}, {"first", note.first}});
    return notes;
}

Json summaryAsJson(const Trace& trace, const Summary& summary) {
    Json devices = Json::array(), categories = Json::array(), steps = Json::array();
    for (const Device& device : trace.devices)
        devices.push_back({{"id", device.id}, {"name", device.name.empty() ? Json() : Json(device.name)}});
    for (const CategoryTotal& total : summary.categories) {
        categories.push_back({{"name", total.category.name},
                              {"count", total.count},
                              {"time_us", toMicroseconds(total.timeNs)},
                              {"percent", total.percent}});
    }
    for (const StepTotal& step : summary.steps) {
        steps.push_back({{"name", step.name},
                         {"wall_us", step.wallNs ? Json(toMicroseconds(*step.wallNs)) : Json()},
                         {"gpu_time_us", toMicroseconds(step.timeNs)},
                         {"gpu_events", step.count}});
    }
    return {{"source", trace.source},
            {"dialect", trace.dialect},
            {"events", trace.eventsInFile},
            {"wall_us", toMicroseconds(summary.wallNs)},
            {"devices", std::move(devices)},
            {"gpu",
             {{"events", summary.gpu.count},
              {"time_us", toMicroseconds(summary.gpu.timeNs)},
              {"busy_us", toMicroseconds(summary.busyNs)},
              {"busy_percent", summary.busyPercent}}},
            {"categories", std::move(categories)},
            {"steps", std::move(steps)},
            {"findings", Json::array()},
            {"notes", notesAsJson(trace)},
            {"straggler", nullptr}};
}

Json kernelsAsJson(const std::vector<KernelRow>& kernels) {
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
                        {"bytes_source", row.bytes ? Json(row.bytesSource) : Json()},
                        {"launches_with_bytes", row.withBytes.count},
                        {"gbps", row.gbps},
                        {"flops", wholeNumber(row.flops)},
                        {"percent_of_peak", row.percentOfPeak},
                        {"recoverable_us", nullptr}});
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
