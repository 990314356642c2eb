#pragma once

#include "model/qt/trace_document.h"
#include "widgets/pages/page.h"

#include <QJsonObject>
#include <QPointer>
#include <QWidget>

class QStackedWidget;

namespace ks {

class FilterBar;
class TracePage;

/// The frame round a trace's pages: the prediction and the notes, below them.
class TraceView : public QWidget {
    Q_OBJECT
public:
    /// `choices` are those that storedChoices() gave.
    explicit TraceView(LoadedTrace loaded, const QJsonObject& choices = {});
    ~TraceView() override;

    TraceDocument& document() { return *m_document; }
    void showPage(Page page);
    /// Whether the trace has anything for that page.
    bool offers(Page page) const;
    /// For the window to place. It goes with this.
    QWidget* filterBar() const;
    void focusSearch();

signals:
    void pageRequested(ks::Page page);

private:
    void narrowForKernels(bool isOnKernels);
    /// Made when it is first shown.
    TracePage& pageFor(Page page);
    void revealEvent(EventId event);
    void revealRange(TimeRange range);

    QWidget* makeFooter();

    std::unique_ptr<TraceDocument> m_document;
    QPointer<FilterBar> m_filter;
    QStackedWidget* m_stack;

    std::map<Page, TracePage*> m_pages;
    Page m_page = Page::Overview;
    bool m_isNarrowed = false;
};

} // namespace ks
