#pragma once

#include "model/report/report.h"

namespace ks {

/// Takes the output a piece at a time, so that none of it need be held whole.
using Sink = std::function<void(std::string_view)>;

struct Terminal {
    bool hasColour = false;
    bool isAttached = false; ///< JSON lets DEL and the C1 controls stand as they are, so it then has ASCII only.
    /// For a command's JSON, which ends by saying what was cut from it. SIZE_MAX is no bound.
    std::optional<std::size_t> mostItems;
};

void render(const Report& report, Medium medium, const Sink& sink, Terminal terminal = {});
std::string rendered(const Report& report, Medium medium);
std::string rendered(const Table& table, Medium medium);

// One for each medium.
void renderText(const Report& report, const Sink& sink, bool hasColour);
/// For a pull request.
void renderMarkdown(const Report& report, const Sink& sink);
/// One file that needs no other, runs no script and follows the reader's theme.
void renderHtml(const Report& report, const Sink& sink);
void renderJson(const Report& report, const Sink& sink, Terminal terminal);
/// RFC 4180, with exact numbers and times in microseconds.
void renderCsv(const Report& report, const Sink& sink);

// Text from a file, so that it stays text.
std::string inertInMarkdown(std::string_view text);
std::string inertInHtml(std::string_view text);
/// What a spreadsheet would run gets a leading apostrophe.
std::string inertInSpreadsheet(std::string text);

} // namespace ks
