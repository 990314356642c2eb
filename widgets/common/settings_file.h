#pragma once

#include <QVariant>

namespace ks {

/// ~/.config/kernelscope/window.ini. These are for the UI thread. Another thread writes the file, since that waits for
/// the disk, and for any other window that is writing it.
namespace settings_file {

QVariant value(const QString& key);
/// An invalid value removes the key.
void put(const QString& key, const QVariant& stored);
/// Returns once the file has every change.
void writeNow();

} // namespace settings_file

/// The layout, columns and open files. These change often, so they reach the file a moment later.
namespace remembered {

/// Off until this turns it on, so that a screenshot neither depends on the user's layout nor changes it.
void setEnabled(bool enabled);
QVariant value(const QString& key);
void put(const QString& key, const QVariant& stored);

} // namespace remembered
} // namespace ks
