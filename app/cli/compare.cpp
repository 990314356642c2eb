#include "app/cli/command.h"
#include "app/cli/run_text.h"
#include "app/cli/terminal.h"
#include "model/analysis/comparison.h"
#include "model/analysis/run_table.h"
#include "model/core/text.h"
#include "model/io/run_file.h"
#include "model/io/run_json.h"
#include "model/io/table_writer.h"

namespace ks::cli {
namespace {

struct CompareOptions {
    std::vector<std::string> paths;
    std::size_t baseline = 1;
    bool json = false;
};

Json comparisonAsJson(const Comparison& comparison) {
    Json runs = Json::array(), cases = Json::array();
    for (const auto& run : comparison.runs) runs.push_back(runAsJson(*run));
    for (const Comparison::Row& row : comparison.rows) {
        Json entries = Json::array();
        for (const auto& entry : row.entries) {
            entries.push_back(!entry ? Json()
                                     : Json{{"best", entry->best != nullptr ? Json(entry->best->params) : Json()},
                                            {"median_us", entry->standing.medianUs},
                                            {"speedup", entry->speedup}});
        }
        cases.push_back({{"kernel", row.kernel}, {"shape", row.shape}, {"runs", std::move(entries)}});
    }
    return {{"runs", std::move(runs)},
            {"comparison",
             {{"baseline", comparison.baseline},
              {"geomean_speedups", comparison.meanSpeedups},
              {"cases", std::move(cases)}}},
            {"warnings", comparison.warnings}};
}

ExitCode run(const CompareOptions& options) {
    if (options.baseline > options.paths.size())
        throw Error("--baseline is {}, but there are {}", options.baseline, counted(options.paths.size(), "run"));
    std::vector<std::shared_ptr<const Run>> runs;
    runs.reserve(options.paths.size());
    for (const std::string& path : options.paths) runs.push_back(std::make_shared<const Run>(loadRun(path)));
    const auto comparison = std::make_shared<const Comparison>(compareRuns(runs, options.baseline - 1));
    if (options.json) {
        printJson(comparisonAsJson(*comparison));
    } else if (runs.size() == 1) {
        printRun(runs.front(), RunDetail::Configs);
    } else {
        for (std::size_t i = 0; i < runs.size(); ++i)
            printLine(printable(fmt::format("{}: {}", comparison->labels[i], describeConditions(*runs[i]))));
        print('\n' + tableAsText(comparisonTable(comparison)) + '\n');
        for (const std::string& sentence : describeSpeedups(*comparison)) printLine(sentence);
        for (const std::string& warning : comparison->warnings) printLine("Warning: " + warning);
    }
    return kDone;
}

} // namespace

Action defineCompare(CLI::App& command) {
    const auto options = std::make_shared<CompareOptions>();
    command.add_option("RUN", options->paths, "Run files; one alone is just shown")->required();
    command.add_option("--baseline", options->baseline, "Which run the others are measured against, from 1")
        ->check(positive());
    command.add_flag("--json", options->json, "Print one JSON document");
    return [options] { return run(*options); };
}

} // namespace ks::cli
