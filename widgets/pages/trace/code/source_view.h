#pragma once

#include "model/analysis/code/line_costs.h"

#include <QAbstractScrollArea>

namespace ks {

/// A source file, with each line's GPU time and idle time in the margin.
class SourceView : public QAbstractScrollArea {
public:
    struct Line {
        int number = 0;
        QString text;
        double gpuNs = 0, idleNs = 0;
    };

    SourceView();
    /// For a Line, with tabs as spaces.
    static QString shownText(const std::string& code);

    /// The lines need not follow one another. A bar as wide as its column stands for `mostNs`.
    void display(std::vector<Line> lines, double mostNs);
    /// Scrolls to it, and does not call onChosen.
    void select(int number);
    std::optional<Line> selected() const;

    std::function<void(int number)> onChosen;

protected:
    // The margin, for a view that shows something else there. The painter has the labels' font.
    virtual int marginWidth() const { return 2 * kTimeWidth; }
    /// `area` is as wide as the view.
    virtual void paintHeading(QPainter& painter, QRect area) const;
    /// False for a line that costs nothing, which is then dimmed.
    virtual bool paintMargin(QPainter& painter, QRect area, const Line& line) const;

    void paintEvent(QPaintEvent* event) override;
    void resizeEvent(QResizeEvent* event) override;
    void mousePressEvent(QMouseEvent* event) override;
    void keyPressEvent(QKeyEvent* event) override;

private:
    int rowHeight() const { return fontMetrics().height() + kPadding; }
    int rowsInView() const { return std::max(1, viewport()->height() / rowHeight() - 1); }
    int textLeft() const;
    void setScrollRanges();
    void choose(int row);
    void paintTime(QPainter& painter, QRect area, double ns, const QColor& colour) const;

    static constexpr int kPadding = 6, kTimeWidth = 112;
    std::vector<Line> m_lines;
    double m_mostNs = 1;
    int m_selected = -1;
};

} // namespace ks
