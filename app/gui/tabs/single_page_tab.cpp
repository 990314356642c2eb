#include "app/gui/tabs/single_page_tab.h"

#include "app/gui/tabs/trace_tab.h"
#include "model/documents/catalogue_loader.h"
#include "model/documents/job_loader.h"
#include "model/documents/tuning_loader.h"
#include "model/io/loading.h"
#include "model/report/diff_report.h"
#include "model/report/job_report.h"
#include "model/report/memory_report.h"
#include "model/report/runs/tuning_report.h"
#include "widgets/common/controls.h"
#include "widgets/common/messages.h"
#include "widgets/common/theme.h"
#include "widgets/pages/compare/diff_view.h"
#include "widgets/pages/compare/tuning_view.h"
#include "widgets/pages/query/query_view.h"
#include "widgets/pages/ranks/ranks_view.h"
#include "widgets/pages/trace/memory/memory_view.h"

#include <QDir>
#include <QFileInfo>
#include <QStackedWidget>

namespace ks {

SinglePageTab::SinglePageTab(Page page, const QString& title, QStringList files, ColumnCache* cache)
    : LoadingTab(title), m_page(page), m_title(title), m_files(std::move(files)), m_cache(cache) {}

void SinglePageTab::display(QWidget* view, ReportMaker report, const std::string& verdict) {
    m_verdict = QString::fromStdString(verdict);
    m_report = std::move(report);
    m_pages = new QStackedWidget;
    m_pages->addWidget(view);
    replaceProgressWith(m_pages);
    showPage(page());
    emit loaded();
}

void SinglePageTab::showPage(Page page) {
    m_showsQuery = page == Page::Query && hasPage(page);
    if (m_pages == nullptr) return;
    if (m_showsQuery && m_pages->count() == 1) m_pages->addWidget(makeQueryPage());
    m_pages->setCurrentIndex(m_showsQuery ? 1 : 0);
}

QWidget* SinglePageTab::makeQueryPage() {
    auto* waiting = new EmptyState;
    waiting->setReason("database", "Reading its tables…", {});
    QWidget* page = widgetOf(columnOf({waiting}));
    page->setContentsMargins(kPageMargin, kGap, kPageMargin, kPageMargin);
    m_cataloguing.onFailure = [waiting](const QString& message) {
        waiting->setReason("exclamation-triangle", "Its tables cannot be read", message);
    };
    m_cataloguing.start(
        [path = m_files.front().toStdString(), cache = m_cache](const Progress& progress) {
            std::vector<Note> notes; // Its own page shows them.
            return loadCatalogue(path, {}, notes, progress, cache);
        },
        [this, page, waiting](const Catalogue& tables) {
            waiting->hide();
            page->layout()->addWidget(new QueryView(
                [tables] { return tables; }, m_page == Page::Ranks ? "SQL over all ranks" : "SQL over the snapshot"));
        });
    return page;
}

SinglePageTab* SinglePageTab::forSnapshot(const QString& path) {
    auto* tab = new SinglePageTab(Page::Memory, QFileInfo(path).fileName(), {path});
    tab->loading().start(
        [file = path.toStdString()](const Progress& progress) {
            return profileMemory(loadMemorySnapshot(file, progress), MemoryView::kBands);
        },
        [tab, path](const std::vector<MemoryProfile>& profiles) {
            auto* view = new MemoryView;
            view->setContentsMargins(kPageMargin, kPageMargin, kPageMargin, kPageMargin);
            view->display(profiles);
            tab->display(
                view, [path, profiles] { return memoryReport(path.toStdString(), profiles); },
                describePeak(profiles.at(0)));
        });
    return tab;
}

SinglePageTab* SinglePageTab::forJob(const QString& directory, ColumnCache* cache) {
    auto* tab = new SinglePageTab(
        Page::Ranks, QDir(directory).dirName() + (QFileInfo(directory).isDir() ? "" : ": ranks"), {directory}, cache);
    tab->loading().start(
        [path = directory.toStdString(), cache](const Progress& progress) {
            return std::make_shared<const JobAnalysis>(loadJob(path, {}, progress, {}, cache));
        },
        [tab](const std::shared_ptr<const JobAnalysis>& job) {
            auto* view = new RanksView(job);
            view->onRankRequested = [tab](const QString& path) { emit tab->traceRequested(path); };
            view->onDiffRequested = [tab](const QString& first, const QString& second) {
                emit tab->diffRequested(first, second);
            };
            tab->display(view, [job] { return jobReport(*job); }, job->verdict);
        });
    return tab;
}

SinglePageTab* SinglePageTab::forTuning(const QString& directory) {
    auto* tab = new SinglePageTab(Page::Compare, QDir(directory).dirName(), {directory});
    tab->loading().start([path = directory.toStdString()](
                             const Progress&) { return std::make_shared<const TuningResult>(loadTuning(path)); },
                         [tab, place = QDir(directory)](const std::shared_ptr<const TuningResult>& result) {
                             auto* view = new TuningView(result);
                             view->onSearchRequested = [tab, place] {
                                 emit tab->runRequested(place.filePath(kSearchFile));
                             };
                             view->onDiffRequested = [tab, place] {
                                 emit tab->diffRequested(place.filePath(kBeforeFile), place.filePath(kAfterFile));
                             };
                             tab->display(view, [result] { return tuningReport(result); }, verdictOf(*result));
                         });
    return tab;
}

SinglePageTab* SinglePageTab::forDiff(const QString& before, const QString& after, ColumnCache* cache) {
    auto* tab = new SinglePageTab(Page::Compare, traceTitle(before) + " → " + traceTitle(after), {before, after});
    tab->loading().start(
        [first = before.toStdString(), second = after.toStdString(), cache](const Progress& progress) {
            const auto load = [&](const Path& path, double start) {
                const Progress half = progress.part(start, start + 0.5);
                return LoadedTrace::from(loadTrace(path, half, cache), half, cache);
            };
            LoadedDiff both{load(first, 0), load(second, 0.5)};
            both.diff = std::make_shared<const TraceDiff>(
                diffTraces(both.before.analysis->meaning, both.after.analysis->meaning, {progress.stop}));
            return both;
        },
        [tab](LoadedDiff both) {
            const ReportMaker report = [diff = both.diff] { return diffReport(diff); };
            tab->display(new DiffView(std::move(both)), report);
        });
    return tab;
}

} // namespace ks
