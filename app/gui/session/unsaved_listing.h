#pragma once

#include "model/qt/job.h"

#include <QFileSystemWatcher>

namespace ks {

/// Lists the unsaved runs off the UI thread. A closed tab's run is written after the tab has gone, so it also watches.
class UnsavedListing : public QObject {
    Q_OBJECT
public:
    UnsavedListing();
    /// Lists now, and after each change, for as long as somebody looks.
    void setWanted(bool wanted);

signals:
    void listed(const QStringList& paths);

private:
    void list();

    QFileSystemWatcher m_watcher;
    Job m_job;
    bool m_isWanted = false;
};

} // namespace ks
