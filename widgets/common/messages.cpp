#include "widgets/common/messages.h"

#include "model/qt/strings.h"
#include "widgets/common/controls.h"
#include "widgets/common/theme.h"

#include <QPainter>
#include <QToolButton>

namespace ks {
namespace {

Theme::Role roleOf(Banner::Kind kind) {
    return kind == Banner::Kind::Error  ? &Theme::trouble
           : kind == Banner::Kind::News ? &Theme::accent
                                        : &Theme::warning;
}

} // namespace

Banner::Banner(Kind kind) : m_kind(kind), m_label(makeLabel({}, TextRole::Body, true)) {
    constexpr const char* kIcons[] = {"info-circle", "exclamation-triangle", "x-octagon"};
    auto* icon = new IconLabel(16, iconNamed(kIcons[static_cast<int>(kind)], roleOf(kind)));
    QToolButton* dismiss = makeIconButton("Dismiss", "x-lg", [this] {
        setMessage({});
        if (onDismissed) onDismissed();
    });
    m_label->setTextInteractionFlags(Qt::TextSelectableByMouse);
    m_label->setMinimumWidth(1); // A long path must not widen the window.
    setLayout(rowOf({icon, {m_label, 1}, dismiss}));
    layout()->setContentsMargins(10, 3, 4, 3);
    hide();
}

void Banner::setMessage(const QString& message) {
    constexpr qsizetype kMostLines = 6;
    QStringList lines = qs(printable(elided(message.toStdString(), 1200), "\n")).split('\n');
    if (lines.size() > kMostLines)
        lines = lines.first(kMostLines - 1) << QString("… and %1 more lines").arg(lines.size() - kMostLines + 1);
    m_label->setText(lines.join('\n'));
    m_label->setToolTip(plainToolTip(message.toStdString()));
    setVisible(!message.isEmpty());
}

void Banner::addControl(QWidget* control) {
    static_cast<QBoxLayout*>(layout())->insertWidget(layout()->count() - 1, control);
}

void Banner::addButton(const QString& text, const std::function<void()>& onClick) {
    addControl(makeButton(text, onClick));
}

void Banner::paintEvent(QPaintEvent* /*event*/) {
    const Theme& theme = Theme::current();
    QPainter painter(this);
    drawRounded(painter, rect(), kControlRadius, blend(theme.base.rgb(), (theme.*roleOf(m_kind)).rgb(), 32));
}

EmptyState::EmptyState()
    : m_icon(new IconLabel(40)), m_title(makeLabel({}, TextRole::Heading)),
      m_explanation(makeLabel({}, TextRole::Muted, true)), m_button(makeButton("Next action", [this] { m_action(); })) {
    for (QLabel* label : {m_title, m_explanation}) label->setAlignment(Qt::AlignCenter);
    m_explanation->setTextInteractionFlags(Qt::TextSelectableByMouse);
    setLayout(columnOf({Stretch(), rowOf({Stretch(), m_icon, Stretch()}), m_title,
                        rowOf({Stretch(), {m_explanation, 3}, Stretch()}), rowOf({Stretch(), m_button, Stretch()}),
                        Stretch()},
                       12));
    m_button->setDefault(true);
    m_button->hide();
}

void EmptyState::setReason(const QString& icon, const QString& title, const QString& explanation) {
    m_icon->setIcon(iconNamed(icon));
    m_title->setText(title);
    m_explanation->setText(explanation);
}

void EmptyState::setAction(const QString& text, std::function<void()> action) {
    m_action = std::move(action);
    named(m_button, text)->setText(text);
    m_button->setVisible(!text.isEmpty());
}

} // namespace ks
