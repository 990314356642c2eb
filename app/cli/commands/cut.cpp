#include "app/cli/command.h"
#include "app/cli/support/inputs.h"
#include "app/cli/support/terminal.h"
#include "app/cli/support/trace_options.h"
#include "model/analysis/excerpt.h"
#include "model/core/text/text.h"
#include "model/io/chrome/excerpt_writer.h"
#include "model/io/outputs.h"

namespace ks::cli {
namespace {

struct CutOptions : TraceOptions {
    std::optional<double> fromMs, toMs;
    std::string output;
    bool keepsSource = true;
};

ExitCode run(const CutOptions& options) {
    if (options.step.empty() && options.phase.empty() && !options.fromMs && !options.toMs)
        throw Error("expected --step, --phase, --from-ms or --to-ms");
    if (options.toMs && options.fromMs >= options.toMs) throw Error("--to-ms must be after --from-ms");
    OutputGuard guard;
    guard.protect(options.path);
    claimOutput(guard, options.output, OutputKind::Trace);
    const Interpretation meaning = options.interpret();
    Filter filter = options.filterFor(meaning);
    const auto timeAt = [extent = meaning.trace().extent](double ms) {
        return extent.beginNs + std::llround(std::min(ms * 1e6, static_cast<double>(extent.lengthNs() + 1)));
    };
    if (options.fromMs || options.toMs)
        filter.range = {timeAt(options.fromMs.value_or(0)), timeAt(options.toMs.value_or(HUGE_VAL))};
    Excerpt excerpt = excerptOf(meaning, filter);
    excerpt.keepsSource = options.keepsSource;
    saveExcerpt(meaning.trace(), excerpt, options.output);
    printError(fmt::format("wrote {}: {}", options.output, counted(excerpt.events.size(), "event")));
    return kDone;
}

} // namespace

Action defineCut(CLI::App& command) {
    const auto options = std::make_shared<CutOptions>();
    addInput(command, "TRACE", options->path, "A trace of any format")->required();
    command.add_option("-o,--output", options->output, "The trace to write; compressed if it ends in .gz or .zst")
        ->required();
    command.add_option("--from-ms", options->fromMs, "From this time after the trace's start")->check(positive(true));
    command.add_option("--to-ms", options->toMs, "Until this time after the trace's start")->check(positive());
    command.add_option("--step", options->step, "This step, by its name or number")->excludes("--from-ms", "--to-ms");
    command.add_flag("!--no-source", options->keepsSource, "Leave out the text of the program's lines");
    options->addStepOptionsTo(command);
    return [options](ColumnCache& cache) {
        options->cache = &cache;
        return run(*options);
    };
}

} // namespace ks::cli
