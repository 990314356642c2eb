#include "widgets/charts/plots.h"

#include "model/qt/strings.h"
#include "widgets/charts/chart.h"
#include "widgets/common/colour_legend.h"
#include "widgets/common/controls.h"
#include "widgets/common/theme.h"

#include <QScrollBar>

#include <fmt/core.h>

#include <ranges>

namespace ks {

class PlotView::Canvas : public Chart {
public:
    using Plot = std::variant<QString, BarPlot, HistogramPlot, HeatMapPlot, ScatterPlot>;

    Canvas(const QString& name, PlotView& view) : Chart(name, view), m_view(view) {
        m_scroll->hide();
        connect(m_scroll, &QScrollBar::valueChanged, this, [this] {
            if (auto* bars = std::get_if<BarPlot>(&m_plot)) bars->rowInView.reset();
            if (auto* map = std::get_if<HeatMapPlot>(&m_plot)) map->rowInView.reset();
            rebuild();
        });
    }

    void setPlot(Plot plot) {
        m_plot = std::move(plot);
        if (isVisible()) rebuild();
    }

protected:
    void wheelEvent(QWheelEvent* event) override {
        m_scroll->setValue(m_scroll->value() - event->angleDelta().y() / 40);
    }

    void populate() override {
        m_scroll->hide();
        std::visit([this](const auto& plot) { drawPlot(plot); }, m_plot);
    }

    std::string toolTipAt(double x, double y) const override {
        const auto index = itemAt(x, y);
        if (!index) return {};
        if (const auto* bars = std::get_if<BarPlot>(&m_plot)) return bars->rows[*index].toolTip;
        if (const auto* map = std::get_if<HeatMapPlot>(&m_plot)) return map->tiles[*index].toolTip;
        if (const auto* scatter = std::get_if<ScatterPlot>(&m_plot)) return scatter->points[*index].toolTip;
        const auto& histogram = std::get<HistogramPlot>(m_plot);
        const double fromNs = histogram.firstNs + static_cast<double>(*index) * histogram.binWidthNs;
        return fmt::format("{} from {:.3f} to {:.3f} µs", formatCount(std::llround(histogram.counts[*index])),
                           fromNs / 1e3, (fromNs + histogram.binWidthNs) / 1e3);
    }

    void clickAt(double x, double y) override {
        if (const auto index = itemAt(x, y); index && m_view.onClicked) m_view.onClicked(*index);
    }

    std::size_t stopCount() const override {
        if (const auto* bars = std::get_if<BarPlot>(&m_plot)) return bars->rows.size();
        if (const auto* map = std::get_if<HeatMapPlot>(&m_plot)) return map->tiles.size();
        if (const auto* scatter = std::get_if<ScatterPlot>(&m_plot)) return scatter->points.size();
        const auto* histogram = std::get_if<HistogramPlot>(&m_plot);
        return histogram != nullptr ? histogram->counts.size() : 0;
    }

    std::size_t stopsInRow() const override {
        const auto* map = std::get_if<HeatMapPlot>(&m_plot);
        return map != nullptr ? map->columns.size() : 1;
    }

    QPointF revealStop(std::size_t index) override {
        if (const auto* scatter = std::get_if<ScatterPlot>(&m_plot))
            return {scatter->points[index].x, scatter->points[index].timeNs};
        if (const auto* histogram = std::get_if<HistogramPlot>(&m_plot))
            return {histogram->firstNs + (static_cast<double>(index) + 0.5) * histogram->binWidthNs,
                    histogram->counts[index]};
        const auto row = static_cast<int>(index / stopsInRow());
        m_scroll->setValue(std::min(std::max(m_scroll->value(), row + 1 - static_cast<int>(m_shownRows)), row));
        return {static_cast<double>(index % stopsInRow()), static_cast<double>(row - m_scroll->value())};
    }

private:
    std::optional<std::size_t> itemAt(double x, double y) const {
        if (std::holds_alternative<BarPlot>(m_plot)) {
            const auto row = indexAt(y, m_shownRows);
            return row ? std::optional(*row + m_scroll->value()) : std::nullopt;
        }
        if (const auto* plot = std::get_if<HistogramPlot>(&m_plot))
            return indexAt((x - plot->firstNs) / plot->binWidthNs - 0.5, plot->counts.size());
        if (const auto* plot = std::get_if<HeatMapPlot>(&m_plot)) {
            const auto column = indexAt(x, plot->columns.size()), row = indexAt(y, m_shownRows);
            return column && row ? std::optional((*row + m_scroll->value()) * plot->columns.size() + *column)
                                 : std::nullopt;
        }
        const auto* plot = std::get_if<ScatterPlot>(&m_plot);
        std::optional<std::size_t> nearest;
        double nearestPixels = 10;
        for (std::size_t i = 0; plot != nullptr && i < plot->points.size(); ++i) {
            const double pixels = std::hypot(xAxis->coordToPixel(plot->points[i].x) - xAxis->coordToPixel(x),
                                             yAxis->coordToPixel(plot->points[i].timeNs) - yAxis->coordToPixel(y));
            if (pixels < nearestPixels) std::tie(nearest, nearestPixels) = std::pair(i, pixels);
        }
        return nearest;
    }

    /// Shows as many rows as fit, and a scroll bar for the rest. Returns the height that they have.
    int fitRows(std::size_t rows, std::size_t rowPixels, std::optional<std::size_t> rowInView) {
        const int plotHeight = std::max(1, height() - 2 * fontMetrics().height() - 30);
        m_shownRows = std::min(rows, std::max<std::size_t>(1, plotHeight / rowPixels));
        const QSignalBlocker quiet(m_scroll);
        m_scroll->setRange(0, static_cast<int>(rows - m_shownRows));
        if (rowInView) m_scroll->setValue(static_cast<int>(*rowInView) - static_cast<int>(m_shownRows / 2));
        m_scroll->setPageStep(static_cast<int>(m_shownRows));
        m_scroll->setGeometry(width() - m_scroll->sizeHint().width(), 0, m_scroll->sizeHint().width(), height());
        m_scroll->setVisible(m_shownRows < rows);
        if (m_shownRows < rows) // Or the bar covers the last tick's label.
            axisRect()->setMinimumMargins(axisRect()->minimumMargins() + QMargins(0, 0, m_scroll->width(), 0));
        return plotHeight;
    }

    void addErrorBar(double from, double to, double y, double halfHeight) {
        const QPen pen(Theme::current().text, 1.5);
        addLine({from, y}, {to, y}, pen);
        for (const double end : {from, to}) addLine({end, y - halfHeight}, {end, y + halfHeight}, pen);
    }

    void drawPlot(const QString& message) { showMessage(message); }

    void drawPlot(const BarPlot& plot) {
        const Theme& theme = Theme::current();
        const int lineHeight = fontMetrics().height();
        std::size_t barsInRow = 1;
        for (const BarPlot::Row& row : plot.rows) barsInRow = plot.isStacked ? 1 : std::max(barsInRow, row.bars.size());
        const int plotHeight = fitRows(plot.rows.size(), barsInRow * (lineHeight + 1), plot.rowInView);
        // A few rows in a tall plot keep a modest thickness.
        const double rowPixels = plotHeight / (static_cast<double>(m_shownRows) + 0.2);
        const double thickness = std::min(0.78 / static_cast<double>(barsInRow), 1.7 * lineHeight / rowPixels);

        QStringList names;
        double most = plot.reference.value_or(plot.axisStart), least = most;
        int noteWidth = 0, nameWidth = 0;
        for (std::size_t index = 0; index < m_shownRows; ++index) {
            const BarPlot::Row& row = plot.rows[index + m_scroll->value()];
            names << fontMetrics().elidedText(row.name, Qt::ElideMiddle, width() * 2 / 5);
            nameWidth = std::max(nameWidth, fontMetrics().horizontalAdvance(names.back()));
            const double pitch = plot.isStacked ? 0 : thickness;
            double y = static_cast<double>(index) - pitch * (static_cast<double>(row.bars.size()) - 1) / 2;
            for (const BarPlot::Bar& bar : row.bars) {
                const double start = plot.reference.value_or(bar.start);
                addRectangle({start, y - thickness / 2, bar.value - start, thickness}, bar.colour,
                             row.isSelected ? theme.text : Qt::transparent);
                const double end = std::min(std::max(bar.value, bar.spread ? bar.spread->second : 0), 1.5 * bar.value);
                if (bar.spread) addLine({bar.spread->first, y}, {end, y}, QPen(theme.text, 1));
                if (bar.interval)
                    addErrorBar(bar.interval->first, std::min(bar.interval->second, end), y, thickness / 4);
                least =
                    std::min({least, bar.value, bar.interval ? std::max(bar.interval->first, bar.value / 1.5) : least});
                addText({std::max(end, plot.reference.value_or(0)), y}, bar.note, Qt::AlignLeft, theme.text);
                most = std::max(most, end);
                noteWidth = std::max(noteWidth, fontMetrics().horizontalAdvance(bar.note));
                y += pitch;
            }
        }
        showNames(yAxis, names);
        if (plot.valuesAreTimes)
            showTime(xAxis, plot.valueAxis);
        else
            xAxis->setLabel(plot.valueAxis);
        const double plotWidth = std::max(width() - nameWidth - 70, 2 * noteWidth + 10);
        // Against a reference, at least 5% to each side, so that noise does not look like a change.
        if (plot.reference)
            std::tie(least, most) =
                std::pair(std::min(0.98 * least, 0.95 * *plot.reference), std::max(most, 1.05 * *plot.reference));
        xAxis->setRange(least, least + std::max(most - least, 1e-9) * plotWidth / (plotWidth - noteWidth));
        if (plot.reference)
            addLine({*plot.reference, -1}, {*plot.reference, static_cast<double>(m_shownRows)},
                    QPen(theme.muted, 1, Qt::DashLine));
    }

    void drawPlot(const HistogramPlot& plot) {
        const auto bins = static_cast<double>(plot.counts.size());
        for (std::size_t bin = 0; bin < plot.counts.size(); ++bin) {
            addRectangle({plot.firstNs + (static_cast<double>(bin) + 0.06) * plot.binWidthNs, 0, 0.88 * plot.binWidthNs,
                          plot.counts[bin]},
                         plot.colour);
        }
        showTime(xAxis, "Duration");
        xAxis->setRange(plot.firstNs - 0.5 * plot.binWidthNs, plot.firstNs + (bins + 0.5) * plot.binWidthNs);
        const auto wholeNumbers = QSharedPointer<QCPAxisTickerFixed>::create();
        wholeNumbers->setScaleStrategy(QCPAxisTickerFixed::ssMultiples);
        wholeNumbers->setTickCount(3);
        yAxis->setTicker(wholeNumbers);
        yAxis->setRange(0, 1.08 * std::ranges::max(plot.counts));
        yAxis->setLabel(plot.countAxis);
    }

    void drawPlot(const HeatMapPlot& plot) {
        fitRows(plot.rows.size(), fontMetrics().height() + 2, plot.rowInView);
        const QStringList rows = plot.rows.mid(m_scroll->value(), static_cast<qsizetype>(m_shownRows));
        const auto widest = [&](const QStringList& names) {
            int most = 0;
            for (const QString& name : names) most = std::max(most, fontMetrics().horizontalAdvance(name));
            return most;
        };
        const double columnPixels =
            std::max(1.0, width() - widest(rows) - 70.0) / static_cast<double>(plot.columns.size());
        // Where the names would collide, only every few are shown.
        const int stride = static_cast<int>((widest(plot.columns) + 6) / columnPixels) + 1;
        QStringList columns = plot.columns;
        const bool elides = stride > 1 && columnPixels > 70;
        for (int i = 0; i < columns.size(); ++i)
            columns[i] = elides
                             ? fontMetrics().elidedText(columns[i], Qt::ElideMiddle, static_cast<int>(columnPixels) - 6)
                         : i % stride == 0 ? columns[i]
                                           : QString();
        showNames(xAxis, columns, plot.columnAxis);
        showNames(yAxis, rows, plot.rowAxis);
        const int textPixels = static_cast<int>(columnPixels) - 4;
        const bool hasRoomForText = textPixels > fontMetrics().horizontalAdvance("10.00×");
        for (std::size_t i = 0; i < m_shownRows * plot.columns.size(); ++i) {
            const HeatMapPlot::Tile& tile = plot.tiles[i + m_scroll->value() * plot.columns.size()];
            const auto [row, column] = std::div(static_cast<long long>(i), plot.columns.size());
            const QPointF centre(static_cast<double>(column), static_cast<double>(row));
            // No text reads well on a middling blue, so only the marked tiles go beyond the pale half.
            const double most = plot.hue == &Theme::accent && !tile.isMarked && hasRoomForText ? 0.55 : 1;
            const QColor fill =
                tile.strength ? Theme::current().ramp(most * *tile.strength, plot.hue) : Theme::current().base;
            addRectangle({centre - QPointF(0.48, 0.46), QSizeF(0.96, 0.92)}, fill,
                         tile.isMarked ? Theme::current().text : Qt::transparent);
            if (hasRoomForText)
                addText(centre, fontMetrics().elidedText(tile.text, Qt::ElideRight, textPixels), Qt::AlignHCenter,
                        labelColourOn(fill));
        }
    }

    void drawPlot(const ScatterPlot& plot) {
        std::map<QRgb, QCPCurve*> byColour;
        for (const ScatterPlot::Point& point :
             plot.points | std::views::reverse) { // The best come first, and go on top.
            QCPCurve*& curve = byColour[point.colour.rgb()];
            if (curve == nullptr) {
                curve = new QCPCurve(xAxis, yAxis);
                curve->setLineStyle(QCPCurve::lsNone);
                curve->setScatterStyle({QCPScatterStyle::ssCircle, Theme::current().base, point.colour, 10});
            }
            curve->addData(point.x, point.timeNs);
        }
        xAxis->setLabel(plot.xAxis);
        showTime(yAxis, "Time");
        xAxis->setRange(0, 1.06 * std::max(1.0, std::ranges::max(plot.points, {}, &ScatterPlot::Point::x).x));
        yAxis->setRange(0, 1.08 * std::ranges::max(plot.points, {}, &ScatterPlot::Point::timeNs).timeNs);
    }

    PlotView& m_view;
    QScrollBar* m_scroll = new QScrollBar(Qt::Vertical, this);
    Plot m_plot;
    std::size_t m_shownRows = 0;
};

PlotView::PlotView(const QString& name)
    : m_key(makeLabel({}, TextRole::Label, true)), m_ramp(new ColourLegend), m_canvas(new Canvas(name, *this)) {
    setFrameShape(QFrame::StyledPanel);
    m_key->setTextFormat(Qt::RichText);
    m_key->hide();
    m_ramp->hide();
    setLayout(columnOf({m_key, m_ramp, {m_canvas, 1}}, 4));
    layout()->setSpacing(0);
}

void PlotView::display(BarPlot plot) {
    m_key->setText(colourKey(plot.key));
    m_key->setHidden(plot.key.empty());
    m_canvas->setPlot(std::move(plot));
}
void PlotView::display(HistogramPlot plot) { m_canvas->setPlot(std::move(plot)); }
void PlotView::display(HeatMapPlot plot) {
    m_ramp->showRamp(plot.weakest, plot.strongest, plot.hue);
    m_ramp->show();
    m_canvas->setPlot(std::move(plot));
}
void PlotView::display(ScatterPlot plot) { m_canvas->setPlot(std::move(plot)); }
void PlotView::display(const QString& message) {
    m_key->hide();
    m_ramp->hide();
    m_canvas->setPlot(message);
}

} // namespace ks
