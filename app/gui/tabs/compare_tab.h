#pragma once

#include "app/gui/tabs/document_tab.h"
#include "widgets/pages/compare/compare_page.h"

namespace ks {

class CompareTab : public DocumentTab {
    Q_OBJECT
public:
    CompareTab();

    QString title() const override { return "Compare"; }
    QStringList files() const override;
    bool hasPage(Page page) const override { return page == Page::Compare; }
    Page page() const override { return Page::Compare; }
    ReportMaker report() const override;

    ComparePage& comparison() const { return *m_page; }
    /// Each run that is open elsewhere joins once; one that the user removes stays out.
    void offer(const std::shared_ptr<const Run>& run);

private:
    ComparePage* m_page;
    std::vector<std::weak_ptr<const Run>> m_offered;
};

} // namespace ks
