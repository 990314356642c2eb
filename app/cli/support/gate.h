#pragma once

#include "app/cli/command.h"
#include "model/report/report.h"

#include <optional>

namespace ks::cli {

/// What `compare` and `diff` share: how they print, and the limit that makes them a check in CI.
struct GateOptions {
    void addTo(CLI::App& command);
    Medium medium() const { return json ? kJson : markdown ? kMarkdown : kText; }
    /// Says on stderr why the gate tripped, if it did.
    static ExitCode conclude(const std::vector<std::string>& regressions);

    bool json = false, markdown = false;
    std::optional<double> failAbove;
};

} // namespace ks::cli
