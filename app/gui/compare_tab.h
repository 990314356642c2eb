#pragma once

#include "app/gui/document_tab.h"
#include "widgets/common/controls.h"
#include "widgets/pages/compare_page.h"

namespace ks {

class CompareTab : public DocumentTab {
    Q_OBJECT
public:
    CompareTab() : m_page(new ComparePage) { setLayout(rowOf({m_page})); }

    QString title() const override { return "Compare"; }
    bool hasPage(Page page) const override { return page == Page::Compare; }
    Page page() const override { return Page::Compare; }

    ComparePage& comparison() const { return *m_page; }

private:
    ComparePage* m_page;
};

} // namespace ks
