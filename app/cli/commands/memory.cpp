#include "app/cli/support/terminal.h"
#include "app/cli/support/trace_options.h"
#include "model/io/file_kind.h"
#include "model/io/torch/memory_snapshot.h"
#include "model/report/render/table_writer.h"
#include "model/report/trace_json.h"

#include <algorithm>

namespace ks::cli {
namespace {

Json profileAsJson(const MemoryProfile& profile) {
    Json owners = Json::array();
    for (const MemoryProfile::Owner& owner : profile.owners)
        owners.push_back(
            {{"name", owner.name}, {"bytes", owner.bytes}, {"blocks", owner.blocks}, {"stack", owner.stack}});
    return {{"device", profile.device},
            {"peak_allocated_bytes", profile.peak.allocatedBytes},
            {"peak_reserved_bytes", profile.peakReservedBytes},
            {"peak_at_us", profile.hasTimes ? microsecondsJson(profile.peak.timeNs) : Json()},
            {"live_at_peak", std::move(owners)}};
}

ExitCode run(const TraceOptions& options) {
    const std::vector<MemoryProfile> profiles =
        kindOf(options.path) == FileKind::Snapshot ? loadMemorySnapshot(options.path) : memoryOfTrace(*options.load());
    if (options.json) {
        Json devices = Json::array();
        std::ranges::transform(profiles, std::back_inserter(devices), profileAsJson);
        printJson({{"devices", std::move(devices)}});
        return kDone;
    }
    if (profiles.empty()) printLine("This trace has no memory events: give PyTorch's profiler profile_memory=True.");
    for (const MemoryProfile& profile : profiles) {
        printLine(describePeak(profile));
        print(tableAsText({profile.owners, memoryOwnerColumns()}, options.top) + '\n');
    }
    return kDone;
}

} // namespace

Action defineMemory(CLI::App& command) {
    const auto options = std::make_shared<TraceOptions>();
    options->top = 15;
    command.add_option("FILE", options->path, "A trace with memory events, or a PyTorch memory snapshot")->required();
    command.add_flag("--json", options->json, "Print one JSON document");
    command.add_option("--top", options->top, "How many owners to list; 15 by default")->check(positive());
    return [options] { return run(*options); };
}

} // namespace ks::cli
