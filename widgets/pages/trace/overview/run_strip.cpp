#include "widgets/pages/trace/overview/run_strip.h"

#include "model/analysis/steps/interruption_words.h"
#include "model/qt/strings.h"
#include "widgets/common/controls.h"
#include "widgets/common/exports.h"

#include <QKeyEvent>
#include <QPainter>
#include <QToolTip>

namespace ks {
namespace {

constexpr int kStripHeight = 22, kStripKeyGap = 5;

QColor colourOfGroup(const InterruptionGroup& group) {
    return colourOf(group.isProgramsOwn() ? kHostRgb : kNeutralRgb);
}
QColor colourOfPhase(Phase phase) { return colourOf(phase == Phase::Prefill ? 0x45c4c0 : kComputeRgb); }

} // namespace

RunStrip::RunStrip() {
    named(this, "The whole run")->setFont(fontOf(TextRole::Label));
    offerPictureExports(*this, *this);
    setFocusPolicy(Qt::TabFocus);
    setSizePolicy(QSizePolicy::Expanding, QSizePolicy::Fixed);
}

QSize RunStrip::sizeHint() const { return {200, kStripHeight + kStripKeyGap + fontMetrics().height()}; }

void RunStrip::display(const Interpretation& meaning) {
    m_meaning = meaning;
    m_chosen.reset();
    update();
}

RunStrip::Layout RunStrip::layOut() const {
    constexpr double kMostBefore = 0.16, kMostAfter = 0.08; // Of the loop's length.
    const Account& account = m_meaning->account();
    const double loopNs = std::max(1.0, static_cast<double>(account.loop.lengthNs()));
    const double before = static_cast<double>(account.startupNs) / loopNs,
                 after = static_cast<double>(account.shutdownNs) / loopNs;
    const double loopWidth = width() / (std::min(before, kMostBefore) + 1 + std::min(after, kMostAfter));
    const double left = loopWidth * std::min(before, kMostBefore);
    return {.loopLeft = left,
            .loopRight = left + loopWidth,
            .isStartupShortened = before > kMostBefore,
            .isShutdownShortened = after > kMostAfter};
}

double RunStrip::xOf(const Layout& layout, std::int64_t timeNs) const {
    const TimeRange loop = m_meaning->account().loop;
    const double share =
        static_cast<double>(timeNs - loop.beginNs) / std::max(1.0, static_cast<double>(loop.lengthNs()));
    return layout.loopLeft + share * (layout.loopRight - layout.loopLeft);
}

std::int64_t RunStrip::timeAt(const Layout& layout, double x) const {
    const TimeRange loop = m_meaning->account().loop;
    const double share = (x - layout.loopLeft) / std::max(1.0, layout.loopRight - layout.loopLeft);
    return loop.beginNs + std::llround(share * static_cast<double>(loop.lengthNs()));
}

void RunStrip::paintSteps(QPainter& painter, const Layout& layout) const {
    constexpr double kLeastWidthApart = 3;
    const Account& account = m_meaning->account();
    const auto steps = std::span(m_meaning->steps()).subspan(account.firstStep, account.endStep - account.firstStep);
    const auto endOf = [](const Step& step) { return step.period.endNs; };
    for (auto step = steps.begin(); step != steps.end();) {
        const double left = std::floor(xOf(layout, step->period.beginNs)),
                     right = std::ceil(xOf(layout, step->period.endNs));
        const double gap = right - left > kLeastWidthApart + 1 ? 2 : 0;
        painter.fillRect(QRectF(left, 0, std::max(1.0, right - left - gap), kStripHeight), colourOfPhase(step->phase));
        step = std::ranges::upper_bound(step + 1, steps.end(), timeAt(layout, right), {},
                                        endOf); // At most one to a pixel.
    }
}

void RunStrip::paintInterruptions(QPainter& painter, const Layout& layout) const {
    const Account& account = m_meaning->account();
    double paintedRight = -1;
    for (std::size_t i = 0; i < account.interruptions.size(); ++i) {
        const Interruption& interruption = account.interruptions[i];
        const double left = xOf(layout, interruption.range.beginNs), right = xOf(layout, interruption.range.endNs);
        const bool isChosen = hasFocus() && m_chosen == i;
        if (right < paintedRight + 1 && !isChosen) continue;
        const InterruptionGroup& group = account.groups[interruption.group];
        const QRectF box(left, 0, std::max(1.0, right - left), kStripHeight);
        painter.fillRect(box, colourOfGroup(group));
        if (isChosen) drawRounded(painter, box, 0, Qt::transparent, Theme::current().text);
        paintedRight = box.right();
        const char* label = labelOf(*m_meaning, group);
        if (fontMetrics().horizontalAdvance(label) + kGap > box.width()) continue;
        painter.setPen(labelColourOn(colourOfGroup(group)));
        painter.drawText(box, Qt::AlignCenter, label);
    }
}

void RunStrip::paintKey(QPainter& painter, const Layout& layout) const {
    const Theme& theme = Theme::current();
    const Account& account = m_meaning->account();
    std::size_t own = 0;
    std::int64_t ownNs = 0;
    for (const InterruptionGroup& group : account.groups) {
        own += group.isProgramsOwn() ? group.count : 0;
        ownNs += group.isProgramsOwn() ? group.totalNs : 0;
    }
    const auto other = std::ranges::find_if_not(account.groups, &InterruptionGroup::isProgramsOwn);
    struct Entry {
        std::string label;
        std::int64_t ns;
        QColor colour;
        bool isShortened = false;
    };
    const Entry entries[] = {{m_meaning->hasSteps() ? counted(account.stepCount, "step") : "GPU work",
                              account.loop.lengthNs() - account.interruptedNs, colourOf(kComputeRgb)},
                             {counted(own, "interruption"), ownNs, colourOf(kHostRgb)},
                             {other != account.groups.end() ? labelOf(other->kind) : "", account.interruptedNs - ownNs,
                              colourOf(kNeutralRgb)},
                             {"Start-up", account.startupNs, theme.line, layout.isStartupShortened},
                             {"Shut-down", account.shutdownNs, theme.line, layout.isShutdownShortened}};
    int left = 0;
    for (const Entry& entry : entries) {
        constexpr int kIndent = 14;
        constexpr std::int64_t kNegligible = 1000; // The loop is this many times as long.
        const QString text = qs(entry.label) + "  " + timeText(entry.ns) + (entry.isShortened ? ", not to scale" : "");
        const int textWidth = fontMetrics().horizontalAdvance(text);
        if (entry.ns <= account.loop.lengthNs() / kNegligible || left + kIndent + textWidth > width()) continue;
        const QRect box(left + kIndent, kStripHeight + kStripKeyGap, textWidth + 1, fontMetrics().height());
        drawRounded(painter, QRectF(left, box.center().y() - 3, 9, 9), 2, entry.colour);
        painter.setPen(theme.muted);
        painter.drawText(box, Qt::AlignVCenter, text);
        left = box.right() + 2 * kGap;
    }
}

void RunStrip::paintEvent(QPaintEvent* /*event*/) {
    const Theme& theme = Theme::current();
    QPainter painter(this);
    painter.fillRect(rect(), theme.base);
    if (!m_meaning) return;
    const Layout layout = layOut();
    painter.fillRect(QRectF(0, 0, std::max(0.0, layout.loopLeft - 2), kStripHeight), theme.line);
    painter.fillRect(QRectF(layout.loopRight, 0, width() - layout.loopRight, kStripHeight), theme.line);
    paintSteps(painter, layout);
    paintInterruptions(painter, layout);
    paintKey(painter, layout);
}

std::optional<std::size_t> RunStrip::interruptionAt(int x) const {
    constexpr int kReach = 2;
    if (!m_meaning) return std::nullopt;
    const Layout layout = layOut();
    const std::vector<Interruption>& all = m_meaning->account().interruptions;
    const auto found = std::ranges::lower_bound(all, timeAt(layout, x - kReach), {},
                                                [](const Interruption& one) { return one.range.endNs; });
    if (found == all.end() || found->range.beginNs > timeAt(layout, x + kReach)) return std::nullopt;
    return found - all.begin();
}

std::string RunStrip::describeInterruption(std::size_t index) const {
    const Interruption& interruption = m_meaning->account().interruptions[index];
    const InterruptionGroup& group = m_meaning->account().groups[interruption.group];
    return withQuotes(fmt::format("{}: {}, {}. {}", labelOf(*m_meaning, group),
                                  formatTime(static_cast<double>(interruption.range.lengthNs())),
                                  describeFrequency(*m_meaning, group), describeContent(*m_meaning, group)));
}

std::string RunStrip::describeAt(int x) const {
    if (!m_meaning) return {};
    if (const auto index = interruptionAt(x)) return describeInterruption(*index);
    const Account& account = m_meaning->account();
    const std::int64_t timeNs = timeAt(layOut(), x);
    if (timeNs < account.loop.beginNs) return "Start-up: " + formatTime(static_cast<double>(account.startupNs));
    const std::vector<Step>& steps = m_meaning->steps();
    const auto step = std::ranges::lower_bound(steps, timeNs, {}, [](const Step& one) { return one.period.endNs; });
    if (timeNs > account.loop.endNs || step == steps.end())
        return "Shut-down: " + formatTime(static_cast<double>(account.shutdownNs));
    return step->name + ": " + formatTime(static_cast<double>(step->period.lengthNs()));
}

bool RunStrip::event(QEvent* event) {
    if (event->type() != QEvent::ToolTip) return QWidget::event(event);
    const auto* help = static_cast<QHelpEvent*>(event);
    QToolTip::showText(help->globalPos(),
                       plainToolTip(help->pos().y() <= kStripHeight ? describeAt(help->pos().x()) : ""), this);
    return true;
}

void RunStrip::mouseReleaseEvent(QMouseEvent* event) {
    if (event->button() != Qt::LeftButton || event->pos().y() > kStripHeight || !onInterruption) return;
    if (const auto index = interruptionAt(event->pos().x())) onInterruption(m_meaning->account().interruptions[*index]);
}

void RunStrip::keyPressEvent(QKeyEvent* event) {
    if (!m_meaning) return event->ignore();
    const std::vector<Interruption>& all = m_meaning->account().interruptions;
    const int key = event->key();
    if (m_chosen && onInterruption && (key == Qt::Key_Return || key == Qt::Key_Enter))
        return onInterruption(all[*m_chosen]);
    if (all.empty() || (key != Qt::Key_Left && key != Qt::Key_Right)) return event->ignore();
    m_chosen = m_chosen ? (*m_chosen + (key == Qt::Key_Right ? 1 : all.size() - 1)) % all.size() : 0;
    const std::string text = describeInterruption(*m_chosen);
    setAccessibleDescription(qs(printable(text)));
    const QPoint place(static_cast<int>(xOf(layOut(), all[*m_chosen].range.beginNs)), kStripHeight);
    QToolTip::showText(mapToGlobal(place), plainToolTip(text), this);
    update();
}

} // namespace ks
