#pragma once

#include "app/gui/tabs/document_tab.h"

#include <QTabBar>

namespace ks {

/// The open documents: their order along the top, and the order in which they were used.
class DocumentBar : public QTabBar {
    Q_OBJECT
public:
    static constexpr int kHeight = 42;

    DocumentBar();

    const std::vector<DocumentTab*>& tabs() const { return m_tabs; }

    template <class Tab>
    std::vector<Tab*> tabsOfKind() const {
        std::vector<Tab*> found;
        for (DocumentTab* tab : m_tabs) {
            if (auto* ofKind = qobject_cast<Tab*>(tab)) found.push_back(ofKind);
        }
        return found;
    }

    /// The last used that has this page, or of all. Null if there is none.
    DocumentTab* lastUsed(std::optional<Page> withPage = std::nullopt) const;

    void add(DocumentTab* tab);
    /// False if it was not here.
    bool remove(DocumentTab* tab);
    void moveTo(const DocumentTab* tab, const DocumentTab* place);
    void markUsed(DocumentTab* tab);
    /// Shows each tab's title, and which is current.
    void refresh(const DocumentTab* current);

signals:
    void chosen(ks::DocumentTab* tab);
    void closeRequested(ks::DocumentTab* tab);
    void reordered();

protected:
    QSize tabSizeHint(int index) const override { return {QTabBar::tabSizeHint(index).width(), kHeight}; }
    /// Tabs scroll before their titles are cut past reading.
    QSize minimumTabSizeHint(int index) const override;

private:
    int indexOf(const DocumentTab* tab) const {
        return static_cast<int>(std::ranges::find(m_tabs, tab) - m_tabs.begin());
    }

    std::vector<DocumentTab*> m_tabs;
    std::vector<DocumentTab*> m_used; ///< The last used, last.
    bool m_isUpdating = false;
};

} // namespace ks
