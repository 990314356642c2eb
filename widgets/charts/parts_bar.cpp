#include "widgets/charts/parts_bar.h"

#include "model/qt/strings.h"
#include "widgets/common/controls.h"
#include "widgets/common/exports.h"

#include <QKeyEvent>
#include <QPainter>
#include <QToolTip>

namespace ks {
namespace {

constexpr int kBarHeight = 26, kKeyIndent = 15;

} // namespace

PartsBar::PartsBar(const QString& name) {
    named(this, name)->setFont(fontOf(TextRole::Label));
    offerPictureExports(*this, *this);
    setFocusPolicy(Qt::TabFocus);
    setSizePolicy(QSizePolicy::Expanding, QSizePolicy::Fixed);
}

void PartsBar::display(std::vector<Part> parts) {
    m_parts = std::move(parts);
    m_chosen.reset();
    update();
}

std::vector<PartsBar::Places> PartsBar::places() const {
    const auto keyWidthOf = [&](const Part& part) {
        return std::max(fontMetrics().horizontalAdvance(part.label), fontMetrics().horizontalAdvance(part.value) + 6) +
               kKeyIndent + 16;
    };
    double total = 0, left = 0, keyLeft = 0;
    for (const Part& part : m_parts) total += part.size;
    std::vector<Places> all;
    bool isFull = false;
    for (const Part& part : m_parts) {
        const bool isLast = &part == &m_parts.back();
        const double length = total > 0 ? width() * part.size / total : 0;
        isFull = isFull || keyLeft + keyWidthOf(part) + keyWidthOf(m_parts.back()) > width();
        all.push_back(
            {{left, 0, length, kBarHeight},
             {keyLeft, kBarHeight + 6.0, isLast || !isFull ? keyWidthOf(part) : 0.0, height() - kBarHeight - 6.0}});
        left += length;
        keyLeft += all.back().key.width();
    }
    return all;
}

void PartsBar::paintEvent(QPaintEvent* /*event*/) {
    const Theme& theme = Theme::current();
    QPainter painter(this);
    painter.fillRect(rect(), theme.base);
    const std::vector<Places> all = places();
    for (std::size_t i = 0; i < all.size(); ++i) {
        const auto& [segment, key] = all[i];
        const QColor colour = m_parts[i].colour.value_or(theme.line);
        drawRounded(painter, segment.adjusted(0, 0, segment.width() > 4 ? -2 : 0, 0),
                    std::min(4.0, segment.width() / 3), colour,
                    hasFocus() && m_chosen == i ? theme.text : Qt::transparent);
        if (key.isEmpty()) continue;
        drawRounded(painter, {key.left(), key.top() + 3, 9, 9}, 2, colour);
        painter.setFont(font());
        painter.setPen(theme.muted);
        painter.drawText(key.adjusted(kKeyIndent, 0, 0, 0), Qt::AlignTop, m_parts[i].label);
        painter.setFont(fontOf(TextRole::Strong));
        painter.setPen(theme.text);
        painter.drawText(key.adjusted(kKeyIndent, 0, 0, -3), Qt::AlignBottom, m_parts[i].value);
    }
}

std::optional<std::size_t> PartsBar::partAt(QPoint point) const {
    const std::vector<Places> all = places();
    const auto found = std::ranges::find_if(
        all, [&](const Places& part) { return part.segment.contains(point) || part.key.contains(point); });
    return found != all.end() ? std::optional<std::size_t>(found - all.begin()) : std::nullopt;
}

bool PartsBar::event(QEvent* event) {
    if (event->type() != QEvent::ToolTip) return QWidget::event(event);
    const auto* help = static_cast<QHelpEvent*>(event);
    const auto part = partAt(help->pos());
    QToolTip::showText(help->globalPos(), plainToolTip(part ? describe(*part).toStdString() : ""), this);
    return true;
}

void PartsBar::mouseReleaseEvent(QMouseEvent* event) {
    if (const auto part = partAt(event->pos()); part && onClicked && event->button() == Qt::LeftButton)
        onClicked(*part);
}

void PartsBar::keyPressEvent(QKeyEvent* event) {
    const int key = event->key();
    if (m_chosen && onClicked && (key == Qt::Key_Return || key == Qt::Key_Enter)) return onClicked(*m_chosen);
    if (m_parts.empty() || key < Qt::Key_Left || key > Qt::Key_Down) return event->ignore();
    const std::size_t step = key == Qt::Key_Right || key == Qt::Key_Down ? 1 : m_parts.size() - 1;
    m_chosen = m_chosen ? (*m_chosen + step) % m_parts.size() : 0;
    setAccessibleDescription(describe(*m_chosen));
    QToolTip::showText(mapToGlobal(places()[*m_chosen].segment.center().toPoint()),
                       plainToolTip(describe(*m_chosen).toStdString()), this);
    update();
}

} // namespace ks
