#pragma once

#include "app/gui/tabs/document_tab.h"
#include "model/trace/watch_history.h"

#include <QTimer>

class QStackedWidget;

namespace ks {

class Banner;
class QueryView;
class WatchLink;
class WatchView;

/// Follows a watch, or shows the history of one that has ended. Closing it leaves the program running.
class WatchTab : public DocumentTab {
    Q_OBJECT
public:
    /// `launcher` is empty for this machine.
    WatchTab(QString directory, std::string launcher);

    bool follows(const QString& directory, const std::string& launcher) const {
        return directory == m_directory && launcher == m_launcher;
    }
    QString title() const override;
    QStringList files() const override { return m_launcher.empty() ? QStringList(m_directory) : QStringList(); }
    bool hasPage(Page page) const override { return page == Page::Watch || page == Page::Query; }
    Page page() const override { return m_page; }
    void showPage(Page page) override;
    ReportMaker report() const override;

signals:
    /// `finding` says how it differs from the usual step; it is empty for steps that were asked for just now.
    void captureRequested(const QString& trace, const QString& finding);

private:
    struct Following;
    void follow();
    void openCapture(const WatchEvent& event);
    void capture();
    void confirmInterruption();
    /// Runs `work` off the UI thread, on a link of its own, and opens the capture that it names, if any.
    void ask(std::function<std::string(WatchLink&)> work, const QString& finding = {});

    const QString m_directory;
    const std::string m_launcher;
    Page m_page = Page::Watch;
    std::shared_ptr<const WatchHistory> m_history = std::make_shared<const WatchHistory>();
    std::shared_ptr<Following> m_following;
    Banner* m_trouble;
    QStackedWidget* m_pages;
    WatchView* m_view;
    QueryView* m_query = nullptr;
    QTimer m_timer;
    Job m_reading, m_asking;
};

} // namespace ks
