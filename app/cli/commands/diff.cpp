#include "app/cli/support/gate.h"
#include "app/cli/support/terminal.h"
#include "app/cli/support/trace_options.h"
#include "model/report/comparison_json.h"

#include <algorithm>

namespace ks::cli {
namespace {

struct Options : GateOptions {
    TraceOptions before, after;
    std::string gate = "gpu";
};

void printDiff(const Options& options, const TraceDiff& diff) {
    constexpr std::size_t kMostRows = 40;
    options.printSentences(diff.sentences);
    options.printTable(waterfallTable(diff));
    std::vector<PieceChange> changed;
    std::ranges::copy_if(diff.pieces, std::back_inserter(changed),
                         [](const PieceChange& piece) { return piece.verdict != Verdict::Same; });
    if (changed.empty())
        options.printSentences({"No kernel changed."});
    else
        options.printTable({std::move(changed), pieceColumns()}, kMostRows);
    options.printSentences(diff.warnings, "Warning: ");
}

ExitCode run(const Options& options) {
    const auto before = options.before.load(), after = options.after.load();
    const TraceDiff diff = diffTraces(*before, *after);
    if (options.json)
        printJson(diffAsJson(diff));
    else
        printDiff(options, diff);
    const bool byWall = options.gate == "wall";
    if (!options.failAbove || !(byWall ? diff.wall : diff.gpu).exceeds(*options.failAbove)) return kDone;
    return GateOptions::conclude({diff.sentences[byWall ? 1 : 0]});
}

} // namespace

Action defineDiff(CLI::App& command) {
    const auto options = std::make_shared<Options>();
    command.add_option("BEFORE", options->before.path, "A trace")->required();
    command.add_option("AFTER", options->after.path, "Another, of any length")->required();
    options->addTo(command);
    command
        .add_option("--gate", options->gate, "What --fail-above judges: the GPU's busy time, by default, or wall time")
        ->check(CLI::IsMember({"gpu", "wall"}));
    return [options] { return run(*options); };
}

} // namespace ks::cli
