#pragma once

#include "model/analysis/host/operator_tree.h"

#include <QAbstractScrollArea>

namespace ks {

/// An OperatorTree as nested bars, the root on top. A click selects; a double click zooms to a node, or back out. The
/// arrows and Enter do the same.
class FlameGraph : public QAbstractScrollArea {
public:
    explicit FlameGraph(std::vector<Category> categories);
    void display(std::shared_ptr<const OperatorTree> tree);
    void select(std::size_t node);
    std::function<void(std::size_t node)> onSelected;

protected:
    void paintEvent(QPaintEvent* event) override;
    void resizeEvent(QResizeEvent* event) override;
    void mousePressEvent(QMouseEvent* event) override;
    void mouseDoubleClickEvent(QMouseEvent* event) override;
    void keyPressEvent(QKeyEvent* event) override;
    bool viewportEvent(QEvent* event) override;

private:
    struct Box {
        QRectF area;
        std::size_t node;
    };
    void arrange();
    void toggleZoom(std::size_t node);
    void place(std::size_t node, double left, double width, int depth);
    std::optional<std::size_t> nodeAt(QPoint point) const;
    int rowHeight() const { return fontMetrics().height() + 7; }

    std::vector<Category> m_categories;
    std::shared_ptr<const OperatorTree> m_tree;
    std::vector<Box> m_boxes;
    std::size_t m_zoomed = 0, m_selected = 0;
};

} // namespace ks
