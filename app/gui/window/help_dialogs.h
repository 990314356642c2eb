#pragma once

class QMainWindow;

namespace ks {

/// Every key: the menus' own, and those of the timeline, tables and charts.
void showShortcutSheet(QMainWindow& window);
void showAbout(QMainWindow& window);

} // namespace ks
