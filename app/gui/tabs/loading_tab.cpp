#include "app/gui/tabs/loading_tab.h"

#include "widgets/common/controls.h"

#include <QProgressBar>

namespace ks {

LoadingTab::LoadingTab(const QString& name) : m_known(named(makeLabel({}, TextRole::Muted, true), "Known so far")) {
    auto* bar = named(new QProgressBar, "Loading");
    bar->setValue(0);
    auto* heading = new ElidedLabel(TextRole::Heading);
    heading->setLine("Opening " + name);
    QPushButton* cancel = makeButton("Cancel", [this] { emit closeRequested(); });
    cancel->setShortcut(Qt::Key_Escape);
    m_panel = widgetOf(
        rowOf({Stretch(), {columnOf({Stretch(), heading, rowOf({bar, cancel}), m_known, Stretch()}), 2}, Stretch()}));
    setLayout(rowOf({m_panel}));

    // Not to 100, since analysis follows reading.
    m_loading.onProgress = [bar](double fraction) { bar->setValue(static_cast<int>(95 * fraction)); };
    m_loading.onFailure = [this](const QString& message) {
        emit failed(message);
        emit closeRequested();
    };
}

void LoadingTab::showKnown(const QString& text) { m_known->setText(text); }

void LoadingTab::replaceProgressWith(QWidget* content) {
    delete m_panel;
    layout()->addWidget(content);
    content->show();
}

} // namespace ks
