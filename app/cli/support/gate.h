#pragma once

#include "app/cli/command.h"
#include "model/core/table.h"

#include <optional>

namespace ks::cli {

/// What `compare` and `diff` share: how they print, and the limit that makes them a check in CI.
struct GateOptions {
    void addTo(CLI::App& command);
    /// As text, or as Markdown. `rowLimit` holds for both.
    void printTable(const Table& table, std::size_t rowLimit = SIZE_MAX) const;
    void printSentences(const std::vector<std::string>& sentences, std::string_view prefix = {}) const;
    /// Says on stderr why the gate tripped, if it did.
    static ExitCode conclude(const std::vector<std::string>& regressions);

    bool json = false, markdown = false;
    std::optional<double> failAbove;
};

} // namespace ks::cli
