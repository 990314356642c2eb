#include "widgets/charts/chart.h"

#include "model/qt/strings.h"
#include "widgets/common/controls.h"
#include "widgets/common/exports.h"
#include "widgets/common/theme.h"

namespace ks {
namespace {

class TimeTicker : public QCPAxisTicker {
protected:
    QString getTickLabel(double ns, const QLocale& /*locale*/, QChar /*format*/, int /*precision*/) override {
        // All the digits that the tick has: neighbours in a narrow histogram differ only in the fourth or fifth.
        const auto [divisor, unit] = timeUnitFor(std::abs(ns));
        return ns == 0 ? "0" : QString("%1 %2").arg(ns / divisor, 0, 'g', 7).arg(unit);
    }
};

} // namespace

Chart::Chart(const QString& name, QWidget& frame) {
    named(this, name);
    offerPictureExports(*this, frame, [this, &frame](QPaintDevice& device) { drawPicture(device, frame); });
    setFocusPolicy(Qt::StrongFocus);
    setMinimumSize(160, 110);
    setPlottingHint(QCP::phCacheLabels, false); // Cached labels are blurred on a scaled screen.
    // Drawing and showing then take a turn of the event loop each, with one buffer between them.
    setPlottingHint(QCP::phImmediateRefresh, false);
    layer("overlay")->setMode(QCPLayer::lmLogical);
}

void Chart::rebuild() {
    const Theme& theme = Theme::current();
    clearPlottables();
    clearItems();
    setBackground(theme.base);
    axisRect()->setMinimumMargins({12, 10, 26, 8});
    for (QCPAxis* axis : {xAxis, yAxis}) {
        axis->setVisible(true);
        axis->setTicker(QSharedPointer<QCPAxisTicker>::create());
        axis->setRangeReversed(false);
        axis->setBasePen(QPen(theme.line));
        axis->setTickPen(QPen(theme.line));
        axis->setTickLength(0, 3);
        axis->setSubTicks(false);
        axis->setTickLabelFont(fontOf(TextRole::Label));
        axis->setTickLabelColor(theme.text);
        axis->setLabelFont(fontOf(TextRole::Label));
        axis->setLabelColor(theme.muted);
        axis->grid()->setVisible(true);
        axis->grid()->setPen(QPen(translucent(theme.line, 140), 0));
        axis->grid()->setZeroLinePen(Qt::NoPen);
    }

    populate();
    replot(rpQueuedReplot);
}

void Chart::showTime(QCPAxis* axis, const QString& label) {
    axis->setTicker(QSharedPointer<TimeTicker>::create());
    axis->ticker()->setTickCount(std::clamp(axis->parentPlot()->width() / 130, 3, 6));
    axis->setLabel(label);
}

void Chart::showNames(QCPAxis* axis, const QStringList& names, const QString& label) {
    const auto ticker = QSharedPointer<QCPAxisTickerText>::create();
    for (int i = 0; i < names.size(); ++i) ticker->addTick(i, names[i]);
    axis->setTicker(ticker);
    axis->setRange(-0.6, static_cast<double>(names.size()) - 0.4);
    axis->setRangeReversed(axis->orientation() == Qt::Vertical);
    axis->grid()->setVisible(false);
    axis->setLabel(label);
}

void Chart::addRectangle(QRectF area, const QColor& fill, const QColor& outline) {
    auto* item = new QCPItemRect(this);
    item->topLeft->setCoords(area.topLeft());
    item->bottomRight->setCoords(area.bottomRight());
    item->setBrush(fill);
    item->setPen(outline.alpha() == 0 ? QPen(Qt::NoPen) : QPen(outline, 2));
    item->setAntialiased(false);
}

void Chart::addLine(QPointF from, QPointF to, const QPen& pen) {
    auto* item = new QCPItemLine(this);
    item->start->setCoords(from);
    item->end->setCoords(to);
    item->setPen(pen);
}

void Chart::addText(QPointF at, const QString& text, Qt::Alignment alignment, const QColor& colour) {
    if (text.isEmpty()) return;
    auto* item = new QCPItemText(this);
    item->position->setCoords(at);
    item->setPositionAlignment(alignment | Qt::AlignVCenter);
    item->setPadding({5, 0, 5, 0});
    item->setText(text);
    item->setFont(font());
    item->setColor(colour);
    item->setClipToAxisRect(false);
}

void Chart::showMessage(const QString& text) {
    for (QCPAxis* axis : {xAxis, yAxis}) {
        axis->setRange(0, 1);
        axis->setVisible(false);
        axis->grid()->setVisible(false);
    }
    addText({0.5, 0.5}, text, Qt::AlignHCenter, Theme::current().muted);
}

std::optional<std::size_t> Chart::indexAt(double position, std::size_t count) {
    const double nearest = std::round(position);
    return nearest >= 0 && nearest < static_cast<double>(count) ? std::optional(static_cast<std::size_t>(nearest))
                                                                : std::nullopt;
}

void Chart::drawPicture(QPaintDevice& device, const QWidget& frame) {
    QCPPainter painter(&device);
    painter.setModes(QCPPainter::pmNoCaching | QCPPainter::pmNonCosmetic);
    painter.setMode(QCPPainter::pmVectorized, device.devType() != QInternal::Image);
    painter.fillRect(frame.rect(), Theme::current().base);
    for (QWidget* key : frame.findChildren<QWidget*>(Qt::FindDirectChildrenOnly)) {
        if (key != this && key->isVisible()) key->render(&painter, key->pos(), {}, {});
    }
    painter.translate(pos());
    toPainter(&painter, width(), height());
}

void Chart::keyPressEvent(QKeyEvent* event) {
    const int key = event->key();
    const auto row = static_cast<std::ptrdiff_t>(stopsInRow());
    const std::ptrdiff_t step = key == Qt::Key_Right  ? 1
                                : key == Qt::Key_Left ? -1
                                : key == Qt::Key_Down ? row
                                : key == Qt::Key_Up   ? -row
                                                      : 0;
    if (m_stop >= stopCount()) m_stop.reset();
    if (m_stop && (key == Qt::Key_Return || key == Qt::Key_Enter)) {
        const QPointF at = revealStop(*m_stop);
        return clickAt(at.x(), at.y());
    }
    if (step == 0 || stopCount() == 0) return event->ignore();
    const std::size_t next = m_stop ? *m_stop + step : 0;
    if (next < stopCount()) m_stop = next;
    m_stopAt = revealStop(*m_stop);
    replot();
    const std::string text = toolTipAt(m_stopAt.x(), m_stopAt.y());
    setAccessibleDescription(qs(text));
    QToolTip::showText(mapToGlobal(pixelOf(m_stopAt).toPoint()), plainToolTip(text), this);
}

void Chart::paintEvent(QPaintEvent* event) {
    QCustomPlot::paintEvent(event);
    if (!hasFocus()) return;
    QPainter painter(this);
    painter.setPen(Theme::current().accent);
    painter.drawRect(rect().adjusted(0, 0, -1, -1));
    if (!m_stop || *m_stop >= stopCount()) return;
    painter.setRenderHint(QPainter::Antialiasing);
    for (const QPen& pen : {QPen(Theme::current().base, 5), QPen(Theme::current().text, 2)}) {
        painter.setPen(pen);
        painter.drawEllipse(pixelOf(m_stopAt), 8, 8);
    }
}

bool Chart::event(QEvent* event) {
    if (event->type() == QEvent::PaletteChange && isVisible()) rebuild();
    if (event->type() == QEvent::Show) rebuild();
    if (event->type() != QEvent::ToolTip) return QCustomPlot::event(event);
    const auto* help = static_cast<QHelpEvent*>(event);
    QToolTip::showText(help->globalPos(),
                       plainToolTip(toolTipAt(xAxis->pixelToCoord(help->x()), yAxis->pixelToCoord(help->y()))), this);
    return true;
}

void Chart::resizeEvent(QResizeEvent* /*event*/) {
    // The base class would draw at once, and a page that is first shown resizes its charts several times.
    setViewport(rect());
    rebuild(); // How many rows and ticks fit depends on the size.
    updateLayout();
}

void Chart::mouseReleaseEvent(QMouseEvent* event) {
    QCustomPlot::mouseReleaseEvent(event);
    if (event->button() == Qt::LeftButton)
        clickAt(xAxis->pixelToCoord(event->position().x()), yAxis->pixelToCoord(event->position().y()));
}

} // namespace ks
