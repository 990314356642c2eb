#include "app/gui/tabs/watch_tab.h"

#include "model/core/system/locations.h"
#include "model/qt/strings.h"
#include "model/query/tables/tables.h"
#include "model/report/watch_report.h"
#include "profiler/watch/watch_link.h"
#include "widgets/common/controls.h"
#include "widgets/common/messages.h"
#include "widgets/pages/query/query_view.h"
#include "widgets/pages/watch/watch_view.h"

#include <QDir>
#include <QMessageBox>
#include <QStackedWidget>

namespace ks {
namespace {

constexpr int kFollowingMilliseconds = 250, kRejoiningMilliseconds = 5000;

} // namespace

/// Only the job that reads uses it.
struct WatchTab::Following {
    Following(Launcher launcher, const std::string& directory)
        : origin(directory), link(std::move(launcher), directory, stop.get_token()) {}

    /// `known` itself if nothing has changed.
    std::shared_ptr<const WatchHistory> read(const std::shared_ptr<const WatchHistory>& known) {
        WatchNews news = link.news(last.cursor);
        if (news.steps.empty() && !news.hasMore && news.description == last.description &&
            news.isRunning == last.isRunning)
            return known;
        auto history = std::make_shared<WatchHistory>(*known);
        addWatchNews(news, origin, *history);
        while (news.hasMore) {
            news = link.news(news.cursor);
            addWatchNews(news, origin, *history);
        }
        last = std::move(news);
        return history;
    }

    std::stop_source stop;
    std::string origin;
    WatchLink link;
    WatchNews last;
};

WatchTab::WatchTab(QString directory, std::string launcher)
    : m_directory(std::move(directory)), m_launcher(std::move(launcher)),
      m_following(std::make_shared<Following>(Launcher::parse(m_launcher), m_directory.toStdString())),
      m_trouble(named(new Banner(Banner::Kind::Warning), "Trouble with the watch")), m_pages(new QStackedWidget),
      m_view(new WatchView) {
    watch().isWanted = [] { return false; }; // It follows its files by itself.
    m_pages->addWidget(m_view);
    setLayout(columnOf({m_trouble, {m_pages, 1}}));
    m_view->display(m_history, "Reading the watch…");
    m_view->onEventChosen = [this](const WatchEvent& event) {
        if (!event.trace.empty()) openCapture(event);
    };
    m_view->onCaptureRequested = [this] { capture(); };
    m_view->onInterruptRequested = [this] { confirmInterruption(); };
    m_timer.setSingleShot(true);
    connect(&m_timer, &QTimer::timeout, this, &WatchTab::follow);
    m_reading.onFailure = [this](const QString& message) {
        m_trouble->setMessage(message + "\nThis does not stop the program. The page tries again every few seconds.");
        m_timer.start(kRejoiningMilliseconds);
    };
    m_asking.onFailure = [this](const QString& message) {
        m_view->setCapturing(false);
        emit failed(message);
    };
    follow();
}

QString WatchTab::title() const { return QDir(m_directory).dirName() + ": watch"; }

void WatchTab::follow() {
    using Update = std::pair<std::shared_ptr<const WatchHistory>, std::string>;
    m_reading.start(
        [following = m_following, known = m_history](const Progress& progress) {
            const std::stop_callback whenClosed(progress.stop, [&] { following->stop.request_stop(); });
            const auto history = following->read(known);
            return Update(history, history != known ? describeWatch(*history) : "");
        },
        [this](const Update& update) {
            m_trouble->setMessage({});
            if (std::exchange(m_history, update.first) != update.first) {
                m_view->display(m_history, qs(printable(update.second)));
                if (m_query != nullptr) m_query->forgetTables();
            }
            if (m_history->isRunning) m_timer.start(kFollowingMilliseconds);
        });
}

void WatchTab::showPage(Page page) {
    m_page = page;
    if (page == Page::Query && m_query == nullptr) {
        m_query = new QueryView([this] { return catalogueOf(m_history); }, "SQL over the watch's steps and captures");
        m_query->setContentsMargins(kPageMargin, kGap, kPageMargin, kPageMargin);
        m_pages->addWidget(m_query);
    }
    m_pages->setCurrentIndex(page == Page::Query ? 1 : 0);
}

DocumentTab::ReportMaker WatchTab::report() const {
    return [history = m_history] { return watchReport(*history); };
}

void WatchTab::ask(std::function<std::string(WatchLink&)> work, const QString& finding) {
    m_view->setCapturing(true);
    m_asking.start(
        [work = std::move(work), launcher = m_launcher, directory = QDir(m_directory)](const Progress& progress) {
            WatchLink link(Launcher::parse(launcher), directory.path().toStdString(), progress.stop);
            const std::string name = work(link);
            if (name.empty()) return QString();
            if (launcher.empty()) return directory.filePath(qs(name));
            const Path copies =
                cacheDirectory() / "watches" / fmt::format("{:x}", qHashMulti(0, qs(launcher), directory.path()));
            createDirectories(copies);
            writeAtomically(copies / name, link.trace(name));
            return qs((copies / name).string());
        },
        [this, finding](const QString& trace) {
            m_view->setCapturing(false);
            if (!trace.isEmpty()) emit captureRequested(trace, finding);
        });
}

void WatchTab::openCapture(const WatchEvent& event) {
    ask([name = event.trace](WatchLink& /*link*/) { return name; }, qs(printable(withQuotes(event.message))));
}

void WatchTab::capture() {
    ask([](WatchLink& link) { return link.capture(5); });
}

void WatchTab::confirmInterruption() {
    auto* box = new QMessageBox(QMessageBox::Question, "Stop the program",
                                "This interrupts the program, as Ctrl+C would. Work that it has not saved is lost.",
                                QMessageBox::Cancel, this);
    box->setAttribute(Qt::WA_DeleteOnClose);
    connect(named(box->addButton("Stop it", QMessageBox::DestructiveRole), "Stop it"), &QPushButton::clicked, this,
            [this] {
                ask([](WatchLink& link) {
                    link.interruptProgram();
                    return std::string();
                });
            });
    box->open();
}

} // namespace ks
