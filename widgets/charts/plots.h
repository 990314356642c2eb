#pragma once

#include "widgets/common/theme.h"

// Charts described by plain values, so that pages need not know the plotting library.

#include <QColor>
#include <QFrame>
#include <QStringList>

#include <functional>
#include <optional>

class QLabel;

namespace ks {

class ColourLegend;

/// Horizontal bars, a row for each item. Scrolls when the rows do not fit.
struct BarPlot {
    struct Bar {
        double value = 0;
        QColor colour;
        QString note;                                      ///< After the bar.
        std::optional<std::pair<double, double>> spread;   ///< A thin line.
        std::optional<std::pair<double, double>> interval; ///< A thick one.
        double start = 0;                                  ///< Where it begins; `value` is where it ends.
    };
    struct Row {
        QString name;
        std::vector<Bar> bars;
        std::string toolTip;
        bool isSelected = false;
    };
    std::vector<Row> rows;
    QString valueAxis;
    bool valuesAreTimes = true;      ///< In nanoseconds.
    std::optional<double> reference; ///< Bars start there, and the axis covers only what they reach.
    bool isStacked = false;          ///< A row's bars are on one line.
    std::vector<std::pair<QString, QColor>> key;
    double axisStart = 0;
    std::optional<std::size_t> rowInView; ///< Scrolled to, until the user scrolls.
};

struct HistogramPlot {
    double firstNs = 0, binWidthNs = 1;
    std::vector<double> counts;
    QColor colour;
    QString countAxis;
};

struct HeatMapPlot {
    struct Tile {
        std::optional<double> strength; ///< From 0 to 1.
        QString text;
        std::string toolTip;
        bool isMarked = false;
    };
    QStringList columns, rows;
    QString columnAxis, rowAxis;
    std::vector<Tile> tiles;    ///< Row by row.
    QString weakest, strongest; ///< The ends of its colour bar.
    Theme::Role hue = &Theme::accent;
    std::optional<std::size_t> rowInView; ///< Scrolled to, until the user scrolls.
};

struct ScatterPlot {
    struct Point {
        double x = 0, timeNs = 0;
        QColor colour;
        std::string toolTip;
    };
    std::vector<Point> points;
    QString xAxis;
};

class PlotView : public QFrame {
public:
    explicit PlotView(const QString& name);

    void display(BarPlot plot);
    void display(HistogramPlot plot);
    void display(HeatMapPlot plot);
    void display(ScatterPlot plot);
    /// Says why there is nothing to draw.
    void display(const QString& message);

    /// With the index of the row, tile or point.
    std::function<void(std::size_t)> onClicked;

private:
    class Canvas;
    QLabel* m_key;
    ColourLegend* m_ramp;
    Canvas* m_canvas;
};

} // namespace ks
