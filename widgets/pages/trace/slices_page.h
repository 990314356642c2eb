#pragma once

#include "model/analysis/host/slice_ranking.h"
#include "widgets/pages/trace/trace_page.h"

namespace ks {

class DataTable;

/// Host slices by self time. Computed only while it is shown, since it reads every event.
class SlicesPage : public TracePage {
public:
    explicit SlicesPage(TraceDocument& document);

protected:
    void showEvent(QShowEvent* event) override;

private:
    void refresh();
    void display(std::vector<SliceRow> rows);
    const SliceRow& sliceAt(std::size_t index) const;

    DataTable* m_table;
    std::optional<FilterChoice> m_shownFor;
    Job m_ranking;
};

} // namespace ks
