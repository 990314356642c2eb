#include "app/gui/trace_tab.h"

#include "app/gui/file_dialogs.h"
#include "model/io/trace_loader.h"
#include "widgets/common/controls.h"
#include "widgets/pages/trace_view.h"

#include <QFileInfo>
#include <QProgressBar>
#include <QTimer>

namespace ks {

TraceTab::TraceTab(QString path, std::optional<std::string> contents)
    : m_path(std::move(path)), m_contents(std::move(contents)) {
    auto* bar = named(new QProgressBar, "Loading");
    bar->setValue(0);
    auto* name = new ElidedLabel(TextRole::Heading);
    name->setLine("Opening " + QFileInfo(m_path).fileName());
    QPushButton* cancel = makeButton("Cancel", [this] { emit closeRequested(); });
    cancel->setShortcut(Qt::Key_Escape);
    m_loadingPanel =
        widgetOf(rowOf({Stretch(), {columnOf({Stretch(), name, rowOf({bar, cancel}), Stretch()}), 2}, Stretch()}));
    setLayout(rowOf({m_loadingPanel}));

    m_loading.onProgress = [bar](double fraction) {
        bar->setValue(static_cast<int>(95 * fraction));
    }; // The zoom index follows.
    m_loading.onFailure = [this](const QString& message) {
        emit failed(message);
        emit closeRequested();
    };
    m_loading.start(
        [file = m_path.toStdString(), text = m_contents](const Progress& progress) {
            return LoadedTrace::from(text ? loadTrace(memorySource(*text), file, CategoryRules::load(), progress)
                                          : loadTrace(file, progress),
                                     progress);
        },
        [this](LoadedTrace trace) { display(std::move(trace)); });
}

void TraceTab::display(LoadedTrace trace) {
    const Page first = m_page.value_or(trace.trace->gpuEvents.empty() ? Page::Timeline : Page::Overview);
    m_view = new TraceView(std::move(trace));
    connect(m_view, &TraceView::pageRequested, this, &DocumentTab::pageRequested);
    connect(&m_view->document(), &TraceDocument::failed, this, &DocumentTab::failed);
    delete m_loadingPanel;
    layout()->addWidget(m_view);
    m_view->show();
    m_page = first;
    // In a turn of its own: building the frame and the first page together would be a noticeable pause.
    QTimer::singleShot(1, this, [this] {
        showPage(page());
        emit changed();
        emit loaded();
    });
}

QString TraceTab::title() const {
    QString name = QFileInfo(m_path).fileName();
    for (const QString ending : {".gz", ".zst", ".json"}) {
        if (name.endsWith(ending) && name != ending) name.chop(ending.size());
    }
    return name;
}

void TraceTab::showPage(Page page) {
    m_page = page;
    if (m_view != nullptr) m_view->showPage(page);
}

void TraceTab::find() {
    if (m_view != nullptr) m_view->focusSearch();
}

void TraceTab::save() {
    if (!m_contents) return;
    askWhereToSave(this, "Save the trace", title() + ".json", [this](const QString& chosen) {
        try {
            writeAtomically(chosen.toStdString(), *m_contents);
        } catch (const Error& error) {
            emit failed(error.what());
        }
    });
}

} // namespace ks
