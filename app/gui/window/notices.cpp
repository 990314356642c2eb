#include "app/gui/window/notices.h"

#include "widgets/common/controls.h"
#include "widgets/common/messages.h"

#include <QFileInfo>

namespace ks {

Notices::Notices()
    : m_error(named(new Banner(Banner::Kind::Error), "Error")),
      m_changed(named(new Banner(Banner::Kind::News), "Changed on disk")),
      m_news(named(new Banner(Banner::Kind::News), "News")) {
    setLayout(columnOf({m_error, m_changed, m_news}));
    layout()->setSpacing(2);
    layout()->setContentsMargins(kPageMargin, 2, kPageMargin, 0);
    m_changed->addButton("Reload", [this] { emit reloadRequested(); });
    m_changed->onDismissed = [this] { emit changesIgnored(); };
    m_newsTimer.setSingleShot(true);
    m_newsTimer.callOnTimeout([this] { m_news->setMessage({}); });
}

void Notices::showError(const QString& message) {
    m_news->setMessage({});
    if (!m_error->message().contains(message)) m_error->setMessage((m_error->message() + '\n' + message).trimmed());
}

void Notices::clearErrors() { m_error->setMessage({}); }

void Notices::showNews(const QString& message) {
    m_news->setMessage(message);
    m_newsTimer.start(std::chrono::seconds(6));
}

void Notices::showChangedFiles(const QStringList& paths) {
    QStringList names;
    for (const QString& path : paths) names << QFileInfo(path).fileName();
    m_changed->setMessage(names.isEmpty() ? QString() : names.join(", ") + " changed on disk.");
}

} // namespace ks
