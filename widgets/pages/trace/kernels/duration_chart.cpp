#include "widgets/pages/trace/kernels/duration_chart.h"

#include "model/core/text/units.h"
#include "widgets/charts/plots.h"
#include "widgets/common/controls.h"
#include "widgets/common/figure_row.h"

namespace ks {

DurationChart::DurationChart()
    : m_histogram(new PlotView("Duration histogram")), m_percentiles(new FigureRow(FigureRow::Look::Stacked)) {
    m_histogram->setFixedHeight(9 * fontMetrics().height());
    setLayout(columnOf({m_histogram, m_percentiles}));
}

void DurationChart::display(const std::optional<Durations>& durations, const QColor& colour, const QString& countAxis) {
    setVisible(durations.has_value());
    if (!durations) return;
    m_histogram->display(HistogramPlot{durations->firstBin, durations->binWidth, durations->counts, colour, countAxis});
    m_percentiles->display({{"Mean", formatTime(durations->spread.mean)},
                            {"Median", formatTime(durations->spread.median)},
                            {"90%", formatTime(durations->spread.p90), "Nine in ten take this long or less"},
                            {"99%", formatTime(durations->p99), "99 in 100 take this long or less"}});
}

} // namespace ks
