#pragma once

#include "widgets/pages/page.h"

#include <QWidget>

#include <optional>

class QTreeWidget;

namespace ks {

class StartPage : public QWidget {
    Q_OBJECT
public:
    struct Sample {
        QString title;
        QStringList files;
        Page page;
    };

    explicit StartPage(const std::vector<Sample>& samples);

    void setRecentFiles(const QStringList& paths, const QStringList& verdicts);
    void setUnsavedFiles(const QStringList& paths);

signals:
    void browseRequested();
    void recordRequested();
    void openRequested(const QStringList& paths, std::optional<ks::Page> page);
    void benchmarkRequested();
    /// The user has confirmed it.
    void discardRequested(const QStringList& paths);

private:
    QTreeWidget* makeFileList(const QString& name);
    QWidget* makeUnsavedPanel();
    QWidget* makeSamples(const std::vector<Sample>& samples);
    void askToDiscard(const QStringList& paths);

    QTreeWidget *m_recent, *m_unsaved;
    QWidget *m_recentPanel, *m_unsavedPanel;
    QStringList m_unsavedPaths;
};

} // namespace ks
