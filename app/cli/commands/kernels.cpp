#include "app/cli/support/terminal.h"
#include "app/cli/support/trace_options.h"
#include "app/cli/support/trace_text.h"
#include "model/report/render/table_writer.h"
#include "model/report/tables/trace_tables.h"
#include "model/report/trace_json.h"

#include <algorithm>

namespace ks::cli {

Action defineKernels(CLI::App& command) {
    const auto options = std::make_shared<TraceOptions>();
    options->addTableOptionsTo(command);
    const auto grouping = std::make_shared<std::string>(kGroupings[0]);
    command.add_option("--group-by", *grouping, "What a row is; name by default")
        ->check(CLI::IsMember(std::vector<std::string>(std::begin(kGroupings), std::end(kGroupings))));
    return [options, grouping] {
        const auto trace = options->load();
        const Filter filter = options->filterFor(*trace);
        const TraceAnalysis analysis = analyse(*trace, filter, options->settingsFor(*trace));
        const auto by = static_cast<GroupBy>(std::ranges::find(kGroupings, *grouping) - kGroupings);
        std::vector<KernelRow> kernels =
            by == GroupBy::Name ? analysis.kernels
                                : groupKernels(*trace, filter, analysis.basis, by, {}, analysis.critical()).groups;
        kernels.resize(std::min(kernels.size(), options->top));
        if (options->json) {
            printJson({{"kernels", kernelsAsJson(*trace, kernels, analysis.basis)}, {"notes", notesAsJson(*trace)}});
            return kDone;
        }
        if (options->csv)
            print(tableAsCsv({kernels, kernelColumns(kernels)}));
        else if (trace->gpuEvents.empty())
            printLine("This trace has no GPU work; `kernelscope slices` lists its host slices.");
        else
            printKernels(kernels, analysis.basis, SIZE_MAX);
        printNotes(trace->notes, options->csv);
        return kDone;
    };
}

} // namespace ks::cli
