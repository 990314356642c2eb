#include "widgets/pages/trace/kernels/source_panel.h"

#include "model/qt/strings.h"
#include "widgets/common/controls.h"
#include "widgets/common/fact_sheet.h"

#include <QPlainTextEdit>
#include <ranges>

namespace ks {

SourcePanel::SourcePanel(TraceDocument& document, Qt::Orientation orientation)
    : m_document(document), m_origin(named(new FactSheet, "Kernel origin")),
      m_code(named(new QPlainTextEdit, "Kernel source")) {
    m_code->setReadOnly(true);
    m_code->setLineWrapMode(QPlainTextEdit::NoWrap);
    m_code->setFont(fontOf(TextRole::Code));
    const auto box = orientation == Qt::Horizontal ? rowOf : columnOf;
    setLayout(box({{m_origin, 2}, {m_code, 3}}, 0));
    m_code->hide();
    for (const auto signal : {&TraceDocument::focusChanged, &TraceDocument::analysisChanged})
        connect(&document, signal, this, &SourcePanel::refresh);
}

void SourcePanel::showEvent(QShowEvent* /*event*/) { refresh(); }

void SourcePanel::refresh() {
    if (!isVisible()) return;
    const Focus& focus = m_document.focus();
    const std::vector<KernelRow>& kernels = m_document.analysis()->kernels;
    const auto row = std::ranges::find(kernels, focus.name, &KernelRow::nameId);
    const EventId event = focus.event != kNoEvent ? focus.event : row != kernels.end() ? row->longestEvent : kNoEvent;
    if (const GpuEvent* gpu = event != kNoEvent ? m_document.trace().gpuEventOf(event) : nullptr) {
        return m_reading.start(
            [meaning = m_document.meaning(), gpu](const Progress&) { return sourceOf(meaning, *gpu); },
            std::bind_front(&SourcePanel::display, this));
    }
    m_reading.cancel();
    m_code->hide();
    m_origin->begin();
    m_origin->addText("Select a kernel to see the lines that launched it, and its source.");
    m_origin->finish();
}

void SourcePanel::display(const KernelSource& source) {
    constexpr std::size_t kMostLines = 40;
    const auto addList = [&](const char* heading, const std::vector<std::string>& lines) {
        if (!lines.empty()) m_origin->addHeading(heading);
        for (const std::string& line : lines | std::views::take(kMostLines)) m_origin->addCode(elided(line, 200));
    };
    m_origin->begin();
    addList(source.isBackward ? "The backward pass of these lines, innermost first"
                              : "The model's lines, innermost first",
            source.modelLines);
    addList("The operators that its name says were fused into it", source.fused);
    addList("Operators and ranges, innermost first", source.operators);
    const bool lacksCode = source.code.empty() && !source.fused.empty();
    if (source.modelLines.empty() || lacksCode) m_origin->addHeading("To see more");
    if (source.modelLines.empty())
        m_origin->addText("For the model's lines, use Record, or give PyTorch's profiler with_stack=True.");
    if (lacksCode) m_origin->addText("For its Triton source, attach the workload that “kernelscope export” writes.");
    if (!source.code.empty()) m_origin->addFact("Source from", source.codeFrom);
    m_origin->finish();
    m_code->setPlainText(qs(source.code));
    m_code->setHidden(source.code.empty());
}

} // namespace ks
