#pragma once

#include <QString>

namespace ks {

class MainWindow;

void addMenus(MainWindow& window);

/// "light", "dark", or anything else for the system's.
void applyTheme(const QString& name);

} // namespace ks
