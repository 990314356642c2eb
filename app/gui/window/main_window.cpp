#include "app/gui/window/main_window.h"

#include "app/gui/session/samples.h"
#include "app/gui/session/settings.h"
#include "app/gui/session/unsaved_files.h"
#include "app/gui/tabs/benchmark_tab.h"
#include "app/gui/tabs/compare_tab.h"
#include "app/gui/tabs/single_page_tab.h"
#include "app/gui/window/document_bar.h"
#include "app/gui/window/menus.h"
#include "app/gui/window/notices.h"
#include "app/gui/window/page_rail.h"
#include "model/qt/strings.h"
#include "model/report/render/render.h"
#include "widgets/common/controls.h"
#include "widgets/common/exports.h"
#include "widgets/common/icons.h"
#include "widgets/common/messages.h"
#include "widgets/common/settings_file.h"

#include <QInputDialog>

namespace ks {
namespace {

/// A hairline between the window's parts.
class Rule : public QWidget {
public:
    explicit Rule(Qt::Orientation orientation) {
        if (orientation == Qt::Horizontal)
            setFixedHeight(1);
        else
            setFixedWidth(1);
        setBackgroundRole(QPalette::Mid);
        setAutoFillBackground(true);
    }
};

} // namespace

MainWindow::MainWindow(ColumnCache* cache)
    : m_cache(cache), m_documents(new DocumentBar), m_pages(new PageRail), m_tools(rowOf({})),
      m_stack(new QStackedWidget), m_notices(new Notices), m_start(new StartPage(bundledSamples())),
      m_noDocument(new EmptyState), m_isRestoring(true) {
    m_stack->addWidget(m_start);
    m_stack->addWidget(m_noDocument);
    QPushButton* recording = named(makeButton(" Record", [this] { record(); }), "Start a recording");
    recording->setIcon(iconNamed("record-circle", &Theme::base));
    recording->setDefault(true);
    QBoxLayout* bar = rowOf(
        {m_documents, makeIconButton("Open a file", "plus-lg", [this] { browse(); }), Stretch(), m_tools, recording});
    bar->setContentsMargins(kGap, 0, kPageMargin, 0);
    bar->addStrut(DocumentBar::kHeight);
    bar->setSpacing(5);
    QBoxLayout* document = columnOf({bar, new Rule(Qt::Horizontal), m_notices, {m_stack, 1}});
    QBoxLayout* frame = rowOf({m_pages, new Rule(Qt::Vertical), {document, 1}});
    for (QBoxLayout* box : {document, frame}) box->setSpacing(0);
    setCentralWidget(widgetOf(frame));
    setAcceptDrops(true);
    addMenus(*this);

    connect(m_pages, &QListWidget::currentRowChanged, this, [this](int row) { showPage(static_cast<Page>(row)); });
    connect(m_documents, &DocumentBar::chosen, this, &MainWindow::activate);
    connect(m_documents, &DocumentBar::closeRequested, this, &MainWindow::closeTab);
    connect(m_documents, &DocumentBar::reordered, this, &MainWindow::rememberWorkspace);
    connect(m_notices, &Notices::reloadRequested, this, &MainWindow::reloadCurrentTab);
    connect(m_notices, &Notices::changesIgnored, this, [this] {
        if (currentTab() != nullptr) currentTab()->watch().accept();
    });
    Exporter::instance().openFiles = [this] {
        std::vector<Path> paths;
        for (const DocumentTab* tab : m_documents->tabsOfKind<DocumentTab>()) {
            for (const QString& file : tab->files() + tab->otherInputs()) paths.emplace_back(file.toStdString());
        }
        return paths;
    };
    connect(&Exporter::instance(), &Exporter::reported, m_notices, &Notices::showNews);
    connect(&Exporter::instance(), &Exporter::failed, this, &MainWindow::showError);
    connectStartPage();
    showWithoutDocument(Page::Start);
    m_isRestoring = false; // An empty window must not replace the workspace before that is read.
}

MainWindow::~MainWindow() {
    Exporter::instance().openFiles = {};
    // Children outlive this destructor's body, and must not call back into a half-destroyed window.
    for (QObject* child : findChildren<QObject*>()) child->disconnect(this);
}

void MainWindow::connectStartPage() {
    connect(m_start, &StartPage::browseRequested, this, &MainWindow::browse);
    connect(m_start, &StartPage::recordRequested, this, &MainWindow::record);
    connect(m_start, &StartPage::openRequested, this,
            [this](const QStringList& paths, std::optional<Page> page) { open(paths, page); });
    connect(m_start, &StartPage::benchmarkRequested, this, [this] { showPage(Page::Benchmark); });
    connect(m_start, &StartPage::discardRequested, this, [this](const QStringList& paths) {
        for (const QString& path : paths) unsaved::release(path);
        synchronise();
    });
    connect(&m_unsaved, &UnsavedListing::listed, m_start, &StartPage::setUnsavedFiles);
    m_start->setRecentFiles(settings::recentFiles(), settings::recentVerdicts());
}

void MainWindow::showPage(Page page) {
    if (qobject_cast<SinglePageTab*>(currentTab()) != nullptr && currentTab()->hasPage(page)) {
        currentTab()->showPage(page);
        return synchronise();
    }
    DocumentTab* tab = page == Page::Compare     ? &compareTab()
                       : page == Page::Benchmark ? &benchmarkTab()
                                                 : m_documents->lastUsed(page);
    if (tab == nullptr) return showWithoutDocument(page);
    tab->showPage(page);
    activate(tab);
}

void MainWindow::showWithoutDocument(Page page) {
    m_pageWithoutDocument = page;
    if (page == Page::Ranks) {
        m_noDocument->setReason(
            "folder2-open", "No job is open",
            "Open or drop a directory that holds one trace for each rank. In PyTorch, let every rank "
            "call export_chrome_trace with a file name of its own.");
        m_noDocument->setAction("Open a directory…", [this] { browseForDirectory(); });
    } else if (page == Page::Watch) {
        m_noDocument->setReason("activity", "No run is being watched",
                                "A watch follows a long run, and saves its rare slow steps with their causes. Start "
                                "one, join one, or drop the directory of one that has ended.");
        m_noDocument->setAction("Start or join a watch…", [this] { watch(); });
    } else {
        m_noDocument->setReason("folder2-open", "No trace is open",
                                "Open or drop a Chrome trace. The Start page has samples, and says how to record one.");
        m_noDocument->setAction("Open a trace…", [this] { browse(); });
    }
    m_stack->setCurrentWidget(page == Page::Start ? static_cast<QWidget*>(m_start) : m_noDocument);
    synchronise();
}

DocumentTab* MainWindow::currentTab() const { return qobject_cast<DocumentTab*>(m_stack->currentWidget()); }

void MainWindow::addTab(DocumentTab* tab) {
    m_documents->add(tab);
    m_stack->addWidget(tab);
    connect(tab, &DocumentTab::changed, this, &MainWindow::synchronise);
    connect(tab, &DocumentTab::pageRequested, this, &MainWindow::showPage);
    connect(tab, &DocumentTab::failed, this, &MainWindow::showError);
    connect(tab, &DocumentTab::closeRequested, this, [this, tab] { closeTab(tab); });
    activate(tab);
}

void MainWindow::activate(DocumentTab* tab) {
    if (m_stack->indexOf(tab) < 0) return; // Closed, and not yet deleted.
    m_documents->markUsed(tab);
    m_stack->setCurrentWidget(tab);
    synchronise();
}

void MainWindow::closeTab(DocumentTab* tab) {
    const bool wasCurrent = tab == currentTab();
    if (!m_documents->remove(tab)) return;
    tab->disconnect(this);
    m_stack->removeWidget(tab);
    tab->deleteLater();
    linkTraces();
    if (!wasCurrent)
        synchronise();
    else if (m_documents->lastUsed() == nullptr)
        showWithoutDocument(Page::Start);
    else
        activate(m_documents->lastUsed());
}

void MainWindow::closeCurrentTab() { closeTab(currentTab()); }

void MainWindow::cycleTabs(int direction) {
    const std::vector<DocumentTab*>& tabs = m_documents->tabs();
    if (!tabs.empty()) activate(tabs[(m_documents->currentIndex() + direction + tabs.size()) % tabs.size()]);
}

void MainWindow::synchronise() {

    DocumentTab* current = currentTab();
    m_documents->refresh(current);
    m_unsaved.setWanted(m_stack->currentWidget() == m_start);
    m_pages->display(current != nullptr ? current->page() : m_pageWithoutDocument, [&](Page page) {
        return page == Page::Start ||
               (current != nullptr ? current->offersPage(page)
                                   : page == Page::Watch || page == Page::Benchmark || page == Page::Compare);
    });
    showToolsOf(current);
    m_notices->showChangedFiles(current != nullptr ? current->watch().changedFiles() : QStringList());
    setWindowTitle(current != nullptr ? qs(printable(current->title().toStdString())) + " – Kernelscope"
                                      : "Kernelscope");
    rememberWorkspace();
}

void MainWindow::showToolsOf(const DocumentTab* tab) {
    QWidget* tools = tab != nullptr ? tab->tools() : nullptr;
    if (tools != nullptr && m_tools->indexOf(tools) < 0) m_tools->addWidget(tools);
    for (int index = 0; index < m_tools->count(); ++index) {
        if (QWidget* other = m_tools->itemAt(index)->widget(); other != tools) other->hide();
    }
    if (tools != nullptr) tools->show();
}

void MainWindow::rememberWorkspace() const {
    if (m_isRestoring) return;
    Workspace workspace;
    for (const DocumentTab* tab : m_documents->tabs())
        workspace.documents.push_back({tab->files(), tab->page(), tab == currentTab(), tab->choices()});
    workspace.remember();
}

void MainWindow::closeEvent(QCloseEvent* event) {
    remembered::put("geometry", saveGeometry());
    settings_file::writeNow();
    QMainWindow::closeEvent(event);
}

void MainWindow::saveReportWithNote() {
    auto* dialog = new QInputDialog(this);
    dialog->setAttribute(Qt::WA_DeleteOnClose);
    dialog->setOption(QInputDialog::UsePlainTextEditForTextInput);
    dialog->setWindowTitle("Save a report");
    dialog->setLabelText("Your own words, for the top of the page:");
    connect(dialog, &QInputDialog::textValueSelected, this, &MainWindow::saveReport);
    dialog->open();
}

void MainWindow::saveReport(const QString& note) {
    const DocumentTab::ReportMaker report = currentTab() != nullptr ? currentTab()->report() : nullptr;
    if (!report) return m_notices->showNews("There is nothing to report on yet. Open a trace or a run.");
    Exporter::instance().save(this, "Save a report", "report.html", [report, note](const Path& path) {
        Report made = report();
        made.note = note.toStdString();
        writeAtomically(path, rendered(made, kHtml));
    });
}

void MainWindow::rememberFile(const QString& path, const QString& verdict) {
    if (unsaved::holds(path)) return;
    settings::addRecentFile(path, verdict);
    m_start->setRecentFiles(settings::recentFiles(), settings::recentVerdicts());
}

void MainWindow::clearRecentFiles() {
    settings::clearRecentFiles();
    m_start->setRecentFiles({}, {});
}

void MainWindow::showError(const QString& message) {
    m_notices->showError(message);
    emit failed(message);
}

} // namespace ks
