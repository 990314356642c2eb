#include "app/gui/tabs/trace_tab.h"

#include "app/gui/engine/record_dialog.h"
#include "app/gui/session/unsaved_files.h"
#include "model/analysis/inside/one_launch.h"
#include "model/io/loading.h"
#include "model/qt/stored_choices.h"
#include "model/qt/strings.h"
#include "model/report/summary_report.h"
#include "model/trace/short_name.h"
#include "profiler/process/remote_source.h"
#include "profiler/record/recording.h"
#include "widgets/common/exports.h"
#include "widgets/common/file_dialogs.h"
#include "widgets/pages/trace/trace_view.h"

#include <QFileInfo>
#include <QTimer>

namespace ks {

TraceTab::TraceTab(QString path, ColumnCache* cache)
    : LoadingTab(QFileInfo(path).fileName()), m_cache(cache), m_path(std::move(path)),
      m_modified(QFileInfo(m_path).lastModified()), m_bytes(QFileInfo(m_path).size()) {
    m_saving.onFailure = [this](const QString& message) { emit failed(message); };
    if (m_bytes > 0) showKnown("Reading " + qs(formatBytes(static_cast<double>(m_bytes))) + "…");
    loading().start(
        [file = m_path.toStdString(), cache](const Progress& progress) { return loadTrace(file, progress, cache); },
        std::bind_front(&TraceTab::interpret, this));
}

void TraceTab::interpret(const std::shared_ptr<const Trace>& trace) {
    showKnown(qs(printable(describeSource(*trace))) + ", with " + qs(counted(trace->gpuEvents.size(), "launch")) +
              " in " + timeText(trace->activity.lengthNs()) + ". Finding its steps…");
    loading().start(
        [trace, cache = m_cache](const Progress& progress) { return LoadedTrace::from(trace, {progress.stop}, cache); },
        [this](LoadedTrace loaded) { display(std::move(loaded)); });
}

QString TraceTab::title() const { return unsaved::holds(m_path) ? "profile (unsaved)" : traceTitle(m_path); }

bool TraceTab::shows(const QString& path) const {
    const QFileInfo file(path);
    return file.exists() && file == QFileInfo(m_path) && file.lastModified() == m_modified && file.size() == m_bytes;
}

DocumentTab::ReportMaker TraceTab::report() const {
    if (m_view == nullptr) return {};
    const TraceDocument& document = m_view->document();
    return [meaning = document.meaning(), filter = document.filter().toFilter(), assumed = document.assumptions()] {
        return traceReport(analyse(meaning.with(assumed), filter));
    };
}

QStringList TraceTab::otherInputs() const {
    return m_view != nullptr ? m_view->document().attachedFiles() : QStringList();
}

QString TraceTab::recordedCommand() const {
    return m_view != nullptr ? qs(commandOf(m_view->document().meaning().trace())) : QString();
}

bool TraceTab::offersPage(Page page) const { return m_view != nullptr && m_view->offers(page); }

QString TraceTab::verdict() const {
    return m_view != nullptr ? qs(withQuotes(m_view->document().analysis()->diagnosis.headline)) : QString();
}

QWidget* TraceTab::tools() const { return m_view != nullptr ? m_view->filterBar() : nullptr; }

QJsonObject TraceTab::choices() const { return m_view != nullptr ? storedChoices(m_view->document()) : m_firstChoices; }

void TraceTab::display(LoadedTrace trace) {
    const Page first = m_page.value_or(trace.analysis->trace().gpuEvents.empty() ? Page::Timeline : Page::Overview);
    m_holdsJob = trace.holdsJob;
    m_view = new TraceView(std::move(trace), m_firstChoices);
    m_view->document().remoteSource = [](const std::string& launcher, const std::stop_token& stop) {
        return [=](const std::string& file, const std::string& hash) {
            return readSourceThrough(Launcher::parse(launcher), file, hash, stop);
        };
    };
    connect(&m_view->document(), &TraceDocument::analysisChanged, this, &DocumentTab::changed);
    connect(m_view, &TraceView::pageRequested, this, &DocumentTab::pageRequested);
    connect(&m_view->document(), &TraceDocument::failed, this, &DocumentTab::failed);
    connect(&m_view->document(), &TraceDocument::benchmarkRequested, this, &TraceTab::benchmarkRequested);
    connect(&m_view->document(), &TraceDocument::oneLaunchRequested, this, &TraceTab::measureOneLaunch);
    replaceProgressWith(m_view);
    m_page = first;
    // In a turn of its own: building the frame and the first page together would be a noticeable pause.
    QTimer::singleShot(1, this, [this] {
        showPage(page());
        emit changed();
        emit loaded();
    });
}

void TraceTab::measureOneLaunch(StringId kernel) {
    m_findingLaunch.start(
        [meaning = m_view->document().meaning(), kernel](const Progress&) { return steadyLaunchOf(meaning, kernel); },
        [this, kernel](const OneLaunch& launch) {
            auto* dialog = new RecordDialog(this);
            dialog->setAttribute(Qt::WA_DeleteOnClose);
            dialog->measureOneLaunch(qs(printable(shortName(m_view->document().trace().strings[kernel]))),
                                     launch.ncuOptions(), recordedCommand());
            connect(dialog, &RecordDialog::recorded, this,
                    [this](const QString& report) { m_view->document().attachFiles({report}); });
            dialog->open();
        });
}

void TraceTab::linkTo(const Attachments& open) {
    if (m_view != nullptr) m_view->document().setOpenElsewhere(open);
}

QString traceTitle(const QString& path) {
    QString name = QFileInfo(path).fileName();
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
    if (!unsaved::holds(m_path) || m_view == nullptr) return;
    askWhereToSave(this, "Save the trace", "profile.json", [this](const QString& chosen) {
        m_saving.start(
            [from = m_path, chosen, guard = Exporter::instance().guard()](const Progress&) {
                guard().claim(chosen.toStdString());
                writeAtomically(chosen.toStdString(), readFile(from.toStdString()));
                unsaved::release(from, chosen);
                return QFileInfo(chosen).lastModified();
            },
            [this, chosen](const QDateTime& modified) {
                std::tie(m_path, m_modified) = std::pair(chosen, modified);
                emit changed();
            });
    });
}

} // namespace ks
