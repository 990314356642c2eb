#pragma once

#include "model/report/render/render.h"

#include <fmt/core.h>

#include <algorithm>

namespace ks {

// What the renderers for people share.

/// The columns that have a title.
std::vector<std::size_t> titledColumns(const Table& table);

inline std::string shownAt(const Table& table, std::size_t row, std::size_t column) {
    return table.headings()[column].show(table.cell(row, column));
}

/// Gives `writer` each block that the medium shows, cut to its limit.
template <class Writer>
void walk(const Report& report, Medium medium, Writer& writer) {
    for (const Report::Block& block : report.blocks) {
        if ((block.media & medium) == 0) continue;
        const auto limited = [&](std::size_t count, const auto& show) {
            const std::size_t shown = std::min(count, block.limitIn(medium));
            if (shown > 0) show(shown);
            if (shown < count) writer.writeRest(fmt::format("… and {} more", count - shown));
        };
        std::visit(
            [&]<class Content>(const Content& content) {
                if constexpr (std::is_same_v<Content, Report::Parts>) {
                    limited(content.count, [&](std::size_t count) {
                        for (std::size_t i = 0; i < count; ++i) walk(content.part(i), medium, writer);
                    });
                } else if constexpr (std::is_same_v<Content, Report::Sentences>) {
                    limited(content.lines.size(), [&](std::size_t count) {
                        for (std::size_t i = 0; i < count; ++i) {
                            if (!content.lines[i].empty())
                                writer.writeSentence(content.prefix + content.lines[i], content.leads);
                        }
                    });
                } else if constexpr (std::is_same_v<Content, Report::Rows>) {
                    limited(content.table.rowCount(), [&](std::size_t count) {
                        if (content.areCards)
                            writer.writeCards(content.table.firstRows(count));
                        else
                            writer.writeTable(content.table.firstRows(count));
                    });
                } else if constexpr (!std::is_same_v<Content, Report::Lists>) {
                    writer.write(content);
                }
            },
            block.content);
    }
}

/// "Wall time 3 ms | GPU time 2 ms".
std::string figuresInALine(const Table& figures);

struct Card {
    std::string figure, heading;
    std::vector<std::string> sentences;
};
Card cardAt(const Table& table, std::size_t row);

} // namespace ks
