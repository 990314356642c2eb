#pragma once

#include "model/qt/job.h"

#include <QStringList>
#include <QTimer>

#include <map>

namespace ks {

/// Notices when files or directories are no longer as they were. It asks every second, off the UI thread: traces
/// often lie on a network file system, which sends no notice.
class ChangeWatch {
public:
    ChangeWatch();

    /// A path that is new to it is taken as it is now.
    void setFiles(const QStringList& paths);
    /// One that is missing is not among them, since there is nothing to reload.
    const QStringList& changedFiles() const { return m_changed; }
    /// Takes them all as they are now.
    void accept();

    std::function<bool()> isWanted;
    std::function<void()> onChanged;

private:
    void check();

    QStringList m_paths, m_changed;
    std::map<QString, std::size_t> m_stamps;
    QTimer m_timer;
    Job m_checking;
};

} // namespace ks
