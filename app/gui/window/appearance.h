#pragma once

#include <QDBusMessage>
#include <QObject>

class QDBusConnection;

namespace ks {

/// Applies the theme that the user chose, or else the system's, now and when that changes.
class Appearance : public QObject {
    Q_OBJECT
public:
    static Appearance& instance();

    /// "light", "dark", or anything else for the system's.
    void choose(const QString& name);

    /// Qt 6.4 knows no colour scheme, so this asks the desktop's settings portal. It does not wait for the answer.
    void followDesktop(QDBusConnection bus);

private slots:
    void takeSetting(const QDBusMessage& change);

private:
    Appearance();
    void apply() const;
    void setSystemIsDark(bool isDark);

    QString m_chosen;
    bool m_systemIsDark;
};

} // namespace ks
