#include "model/report/render/render.h"

namespace ks {

void render(const Report& report, Medium medium, const Sink& sink, Terminal terminal) {
    switch (medium) {
    case kText: return renderText(report, sink, terminal.hasColour);
    case kMarkdown: return renderMarkdown(report, sink);
    case kHtml: return renderHtml(report, sink);
    case kJson: return renderJson(report, sink, terminal);
    case kCsv: return renderCsv(report, sink);
    }
}

std::string rendered(const Report& report, Medium medium) {
    std::string text;
    render(report, medium, [&](std::string_view piece) { text += piece; });
    return text;
}

std::string rendered(const Table& table, Medium medium) {
    Report report;
    report.addRows(table).named("rows").alsoCsv();
    return rendered(report, medium);
}

} // namespace ks
