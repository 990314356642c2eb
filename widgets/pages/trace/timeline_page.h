#pragma once

#include "model/analysis/event_details.h"
#include "widgets/pages/trace/trace_page.h"

class QLabel;
class QLineEdit;

namespace ks {

class TimelineView;

class TimelinePage : public TracePage {
public:
    explicit TimelinePage(TraceDocument& document);

    bool focusSearch() override;
    void reveal(EventId event);
    /// Zooms to the step that the critical path and the prediction are of.
    void showOutlook();

private:
    QLayout* makeToolbar();
    QWidget* makeRangePanel();
    void search(const QString& text);
    void goToMatch(int direction);

    TimelineView* m_view;
    QLineEdit* m_search;
    QLabel* m_matchCount;
    std::shared_ptr<const SearchResult> m_matches;
    std::optional<std::size_t> m_match;
    int m_pendingDirection = 0; ///< Enter was pressed while the search still ran.
    Job m_searching;
};

} // namespace ks
