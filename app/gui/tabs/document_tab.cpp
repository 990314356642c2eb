#include "app/gui/tabs/document_tab.h"

#include "app/gui/session/unsaved_files.h"

namespace ks {

DocumentTab::DocumentTab() {
    m_watch.isWanted = [this] { return isVisible(); };
    m_watch.onChanged = [this] { emit changed(); };
    const auto followFiles = [this] {
        QStringList watched = files();
        watched.removeIf(unsaved::holds); // Only the window writes those.
        m_watch.setFiles(watched);
    };
    connect(this, &DocumentTab::changed, this, followFiles);
    QMetaObject::invokeMethod(this, followFiles, Qt::QueuedConnection); // Once the subclass is built.
}

} // namespace ks
