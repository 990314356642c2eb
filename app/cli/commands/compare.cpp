#include "app/cli/support/gate.h"
#include "app/cli/support/inputs.h"
#include "app/cli/support/terminal.h"
#include "model/core/text/text.h"
#include "model/io/runs/run_import.h"
#include "model/report/runs/comparison_report.h"

#include <algorithm>

namespace ks::cli {
namespace {

struct CompareArguments : GateOptions {
    std::vector<std::string> paths, pairs, roles;
    std::size_t baseline = 1;
    double minimumPercent = 100 * kUsualMinimumEffect;
    bool noControls = false;
    std::optional<double> listsWithin;
    ImportChoices choices;
};

CompareOptions compareOptions(const CompareArguments& options) {
    if (options.baseline > options.paths.size())
        throw Error("--baseline is {}, but there are {}", options.baseline, counted(options.paths.size(), "run"));
    if (options.failAbove && options.paths.size() < 2) throw Error("--fail-above needs two runs");
    CompareOptions chosen{options.baseline - 1, options.minimumPercent / 100, !options.noControls};
    for (std::size_t i = 0; i + 1 < options.pairs.size(); i += 2) chosen.pairs[options.pairs[i + 1]] = options.pairs[i];
    return chosen;
}

ImportChoices importChoices(const CompareArguments& options) {
    ImportChoices choices = options.choices;
    for (const std::string& text : options.roles) {
        const std::size_t equals = text.rfind('=');
        const auto* role = std::ranges::find(kColumnRoles, text.substr(equals + 1));
        if (equals == std::string::npos || role == std::end(kColumnRoles))
            throw Error("--column {}: expected NAME=ROLE, where ROLE is one of {}", text,
                        joined({std::begin(kColumnRoles), std::end(kColumnRoles)}, ", "));
        choices.roles[text.substr(0, equals)] = static_cast<ColumnRole>(role - kColumnRoles);
    }
    return choices;
}

ExitCode run(const CompareArguments& options) {
    const CompareOptions chosen = compareOptions(options);
    std::vector<std::shared_ptr<const Run>> runs;
    runs.reserve(options.paths.size());
    for (const std::string& path : options.paths)
        runs.push_back(std::make_shared<const Run>(importRun(path, importChoices(options))));
    const auto comparison = std::make_shared<const Comparison>(compareRuns(runs, chosen));
    printReport(comparisonReport(comparison, options.listsWithin), options.medium());
    if (!options.failAbove) return kDone;
    const auto regressions = regressionsAbove(*comparison, *options.failAbove);
    // A gate that judged nothing must not pass in silence.
    if (regressions.empty() &&
        std::ranges::count(comparison->totals, std::size_t{0}, &Comparison::Total::sharedCases) > 0)
        throw Error("--fail-above: a run has no timed case in common with the baseline; --pair pairs them by hand");
    return GateOptions::conclude(regressions);
}

} // namespace

Action defineCompare(CLI::App& command) {
    const auto options = std::make_shared<CompareArguments>();
    addInput(command, "RUN", options->paths,
             "Runs of ours, other tuners' files or cache directories, or CSV; one alone is just shown")
        ->required();
    command.add_option("--baseline", options->baseline, "Which run the others are measured against, from 1")
        ->check(positive());
    options->addTo(command);
    command
        .add_option("--min-effect", options->minimumPercent, "A change under this percent is the same; 2 by default")
        ->check(positive(true));
    command.add_flag("--no-controls", options->noControls,
                     "The kernel itself changed, so a shift in every config is real and not drift");
    command
        .add_option("--pair", options->pairs,
                    "Pair two kernels, or two cases by their titles: the baseline's, then the other's; may be repeated")
        ->type_size(2)
        ->allow_extra_args(false);
    command
        .add_option("--lists", options->listsWithin,
                    "Also judge the config lists, and print the smallest that stays within this percent")
        ->check(positive(true));
    command
        .add_option("--column", options->roles,
                    "For a CSV: NAME=kernel, shape, parameter, repeat, status or ignored; may be repeated")
        ->allow_extra_args(false);
    command.add_option("--time-column", options->choices.timeColumn, "For a CSV: the column that has the time");
    command.add_option("--time-unit", options->choices.timeUnit, "For a CSV: the unit, where it gives none")
        ->check(CLI::IsMember({"ns", "us", "ms", "s"}));
    return [options](ColumnCache&) { return run(*options); };
}

} // namespace ks::cli
