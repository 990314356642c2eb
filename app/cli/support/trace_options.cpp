#include "app/cli/support/trace_options.h"

#include "app/cli/support/terminal.h"
#include "model/documents/job_loader.h"
#include "model/io/trace_loader.h"

namespace ks::cli {

void TraceOptions::addTo(CLI::App& command) {
    command.add_option("TRACE", path, "Chrome trace JSON, or a CSV of Nsight or Ascend; plain, gzip or zstd")
        ->required();
    command.add_flag("--json", json, "Print one JSON document");
    addAnalysisOptionsTo(command);
}

void TraceOptions::addAnalysisOptionsTo(CLI::App& command) {
    command.add_option("--step", step, "Only this step, by its name or number");
    command.add_option("--device", device, "Only this device, by its id");
    command.add_option("--wall-ms", wallMs, "A step's time without the profiler")->check(positive());
    command
        .add_option("--with", attachments,
                    "Attach an exported workload, a run, Inductor's -k output or a CSV of ncu; may be repeated")
        ->allow_extra_args(false);
    command
        .add_option("--peak-tflops", peaks.tflops,
                    "The device's peak for 16-bit matrix products, instead of devices.json's")
        ->check(positive());
    command.add_option("--peak-gbps", peaks.gbps, "The device's peak bandwidth, instead of devices.json's")
        ->check(positive());
}

void TraceOptions::addTableOptionsTo(CLI::App& command) {
    addTo(command);
    command.add_flag("--csv", csv, "Print CSV")->excludes("--json");
    command.add_option("--filter", pattern, "Only names in which this regular expression is found");
    command.add_option("--top", top, "Only the first rows")->check(positive());
}

std::shared_ptr<const Trace> TraceOptions::load() const {
    const Pattern checkedBeforeALongLoad(pattern);
    StatusLine status;
    return loadTrace(path, {.onFraction = [&](double fraction) { status.show("Reading " + path, fraction); }});
}

JobAnalysis TraceOptions::loadRanks() const {
    StatusLine status;
    return loadJob(path, settingsFor({}),
                   {.onFraction = [&](double fraction) { status.show("Reading " + path, fraction); }});
}

AnalysisSettings TraceOptions::settingsFor(const Trace& trace) const {
    Attachments attached;
    for (const std::string& file : attachments) attached.add(file);
    return {peaks, wallMs ? std::optional(*wallMs * 1e6) : std::nullopt,
            attachments.empty() ? nullptr : std::make_shared<const AttachedWork>(trace, attached)};
}

Filter TraceOptions::filterFor(const Trace& trace) const {
    Filter filter{.name = Pattern(pattern)};
    if (!step.empty()) {
        const auto found = std::ranges::find_if(trace.steps, [&](const Step& other) {
            return other.name == step || other.name.ends_with('#' + step) || other.name.ends_with(' ' + step);
        });
        if (found == trace.steps.end())
            throw Error("{}: has no step '{}'; its first is '{}'", path, step, trace.steps.front().name);
        filter.step = found - trace.steps.begin();
    }
    if (device) {
        const auto found = std::ranges::find(trace.devices, *device, &Device::id);
        if (found == trace.devices.end()) throw Error("{}: has no events on device {}", path, *device);
        filter.device = found - trace.devices.begin();
    }
    return filter;
}

} // namespace ks::cli
