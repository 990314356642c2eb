#pragma once

#include "model/core/table.h"

#include <cstdint>

namespace ks {

enum Medium : std::uint8_t { kText = 1, kMarkdown = 2, kHtml = 4, kJson = 8, kCsv = 16 };
/// Any of them, or-ed.
using Media = unsigned;
constexpr Media kPrinted = kText | kMarkdown, kPeople = kPrinted | kHtml;

/// One description of a result, which every medium shows in its own way. All that it holds is plain text; a name in a
/// sentence may stand in backticks. It owns, or keeps alive, all that it reads.
class Report {
public:
    struct Title {
        std::string text;
    };
    struct Sentences {
        std::vector<std::string> lines;
        std::string prefix; ///< For people: "Warning: ".
        bool leads = false;
        bool isOne = false; ///< JSON then has a string, and not a list.
    };
    /// Named values: the one row of a table.
    struct Figures {
        Table table;
    };
    struct Rows {
        Table table;
        /// Each row is a card: its first column a figure, its second a heading, and the rest sentences.
        bool areCards = false;
    };
    /// For JSON alone: rows that are lists of values, and not objects.
    struct Lists {
        std::size_t count = 0;
        std::function<nlohmann::ordered_json(std::size_t)> row;
    };
    struct Bars {
        struct Segment {
            double value = 0;
            std::optional<std::uint32_t> rgb; ///< Nothing for a gap.
            std::string hover;
        };
        struct Bar {
            std::string name;
            std::vector<Segment> segments;
            std::string note;
        };
        std::vector<Bar> bars; ///< On one scale.
        std::vector<std::pair<std::string, std::uint32_t>> legend;
        bool isTimeline = false; ///< Segments then touch, so that the bars line up in time.
    };
    struct Code {
        std::string language, text;
    };
    /// Smaller reports, each made when it is shown. JSON has a list of objects, or the one object.
    struct Parts {
        std::size_t count = 0;
        std::function<Report(std::size_t)> part;
        bool isOne = false;
    };

    struct Block {
        std::variant<Title, Sentences, Figures, Rows, Lists, Bars, Code, Parts> content;
        Media media = kPeople;
        std::string key; ///< In JSON. Figures with none are members of the report's own object.
        /// How many rows, sentences or parts are shown.
        std::size_t printedLimit = SIZE_MAX, htmlLimit = SIZE_MAX, jsonLimit = SIZE_MAX;
        /// How many more rows there were; nothing for an unknown number.
        std::optional<std::size_t> leftOut = 0;

        Block& only(Media chosen);
        Block& alsoCsv();
        /// Puts it in JSON too.
        Block& named(std::string jsonKey);
        Block& limit(std::size_t printed, std::size_t html, std::size_t json = SIZE_MAX);
        std::size_t limitIn(Medium medium) const;
    };

    /// Only a page of its own shows these.
    std::string title, subtitle;
    std::string note; ///< The sender's own words, in lines.
    std::vector<Block> blocks;

    /// On a page; a terminal's tables stand without.
    Block& addTitle(std::string text) { return add(Title{std::move(text)}).only(kHtml); }
    Block& addLead(std::string sentence) { return add(Sentences{{std::move(sentence)}, {}, true, true}); }
    /// People see nothing of an empty one.
    Block& addSentence(std::string sentence) { return add(Sentences{{std::move(sentence)}, {}, false, true}); }
    Block& addSentences(std::vector<std::string> lines, std::string prefix = {});
    Block& addFigures(const std::vector<std::pair<Heading, Cell>>& figures);
    /// For JSON alone.
    Block& addValue(std::string key, Cell value, Format format = Format::Text);
    Block& addRows(Table table) { return add(Rows{std::move(table)}); }
    Block& addCards(Table table) { return add(Rows{std::move(table), true}); }
    Block& addBars(Bars bars) { return add(std::move(bars)).only(kHtml); }
    Block& addPart(Report part);
    Block& addParts(std::size_t count, std::function<Report(std::size_t)> part) {
        return add(Parts{count, std::move(part)});
    }
    Block& add(decltype(Block::content) content);
    void append(Report other);
};

/// A page is for reading and for sending, and a terminal for a glance; CSV and JSON have every row.
constexpr std::size_t kLongTable = 200, kShortTable = 30, kGlance = 10;

/// Returns how many it has left out.
template <class Row>
std::size_t keepFirst(std::size_t count, std::vector<Row>& rows) {
    const std::size_t leftOut = rows.size() - std::min(rows.size(), count);
    rows.resize(rows.size() - leftOut);
    return leftOut;
}

/// A file's name without its directory, which is nobody else's business.
std::string titleOf(const std::string& source);

} // namespace ks
