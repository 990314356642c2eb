#include "app/cli/support/gate.h"

#include "app/cli/support/terminal.h"
#include "model/core/text.h"
#include "model/report/render/table_writer.h"

namespace ks::cli {

void GateOptions::addTo(CLI::App& command) {
    command.add_flag("--json", json, "Print one JSON document");
    command.add_flag("--markdown", markdown, "Print Markdown, for a pull request")->excludes("--json");
    command
        .add_option("--fail-above", failAbove,
                    "Exit with 1 if it is slower by more than this percent, and not by noise")
        ->check(positive(true));
}

void GateOptions::printTable(const Table& table, std::size_t rowLimit) const {
    print('\n' + (markdown ? tableAsMarkdown(table, rowLimit) : tableAsText(table, rowLimit)) + '\n');
}

void GateOptions::printSentences(const std::vector<std::string>& sentences, std::string_view prefix) const {
    constexpr std::size_t kMostLines = 20;
    for (std::size_t i = 0; i < std::min(sentences.size(), kMostLines + 1); ++i) {
        const std::string line =
            i < kMostLines ? std::string(prefix) + sentences[i] : fmt::format("… and {} more", sentences.size() - i);
        printLine(markdown ? "- " + inertInMarkdown(line) : printable(line));
    }
}

ExitCode GateOptions::conclude(const std::vector<std::string>& regressions) {
    for (const std::string& regression : regressions) printError("--fail-above: " + printable(regression));
    return regressions.empty() ? kDone : kGateTripped;
}

} // namespace ks::cli
