#include "app/cli/support/terminal.h"
#include "app/cli/support/trace_options.h"
#include "app/cli/support/trace_text.h"
#include "model/report/render/table_writer.h"
#include "model/report/tables/trace_tables.h"
#include "model/report/trace_json.h"

namespace ks::cli {

Action defineSlices(CLI::App& command) {
    const auto options = std::make_shared<TraceOptions>();
    options->addTableOptionsTo(command);
    return [options] {
        const auto trace = options->load();
        std::vector<SliceRow> slices = rankSlices(*trace, options->filterFor(*trace));
        slices.resize(std::min(slices.size(), options->top));
        if (options->json) {
            printJson({{"slices", slicesAsJson(slices)}, {"notes", notesAsJson(*trace)}});
            return kDone;
        }
        const Table table(std::move(slices), sliceColumns());
        print(options->csv ? tableAsCsv(table) : tableAsText(table));
        printNotes(trace->notes, options->csv);
        return kDone;
    };
}

} // namespace ks::cli
