#pragma once

#include <QTimer>
#include <QWidget>

namespace ks {

class Banner;

/// The strips above every page: errors, files that changed on disk, and what was just saved.
class Notices : public QWidget {
    Q_OBJECT
public:
    Notices();

    /// Adds to those that show.
    void showError(const QString& message);
    void clearErrors();
    /// For a few seconds.
    void showNews(const QString& message);
    void showChangedFiles(const QStringList& paths);

signals:
    void reloadRequested();
    void changesIgnored();

private:
    Banner *m_error, *m_changed, *m_news;
    QTimer m_newsTimer;
};

} // namespace ks
