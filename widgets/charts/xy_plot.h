#pragma once

#include "model/core/table.h"

#include <QLabel>

namespace ks {

/// Lines and points on two numeric axes.
struct XyPlot {
    struct Axis {
        QString label;
        Format format = Format::Number;
        bool isLogarithmic = false;
        bool startsAtZero = true;
    };
    struct Line {
        QString name; ///< For the legend; empty to stay out of it.
        QColor colour;
        QVector<double> x, y;
        bool isStepped = false, isDashed = false,
             isStacked = false; ///< A stacked one is filled down to the line before it.
    };
    struct Point {
        QPointF at;
        QColor colour;
        double pixels = 9;
        std::string toolTip;
        QString label; ///< Drawn beside it, with a ring round it.
    };
    Axis x, y;
    std::vector<Line> lines;
    std::vector<Point> points;

    QString note;    ///< After the legend.
    QString message; ///< Why there is nothing to draw.
};

/// The wheel, + and - zoom; a drag, or Shift and an arrow, pans; a double click or 0 shows everything again.
class XyView : public QFrame {
public:
    explicit XyView(const QString& name);
    /// `keepsView` leaves the user's zoom as it is.
    void display(XyPlot plot, bool keepsView = false);
    /// An upright line, which stays until the next is set.
    void setCursorAt(double x);
    std::function<void(std::size_t point)> onClicked;
    /// For a click anywhere else, and not for a drag.
    std::function<void(double x)> onPlaceClicked;

private:
    class Canvas;
    QLabel* m_key;
    Canvas* m_canvas;
};

} // namespace ks
