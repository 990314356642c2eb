#pragma once

#include "model/qt/trace_document.h"
#include "widgets/pages/page.h"

#include <QStackedWidget>

namespace ks {

class EmptyState;

/// A page about a trace: its content, or the reason that it has none.
class TracePage : public QStackedWidget {
    Q_OBJECT
public:
    explicit TracePage(TraceDocument& document);

    /// Gives the keyboard to the page's own search box. False if it has none.
    virtual bool focusSearch() { return false; }

signals:
    void pageRequested(ks::Page page);
    /// Show this event on the timeline.
    void eventRequested(ks::EventId event);
    /// Show this line on the Code page.
    void lineRequested(const ks::ProgramLine& line);
    /// Show the inside of this launch's kernel.
    void insideRequested(ks::EventId launch);
    /// Show this time on the timeline.
    void rangeRequested(ks::TimeRange range);

protected:
    void setContent(QLayout* layout);
    void showContent() { setCurrentIndex(1); }
    EmptyState& showEmptyState();
    void showNoMatch();

    /// Shows the content if the analysis has GPU events, and otherwise why not.
    void showContentIfGpuWork();

    TraceDocument& document() const { return m_document; }

private:
    TraceDocument& m_document;
    EmptyState* m_empty;
};

} // namespace ks
