#include "app/cli/terminal.h"
#include "app/cli/trace_options.h"
#include "app/cli/trace_text.h"
#include "model/analysis/trace_tables.h"
#include "model/io/table_writer.h"
#include "model/io/trace_json.h"

namespace ks::cli {

Action defineKernels(CLI::App& command) {
    const auto options = std::make_shared<TraceOptions>();
    options->addTableOptionsTo(command);
    return [options] {
        const auto trace = options->load();
        const PeakRates peaks = PeakRates::of(*trace, options->peakGbps);
        std::vector<KernelRow> kernels = rankKernels(*trace, options->filterFor(*trace), peaks);
        kernels.resize(std::min(kernels.size(), options->top));
        if (options->json) {
            printJson({{"kernels", kernelsAsJson(kernels)}, {"notes", notesAsJson(*trace)}});
            return kDone;
        }
        if (options->csv)
            print(tableAsCsv({kernels, kernelColumns()}));
        else if (trace->gpuEvents.empty())
            printLine("This trace has no GPU work; `kernelscope slices` lists its host slices.");
        else
            printKernels(kernels, peaks, SIZE_MAX);
        printNotes(*trace, options->csv);
        return kDone;
    };
}

} // namespace ks::cli
