#include "widgets/pages/trace/slices_page.h"

#include "model/report/tables/host_tables.h"
#include "widgets/common/controls.h"
#include "widgets/common/messages.h"
#include "widgets/tables/data_table.h"

namespace ks {
namespace {

struct Slices {
    std::shared_ptr<const Trace> trace; ///< Holds the rows' names.
    std::vector<SliceRow> rows;
};

} // namespace

SlicesPage::SlicesPage(TraceDocument& document) : TracePage(document), m_table(new DataTable("Slices")) {
    setContent(columnOf(
        {makeLabel(
             "Slices on host threads. Select one for its longest instance; double-click to see that on the timeline.",
             TextRole::Muted, true),
         {m_table, 1}}));
    showEmptyState().setReason(QStyle::SP_BrowserReload, "Adding up the slices…", {});
    connect(&document, &TraceDocument::filterChanged, this, &SlicesPage::refresh);
    connect(m_table, &DataTable::rowSelected, this,
            [this](RowRef row) { this->document().focusEvent(sliceAt(row.index).longestEvent); });
    connect(m_table, &DataTable::rowActivated, this,
            [this](RowRef row) { emit eventRequested(sliceAt(row.index).longestEvent); });
}

const SliceRow& SlicesPage::sliceAt(std::size_t index) const {
    return std::static_pointer_cast<const Slices>(m_table->tableModel().content().owner)->rows[index];
}

void SlicesPage::showEvent(QShowEvent* event) {
    TracePage::showEvent(event);
    refresh();
}

void SlicesPage::refresh() {
    if (!isVisible() || m_shownFor == document().filter()) return;
    m_shownFor = document().filter();
    m_ranking.start([meaning = document().meaning(), filter = *m_shownFor](
                        const Progress& progress) { return rankSlices(meaning, filter.toFilter(), progress); },
                    [this](std::vector<SliceRow> rows) { display(std::move(rows)); });
}

void SlicesPage::display(std::vector<SliceRow> rows) {
    if (rows.empty() && *m_shownFor != FilterChoice()) return showNoMatch();
    if (rows.empty()) {
        showEmptyState().setReason(QStyle::SP_MessageBoxInformation, "This trace has no host slices",
                                   "To record them in PyTorch, give the profiler ProfilerActivity.CPU.");
        return showEmptyState().setAction({});
    }
    showContent();
    const auto slices = std::make_shared<const Slices>(Slices{document().sharedTrace(), std::move(rows)});
    m_table->setContent({.rows = {sharedMember(slices, &Slices::rows), sliceColumns()},
                         .owner = slices,
                         .style =
                             [slices](RowRef row, const Heading& heading) {
                                 return heading.key == "self_percent"
                                            ? CellStyle{.barFraction = slices->rows[row.index].selfPercent / 100}
                                            : CellStyle();
                             },
                         .identity = [slices](RowRef row) { return slices->rows[row.index].nameId; }});
}

} // namespace ks
