#pragma once

#include "app/gui/window/main_window.h"
#include "tests/support/fixtures.h"
#include "widgets/tables/data_table.h"

namespace ks::testing {

/// The real window, worked as a person would: by clicks and keys on what is visible.
class WindowDriver {
public:
    WindowDriver();
    ~WindowDriver();
    WindowDriver(const WindowDriver&) = delete;
    WindowDriver& operator=(const WindowDriver&) = delete;

    /// Closes the window, and opens another as a start with no arguments does.
    void restart(bool waits = true);
    const DocumentBar& documents() const { return window->documents(); }

    /// Throws Error unless a visible widget has this name.
    template <class Widget>
    Widget& find(const QString& name) const {
        for (Widget* widget : window->findChildren<Widget*>(name)) {
            if (widget->isVisible()) return *widget;
        }
        throw Error("no visible widget is named '{}'", name.toStdString());
    }
    bool shows(const QString& name) const;

    /// Waits until no job is running; or, without `toTheEnd`, for a second or so.
    static void settle(bool toTheEnd = true);
    /// Runs the command palette's first match for these words.
    void command(const QString& words) const;

    void drop(const std::vector<Path>& files) const;
    void goTo(const QString& page) const;
    QStringList offeredPages() const;
    /// From the context menu of the timeline's selection.
    void chooseFromSliceMenu(const QString& title) const;
    void click(const QString& name, bool waits = true) const;
    void type(const QString& name, const QString& text) const;
    void choose(const QString& name, const QString& item) const;
    void answerFileDialog(const Path& file) const;
    void acceptDialog() const;
    void addMachine(const QString& launcher) const;
    void showTab(const QString& tabs, const QString& title) const;
    /// Clicks the first link of a sheet, by keys.
    void followLink(const QString& sheet) const;
    static void drag(QWidget* widget, QPoint from, QPoint to, Qt::KeyboardModifiers modifiers = {});
    std::string text(const QString& name) const;

    DataTable& table(const QString& name) const { return find<DataTable>(name); }
    static QString cell(const DataTable& table, int row, const char* column, const QModelIndex& parent = {});
    static void clickRow(DataTable& table, int row);
    static void clickHeader(DataTable& table, const char* column);

    std::unique_ptr<MainWindow> window;

private:
    void openWindow();
};

} // namespace ks::testing
