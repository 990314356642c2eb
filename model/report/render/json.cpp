#include "model/core/text/json.h"
#include "model/core/parallel.h"
#include "model/core/text/text.h"
#include "model/report/render/json_cuts.h"
#include "model/report/render/render.h"

namespace ks {
namespace {

Json rowAsJson(const Table& table, std::size_t row) {
    Json object = Json::object();
    for (std::size_t column = 0; column < table.headings().size(); ++column) {
        const Heading& heading = table.headings()[column];
        if (heading.key.empty() || heading.data == Heading::Data::OnlyCsv) continue;
        Json* place = &object;
        for (const std::string_view key : split(heading.key, '.')) place = &(*place)[std::string(key)];
        *place = table.cell(row, column).asJson(heading.format);
    }
    return object;
}

/// Writes a row or a part at a time, indented as a whole document would be.
class JsonWriter {
public:
    JsonWriter(const Sink& sink, Terminal terminal)
        : m_sink(sink), m_terminal(terminal), m_cuts(terminal.mostItems.value_or(SIZE_MAX)) {}

    void writeDocument(const Report& report) {
        open('{');
        writeMembers(report);
        if (m_terminal.mostItems) {
            const Json cuts = m_cuts.describe();
            key("truncated");
            value(!cuts.empty());
            key("cut");
            value(cuts);
        }
        close('}');
    }

private:
    void writeMembers(const Report& report) {
        for (const Report::Block& block : report.blocks) {
            if ((block.media & kJson) != 0)
                std::visit([&](const auto& content) { write(block, content); }, block.content);
        }
    }

    void writePart(const Report::Block& block, const Report& part) {
        const std::string outer = std::exchange(m_path, pathOf(block));
        open('{');
        writeMembers(part);
        close('}');
        m_path = outer;
    }

    void write(const Report::Block& block, const Report::Sentences& sentences) {
        if (sentences.isOne) return member(block.key, sentences.lines.front());
        list(block, admitted(block, sentences.lines.size()),
             [&](std::size_t i) { value(bounded(pathOf(block), sentences.lines[i])); });
    }

    void write(const Report::Block& block, const Report::Figures& figures) {
        Json object = rowAsJson(figures.table, 0);
        if (!block.key.empty()) return member(block.key, std::move(object));
        for (const auto& item : object.items()) member(item.key(), std::move(item.value()));
    }

    void write(const Report::Block& block, const Report::Rows& rows) {
        constexpr std::size_t kRowsAtOnce = 1024;
        const std::size_t count = admitted(block, rows.table.rowCount());
        const std::string path = pathOf(block);
        std::vector<std::string> texts(std::min(count, kRowsAtOnce));
        list(block, count, [&](std::size_t row) {
            if (row % kRowsAtOnce == 0)
                parallelFor(std::min(count - row, kRowsAtOnce),
                            [&](std::size_t i) { texts[i] = textOf(bounded(path, rowAsJson(rows.table, row + i))); });
            m_sink(texts[row % kRowsAtOnce]);
        });
    }

    void write(const Report::Block& block, const Report::Lists& lists) {
        list(block, admitted(block, lists.count), [&](std::size_t i) {
            Json row = lists.row(i);
            for (Json& cell : row) m_cuts.shorten(pathOf(block), cell);
            value(row);
        });
    }

    void write(const Report::Block& block, const Report::Parts& parts) {
        if (!parts.isOne)
            return list(block, admitted(block, parts.count), [&](std::size_t i) { writePart(block, parts.part(i)); });
        key(block.key);
        writePart(block, parts.part(0));
    }

    void write(const Report::Block& /*block*/, const auto& /*onlyForPeople*/) {}

    std::string pathOf(const Report::Block& block) const { return jsonPathTo(m_path, block.key); }

    std::size_t admitted(const Report::Block& block, std::size_t count) {
        const auto total = block.leftOut ? std::optional(count + *block.leftOut) : std::nullopt;
        return m_cuts.admit(pathOf(block), std::min(count, block.jsonLimit), total);
    }

    Json bounded(const std::string& path, Json json) {
        m_cuts.shorten(path, json);
        return json;
    }

    void list(const Report::Block& block, std::size_t count, const std::function<void(std::size_t)>& writeItem) {
        key(block.key);
        open('[');
        for (std::size_t i = 0; i < count; ++i) {
            beginEntry();
            writeItem(i);
        }
        close(']');
    }

    void member(const std::string& name, Json json) {
        key(name);
        value(bounded(jsonPathTo(m_path, name), std::move(json)));
    }

    void key(const std::string& name) {
        beginEntry();
        value(name);
        m_sink(": ");
    }

    void value(const Json& json) { m_sink(textOf(json)); }

    std::string textOf(const Json& json) const {
        const std::string text = json.dump(2, ' ', m_terminal.isAttached, Json::error_handler_t::replace);
        std::string indented;
        for (const std::string_view line : split(text, '\n')) {
            if (line.data() != text.data()) indented += m_newLine;
            indented += line;
        }
        return indented;
    }

    void open(char bracket) {
        m_sink({&bracket, 1});
        m_newLine += "  ";
        m_isEmpty = true;
    }

    void beginEntry() {
        if (!std::exchange(m_isEmpty, false)) m_sink(",");
        m_sink(m_newLine);
    }

    void close(char bracket) {
        m_newLine.resize(m_newLine.size() - 2);
        if (!std::exchange(m_isEmpty, false)) m_sink(m_newLine);
        m_sink({&bracket, 1});
    }

    const Sink& m_sink;
    Terminal m_terminal;
    JsonCuts m_cuts;
    std::string m_path; ///< Of the object that is being written.
    bool m_isEmpty = true;
    std::string m_newLine = "\n"; ///< With the present indent.
};

} // namespace

void renderJson(const Report& report, const Sink& sink, Terminal terminal) {
    JsonWriter(sink, terminal).writeDocument(report);
    sink("\n");
}

} // namespace ks
