#include "widgets/charts/xy_plot.h"

#include "model/core/error.h"
#include "model/qt/strings.h"
#include "widgets/charts/chart.h"
#include "widgets/common/controls.h"
#include "widgets/common/theme.h"

#include <algorithm>
#include <cmath>

namespace ks {
namespace {

template <class Base>
class UnitTicker : public Base {
public:
    explicit UnitTicker(Format format) : m_format(format) {}

protected:
    QString getTickLabel(double value, const QLocale& /*locale*/, QChar /*format*/, int /*precision*/) override {
        return value == 0                   ? "0"
               : m_format == Format::Number ? QString::number(value, 'g', 7)
                                            : qs(Cell(value).shown(m_format));
    }

private:
    Format m_format;
};

/// Qt takes seconds to smooth, widen or fill a line that crosses the plot's height hundreds of times.
bool zigzags(const QVector<double>& values) {
    constexpr double kMostCrossings = 16;
    double travel = 0;
    for (qsizetype i = 1; i < values.size(); ++i) travel += std::abs(values[i] - values[i - 1]);
    return travel > 0 && travel > kMostCrossings * std::ranges::max(values);
}

/// Draws a column for each pixel, at its highest point, which costs the same however much the lines zigzag.
class StackedBands : public QCPGraph {
public:
    StackedBands(QCustomPlot& plot, std::vector<const XyPlot::Line*> bands)
        : QCPGraph(plot.xAxis, plot.yAxis), m_x(bands.front()->x) {
        QVector<double> total(m_x.size());
        for (const XyPlot::Line* band : bands) {
            std::ranges::transform(total, band->y, total.begin(), std::plus());
            m_tops.emplace_back(band->colour, total);
        }
        setData(m_x, total, true);
    }

protected:
    void draw(QCPPainter* painter) override {
        painter->setAntialiasing(false);
        const QVector<double>& total = m_tops.back().second;
        const auto indexAt = [&](int pixel) {
            return std::ranges::upper_bound(m_x, keyAxis()->pixelToCoord(pixel)) - m_x.begin();
        };
        const QRect area = clipRect();
        const auto pixelOf = [&](double value) {
            return qRound(std::clamp<double>(valueAxis()->coordToPixel(value), area.top(), area.bottom() + 1));
        };
        qsizetype next = indexAt(area.left());
        for (int pixel = area.left(); pixel <= area.right() && next < m_x.size(); ++pixel) {
            const qsizetype first = std::max<qsizetype>(0, std::exchange(next, indexAt(pixel + 1)) - 1);
            if (next == 0) continue;
            const auto highest = std::max_element(total.begin() + first, total.begin() + next) - total.begin();
            int bottom = pixelOf(0);
            for (const auto& [colour, tops] : m_tops) {
                const int top = pixelOf(tops[highest]);
                if (top < bottom) painter->fillRect(pixel, top, 1, bottom - top, colour);
                bottom = top;
            }
        }
    }

private:
    QVector<double> m_x;
    std::vector<std::pair<QColor, QVector<double>>> m_tops;
};

} // namespace

class XyView::Canvas : public Chart {
public:
    Canvas(const QString& name, XyView& view) : Chart(name, view), m_view(view) {
        setInteractions(QCP::iRangeDrag | QCP::iRangeZoom);
        connect(this, &QCustomPlot::mouseWheel, this, [this] { m_isZoomed = true; });
        connect(this, &QCustomPlot::mouseDoubleClick, this, &Canvas::showEverything);
    }

    void setPlot(XyPlot plot, bool keepsView) {
        m_plot = std::move(plot);
        m_isZoomed = m_isZoomed && keepsView;
        if (isVisible()) rebuild();
    }

    void setCursorAt(double x) {
        m_cursorX = x;
        if (m_cursor) placeCursor();
        if (isVisible()) replot(rpQueuedReplot);
    }

protected:
    void populate() override {
        const Theme& theme = Theme::current();
        for (QCPAxis* axis : {xAxis, yAxis}) axis->setScaleType(QCPAxis::stLinear);
        if (!m_plot.message.isEmpty()) return showMessage(m_plot.message);
        addStack();
        for (const XyPlot::Line& line : m_plot.lines) {
            if (!line.isStacked) addSeries(line);
        }
        for (const XyPlot::Point& point : m_plot.points) {
            QCPGraph* graph = addGraph();
            graph->addData(point.at.x(), point.at.y());
            graph->setScatterStyle(
                {QCPScatterStyle::ssCircle,
                 QPen(point.label.isEmpty() ? theme.base : theme.text, point.label.isEmpty() ? 1 : 2), point.colour,
                 point.pixels});
        }
        if (m_view.onPlaceClicked) {
            m_cursor = new QCPItemStraightLine(this);
            m_cursor->setPen(QPen(theme.text, 1));
            placeCursor();
        }
        fit(xAxis, m_plot.x);
        fit(yAxis, m_plot.y);
        for (const XyPlot::Point& point : m_plot.points) {
            const bool isOnRight = xAxis->coordToPixel(point.at.x()) > width() / 2.0;
            if (!point.label.isEmpty())
                addText(point.at, "  " + point.label + "  ", isOnRight ? Qt::AlignRight : Qt::AlignLeft, theme.text);
        }
    }

    std::string toolTipAt(double x, double y) const override {
        if (const auto index = pointAt(x, y)) return m_plot.points[*index].toolTip;
        std::string text;
        for (const XyPlot::Line& line : m_plot.lines) {
            const auto after = std::ranges::upper_bound(line.x, x) - line.x.begin();
            if (line.isStepped && after > 0 && !qIsNaN(line.y[after - 1]))
                text +=
                    fmt::format("\n{}: {}", line.name.toStdString(), Cell(line.y[after - 1]).shown(m_plot.y.format));
        }
        return text.empty() ? text : "At " + Cell(x).shown(m_plot.x.format) + text;
    }

    void clickAt(double x, double y) override {
        if (const auto index = pointAt(x, y); index && m_view.onClicked) return m_view.onClicked(*index);
        if (m_view.onPlaceClicked && !mMouseHasMoved) m_view.onPlaceClicked(x);
    }

    std::size_t stopCount() const override { return m_plot.points.size(); }

    QPointF revealStop(std::size_t index) override {
        const QPointF at = m_plot.points[index].at;
        if (!xAxis->range().contains(at.x()) || !yAxis->range().contains(at.y())) showEverything();
        return at;
    }

    void keyPressEvent(QKeyEvent* event) override {
        const int key = event->key();
        const bool pans = event->modifiers().testFlag(Qt::ShiftModifier) && key >= Qt::Key_Left && key <= Qt::Key_Down;
        if (key == Qt::Key_0) return showEverything();
        if (!pans && key != Qt::Key_Plus && key != Qt::Key_Equal && key != Qt::Key_Minus)
            return Chart::keyPressEvent(event);
        m_isZoomed = true;
        if (pans) {
            QCPAxis* axis = key == Qt::Key_Left || key == Qt::Key_Right ? xAxis : yAxis;
            const double pixels = key == Qt::Key_Left || key == Qt::Key_Up ? -40 : 40;
            const auto moved = [&](double end) { return axis->pixelToCoord(axis->coordToPixel(end) + pixels); };
            axis->setRange(moved(axis->range().lower), moved(axis->range().upper));
        } else {
            for (QCPAxis* axis : {xAxis, yAxis}) axis->scaleRange(key == Qt::Key_Minus ? 1.25 : 0.8);
        }
        replot(rpQueuedReplot);
    }

private:
    void placeCursor() {
        for (QCPItemPosition* point : m_cursor->positions()) point->setTypeY(QCPItemPosition::ptAxisRectRatio);
        m_cursor->point1->setCoords(m_cursorX, 0);
        m_cursor->point2->setCoords(m_cursorX, 1);
    }

    void showEverything() {
        m_isZoomed = false;
        rebuild();
    }

    void addStack() {
        std::vector<const XyPlot::Line*> bands;
        for (const XyPlot::Line& line : m_plot.lines) {
            if (line.isStacked) bands.push_back(&line);
        }
        if (!bands.empty()) new StackedBands(*this, std::move(bands));
    }

    void addSeries(const XyPlot::Line& line) {
        QCPGraph* graph = addGraph();
        graph->setData(line.x, line.y, true);
        const bool isDense = zigzags(line.y);
        graph->setAntialiased(!isDense);
        graph->setPen(QPen(line.colour, isDense ? 0 : 1.6, line.isDashed ? Qt::DashLine : Qt::SolidLine));
        graph->setLineStyle(line.isStepped ? QCPGraph::lsStepLeft : QCPGraph::lsLine);
    }

    void fit(QCPAxis* axis, const XyPlot::Axis& wanted) {
        axis->setLabel(wanted.label);
        if (wanted.isLogarithmic) {
            axis->setScaleType(QCPAxis::stLogarithmic);
            axis->setTicker(QSharedPointer<UnitTicker<QCPAxisTickerLog>>::create(wanted.format));
        } else if (wanted.format == Format::Time) {
            showTime(axis, wanted.label);
        } else {
            axis->setTicker(QSharedPointer<UnitTicker<QCPAxisTicker>>::create(wanted.format));
        }
        if (m_isZoomed) return;
        axis->rescale();
        axis->scaleRange(1.12);
        if (wanted.startsAtZero && !wanted.isLogarithmic) axis->setRangeLower(0);
    }

    std::optional<std::size_t> pointAt(double x, double y) const {
        std::optional<std::size_t> nearest;
        double nearestPixels = 12;
        for (std::size_t i = 0; i < m_plot.points.size(); ++i) {
            const QPointF at = m_plot.points[i].at;
            const double pixels = std::hypot(xAxis->coordToPixel(at.x()) - xAxis->coordToPixel(x),
                                             yAxis->coordToPixel(at.y()) - yAxis->coordToPixel(y));
            if (pixels < nearestPixels) std::tie(nearest, nearestPixels) = std::pair(i, pixels);
        }
        return nearest;
    }

    XyView& m_view;
    XyPlot m_plot;
    bool m_isZoomed = false;
    QPointer<QCPItemStraightLine> m_cursor;
    double m_cursorX = 0;
};

XyView::XyView(const QString& name) : m_key(makeLabel({}, TextRole::Label, true)), m_canvas(new Canvas(name, *this)) {
    setFrameShape(QFrame::StyledPanel);
    m_key->setTextFormat(Qt::RichText);
    setLayout(columnOf({m_key, {m_canvas, 1}}, 4));
    layout()->setSpacing(0);
}

void XyView::setCursorAt(double x) { m_canvas->setCursorAt(x); }

void XyView::display(XyPlot plot, bool keepsView) {
    std::vector<std::pair<QString, QColor>> key;
    for (const XyPlot::Line& line : plot.lines) {
        if (!line.name.isEmpty()) key.emplace_back(line.name, line.colour);
    }
    m_key->setText(colourKey(key) + plot.note.toHtmlEscaped());
    m_key->setHidden(m_key->text().isEmpty());
    m_canvas->setPlot(std::move(plot), keepsView);
}

} // namespace ks
