#pragma once

#include "widgets/pages/trace/trace_page.h"

class QBoxLayout;
class QLabel;

namespace ks {

class DataTable;
class FindingList;
class PlotView;

class OverviewPage : public TracePage {
public:
    explicit OverviewPage(TraceDocument& document);

private:
    void showFigures();
    void tickFindings();
    void refresh();
    void openCategory(std::size_t row);

    QWidget* m_figures = nullptr;
    QBoxLayout* m_figuresPlace = nullptr;
    QLabel *m_sentence, *m_caveat;
    FindingList* m_findings;
    PlotView* m_chart;
    DataTable* m_categories;
};

} // namespace ks
