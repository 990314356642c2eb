#pragma once

#include "widgets/pages/trace/trace_page.h"

class QLabel;

namespace ks {

class DataTable;
class FindingList;
class PlotView;

class OverviewPage : public TracePage {
public:
    explicit OverviewPage(TraceDocument& document);

private:
    QWidget* makeHeadline(const QString& caption, const QString& help);
    void refresh();
    void openCategory(std::size_t row);

    std::vector<QLabel*> m_headlines;
    QLabel *m_sentence, *m_caveat;
    FindingList* m_findings;
    PlotView* m_chart;
    DataTable* m_categories;
};

} // namespace ks
