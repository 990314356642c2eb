#include "app/cli/support/terminal.h"
#include "app/cli/support/trace_options.h"
#include "model/report/kernels_report.h"

#include <algorithm>

namespace ks::cli {

Action defineKernels(CLI::App& command) {
    const auto options = std::make_shared<TraceOptions>();
    options->addTableOptionsTo(command);
    const auto grouping = std::make_shared<std::string>(kGroupings[0]);
    command.add_option("--group-by", *grouping, "What a row is; name by default")
        ->check(CLI::IsMember(std::vector<std::string>(std::begin(kGroupings), std::end(kGroupings))));
    return [options, grouping](ColumnCache& cache) {
        options->cache = &cache;
        const Interpretation meaning = options->interpret();
        const Filter filter = options->filterFor(meaning);
        const auto by = static_cast<GroupBy>(std::ranges::find(kGroupings, *grouping) - kGroupings);
        std::vector<KernelRow> kernels =
            by == GroupBy::Name ? rankKernels(meaning, filter) : groupKernels(meaning, filter, by).groups;
        const std::size_t leftOut = keepFirst(options->top, kernels);
        Report report = kernelsReport(meaning, kernels);
        report.blocks.front().leftOut = leftOut;
        options->show(report, meaning.trace());
        return kDone;
    };
}

} // namespace ks::cli
