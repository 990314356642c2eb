#include "widgets/tables/slice_table.h"

#include "model/analysis/event_details.h"
#include "model/report/tables/host_tables.h"

namespace ks {
namespace {

struct Slices {
    std::shared_ptr<const Trace> trace; ///< Holds the rows' names.
    std::vector<SliceRow> rows;
};

} // namespace

SliceTable::SliceTable(TraceDocument& document, const QString& name) : DataTable(name), m_document(document) {
    connect(&document, &TraceDocument::filterChanged, this, [this] {
        if (isVisible()) refresh();
    });
}

const SliceRow& SliceTable::sliceAt(RowRef row) const {
    return std::static_pointer_cast<const Slices>(tableModel().content().owner)->rows[row.index];
}

void SliceTable::showEvent(QShowEvent* event) {
    DataTable::showEvent(event);
    refresh();
}

void SliceTable::refresh() {
    if (std::exchange(m_shownFor, m_document.filter()) == m_document.filter()) return;
    m_ranking.start([meaning = m_document.meaning(), filter = *m_shownFor](
                        const Progress& progress) { return rankSlices(meaning, filter.toFilter(), progress); },
                    std::bind_front(&SliceTable::display, this));
}

void SliceTable::display(std::vector<SliceRow> rows) {
    const auto slices = std::make_shared<const Slices>(Slices{m_document.sharedTrace(), std::move(rows)});
    std::vector<Column<SliceRow>> columns = sliceColumns();
    columns.front().value = [trace = slices->trace](const SliceRow& row) { return labelOf(*trace, row.longestEvent); };
    setContent({.rows = {sharedMember(slices, &Slices::rows), columns},
                .owner = slices,
                .toolTip =
                    [slices](RowRef row, const Heading& heading) {
                        return std::string(heading.key == "name" ? slices->rows[row.index].name : "");
                    },
                .identity = [slices](RowRef row) { return slices->rows[row.index].nameId; }});
    emit filled(slices->rows.size());
}

} // namespace ks
