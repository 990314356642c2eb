#include "app/gui/tabs/change_watch.h"

#include <QDateTime>
#include <QDirIterator>

namespace ks {
namespace {

constexpr std::size_t kMissing = 0;

std::size_t stampOf(const QFileInfo& file) {
    return qHashMulti(0, file.fileName(), file.size(), file.lastModified().toMSecsSinceEpoch()) | 1;
}

std::size_t stampOf(const QString& path) {
    constexpr int kMostEntries = 2000; // A tuner's cache can hold far more.
    const QFileInfo info(path);
    if (!info.isDir()) return info.isFile() ? stampOf(info) : kMissing;
    std::size_t stamp = stampOf(info);
    QDirIterator entries(path, QDir::Files, QDirIterator::Subdirectories);
    for (int seen = 0; seen < kMostEntries && entries.hasNext(); ++seen) stamp += 2 * stampOf(entries.nextFileInfo());
    return stamp;
}

} // namespace

ChangeWatch::ChangeWatch() {
    m_timer.callOnTimeout([this] {
        if (!m_checking.isRunning() && isWanted()) check();
    });
    m_timer.start(1000);
}

void ChangeWatch::setFiles(const QStringList& paths) {
    if (std::exchange(m_paths, paths) == paths) return;
    std::erase_if(m_stamps, [&](const auto& entry) { return !paths.contains(entry.first); });
    check();
}

void ChangeWatch::accept() {
    m_stamps.clear();
    m_changed.clear();
    check();
    onChanged();
}

void ChangeWatch::check() {
    m_checking.start(
        [paths = m_paths](const Progress&) {
            std::map<QString, std::size_t> stamps;
            for (const QString& path : paths) stamps[path] = stampOf(path);
            return stamps;
        },
        [this](const std::map<QString, std::size_t>& stamps) {
            QStringList changed;
            for (const auto& [path, stamp] : stamps) {
                if (stamp != kMissing && m_stamps.try_emplace(path, stamp).first->second != stamp) changed << path;
            }
            if (std::exchange(m_changed, changed) != changed) onChanged();
        });
}

} // namespace ks
