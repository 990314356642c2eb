#pragma once

#include "model/query/query_session.h"
#include "widgets/pages/trace/trace_page.h"

class QLineEdit;
class QPushButton;

namespace ks {

class Banner;
class ElidedLabel;
class QueryEditor;
class QueryLibrary;
class ResultView;

class QueryPage : public TracePage {
public:
    explicit QueryPage(TraceDocument& document);
    bool focusSearch() override;

private:
    void run();
    void showResult(std::shared_ptr<const QueryResult> result, double seconds);
    /// Says how a query ended.
    void conclude(const QString& message, bool hasFailed);
    void save();
    void showOnTimeline(TimeRange sinceStart);

    std::shared_ptr<QuerySession> m_session;
    QueryEditor* m_editor;
    QueryLibrary* m_library;
    ResultView* m_results;
    ElidedLabel* m_status;
    Banner* m_failure;
    QPushButton* m_cancel;
    QPushButton* m_save;
    QLineEdit* m_name;
    Job m_running;
};

} // namespace ks
