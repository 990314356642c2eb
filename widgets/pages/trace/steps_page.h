#pragma once

#include "widgets/pages/trace/trace_page.h"

#include <memory>

class QTabWidget;

namespace ks {

class DataTable;
class PlotView;

/// Each step's wall time in parts, and why the GPU was idle.
class StepsPage : public TracePage {
public:
    explicit StepsPage(TraceDocument& document);

protected:
    void showEvent(QShowEvent* event) override;

private:
    void refresh();
    void fillTableInView();
    void filterTo(const StepSplit& split);

    std::shared_ptr<const StepBreakdown> m_shown;
    PlotView* m_chart;
    QTabWidget* m_tables = nullptr;
    DataTable *m_steps, *m_owners, *m_gaps, *m_path, *m_phases, *m_interruptions;
    Job m_plotting;
};

} // namespace ks
