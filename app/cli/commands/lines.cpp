#include "app/cli/support/terminal.h"
#include "app/cli/support/trace_options.h"
#include "model/analysis/inside/one_launch.h"
#include "model/analysis/kernels/kernel_ranking.h"
#include "model/io/cubin/disassembly.h"
#include "model/io/registry.h"
#include "model/io/runs/run_import.h"
#include "model/report/findings_report.h"
#include "model/report/kernel_inside_report.h"
#include "model/report/lines_report.h"
#include "model/run/config_text.h"

namespace ks::cli {
namespace {

struct LinesOptions : TraceOptions {
    bool withLibraries = false, withInstructions = false;
    std::optional<std::string> kernel;
    std::string config;
};

struct TitledInside {
    std::string title;
    std::shared_ptr<const KernelInside> inside;
    std::optional<OneLaunch> launch; ///< For Nsight Compute to measure.
};

/// Of the kernels that match, the one that takes most time; but one with samples before one without.
TitledInside insideFromTrace(const LinesOptions& options, const Pattern& pattern) {
    const Interpretation meaning = options.interpret();
    std::vector<KernelRow> kernels = rankKernels(meaning, options.filterFor(meaning));
    std::erase_if(kernels, [&](const KernelRow& row) {
        return meaning.trace().events.role[row.longestEvent] != Role::Kernel ||
               !(pattern.foundIn(row.name) || pattern.foundIn(row.shortName));
    });
    if (kernels.empty())
        throw Error("{}: has no kernel whose name matches '{}'", options.path, options.kernel.value_or(""));
    const auto insides = kernelInsidesOf(meaning);
    std::ranges::stable_partition(kernels, [&](const KernelRow& row) { return insides->contains(row.nameId); });
    if (kernels.size() > 1) printError(fmt::format("note: {} kernels match, and this is the longest", kernels.size()));
    printNotesAside(meaning.trace());
    const StringId name = kernels.front().nameId;
    TitledInside found{kernels.front().shortName, insideOf(meaning, name)};
    if (found.inside->profile.counts.empty() && meaning.trace().vendor == Vendor::Nvidia)
        found.launch = steadyLaunchOf(meaning, name);
    return found;
}

/// Of the fastest config that matches.
TitledInside insideFromRun(const LinesOptions& options, const Pattern& pattern) {
    const Pattern configPattern(options.config);
    for (const Case& benchCase : importRun(Path(options.path)).cases) {
        for (const SampledConfig& one : sampledConfigsOf(benchCase)) {
            const std::string title = fmt::format("{} {}, {}", benchCase.kernel, benchCase.shape, one.config->name);
            if (pattern.foundIn(title) && configPattern.foundIn(one.config->name))
                return {title, std::make_shared<const KernelInside>(*one.profile)};
        }
    }
    throw Error("{}: has no samples of a kernel and config that match; `bench --stalls` keeps them", options.path);
}

void showKernelsLines(const LinesOptions& options, const Pattern& pattern) {
    std::error_code ignored;
    const bool isRun = std::filesystem::is_regular_file(options.path, ignored) && kindOf(options.path) == FileKind::Run;
    const TitledInside found = isRun ? insideFromRun(options, pattern) : insideFromTrace(options, pattern);
    Report report = kernelInsideReport(*found.inside, found.title, options.top);
    if (options.withInstructions)
        report.append(instructionsReport(found.inside->profile, disassemble(found.inside->profile)));
    if (found.launch)
        report.addSentence(fmt::format("To count one steady launch's accesses: ncu {} -o REPORT COMMAND",
                                       shellLine(found.launch->ncuOptions())));
    printReport(report, options.medium());
}

void showProgramsLines(const LinesOptions& options) {
    const Interpretation meaning = options.interpret();
    const WhichLines which = options.withLibraries ? WhichLines::WithLibraries : WhichLines::Users;
    Report report = linesReport(costLines(meaning, options.filterFor(meaning), which), options.top);
    report.append(notesReport(meaning.trace().notes));
    options.show(report, meaning.trace());
}

} // namespace

Action defineLines(CLI::App& command) {
    const auto options = std::make_shared<LinesOptions>();
    options->addTableOptionsTo(command);
    command.add_flag("--libraries", options->withLibraries, "Go into installed packages, but for the frameworks");
    command.add_option("--kernel", options->kernel, "The lines inside the kernel that matches this regular expression")
        ->excludes("--libraries");
    command.add_option("--config", options->config, "In a run, the config that matches this, and not the fastest")
        ->needs("--kernel");
    command.add_flag("--instructions", options->withInstructions, "Also list that kernel's instructions")
        ->needs("--kernel")
        ->excludes("--csv");
    return [options](ColumnCache& cache) {
        options->cache = &cache;
        if (options->kernel)
            showKernelsLines(*options, Pattern(*options->kernel));
        else
            showProgramsLines(*options);
        return kDone;
    };
}

} // namespace ks::cli
