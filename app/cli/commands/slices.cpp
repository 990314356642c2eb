#include "app/cli/support/terminal.h"
#include "app/cli/support/trace_options.h"
#include "model/report/host_reports.h"

namespace ks::cli {

Action defineSlices(CLI::App& command) {
    const auto options = std::make_shared<TraceOptions>();
    options->addTableOptionsTo(command);
    return [options](ColumnCache& cache) {
        options->cache = &cache;
        const Interpretation meaning = options->interpret();
        std::vector<SliceRow> slices = rankSlices(meaning, options->filterFor(meaning));
        const std::size_t leftOut = keepFirst(options->top, slices);
        Report report = slicesReport(meaning.trace(), std::move(slices));
        report.blocks.front().leftOut = leftOut;
        options->show(report, meaning.trace());
        return kDone;
    };
}

} // namespace ks::cli
