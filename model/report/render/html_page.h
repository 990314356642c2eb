#pragma once

#include "model/report/render/table_writer.h"

namespace ks {

/// One HTML file that needs no other, runs no script and follows the reader's theme. All that it is given is text.
class HtmlPage {
public:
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

    HtmlPage(std::string_view title, std::string_view subtitle);

    void addHeading(std::string_view text);
    void addLead(std::string_view text);
    /// Nothing for empty text.
    void addText(std::string_view text);
    void addCard(std::string_view title, const std::vector<std::string>& lines);
    /// Captions and their values.
    void addFigures(const std::vector<std::pair<std::string, std::string>>& figures);
    void addKey(const std::vector<std::pair<std::string, std::uint32_t>>& entries);
    /// On one scale.
    void addBars(const std::vector<Bar>& bars);
    void addTable(const Table& table, std::size_t rowLimit = SIZE_MAX, const CellDecorator& decorate = {});
    std::string finish() const;

    // For a CellDecorator: a cell's markup, with a colour.
    static std::string afterSwatch(std::uint32_t rgb, std::string_view markup);
    static std::string filled(std::uint32_t rgb, std::string_view markup);
    static std::string withHover(std::string_view text, std::string_view markup);

private:
    std::string m_html;
};

} // namespace ks
