#include "app/cli/support/inputs.h"
#include "app/cli/support/terminal.h"
#include "app/cli/support/trace_options.h"
#include "model/io/loading.h"
#include "model/io/registry.h"
#include "model/report/memory_report.h"

#include <algorithm>

namespace ks::cli {
namespace {

ExitCode run(const TraceOptions& options) {
    auto profiles = kindOf(options.path) == FileKind::Snapshot ? profileMemory(loadMemorySnapshot(options.path))
                                                               : memoryOfTrace(*options.load());
    printReport(memoryReport(options.path, std::move(profiles), options.top), options.medium());
    return kDone;
}

} // namespace

Action defineMemory(CLI::App& command) {
    const auto options = std::make_shared<TraceOptions>();
    options->top = 15;
    addInput(command, "FILE", options->path, "A trace with memory events, or a PyTorch memory snapshot")->required();
    command.add_flag("--json", options->json, "Print one JSON document");
    command.add_option("--top", options->top, "How many owners to list; 15 by default")->check(positive());
    return [options](ColumnCache& cache) {
        options->cache = &cache;
        return run(*options);
    };
}

} // namespace ks::cli
