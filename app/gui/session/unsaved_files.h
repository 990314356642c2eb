#pragma once

#include <QDir>

/// Every run and profile is written to ~/.local/share/kernelscope/unsaved as it is made, and stays there until the
/// user saves or discards it. So closing asks nothing, and a crash loses at most the last seconds.
namespace ks::unsaved {

QDir directory();
/// For a file that does not exist yet: "gemm 2026-03-01 14.05.09.json".
QString freshPath(const QString& name);
bool holds(const QString& path);
/// The newest first.
QStringList all();

/// Removes it if it is one of these, and not the file that it was just saved as.
void release(const QString& path, const QString& savedAs = {});

} // namespace ks::unsaved
