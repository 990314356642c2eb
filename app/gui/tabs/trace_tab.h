#pragma once

#include "app/gui/tabs/loading_tab.h"
#include "model/columns/string_pool.h"

#include <QDateTime>

#include <optional>

namespace ks {

class TraceView;
struct Attachments;
struct LoadedTrace;
struct Trace;

/// The file's name without its endings.
QString traceTitle(const QString& path);

/// A trace and its pages.
class TraceTab : public LoadingTab {
    Q_OBJECT
public:
    TraceTab(QString path, ColumnCache* cache);

    QString title() const override;
    QStringList files() const override { return {m_path}; }
    ReportMaker report() const override;
    QStringList otherInputs() const override;
    bool hasPage(Page page) const override { return isTracePage(page); }
    Page page() const override { return m_page.value_or(Page::Overview); }
    bool offersPage(Page page) const override;
    QString verdict() const override;
    QWidget* tools() const override;
    QJsonObject choices() const override;
    void restore(const QJsonObject& choices) override { m_firstChoices = choices; }
    void showPage(Page page) override;
    void find() override;
    void save() override;

    /// Whether it has this file, as that is now.
    bool shows(const QString& path) const;

    /// Empty unless `record` made its trace.
    QString recordedCommand() const;

    /// Whether its trace has all the ranks of a job.
    bool holdsJob() const { return m_holdsJob; }
    /// To the workloads and runs that are open in other tabs.
    void linkTo(const Attachments& open);

signals:
    void benchmarkRequested(const QString& workload, const QString& kernel, bool tunes);

private:
    void display(LoadedTrace trace);
    void measureOneLaunch(StringId kernel);
    void interpret(const std::shared_ptr<const Trace>& trace);

    ColumnCache* m_cache;
    QString m_path;
    QDateTime m_modified;
    qint64 m_bytes;
    bool m_holdsJob = false;
    std::optional<Page> m_page;
    QJsonObject m_firstChoices;
    TraceView* m_view = nullptr;
    Job m_saving, m_findingLaunch;
};

} // namespace ks
