#include "model/core/text/text.h"
#include "model/core/text/look_alikes.h"
#include "model/report/bandwidth_colour.h"
#include "model/report/render/walk.h"

#include <map>

namespace ks {
namespace {

/// A longer name is elided, so that a row fits a wide terminal.
constexpr std::size_t kWidestText = 64;

std::string highlighted(const std::string& text, std::uint32_t rgb) {
    return fmt::format("\x1b[{};48;2;{};{};{}m{}\x1b[0m", isBright(rgb) ? 30 : 97, rgb >> 16 & 0xFF, rgb >> 8 & 0xFF,
                       rgb & 0xFF, text);
}

/// Cuts each name to `widest` characters, so that those that differ still do.
void cutApart(std::vector<std::string>& names, std::size_t widest) {
    std::map<std::string, std::set<std::string>> lookAlikes;
    for (const std::string& name : names) {
        if (characterCount(name) > widest) lookAlikes[elided(name, widest)].insert(name);
    }
    for (std::string& name : names) {
        if (characterCount(name) > widest)
            name = elided(withoutSharedStart(name, lookAlikes.at(elided(name, widest))), widest);
    }
}

class TextWriter {
public:
    TextWriter(const Sink& sink, bool hasColour) : m_sink(sink), m_hasColour(hasColour) {}

    void write(const Report::Title& title) {
        m_wantsGap = true;
        writeLine(printable(title.text));
        m_isUnderTitle = true;
    }
    void write(const Report::Figures& figures) { writeSentence(figuresInALine(figures.table), false); }
    void write(const Report::Bars& /*bars*/) {}
    void write(const Report::Code& code) { writeLine(printable(code.text, "\n")); }
    void writeSentence(const std::string& sentence, bool /*leads*/) { writeLine(printable(sentence)); }
    void writeRest(const std::string& sentence) { m_sink(sentence + '\n'); }

    void writeCards(const Table& table) {
        m_wantsGap = !m_isUnderTitle;
        for (std::size_t row = 0; row < table.rowCount(); ++row) {
            const Card card = cardAt(table, row);
            writeLine(printable(fmt::format("{:>9}  {}", card.figure, card.heading)));
            for (const std::string& sentence : card.sentences)
                writeLine(printable(fmt::format("{:9}  {}", "", sentence)));
        }
        m_wantsGap = true;
    }

    void writeTable(const Table& table) {
        std::vector<std::string> lines(table.rowCount() + 1);
        const std::vector<std::size_t> columns = titledColumns(table);
        // Nothing stands right of the last column, so a sentence there can be whole.
        for (const std::size_t column : columns)
            addColumn(table, column, column == columns.back() ? 4 * kWidestText : kWidestText, lines);
        m_wantsGap = !m_isUnderTitle;
        for (const std::string& line : lines) writeLine(line.substr(0, line.find_last_not_of(' ') + 1));
        m_wantsGap = true;
    }

private:
    void addColumn(const Table& table, std::size_t column, std::size_t widest, std::vector<std::string>& lines) const {
        const Heading& heading = table.headings()[column];
        std::vector<std::string> cells{printable(heading.title)};
        for (std::size_t row = 0; row < table.rowCount(); ++row)
            cells.push_back(printable(shownAt(table, row, column)));
        cutApart(cells, widest);
        std::size_t width = 0;
        for (const std::string& cell : cells) width = std::max(width, characterCount(cell));
        for (std::size_t line = 0; line < lines.size(); ++line) {
            const std::string padding(width - characterCount(cells[line]), ' ');
            const std::string padded = heading.format == Format::Text ? cells[line] + padding : padding + cells[line];
            const auto grade = m_hasColour && line > 0 ? table.style(line - 1, column).grade : std::nullopt;
            lines[line] += (grade > Grade::NotBinding ? highlighted(padded, kDarkPalette.of(*grade)) : padded) + "  ";
        }
    }

    void writeLine(const std::string& line) {
        m_sink((m_wantsGap && m_hasBegun ? "\n" : "") + line + '\n');
        m_hasBegun = true;
        m_wantsGap = m_isUnderTitle = false;
    }

    const Sink& m_sink;
    bool m_hasColour, m_hasBegun = false, m_wantsGap = false, m_isUnderTitle = false;
};

} // namespace

void renderText(const Report& report, const Sink& sink, bool hasColour) {
    TextWriter writer(sink, hasColour);
    walk(report, kText, writer);
}

} // namespace ks
