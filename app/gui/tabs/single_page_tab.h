#pragma once

#include "app/gui/tabs/loading_tab.h"

class QStackedWidget;

namespace ks {

class ColumnCache;

/// A document that one page shows: a memory snapshot, a job's ranks, a tuning's result, or the difference of two
/// traces. The first two can be queried too.
class SinglePageTab : public LoadingTab {
    Q_OBJECT
public:
    static SinglePageTab* forSnapshot(const QString& path);
    static SinglePageTab* forJob(const QString& directory, ColumnCache* cache);
    static SinglePageTab* forTuning(const QString& directory);
    static SinglePageTab* forDiff(const QString& before, const QString& after, ColumnCache* cache);

    QString title() const override { return m_title; }
    QStringList files() const override { return m_files; }
    ReportMaker report() const override { return m_report; }
    QString verdict() const override { return m_verdict; }
    bool hasPage(Page page) const override {
        return page == m_page || (page == Page::Query && m_page != Page::Compare);
    }
    Page page() const override { return m_showsQuery ? Page::Query : m_page; }
    void showPage(Page page) override;

signals:
    void traceRequested(const QString& path);
    void runRequested(const QString& path);
    void diffRequested(const QString& first, const QString& second);

private:
    SinglePageTab(Page page, const QString& title, QStringList files, ColumnCache* cache = nullptr);
    /// Its tables are read only when they are first asked for.
    QWidget* makeQueryPage();
    void display(QWidget* view, ReportMaker report, const std::string& verdict = {});

    Page m_page;
    QString m_title, m_verdict;
    QStringList m_files;
    ReportMaker m_report;
    ColumnCache* m_cache;
    QStackedWidget* m_pages = nullptr; ///< Null until it is loaded.
    bool m_showsQuery = false;
    Job m_cataloguing;
};

} // namespace ks
