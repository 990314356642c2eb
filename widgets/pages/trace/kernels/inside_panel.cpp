#include "widgets/pages/trace/kernels/inside_panel.h"

#include "widgets/common/controls.h"
#include "widgets/pages/inside/inside_view.h"
#include "widgets/tables/data_table.h"

namespace ks {

InsidePanel::InsidePanel(TraceDocument& document)
    : m_document(document), m_kernels(new DataTable("Kernels and causes")), m_inside(new InsideView) {
    setLayout(rowOf({splitOf("Kernels and inside", Qt::Horizontal, {{m_kernels, 3}, {m_inside, 5}})}));
    connect(m_kernels, &DataTable::rowSelected, this, [this](RowRef row) {
        m_document.setFocus({.name = m_listed->kernels[row.index].nameId, .isKernel = true});
    });
    for (const auto signal : {&TraceDocument::focusChanged, &TraceDocument::analysisChanged})
        connect(&document, signal, this, &InsidePanel::refresh);
}

void InsidePanel::showEvent(QShowEvent* /*event*/) { refresh(); }

void InsidePanel::refresh() {
    if (!isVisible()) return;
    const std::shared_ptr<const TraceAnalysis> analysis = m_document.analysis();
    if (std::exchange(m_listed, analysis) != analysis) showKernels(analysis);
    const auto kernel = std::ranges::find(analysis->kernels, m_document.focus().name, &KernelRow::nameId);
    if (kernel == analysis->kernels.end() || std::exchange(m_shown, kernel->nameId) == kernel->nameId) return;
    m_kernels->selectRow(false, kernel->nameId);
    m_inside->display(InsideView::subjectOf(analysis->meaning, kernel->nameId, kernel->meanNs()));
}

void InsidePanel::showKernels(const std::shared_ptr<const TraceAnalysis>& analysis) {
    const auto causeOf = [insides = kernelInsidesOf(analysis->meaning)](const KernelRow& row) -> std::string {
        const auto inside = insides->find(row.nameId);
        if (inside == insides->end() || inside->second->causes.empty()) return "";
        const KernelCause& cause = inside->second->causes.front();
        return cause.place.line > 0 ? fmt::format("{}, line {}", labelOf(cause.kind), cause.place.line)
                                    : labelOf(cause.kind);
    };
    const std::vector<Column<KernelRow>> columns = {
        {{"Kernel"},
         &KernelRow::shortName,
         [](const KernelRow&) { return CellStyle{.isCode = true}; },
         &KernelRow::name},
        {{"Share", "", Format::Percent, "Of the GPU's time"}, &KernelRow::percent},
        {{"Cause"}, causeOf}};
    m_shown.reset();
    m_kernels->setContent({.rows = {sharedMember(analysis, &TraceAnalysis::kernels), columns},
                           .owner = analysis,
                           .identity = [analysis](RowRef row) { return analysis->kernels[row.index].nameId; }});
}

} // namespace ks
