#pragma once

#include "model/qt/trace_document.h"
#include "widgets/pages/page.h"

#include <QWidget>

class QStackedWidget;

namespace ks {

class DetailsPanel;
class FilterBar;
class TracePage;

/// The frame round a trace's pages: the filter above, the details beside, the notes below.
class TraceView : public QWidget {
    Q_OBJECT
public:
    explicit TraceView(LoadedTrace loaded);
    ~TraceView() override;

    TraceDocument& document() { return *m_document; }
    void showPage(Page page);
    void focusSearch();

signals:
    void pageRequested(ks::Page page);

private:
    /// Made when it is first shown.
    TracePage& pageFor(Page page);
    void revealEvent(EventId event);
    void updateDetails();
    QWidget* makeFooter();

    std::unique_ptr<TraceDocument> m_document;
    FilterBar* m_filter;
    QStackedWidget* m_stack;
    DetailsPanel* m_details;
    std::map<Page, TracePage*> m_pages;
    Page m_page = Page::Overview;
};

} // namespace ks
