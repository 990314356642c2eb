#include "app/gui/session/unsaved_listing.h"

#include "app/gui/session/unsaved_files.h"

#include <QDir>

namespace ks {

UnsavedListing::UnsavedListing() {
    connect(&m_watcher, &QFileSystemWatcher::directoryChanged, this, &UnsavedListing::list);
}

void UnsavedListing::setWanted(bool wanted) {
    m_isWanted = wanted;
    list();
}

void UnsavedListing::list() {
    if (!m_isWanted) return;
    if (m_watcher.directories().isEmpty() && unsaved::directory().exists())
        m_watcher.addPath(unsaved::directory().path());
    m_job.start([](const Progress&) { return unsaved::all(); },
                [this](const QStringList& paths) { emit listed(paths); });
}

} // namespace ks
