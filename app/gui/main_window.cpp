#include "app/gui/main_window.h"

#include "app/gui/benchmark_tab.h"
#include "app/gui/compare_tab.h"
#include "app/gui/file_dialogs.h"
#include "app/gui/menus.h"
#include "app/gui/samples.h"
#include "app/gui/settings.h"
#include "app/gui/trace_tab.h"
#include "model/io/file_kind.h"
#include "model/io/run_file.h"
#include "model/io/workload_reader.h"
#include "model/qt/strings.h"
#include "widgets/common/messages.h"

#include <QDragEnterEvent>
#include <QFileInfo>
#include <QListWidget>
#include <QMimeData>
#include <QTabBar>

namespace ks {

/// Files sorted by kind. Runs are small enough to have been read already.
struct MainWindow::Opened {
    QStringList traces, workloads, errors;
    std::vector<std::shared_ptr<const Run>> runs;

    void add(const QString& name) try {
        const std::string path = name.toStdString();
        const bool isBuiltIn = !QFileInfo::exists(name) && std::ranges::count(builtInWorkloads(), path) > 0;
        switch (isBuiltIn ? FileKind::Workload : kindOf(path)) {
        case FileKind::Trace: traces << name; break;
        case FileKind::Workload: workloads << name; break;
        case FileKind::Run: runs.push_back(std::make_shared<const Run>(loadRun(path))); break;
        }
    } catch (const Error& error) {
        errors << error.what();
    }
};

MainWindow::MainWindow()
    : m_tabBar(named(new QTabBar, "Documents")), m_pages(named(new QListWidget, "Pages")), m_stack(new QStackedWidget),
      m_error(named(new Banner(Banner::Kind::Error), "Error")), m_start(new StartPage(bundledSamples())),
      m_noTrace(new EmptyState) {
    m_tabBar->setTabsClosable(true);
    m_tabBar->setExpanding(false);
    m_tabBar->setDocumentMode(true);
    m_pages->addItems(pageTitles());
    for (int row = 0; row < m_pages->count(); ++row) {
        m_pages->item(row)->setSizeHint({0, 2 * fontMetrics().height()});
        m_pages->item(row)->setToolTip(QString("Ctrl+%1").arg(row + 1));
    }
    m_pages->setFixedWidth(fontMetrics().horizontalAdvance("Benchmark") + 36);
    m_pages->setFrameShape(QFrame::NoFrame);
    m_pages->setSpacing(1);
    m_noTrace->setReason(QStyle::SP_DialogOpenButton, "No trace is open",
                         "Open or drop a Chrome trace. The Start page has samples, and says how to record one.");
    m_noTrace->setAction("Open a trace…", [this] { browse(); });
    m_stack->addWidget(m_start);
    m_stack->addWidget(m_noTrace);
    QBoxLayout* document = columnOf({m_tabBar, m_error, {m_stack, 1}});
    QBoxLayout* frame = rowOf({m_pages, {document, 1}});
    for (QBoxLayout* box : {document, frame}) box->setSpacing(0);
    setCentralWidget(widgetOf(frame));
    setAcceptDrops(true);
    addMenus(*this);

    connect(m_pages, &QListWidget::currentRowChanged, this, [this](int row) { showPage(static_cast<Page>(row)); });
    for (const auto signal : {&QTabBar::currentChanged, &QTabBar::tabBarClicked}) {
        connect(m_tabBar, signal, this, [this](int index) {
            if (index >= 0) activate(m_tabs[index]);
        });
    }
    connect(m_tabBar, &QTabBar::tabCloseRequested, this, [this](int index) { closeTab(m_tabs[index]); });
    connect(m_start, &StartPage::browseRequested, this, &MainWindow::browse);
    connect(m_start, &StartPage::openRequested, this, [this](const QStringList& paths) { open(paths); });
    connect(m_start, &StartPage::benchmarkRequested, this, [this] { showPage(Page::Benchmark); });
    m_start->setRecentFiles(settings::recentFiles());
    synchronise();
}

MainWindow::~MainWindow() {
    // Children outlive this destructor's body, and must not call back into a half-destroyed window.
    for (QObject* child : findChildren<QObject*>()) child->disconnect(this);
}

void MainWindow::browse() {
    askForFiles(this, "Open traces, runs or a workload", "Traces, runs and workloads (*.json *.gz *.zst *.csv)",
                [this](const QStringList& paths) { open(paths); });
}

void MainWindow::open(const QStringList& paths, std::optional<Page> page, const std::function<void()>& then) {
    m_error->setMessage({});
    m_opening.remove_if([](const Job& job) { return !job.isRunning(); });
    Job& job = m_opening.emplace_back();
    job.onFailure = [this](const QString& message) { showError(message); };
    job.start(
        [paths](const Progress&) {
            Opened opened;
            for (const QString& path : paths) opened.add(path);
            return opened;
        },
        [this, page, then](const Opened& opened) {
            display(opened, page);
            if (then) then();
        });
}

void MainWindow::display(const Opened& opened, std::optional<Page> page) {
    for (const QString& message : opened.errors) showError(message);
    for (const QString& path : opened.traces) openTrace(path);
    for (const QString& name : opened.workloads) {
        BenchmarkTab& tab = addBenchmarkTab();
        tab.chooseWorkload(name);
        if (QFileInfo::exists(name)) remember(name);
    }
    const bool comparing =
        page ? page == Page::Compare : opened.runs.size() > 1 || qobject_cast<CompareTab*>(currentTab()) != nullptr;
    for (const auto& run : opened.runs) {
        if (comparing)
            compareTab().comparison().addRun(run);
        else
            openRun(run);
        remember(qs(run->source));
    }
    if (comparing && !opened.runs.empty()) activate(&compareTab());
    if (page) showPage(*page);
}

void MainWindow::openTrace(const QString& path, std::optional<std::string> contents) {
    const QDateTime modified = QFileInfo(path).lastModified();
    const auto isSameFile = [&](const DocumentTab* tab) {
        return !contents && tab->hasPage(Page::Overview) && QFileInfo(tab->path()) == QFileInfo(path) &&
               tab->property("modified") == modified;
    };
    if (const auto already = std::ranges::find_if(m_tabs, isSameFile); already != m_tabs.end() && modified.isValid())
        return activate(*already);
    auto* tab = new TraceTab(path, std::move(contents));
    tab->setProperty("modified", modified);
    if (currentTab() == nullptr && isTracePage(m_pageWithoutDocument)) tab->showPage(m_pageWithoutDocument);
    connect(tab, &TraceTab::loaded, this, [this, tab] { remember(tab->path()); });
    addTab(tab);
}

void MainWindow::openRun(const std::shared_ptr<const Run>& run) {
    const auto showsIt = [&](DocumentTab* tab) {
        const auto* benchmark = qobject_cast<BenchmarkTab*>(tab);
        return benchmark != nullptr && benchmark->run() && *benchmark->run() == *run;
    };
    if (const auto already = std::ranges::find_if(m_tabs, showsIt); already != m_tabs.end()) return activate(*already);
    addBenchmarkTab().showRun(run);
}

BenchmarkTab& MainWindow::addBenchmarkTab() {
    auto* tab = new BenchmarkTab;
    connect(tab, &BenchmarkTab::profiled, this,
            [this](const QString& name, const std::string& trace) { openTrace(name, trace); });
    connect(tab, &BenchmarkTab::saved, this, [this](const auto& unsaved, const auto& run) {
        remember(qs(run->source));
        auto* comparing = qobject_cast<CompareTab*>(tabWithPage(Page::Compare));
        if (comparing != nullptr && unsaved->source != run->source) comparing->comparison().removeRun(unsaved.get());
    });
    addTab(tab);
    return *tab;
}

BenchmarkTab& MainWindow::benchmarkTab() {
    auto* tab = qobject_cast<BenchmarkTab*>(tabWithPage(Page::Benchmark));
    return tab != nullptr ? *tab : addBenchmarkTab();
}

CompareTab& MainWindow::compareTab() {
    auto* tab = qobject_cast<CompareTab*>(tabWithPage(Page::Compare));
    if (tab == nullptr) {
        tab = new CompareTab;
        m_offeredForComparison.clear();
        connect(&tab->comparison(), &ComparePage::browseRequested, this, &MainWindow::browse);
        connect(&tab->comparison(), &ComparePage::samplesRequested, this,
                [this] { open(bundledSamples().at(1).files); });
        connect(&tab->comparison(), &ComparePage::detailsRequested, this, &MainWindow::openRun);
        addTab(tab);
    }
    // Each run that is open elsewhere joins once; one that the user removes stays out.
    for (DocumentTab* other : m_tabs) {
        const auto* benchmark = qobject_cast<BenchmarkTab*>(other);
        const auto run = benchmark != nullptr ? benchmark->run() : nullptr;
        if (!run ||
            std::ranges::any_of(m_offeredForComparison, [&](const auto& offered) { return offered.lock() == run; }))
            continue;
        m_offeredForComparison.emplace_back(run);
        tab->comparison().addRun(run);
    }
    return *tab;
}

void MainWindow::showPage(Page page) {
    DocumentTab* tab = page == Page::Compare     ? &compareTab()
                       : page == Page::Benchmark ? &benchmarkTab()
                                                 : tabWithPage(page);
    if (tab == nullptr) return showWithoutDocument(page);
    tab->showPage(page);
    activate(tab);
}

void MainWindow::showWithoutDocument(Page page) {
    m_pageWithoutDocument = page;
    m_stack->setCurrentWidget(page == Page::Start ? static_cast<QWidget*>(m_start) : m_noTrace);
    synchronise();
}

DocumentTab* MainWindow::currentTab() const { return qobject_cast<DocumentTab*>(m_stack->currentWidget()); }

DocumentTab* MainWindow::tabWithPage(Page page) const {
    const auto found =
        std::find_if(m_recent.rbegin(), m_recent.rend(), [&](const DocumentTab* tab) { return tab->hasPage(page); });
    return found != m_recent.rend() ? *found : nullptr;
}

void MainWindow::addTab(DocumentTab* tab) {
    m_tabs.push_back(tab);
    m_stack->addWidget(tab);
    const QSignalBlocker quiet(m_tabBar);
    m_tabBar->addTab({});
    connect(tab, &DocumentTab::changed, this, &MainWindow::synchronise);
    connect(tab, &DocumentTab::pageRequested, this, &MainWindow::showPage);
    connect(tab, &DocumentTab::failed, this, &MainWindow::showError);
    connect(tab, &DocumentTab::closeRequested, this, [this, tab] { closeTab(tab); });
    activate(tab);
}

void MainWindow::activate(DocumentTab* tab) {
    std::erase(m_recent, tab);
    m_recent.push_back(tab);
    m_stack->setCurrentWidget(tab);
    synchronise();
}

void MainWindow::closeTab(DocumentTab* tab) {
    const auto found = std::ranges::find(m_tabs, tab);
    if (found == m_tabs.end()) return;
    const bool wasCurrent = tab == currentTab();
    const QSignalBlocker quiet(m_tabBar);
    m_tabBar->removeTab(static_cast<int>(found - m_tabs.begin()));
    m_tabs.erase(found);
    std::erase(m_recent, tab);
    tab->disconnect(this);
    m_stack->removeWidget(tab);
    tab->deleteLater();
    if (!wasCurrent)
        synchronise();
    else if (m_recent.empty())
        showWithoutDocument(Page::Start);
    else
        activate(m_recent.back());
}

void MainWindow::closeCurrentTab() { closeTab(currentTab()); }

void MainWindow::cycleTabs(int direction) {
    if (!m_tabs.empty()) activate(m_tabs[(m_tabBar->currentIndex() + direction + m_tabs.size()) % m_tabs.size()]);
}

void MainWindow::synchronise() {
    const QSignalBlocker quietTabs(m_tabBar), quietPages(m_pages);
    const DocumentTab* current = currentTab();
    for (int index = 0; index < std::ssize(m_tabs); ++index) {
        m_tabBar->setTabText(index, withoutMnemonic(qs(elided(printable(m_tabs[index]->title().toStdString()), 36))));
        m_tabBar->setTabToolTip(index, plainToolTip(m_tabs[index]->path().toStdString()));
        if (m_tabs[index] == current) m_tabBar->setCurrentIndex(index);
    }
    m_tabBar->setVisible(!m_tabs.empty());
    m_pages->setCurrentRow(static_cast<int>(current != nullptr ? current->page() : m_pageWithoutDocument));
    setWindowTitle(current != nullptr ? current->title() + " – Kernelscope" : "Kernelscope");
}

void MainWindow::remember(const QString& path) {
    if (path.isEmpty()) return;
    settings::addRecentFile(path);
    m_start->setRecentFiles(settings::recentFiles());
}

void MainWindow::clearRecentFiles() {
    settings::clearRecentFiles();
    m_start->setRecentFiles({});
}

void MainWindow::showError(const QString& message) {
    if (!m_error->message().contains(message)) m_error->setMessage((m_error->message() + '\n' + message).trimmed());
    emit failed(message);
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

} // namespace ks
