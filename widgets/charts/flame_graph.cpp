#include "widgets/charts/flame_graph.h"

#include "model/qt/strings.h"
#include "widgets/common/controls.h"
#include "widgets/common/exports.h"
#include "widgets/common/theme.h"

#include <QMouseEvent>
#include <QPainter>
#include <QScrollBar>
#include <QToolTip>

#include <algorithm>
#include <ranges>

namespace ks {

FlameGraph::FlameGraph(std::vector<Category> categories) : m_categories(std::move(categories)) {
    named(this, "Flame graph")->setFont(fontOf(TextRole::Label));
    offerPictureExports(*this, *viewport());
}

void FlameGraph::display(std::shared_ptr<const OperatorTree> tree) {
    m_tree = std::move(tree);
    m_zoomed = m_selected = 0;
    arrange();
}

void FlameGraph::select(std::size_t node) {
    m_selected = node;
    viewport()->update();
}

void FlameGraph::arrange() {
    m_boxes.clear();
    if (!m_tree) return;
    std::vector<std::size_t> ancestors;
    for (std::size_t node = m_zoomed; node != 0;) ancestors.push_back(node = m_tree->nodes[node].parent);
    int depth = 0;
    for (const std::size_t node : ancestors | std::views::reverse)
        m_boxes.push_back({QRectF(0, rowHeight() * depth++, viewport()->width(), rowHeight()), node});
    place(m_zoomed, 0, viewport()->width(), depth);
    const double bottom = std::ranges::max(m_boxes, {}, [](const Box& box) { return box.area.bottom(); }).area.bottom();
    verticalScrollBar()->setRange(0, std::max(0, static_cast<int>(bottom) - viewport()->height()));
    verticalScrollBar()->setSingleStep(rowHeight());
    viewport()->update();
}

void FlameGraph::place(std::size_t node, double left, double width, int depth) {
    m_boxes.push_back({QRectF(left, rowHeight() * depth, width, rowHeight()), node});
    for (const std::size_t child : m_tree->nodes[node].children) {
        const double share = width * percentOf(m_tree->nodes[child].timeNs, m_tree->nodes[node].timeNs) / 100;
        if (share < 0.5) return; // They come by size, and the tree lists the rest.
        place(child, left, share, depth + 1);
        left += share;
    }
}

void FlameGraph::paintEvent(QPaintEvent* /*event*/) {
    const Theme& theme = Theme::current();
    QPainter painter(viewport());
    painter.fillRect(viewport()->rect(), theme.base);
    painter.translate(0, -verticalScrollBar()->value());
    for (const auto& [area, index] : m_boxes) {
        const OperatorTree::Node& node = m_tree->nodes[index];
        std::size_t heaviest = index;
        while (!m_tree->nodes[heaviest].children.empty()) heaviest = m_tree->nodes[heaviest].children.front();
        const QRgb category = colourOf(m_categories[m_tree->nodes[heaviest].category].rgb).rgb();
        const QColor fill = index == 0 ? theme.raised
                                       : QColor(blend(theme.base.rgb(), category,
                                                      node.kind == FrameKind::Kernel     ? 256
                                                      : node.kind == FrameKind::Operator ? 140
                                                                                         : 90));
        const QRectF box = area.adjusted(0, 0, area.width() > 3 ? -1 : 0, -1);
        drawRounded(painter, box, box.width() > 6 ? 3 : 0, fill, index == m_selected ? theme.text : Qt::transparent);
        painter.setPen(labelColourOn(fill));
        if (box.width() > 36)
            painter.drawText(box.adjusted(4, 0, -2, 0), Qt::AlignVCenter,
                             fontMetrics().elidedText(qs(printable(node.label())), Qt::ElideRight,
                                                      static_cast<int>(box.width()) - 6));
    }
}

void FlameGraph::resizeEvent(QResizeEvent* /*event*/) { arrange(); }

std::optional<std::size_t> FlameGraph::nodeAt(QPoint point) const {
    const auto found = std::ranges::find_if(
        m_boxes, [&](const Box& box) { return box.area.contains(point + QPoint(0, verticalScrollBar()->value())); });
    return found != m_boxes.end() ? std::optional(found->node) : std::nullopt;
}

void FlameGraph::mousePressEvent(QMouseEvent* event) {
    if (const auto node = nodeAt(event->pos())) onSelected(*node);
}

void FlameGraph::mouseDoubleClickEvent(QMouseEvent* event) { toggleZoom(nodeAt(event->pos()).value_or(0)); }

void FlameGraph::toggleZoom(std::size_t node) {
    m_zoomed = node == m_zoomed ? 0 : node;
    arrange();
}

void FlameGraph::keyPressEvent(QKeyEvent* event) {
    if (!m_tree) return event->ignore();
    const OperatorTree::Node& node = m_tree->nodes[m_selected];
    const std::vector<std::size_t>& siblings = m_tree->nodes[node.parent].children;
    const auto own = std::ranges::find(siblings, m_selected);
    const bool isRoot = own == siblings.end();
    switch (event->key()) {
    case Qt::Key_Up: return onSelected(node.parent);
    case Qt::Key_Down: return onSelected(node.children.empty() ? m_selected : node.children.front());
    case Qt::Key_Left: return onSelected(isRoot || own == siblings.begin() ? m_selected : *(own - 1));
    case Qt::Key_Right: return onSelected(isRoot || own + 1 == siblings.end() ? m_selected : *(own + 1));
    case Qt::Key_Return:
    case Qt::Key_Enter: return toggleZoom(m_selected);
    default: QAbstractScrollArea::keyPressEvent(event);
    }
}

bool FlameGraph::viewportEvent(QEvent* event) {
    if (event->type() != QEvent::ToolTip) return QAbstractScrollArea::viewportEvent(event);
    const auto* help = static_cast<QHelpEvent*>(event);
    std::string text;
    if (const auto index = nodeAt(help->pos())) {
        const OperatorTree::Node& node = m_tree->nodes[*index];
        text =
            fmt::format("{}\n{} in {}, {} of GPU time", node.chain(), formatTime(static_cast<double>(node.timeNs)),
                        counted(node.count, "launch"), formatPercent(percentOf(node.timeNs, m_tree->nodes[0].timeNs)));
    }
    QToolTip::showText(help->globalPos(), plainToolTip(text), this);
    return true;
}

} // namespace ks
