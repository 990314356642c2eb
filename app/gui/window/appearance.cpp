#include "app/gui/window/appearance.h"

#include "widgets/common/theme.h"

#include <QApplication>
#include <QDBusConnection>
#include <QDBusPendingCallWatcher>
#include <QDBusVariant>
#include <QPalette>

namespace ks {
namespace {

constexpr auto kService = "org.freedesktop.portal.Desktop", kPath = "/org/freedesktop/portal/desktop",
               kInterface = "org.freedesktop.portal.Settings", kGroup = "org.freedesktop.appearance",
               kKey = "color-scheme";
enum Scheme : unsigned { kNoPreference, kDark, kLight };

/// Read() wraps its answer in a second variant.
unsigned schemeOf(QVariant value) {
    while (value.metaType() == QMetaType::fromType<QDBusVariant>()) value = value.value<QDBusVariant>().variant();
    return value.toUInt();
}

} // namespace

Appearance::Appearance()
    : QObject(QApplication::instance()),
      m_systemIsDark(QApplication::palette().color(QPalette::Window).lightness() < 128) {}

Appearance& Appearance::instance() {
    static auto* appearance = new Appearance;
    return *appearance;
}

void Appearance::choose(const QString& name) {
    m_chosen = name;
    apply();
}

void Appearance::apply() const { Theme::apply(m_chosen == "dark" || (m_chosen != "light" && m_systemIsDark)); }

void Appearance::followDesktop(QDBusConnection bus) {
    // From any sender: naming the service would wait for the bus to say who owns it.
    bus.connect({}, kPath, kInterface, "SettingChanged", this, SLOT(takeSetting(QDBusMessage)));
    QDBusMessage question = QDBusMessage::createMethodCall(kService, kPath, kInterface, "Read");
    question << kGroup << kKey;
    auto* call = new QDBusPendingCallWatcher(bus.asyncCall(question), this);
    connect(call, &QDBusPendingCallWatcher::finished, this, [this, call] {
        const unsigned scheme = schemeOf(call->reply().arguments().value(0));
        // With no portal or no preference, the platform's palette stands.
        if (scheme != kNoPreference) setSystemIsDark(scheme == kDark);
        call->deleteLater();
    });
}

void Appearance::takeSetting(const QDBusMessage& change) {
    const QVariantList fields = change.arguments();
    if (fields.value(0).toString() == kGroup && fields.value(1).toString() == kKey)
        setSystemIsDark(schemeOf(fields.value(2)) == kDark);
}

void Appearance::setSystemIsDark(bool isDark) {
    if (std::exchange(m_systemIsDark, isDark) != isDark) apply();
}

} // namespace ks
