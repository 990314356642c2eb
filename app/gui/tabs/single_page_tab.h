#pragma once

#include "app/gui/tabs/loading_tab.h"

namespace ks {

/// A document that one page shows: a memory snapshot, a job's ranks, or the difference of two traces.
class SinglePageTab : public LoadingTab {
    Q_OBJECT
public:
    static SinglePageTab* forSnapshot(const QString& path);
    static SinglePageTab* forJob(const QString& directory);
    static SinglePageTab* forDiff(const QString& before, const QString& after);

    QString title() const override { return m_title; }
    QStringList files() const override { return m_files; }
    ReportMaker report() const override { return m_report; }
    QString verdict() const override { return m_verdict; }
    bool hasPage(Page page) const override { return page == m_page; }
    Page page() const override { return m_page; }

signals:
    void traceRequested(const QString& path);
    void diffRequested(const QString& first, const QString& second);

private:
    SinglePageTab(Page page, const QString& title, QStringList files);
    void display(QWidget* view, ReportMaker report, const std::string& verdict = {});

    Page m_page;
    QString m_title, m_verdict;
    QStringList m_files;
    ReportMaker m_report;
};

} // namespace ks
