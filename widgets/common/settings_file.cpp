#include "widgets/common/settings_file.h"

#include <QSettings>
#include <QTimer>

#include <future>

namespace ks {
namespace {

class WindowIni : public QSettings {
public:
    WindowIni() : QSettings(QSettings::IniFormat, QSettings::UserScope, "kernelscope", "window") {}

    QVariantMap all() const {
        QVariantMap values;
        for (const QString& key : allKeys()) values.insert(key, value(key));
        return values;
    }

    void change(const QVariantMap& changes) {
        constexpr int kVersion = 1;
        if (!contains("version")) setValue("version", kVersion);
        for (const auto& [key, stored] : changes.asKeyValueRange()) {
            if (stored == value(key)) continue;
            stored.isValid() ? setValue(key, stored) : remove(key);
        }
    }
};

class SettingsWriter {
public:
    static SettingsWriter& instance() {
        static SettingsWriter writer;
        return writer;
    }

    QVariant value(const QString& key) const {
        if (m_unwritten.contains(key)) return m_unwritten.value(key);
        return isWriting() ? m_onceWritten.value(key) : WindowIni().value(key);
    }

    void put(const QString& key, const QVariant& stored, int delayMs) {
        if (m_unwritten.isEmpty() || delayMs == 0) writeAfter(delayMs);
        m_unwritten.insert(key, stored);
    }

    void writeNow() {
        if (m_writing.valid()) m_writing.wait();
        if (!m_unwritten.isEmpty()) WindowIni().change(std::exchange(m_unwritten, {}));
    }

private:
    bool isWriting() const {
        return m_writing.valid() && m_writing.wait_for(std::chrono::seconds(0)) != std::future_status::ready;
    }

    void writeAfter(int delayMs) {
        QTimer::singleShot(delayMs, [this] { startWriting(); });
    }

    void startWriting() {
        constexpr int kRetryMs = 20;
        if (m_unwritten.isEmpty()) return;
        if (isWriting()) return writeAfter(kRetryMs);
        m_onceWritten = WindowIni().all();
        m_onceWritten.insert(m_unwritten);
        m_writing =
            std::async(std::launch::async, [changes = std::exchange(m_unwritten, {})] { WindowIni().change(changes); });
    }

    QVariantMap m_unwritten;
    QVariantMap m_onceWritten; ///< Read in the file's place during a write, as QSettings would wait for its end.
    std::future<void> m_writing;
};

bool isRemembering = false;

} // namespace

namespace settings_file {

QVariant value(const QString& key) { return SettingsWriter::instance().value(key); }
void put(const QString& key, const QVariant& stored) { SettingsWriter::instance().put(key, stored, 0); }
void writeNow() { SettingsWriter::instance().writeNow(); }

} // namespace settings_file

namespace remembered {

void setEnabled(bool enabled) { isRemembering = enabled; }

QVariant value(const QString& key) { return isRemembering ? settings_file::value(key) : QVariant(); }

void put(const QString& key, const QVariant& stored) {
    constexpr int kDelayMs = 500;
    if (isRemembering) SettingsWriter::instance().put(key, stored, kDelayMs);
}

} // namespace remembered
} // namespace ks
