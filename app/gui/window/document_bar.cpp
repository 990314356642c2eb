#include "app/gui/window/document_bar.h"

#include "model/qt/strings.h"
#include "widgets/common/controls.h"

#include <QScopedValueRollback>

namespace ks {

DocumentBar::DocumentBar() {
    named(this, "Documents");
    setTabsClosable(true);
    setMovable(true);
    setExpanding(false);
    setDocumentMode(true);
    setElideMode(Qt::ElideMiddle);
    for (const auto signal : {&QTabBar::currentChanged, &QTabBar::tabBarClicked}) {
        connect(this, signal, this, [this](int index) {
            if (index >= 0 && !m_isUpdating) emit chosen(m_tabs[index]);
        });
    }
    connect(this, &QTabBar::tabCloseRequested, this, [this](int index) { emit closeRequested(m_tabs[index]); });
    connect(this, &QTabBar::tabMoved, this, [this](int from, int to) {
        DocumentTab* moved = m_tabs[from];
        m_tabs.erase(m_tabs.begin() + from);
        m_tabs.insert(m_tabs.begin() + to, moved);
        emit reordered();
    });
}

QSize DocumentBar::minimumTabSizeHint(int index) const {
    constexpr int kNarrowestInCharacters = 22; // With its margins and its close button.
    return tabSizeHint(index).boundedTo({kNarrowestInCharacters * fontMetrics().averageCharWidth(), kHeight});
}

DocumentTab* DocumentBar::lastUsed(std::optional<Page> withPage) const {
    const auto found = std::find_if(m_used.rbegin(), m_used.rend(),
                                    [&](const DocumentTab* tab) { return !withPage || tab->hasPage(*withPage); });
    return found != m_used.rend() ? *found : nullptr;
}

void DocumentBar::add(DocumentTab* tab) {
    const QScopedValueRollback updating(m_isUpdating, true);
    m_tabs.push_back(tab);
    addTab({});
}

bool DocumentBar::remove(DocumentTab* tab) {
    const QScopedValueRollback updating(m_isUpdating, true);
    const int index = indexOf(tab);
    if (std::erase(m_tabs, tab) == 0) return false;
    std::erase(m_used, tab);
    removeTab(index);
    return true;
}

void DocumentBar::moveTo(const DocumentTab* tab, const DocumentTab* place) {
    const QScopedValueRollback updating(m_isUpdating, true);
    moveTab(indexOf(tab), indexOf(place));
}

void DocumentBar::markUsed(DocumentTab* tab) {
    std::erase(m_used, tab);
    m_used.push_back(tab);
}

void DocumentBar::refresh(const DocumentTab* current) {
    const QScopedValueRollback updating(m_isUpdating, true);
    for (int index = 0; index < std::ssize(m_tabs); ++index) {
        setTabText(index, withoutMnemonic(qs(elided(printable(m_tabs[index]->title().toStdString()), 36))));
        setTabToolTip(index, plainToolTip(m_tabs[index]->files().join('\n').toStdString()));
        if (m_tabs[index] == current) setCurrentIndex(index);
    }
    setVisible(!m_tabs.empty());
}

} // namespace ks
