// How files become tabs, and how those tabs are wired to one another.

#include "app/gui/engine/optimize_dialog.h"
#include "app/gui/engine/record_dialog.h"
#include "app/gui/engine/watch_dialog.h"
#include "app/gui/session/samples.h"
#include "app/gui/tabs/benchmark_tab.h"
#include "app/gui/tabs/compare_tab.h"
#include "app/gui/tabs/single_page_tab.h"
#include "app/gui/tabs/trace_tab.h"
#include "app/gui/tabs/watch_tab.h"
#include "app/gui/window/document_bar.h"
#include "app/gui/window/main_window.h"
#include "app/gui/window/notices.h"
#include "model/qt/strings.h"
#include "widgets/common/file_dialogs.h"

#include <QDragEnterEvent>
#include <QFileInfo>
#include <QMimeData>

namespace ks {

void MainWindow::browse() {
    askForFiles(
        this, "Open files",
        fileFilter("Traces, runs, workloads and snapshots",
                   {FileKind::Trace, FileKind::Run, FileKind::Workload, FileKind::Snapshot}),
        [this](const QStringList& paths) { open(paths); }, Machines::Any);
}

void MainWindow::browseForDirectory() {
    askForDirectory(this, "Open a job's traces, a tuner's cache or an exported workload",
                    [this](const QString& path) { open({path}); });
}

void MainWindow::browseElsewhere() {
    askForRemoteFile(this, [this](const std::string& launcher, const QString& path) {
        if (launcher.empty()) return open({path});
        m_notices->clearErrors();
        fetchAndOpen({{path, RemotePlace{launcher, path.toStdString()}}}, std::nullopt, {});
    });
}

void MainWindow::browseForDiff() {
    QStringList openTraces;
    for (const TraceTab* tab : m_documents->tabsOfKind<TraceTab>()) openTraces << tab->files();
    askForTwoTraces(this, openTraces,
                    [this](const QString& before, const QString& after) { open({before, after}, Page::Compare); });
}

void MainWindow::record() {
    auto* dialog = findChild<RecordDialog*>(
        QString(), Qt::FindDirectChildrenOnly); // Kept, with its command, for the next recording.
    if (dialog == nullptr) {
        dialog = new RecordDialog(this);
        connect(dialog, &RecordDialog::recorded, this,
                [this](const QString& trace) { openTrace(QFileInfo(trace).absoluteFilePath()); });
    }
    dialog->show();
    dialog->activateWindow();
}

void MainWindow::watch() {
    auto* dialog = findChild<WatchDialog*>();
    if (dialog == nullptr) {
        dialog = new WatchDialog(this);
        connect(dialog, &WatchDialog::joined, this, &MainWindow::openWatch);
    }
    dialog->show();
    dialog->activateWindow();
}

void MainWindow::optimize() {
    auto* dialog = findChild<OptimizeDialog*>();
    if (dialog == nullptr) {
        dialog = new OptimizeDialog(this);
        connect(dialog, &OptimizeDialog::resultRequested, this,
                [this](const QString& directory) { open({directory}); });
    }
    if (const auto* tab = qobject_cast<const TraceTab*>(currentTab()))
        dialog->suggest(tab->recordedCommand(), QFileInfo(tab->files().front()).absolutePath());
    dialog->show();
    dialog->activateWindow();
}

void MainWindow::dragEnterEvent(QDragEnterEvent* event) {
    if (std::ranges::any_of(event->mimeData()->urls(), &QUrl::isLocalFile)) event->acceptProposedAction();
}

void MainWindow::dropEvent(QDropEvent* event) {
    QStringList paths;
    for (const QUrl& url : event->mimeData()->urls()) {
        if (url.isLocalFile()) paths << url.toLocalFile();
    }
    open(paths);
    event->acceptProposedAction();
}

void MainWindow::open(const QStringList& paths, std::optional<Page> page, const std::function<void()>& then,
                      const ImportChoices& choices) {
    std::vector<FetchBanner::File> files;
    for (const QString& path : paths) files.push_back({path, remotePlaceOf(path)});
    m_notices->clearErrors();
    if (std::ranges::any_of(files, [](const FetchBanner::File& file) { return file.place.has_value(); }))
        fetchAndOpen(files, page, then, choices);
    else
        openKeepingErrors(paths, page, then, choices);
}

void MainWindow::fetchAndOpen(const std::vector<FetchBanner::File>& files, std::optional<Page> page,
                              const std::function<void()>& then, const ImportChoices& choices) {
    m_notices->layout()->addWidget(new FetchBanner(files, [=, this](const FetchBanner::Outcome& fetched) {
        for (const QString& message : fetched.errors) showError(message);
        for (const RemotePlace& watch : fetched.runningWatches) openWatch(qs(watch.path), watch.launcher);
        openKeepingErrors(fetched.paths, fetched.paths.isEmpty() ? std::nullopt : page, then, choices);
    }));
}

void MainWindow::openKeepingErrors(const QStringList& paths, std::optional<Page> page,
                                   const std::function<void()>& then, const ImportChoices& choices) {
    Job& job = m_opening.add([this, then](const QString& message) {
        showError(message);
        if (then) then();
    });
    job.start(
        [paths, choices](const Progress&) {
            OpenedFiles opened;
            for (const QString& path : paths) opened.add(path, choices);
            return opened;
        },
        [this, page, then](const OpenedFiles& opened) {
            display(opened, page);
            if (then) then();
        });
}

void MainWindow::restoreWorkspace() {
    m_isRestoring = true;
    restoreFrom(Workspace::recall(), 0, nullptr);
}

/// One after another, which keeps their order.
void MainWindow::restoreFrom(const Workspace& workspace, std::size_t index, const QPointer<DocumentTab>& current) {
    if (index == workspace.documents.size()) {
        m_isRestoring = false;
        if (current) activate(current);
        return;
    }
    const Workspace::Document& document = workspace.documents[index];
    openKeepingErrors(document.files, document.page, [this, workspace, index, current] {
        if (currentTab() != nullptr && currentTab()->files() == workspace.documents[index].files)
            currentTab()->restore(workspace.documents[index].choices);
        restoreFrom(workspace, index + 1, workspace.documents[index].isCurrent ? QPointer(currentTab()) : current);
    });
}

void MainWindow::reloadCurrentTab() {
    const QPointer<DocumentTab> old = currentTab();
    if (!old || old->files().isEmpty()) return;
    open(old->files(), old->page(), [this, old] {
        DocumentTab* fresh = currentTab();
        if (!old || fresh == nullptr || fresh->files() != old->files()) return;
        if (fresh == old) return old->watch().accept();
        fresh->restore(old->choices());
        const auto replace = [this, old, fresh] {
            if (!old) return;
            m_documents->moveTo(fresh, old);
            closeTab(old);
        };
        if (auto* loading = qobject_cast<LoadingTab*>(fresh))
            connect(loading, &LoadingTab::loaded, this, replace);
        else
            replace();
    });
}

void MainWindow::display(const OpenedFiles& opened, std::optional<Page> page) {
    const bool isOnCompare =
        page ? page == Page::Compare : currentTab() != nullptr && currentTab()->hasPage(Page::Compare);
    const bool comparesRuns = isOnCompare || (!page && opened.runs.size() + opened.questions.size() > 1);
    for (const QString& message : opened.errors) showError(message);
    for (const QString& name : opened.workloads) {
        addBenchmarkTab().chooseWorkload(name);
        if (QFileInfo(name).isAbsolute()) rememberFile(name);
    }
    if (comparesRuns && !opened.runs.empty()) activate(&compareTab(opened.runs));
    for (std::size_t i = 0; i < opened.runs.size(); ++i) {
        constexpr std::size_t kRemembered = 12; // The list of recent files holds no more.
        if (!comparesRuns) openRun(opened.runs[i]);
        if (i + kRemembered >= opened.runs.size()) rememberFile(qs(opened.runs[i]->source));
    }
    for (const QString& path : opened.snapshots) addLoadingTab(SinglePageTab::forSnapshot(path));
    for (const QString& path : opened.jobs) openJob(path);
    for (const QString& path : opened.tunings) openSinglePage(SinglePageTab::forTuning(path));
    for (const QString& path : opened.watches) openWatch(path, {});
    if (isOnCompare && opened.traces.size() == 2) {
        addLoadingTab(SinglePageTab::forDiff(opened.traces[0], opened.traces[1], m_cache));
    } else {
        for (const QString& path : opened.traces) {
            if (page == Page::Ranks)
                openJob(path);
            else
                openTrace(path);
        }
    }
    if (page) showPage(*page);
    for (const OpenedFiles::Question& question : opened.questions) {
        askAbout(this, question, [this, path = question.path, comparesRuns](const ImportChoices& choices) {
            open({path}, comparesRuns ? std::optional(Page::Compare) : std::nullopt, {}, choices);
        });
    }
}

void MainWindow::openTrace(const QString& path) {
    for (TraceTab* tab : m_documents->tabsOfKind<TraceTab>()) {
        if (tab->shows(path)) return activate(tab);
    }
    auto* tab = new TraceTab(path, m_cache);
    if (currentTab() == nullptr && isTracePage(m_pageWithoutDocument)) tab->showPage(m_pageWithoutDocument);
    connect(tab, &TraceTab::benchmarkRequested, this, &MainWindow::benchmarkKernel);
    connect(tab, &TraceTab::loaded, this, &MainWindow::linkTraces);
    connect(tab, &TraceTab::loaded, this, [this, tab, path, wasRestored = m_isRestoring] {
        if (tab->holdsJob() && !wasRestored) openJob(path);
    });
    addLoadingTab(tab);
}

void MainWindow::openJob(const QString& path) { openSinglePage(SinglePageTab::forJob(path, m_cache)); }

void MainWindow::openSinglePage(SinglePageTab* tab) {
    connect(tab, &SinglePageTab::runRequested, this, [this](const QString& run) { open({run}, Page::Compare); });
    connect(tab, &SinglePageTab::traceRequested, this, &MainWindow::openTrace);
    connect(tab, &SinglePageTab::diffRequested, this,
            [this](const QString& first, const QString& second) { open({first, second}, Page::Compare); });
    addLoadingTab(tab);
}

void MainWindow::openWatch(const QString& directory, const std::string& launcher) {
    for (WatchTab* tab : m_documents->tabsOfKind<WatchTab>()) {
        if (tab->follows(directory, launcher)) return activate(tab);
    }
    auto* tab = new WatchTab(directory, launcher);
    connect(tab, &WatchTab::captureRequested, this, [this](const QString& trace, const QString& finding) {
        open({trace}, Page::Steps, [this, finding] {
            if (!finding.isEmpty()) m_notices->showNews(finding);
        });
    });
    if (launcher.empty()) rememberFile(directory);
    addTab(tab);
}

void MainWindow::addLoadingTab(LoadingTab* tab) {
    connect(tab, &LoadingTab::loaded, this, [this, tab] {
        if (tab->files().size() == 1) rememberFile(tab->files().front(), tab->verdict());
    });
    addTab(tab);
}

void MainWindow::benchmarkKernel(const QString& workload, const QString& kernel, bool tunes) {
    const auto tabs = m_documents->tabsOfKind<BenchmarkTab>();
    const auto found = std::ranges::find_if(tabs, [&](const BenchmarkTab* tab) { return tab->hasOpened(workload); });
    BenchmarkTab& tab = found != tabs.end() ? **found : addBenchmarkTab();
    activate(&tab);
    tab.runKernel(workload, kernel, tunes);
}

void MainWindow::linkTraces() {
    Attachments all;
    for (const BenchmarkTab* tab : m_documents->tabsOfKind<BenchmarkTab>()) {
        std::ranges::copy(tab->attachments().workloads, std::back_inserter(all.workloads));
        std::ranges::copy(tab->attachments().runs, std::back_inserter(all.runs));
    }
    for (TraceTab* tab : m_documents->tabsOfKind<TraceTab>()) tab->linkTo(all);
}

void MainWindow::openRun(const std::shared_ptr<const Run>& run) {
    for (BenchmarkTab* tab : m_documents->tabsOfKind<BenchmarkTab>()) {
        if (tab->run() && *tab->run() == *run) return activate(tab);
    }
    addBenchmarkTab().showRun(run);
}

BenchmarkTab& MainWindow::addBenchmarkTab() {
    auto* tab = new BenchmarkTab;
    connect(tab, &DocumentTab::changed, this, &MainWindow::linkTraces);
    connect(tab, &BenchmarkTab::profiled, this, &MainWindow::openTrace);
    connect(tab, &BenchmarkTab::runDisplaced, this, [this, tab](const std::shared_ptr<const Run>& saved) {
        BenchmarkTab& keeping = addBenchmarkTab();
        keeping.showRun(saved);
        m_documents->moveTo(&keeping, tab);
        activate(tab);
    });
    connect(tab, &BenchmarkTab::saved, this, [this](const auto& unsaved, const auto& run) {
        rememberFile(qs(run->source));
        if (unsaved->source == run->source) return;
        for (const CompareTab* comparing : m_documents->tabsOfKind<CompareTab>())
            comparing->comparison().removeRun(unsaved.get());
    });
    addTab(tab);
    return *tab;
}

BenchmarkTab& MainWindow::benchmarkTab() {
    auto* tab = qobject_cast<BenchmarkTab*>(m_documents->lastUsed(Page::Benchmark));
    return tab != nullptr ? *tab : addBenchmarkTab();
}

CompareTab& MainWindow::compareTab(const std::vector<std::shared_ptr<const Run>>& runs) {
    const auto existing = m_documents->tabsOfKind<CompareTab>();
    CompareTab* tab = existing.empty() ? nullptr : existing.front();
    if (tab == nullptr) {
        tab = new CompareTab;
        connect(&tab->comparison(), &ComparePage::browseRequested, this, &MainWindow::browse);
        connect(&tab->comparison(), &ComparePage::samplesRequested, this, [this] { open(sampleRuns()); });
        connect(&tab->comparison(), &ComparePage::diffRequested, this, &MainWindow::browseForDiff);
        connect(&tab->comparison(), &ComparePage::rolesRequested, this, [this](const std::shared_ptr<const Run>& run) {
            askForRoles(this, *run, [this, path = qs(run->source)](const ImportChoices& choices) {
                open({path}, Page::Compare, {}, choices);
            });
        });
        connect(&tab->comparison(), &ComparePage::detailsRequested, this, &MainWindow::openRun);
        addTab(tab);
    }
    if (runs.size() > 1) tab->comparison().addRuns(runs); // For their order.
    for (const BenchmarkTab* other : m_documents->tabsOfKind<BenchmarkTab>()) tab->offer(other->run());
    if (!runs.empty()) tab->comparison().addRuns(runs); // As they are now, where an older copy is open elsewhere.
    return *tab;
}

} // namespace ks
