#pragma once

#include "widgets/pages/trace/trace_page.h"

namespace ks {

class DurationChart;
class ElidedLabel;
class SliceTable;

/// Host slices by self time, and how the selected one's durations are spread.
class SlicesPage : public TracePage {
public:
    explicit SlicesPage(TraceDocument& document);

protected:
    void showEvent(QShowEvent* event) override;

private:
    void showRowsOrReason(std::size_t rows);
    void describeSelected();

    SliceTable* m_table;
    ElidedLabel* m_title;
    DurationChart* m_durations;
    Job m_describing;
};

} // namespace ks
