#pragma once

#include "app/gui/session/opened_files.h"
#include "app/gui/session/unsaved_listing.h"
#include "app/gui/session/workspace.h"
#include "app/gui/window/fetch_banner.h"
#include "model/qt/job_list.h"
#include "model/run/run.h"

#include <QMainWindow>
#include <QPointer>

class QBoxLayout;
class QStackedWidget;

namespace ks {

class BenchmarkTab;
class ColumnCache;
class CompareTab;
class DocumentBar;
class DocumentTab;
class EmptyState;
class LoadingTab;
class Notices;
class PageRail;
class SinglePageTab;
class StartPage;

/// Open documents along the top, pages down the side. main_window_opening.cpp has how files become tabs.
class MainWindow : public QMainWindow {
    Q_OBJECT
public:
    /// `cache` must outlast its jobs.
    explicit MainWindow(ColumnCache* cache = nullptr);
    ~MainWindow() override;

    /// Files and directories of any kind, told by content. Then shows `page`, if one is given. On the Compare page,
    /// two traces are diffed. HOST:PATH, or the copy of such a file, is fetched first.
    void open(const QStringList& paths, std::optional<Page> page = std::nullopt, const std::function<void()>& then = {},
              const ImportChoices& choices = {});
    /// Opens what was open when the window last closed, or crashed.
    void restoreWorkspace();
    /// The old tab stays until its files have been read again.
    void reloadCurrentTab();
    void browse();
    void browseForDirectory();
    void browseElsewhere();
    void browseForDiff();
    void record();
    void watch();
    /// Offers the program of the recording in view.
    void optimize();
    void saveReport(const QString& note = {});
    void saveReportWithNote();
    void showPage(Page page);

    const DocumentBar& documents() const { return *m_documents; }
    /// Null on the Start page, and on a trace's page with no trace open.
    DocumentTab* currentTab() const;
    void activate(DocumentTab* tab);
    void closeCurrentTab();
    void cycleTabs(int direction);
    void clearRecentFiles();

    /// The one in view, else the last, else a new one.
    BenchmarkTab& benchmarkTab();

signals:
    void failed(const QString& message);

protected:
    void dragEnterEvent(QDragEnterEvent* event) override;
    void dropEvent(QDropEvent* event) override;
    void closeEvent(QCloseEvent* event) override;

private:
    void openKeepingErrors(const QStringList& paths, std::optional<Page> page, const std::function<void()>& then,
                           const ImportChoices& choices = {});
    void fetchAndOpen(const std::vector<FetchBanner::File>& files, std::optional<Page> page,
                      const std::function<void()>& then, const ImportChoices& choices = {});
    void restoreFrom(const Workspace& workspace, std::size_t index, const QPointer<DocumentTab>& current);
    void display(const OpenedFiles& opened, std::optional<Page> page);
    void openTrace(const QString& path);
    void openJob(const QString& path);
    void openSinglePage(SinglePageTab* tab);
    void openWatch(const QString& directory, const std::string& launcher);
    void openRun(const std::shared_ptr<const Run>& run);
    BenchmarkTab& addBenchmarkTab();
    /// With these runs, and those that are open elsewhere. The first of several is the baseline of a new tab.
    CompareTab& compareTab(const std::vector<std::shared_ptr<const Run>>& runs = {});
    void addLoadingTab(LoadingTab* tab);
    void benchmarkKernel(const QString& workload, const QString& kernel, bool tunes);
    void linkTraces();

    void connectStartPage();
    void addTab(DocumentTab* tab);
    void closeTab(DocumentTab* tab);
    void showWithoutDocument(Page page);
    void synchronise();
    void rememberWorkspace() const;
    void rememberFile(const QString& path, const QString& verdict = {});
    void showToolsOf(const DocumentTab* tab);
    void showError(const QString& message);

    ColumnCache* m_cache;
    DocumentBar* m_documents;
    PageRail* m_pages;
    QBoxLayout* m_tools;
    QStackedWidget* m_stack;
    Notices* m_notices;
    StartPage* m_start;
    EmptyState* m_noDocument;
    Page m_pageWithoutDocument = Page::Start;
    bool m_isRestoring = false;
    JobList m_opening;
    UnsavedListing m_unsaved;
};

} // namespace ks
