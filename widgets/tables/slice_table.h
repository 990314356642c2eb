#pragma once

#include "model/analysis/host/slice_ranking.h"
#include "model/qt/trace_document.h"
#include "widgets/tables/data_table.h"

namespace ks {

/// A document's host slices by self time. It follows the filter only while it is shown, since it reads every event.
class SliceTable : public DataTable {
    Q_OBJECT

public:
    SliceTable(TraceDocument& document, const QString& name);

    const SliceRow& sliceAt(RowRef row) const;
    void refresh();

signals:
    void filled(std::size_t rows);

protected:
    void showEvent(QShowEvent* event) override;

private:
    void display(std::vector<SliceRow> rows);

    TraceDocument& m_document;
    std::optional<FilterChoice> m_shownFor;

    Job m_ranking;
};

} // namespace ks
