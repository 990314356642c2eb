#pragma once

#include "app/cli/command.h"
#include "model/analysis/ranks/ranks.h"
#include "model/report/report.h"

namespace ks::cli {

/// What the commands that read a trace share.
struct TraceOptions {
    void addTo(CLI::App& command);

    /// All of that but the trace and --json.
    void addAnalysisOptionsTo(CLI::App& command);

    /// Those of them that filter nothing.
    void addAssumptionOptionsTo(CLI::App& command);

    /// --steps and --phase.
    void addStepOptionsTo(CLI::App& command);
    /// Also adds --csv and --filter.
    void addTableOptionsTo(CLI::App& command);

    std::shared_ptr<const Trace> load() const;
    /// Loads it, and reads the attached files.
    Interpretation interpret() const;
    /// For a diff, which takes no filter: --phase then names the main one.
    Interpretation interpretPhase() const;
    /// Where `path` is a directory.
    JobAnalysis loadRanks(const Changes& changes = {}) const;
    /// A directory of ranks, or a file that holds several.
    bool isJob() const;
    bool needsOneTrace() const { return !step.empty() || device || !attachments.empty(); }
    Filter filterFor(const Interpretation& meaning) const;
    std::optional<Phase> chosenPhase() const;
    Assumptions assumptions() const;
    mutable std::shared_ptr<const Trace> loaded; ///< Since it may be a pipe, and is asked about before it is used.
    Medium medium() const { return json ? kJson : csv ? kCsv : markdown ? kMarkdown : kText; }
    /// In that medium. CSV has no place for the notes on the trace, so they then go to stderr.
    void show(const Report& report, const Trace& trace) const;

    std::string path;
    bool json = false;
    bool csv = false, markdown = false;
    std::string pattern;
    std::string step, steps, phase;
    std::optional<int> device;
    UserPeaks peaks;
    std::optional<double> wallMs;
    std::vector<std::string> attachments;
    std::size_t top = SIZE_MAX;
    ColumnCache* cache = nullptr;

private:
    void addStepRuleOptionTo(CLI::App& command);
    void addPhaseOptionTo(CLI::App& command);
};

void printNotesAside(const Trace& trace);

} // namespace ks::cli
