#pragma once

#include "app/cli/command.h"
#include "model/analysis/ranks/ranks.h"

namespace ks::cli {

/// What the commands that read a trace share.
struct TraceOptions {
    void addTo(CLI::App& command);

    /// All of that but the trace and --json.
    void addAnalysisOptionsTo(CLI::App& command);

    /// Also adds --csv and --filter.
    void addTableOptionsTo(CLI::App& command);

    std::shared_ptr<const Trace> load() const;
    /// Where `path` is a directory.
    JobAnalysis loadRanks() const;
    bool needsOneTrace() const { return !step.empty() || device || !attachments.empty(); }
    Filter filterFor(const Trace& trace) const;
    /// Reads the attached files.
    AnalysisSettings settingsFor(const Trace& trace) const;

    std::string path;
    bool json = false;
    bool csv = false;
    std::string pattern;
    std::string step;
    std::optional<int> device;
    UserPeaks peaks;
    std::optional<double> wallMs;
    std::vector<std::string> attachments;
    std::size_t top = SIZE_MAX;
};

} // namespace ks::cli
