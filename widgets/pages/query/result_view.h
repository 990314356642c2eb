#pragma once

#include "model/core/table.h"
#include "model/query/query_session.h"
#include "model/trace/events.h"

#include <QTabWidget>

class QComboBox;

namespace ks {

class DataTable;
class PlotView;

/// A query's result, as a table or as a chart.
class ResultView : public QTabWidget {
public:
    ResultView();

    void display(std::shared_ptr<const QueryResult> result);
    /// Whether its rows say when they are.
    bool hasTimes() const;

    /// With a row's time, from the trace's start.
    std::function<void(TimeRange)> onTimeline;

private:
    /// Nothing unless that row has a whole number in a column of that name.
    std::optional<std::int64_t> wholeAt(std::size_t row, const char* column) const;
    void reveal(std::size_t row) const;
    void drawChart();

    std::shared_ptr<const QueryResult> m_result = std::make_shared<QueryResult>();
    Table m_rows;
    DataTable* m_table;
    PlotView* m_chart;
    QComboBox* m_charted;
};

} // namespace ks
