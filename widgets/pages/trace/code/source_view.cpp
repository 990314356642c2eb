#include "widgets/pages/trace/code/source_view.h"

#include "model/qt/strings.h"
#include "widgets/common/controls.h"

#include <QKeyEvent>
#include <QPainter>
#include <QScrollBar>

namespace ks {

SourceView::SourceView() {
    named(this, "Source code");
    setFont(fontOf(TextRole::Code));
}

QString SourceView::shownText(const std::string& code) {
    return qs(printable(qs(code).replace('\t', "    ").toStdString()));
}

void SourceView::display(std::vector<Line> lines, double mostNs) {
    m_lines = std::move(lines);
    m_mostNs = std::max(1.0, mostNs);
    m_selected = -1;
    setScrollRanges();
    viewport()->update();
}

void SourceView::select(int number) {
    const auto line = std::ranges::find(m_lines, number, &Line::number);
    m_selected = line != m_lines.end() ? static_cast<int>(line - m_lines.begin()) : -1;
    const int first = verticalScrollBar()->value();
    if (m_selected < first || m_selected >= first + rowsInView())
        verticalScrollBar()->setValue(m_selected - rowsInView() / 2);
    viewport()->update();
}

std::optional<SourceView::Line> SourceView::selected() const {
    return m_selected >= 0 ? std::optional(m_lines[m_selected]) : std::nullopt;
}

int SourceView::textLeft() const { return marginWidth() + fontMetrics().horizontalAdvance("00000") + 2 * kGap; }

void SourceView::setScrollRanges() {
    qsizetype longest = 0;
    for (const Line& line : m_lines) longest = std::max(longest, line.text.size());
    const int textWidth = static_cast<int>(longest) * fontMetrics().horizontalAdvance('0') + kGap;
    horizontalScrollBar()->setRange(0, std::max(0, textLeft() + textWidth - viewport()->width()));
    horizontalScrollBar()->setPageStep(viewport()->width());
    verticalScrollBar()->setRange(0, std::max(0, static_cast<int>(m_lines.size()) - rowsInView()));
    verticalScrollBar()->setPageStep(rowsInView());
}

void SourceView::resizeEvent(QResizeEvent* /*event*/) {
    setScrollRanges();
    if (m_selected >= 0) select(m_lines[m_selected].number);
}

void SourceView::paintTime(QPainter& painter, QRect area, double ns, const QColor& colour) const {
    constexpr double kLeastShare = 0.002; // Less is noise.
    constexpr int kFigureWidth = 62, kBarHeight = 6;
    if (ns < kLeastShare * m_mostNs) return;
    const int right = area.right() - kFigureWidth;
    const double width = std::max(2.0, std::min(1.0, ns / m_mostNs) * (right - area.left() - kGap));
    drawRounded(painter, {right - width, area.center().y() - kBarHeight / 2.0 + 1, width, kBarHeight}, 2, colour);
    painter.setPen(Theme::current().text);
    painter.drawText(area, Qt::AlignRight | Qt::AlignVCenter, timeText(ns));
}

void SourceView::paintHeading(QPainter& painter, QRect area) const {
    painter.drawText(QRect(0, 0, kTimeWidth, area.height()), Qt::AlignRight | Qt::AlignVCenter, "GPU works");
    painter.drawText(QRect(kTimeWidth, 0, kTimeWidth, area.height()), Qt::AlignRight | Qt::AlignVCenter, "GPU idles");
}

bool SourceView::paintMargin(QPainter& painter, QRect area, const Line& line) const {
    paintTime(painter, area.adjusted(0, 0, -kTimeWidth, 0), line.gpuNs, Theme::current().accent);
    paintTime(painter, area.adjusted(kTimeWidth, 0, 0, 0), line.idleNs, Theme::current().warning);
    return line.gpuNs + line.idleNs > 0;
}

void SourceView::paintEvent(QPaintEvent* /*event*/) {
    const Theme& theme = Theme::current();
    QPainter painter(viewport());
    const int height = rowHeight(), width = viewport()->width(), left = textLeft();
    painter.setFont(fontOf(TextRole::Label));
    painter.setPen(theme.muted);
    paintHeading(painter, {0, 0, width, height});
    painter.fillRect(0, height - 1, width, 1, theme.line);

    int top = height;
    for (int row = verticalScrollBar()->value(); row < std::ssize(m_lines) && top < viewport()->height(); ++row) {
        const Line& line = m_lines[row];
        if (row == m_selected) painter.fillRect(0, top, width, height, theme.selection);
        if (row > 0 && m_lines[row - 1].number + 1 != line.number) painter.fillRect(left, top, width, 1, theme.line);
        painter.setFont(fontOf(TextRole::Label));
        const bool costs = paintMargin(painter, {0, top, marginWidth(), height}, line);
        painter.setFont(font());
        painter.setPen(theme.muted);
        painter.drawText(QRect(0, top, left - kGap, height), Qt::AlignRight | Qt::AlignVCenter,
                         QString::number(line.number));
        painter.setPen(row == m_selected || costs ? theme.text : theme.muted);
        painter.setClipRect(left, top, width, height);
        const int scrolled = horizontalScrollBar()->value();
        painter.drawText(QRect(left - scrolled, top, width + scrolled, height), Qt::AlignVCenter, line.text);
        painter.setClipping(false);
        top += height;
    }
}

void SourceView::choose(int row) {
    if (row < 0 || row >= std::ssize(m_lines)) return;
    const int number = m_lines[row].number;
    select(number);
    onChosen(number);
}

void SourceView::mousePressEvent(QMouseEvent* event) {
    if (event->pos().y() >= rowHeight()) choose(verticalScrollBar()->value() + event->pos().y() / rowHeight() - 1);
}

void SourceView::keyPressEvent(QKeyEvent* event) {
    if (event->key() != Qt::Key_Up && event->key() != Qt::Key_Down) return QAbstractScrollArea::keyPressEvent(event);
    choose(m_selected + (event->key() == Qt::Key_Up ? -1 : 1));
}

} // namespace ks
