#include "tests/app/window_driver.h"

#include "app/gui/session/unsaved_files.h"
#include "widgets/common/settings_file.h"
#include "widgets/common/theme.h"

#include <QApplication>
#include <QComboBox>
#include <QFileDialog>
#include <QHeaderView>
#include <QLabel>
#include <QLineEdit>
#include <QListWidget>
#include <QMenu>
#include <QMimeData>
#include <QSettings>
#include <QTabWidget>
#include <QTextBrowser>
#include <QTreeWidget>

namespace ks::testing {

WindowDriver::WindowDriver() {
    remembered::setEnabled(true);
    settings_file::writeNow();
    QSettings(QSettings::IniFormat, QSettings::UserScope, "kernelscope", "window").clear();
    for (const QString& path : unsaved::all()) unsaved::release(path);
    Theme::apply(false);
    openWindow();
}

void WindowDriver::restart(bool waits) {
    if (window) window->close();
    window.reset();
    if (waits) Job::waitForThreads();
    openWindow();
    window->restoreWorkspace();
    if (waits) settle();
}

void WindowDriver::openWindow() {
    window = std::make_unique<MainWindow>();
    window->resize(1280, 720);
    window->show();
    if (!QTest::qWaitForWindowActive(window.get())) throw Error("the window did not open");
}

WindowDriver::~WindowDriver() {
    window.reset();
    Job::waitForThreads();
    settings_file::writeNow();
    remembered::setEnabled(false);
}

bool WindowDriver::shows(const QString& name) const {
    return errorOf([&] { find<QWidget>(name); }).empty();
}

void WindowDriver::command(const QString& words) const {
    window->activateWindow(); // Offscreen, no window manager does this when a dialog closes.
    if (!QTest::qWaitForWindowActive(window.get())) throw Error("the window did not become active");
    QTest::keyClick(window.get(), Qt::Key_K, Qt::ControlModifier);
    auto& query = find<QLineEdit>("Find a command");
    QTest::keyClicks(&query, words);
    if (find<QTreeWidget>("Commands").currentItem() == nullptr) throw Error("no command has '{}'", words.toStdString());
    QTest::keyClick(&query, Qt::Key_Return);
    window->activateWindow(); // Offscreen, no window manager does this.
    settle();
}

void WindowDriver::settle(bool toTheEnd) {
    constexpr int kIdleTurns = 8; // A job's result shows its page after one timer, which fills after another.
    for (int idle = 0, turn = 0; idle < kIdleTurns && (toTheEnd || turn < 3); ++turn) {
        QTest::qWait(2);
        idle = Job::anyRunning() ? 0 : idle + 1;
        if (!QTest::qWaitFor([] { return !Job::anyRunning(); }, toTheEnd ? 120'000 : 300) && toTheEnd)
            throw Error("a job did not end");
    }
}

void WindowDriver::drop(const std::vector<Path>& files) const {
    QList<QUrl> urls;
    for (const Path& file : files) urls << QUrl::fromLocalFile(qs(file.string()));
    QMimeData data;
    data.setUrls(urls);
    QDragEnterEvent enter({400, 300}, Qt::CopyAction, &data, Qt::LeftButton, Qt::NoModifier);
    QDropEvent dropped({400, 300}, Qt::CopyAction, &data, Qt::LeftButton, Qt::NoModifier);
    QCoreApplication::sendEvent(window.get(), &enter);
    QCoreApplication::sendEvent(window.get(), &dropped);
    settle();
}

void WindowDriver::goTo(const QString& page) const {
    auto& pages = find<QListWidget>("Pages");
    const QListWidgetItem* item = pages.findItems(page, Qt::MatchExactly).at(0);
    if (item->isHidden())
        window->showPage(static_cast<Page>(pages.row(item))); // As the View menu does.
    else
        QTest::mouseClick(pages.viewport(), Qt::LeftButton, {}, pages.visualItemRect(item).center());
    settle();
}

QStringList WindowDriver::offeredPages() const {
    QStringList titles;
    for (const QListWidgetItem* item : find<QListWidget>("Pages").findItems("", Qt::MatchContains)) {
        if (!item->isHidden()) titles << item->text();
    }
    return titles;
}

void WindowDriver::chooseFromSliceMenu(const QString& title) const {
    auto& view = find<QAbstractScrollArea>("Timeline");
    QContextMenuEvent event(QContextMenuEvent::Keyboard, {}, {});
    QApplication::sendEvent(view.viewport(), &event);
    auto* menu = view.findChildren<QMenu*>().last();
    const QList<QAction*> actions = menu->actions();
    const auto action = std::ranges::find(actions, title, &QAction::text);
    if (action == actions.end()) throw Error("the slice's menu has no '{}'", title.toStdString());
    QTest::mouseClick(menu, Qt::LeftButton, {}, menu->actionGeometry(*action).center());
    settle();
}

void WindowDriver::click(const QString& name, bool waits) const {
    auto& widget = find<QWidget>(name);
    QTest::mouseClick(&widget, Qt::LeftButton, {}, {8, widget.height() / 2});
    if (waits) settle();
}

void WindowDriver::type(const QString& name, const QString& text) const {
    auto& edit = find<QLineEdit>(name);
    edit.selectAll();
    QTest::keyClick(&edit, Qt::Key_Delete);
    QTest::keyClicks(&edit, text);
    settle();
}

void WindowDriver::choose(const QString& name, const QString& item) const {
    auto& box = find<QComboBox>(name);
    const int index = box.findText(item, Qt::MatchStartsWith);
    if (index < 0) throw Error("{} has no item '{}'", name.toStdString(), item.toStdString());
    box.setCurrentIndex(index);
    emit box.activated(index);
    settle();
}

void WindowDriver::answerFileDialog(const Path& file) const {
    auto& name = find<QLineEdit>("fileNameEdit");
    name.setText(qs(file.string()));
    QTest::keyClick(&name, Qt::Key_Return);
    settle();
    window->activateWindow();
    settle();
}

void WindowDriver::acceptDialog() const {
    QWidget* dialog = QApplication::activeModalWidget();
    if (dialog == nullptr) throw Error("no dialog is open");
    QTest::keyClick(dialog, Qt::Key_Return);
    settle();
    window->activateWindow();
    settle();
}

void WindowDriver::addMachine(const QString& launcher) const {
    choose("Machine", "Add a machine");
    QTest::keyClicks(QApplication::activeModalWidget()->findChild<QLineEdit*>(), launcher);
    acceptDialog();
}

void WindowDriver::showTab(const QString& tabs, const QString& title) const {
    QTabBar* bar = find<QTabWidget>(tabs).tabBar();
    for (int index = 0; index < bar->count(); ++index) {
        if (!bar->tabText(index).startsWith(title)) continue;
        QTest::mouseClick(bar, Qt::LeftButton, {}, bar->tabRect(index).center());
        return settle();
    }
    throw Error("no tab is titled '{}'", title.toStdString());
}

void WindowDriver::followLink(const QString& sheet) const {
    auto& browser = find<QTextBrowser>(sheet);
    browser.setFocus();
    QTest::keyClick(&browser, Qt::Key_Tab);
    QTest::keyClick(&browser, Qt::Key_Return);
    settle();
}

void WindowDriver::drag(QWidget* widget, QPoint from, QPoint to, Qt::KeyboardModifiers modifiers) {
    QTest::mousePress(widget, Qt::LeftButton, modifiers, from);
    QTest::mouseMove(widget, to);
    QTest::mouseRelease(widget, Qt::LeftButton, modifiers, to);
    settle();
}

std::string WindowDriver::text(const QString& name) const {
    const QWidget& widget = find<QWidget>(name);
    for (const char* property : {"plainText", "text"}) {
        if (const QVariant value = widget.property(property); value.isValid()) return value.toString().toStdString();
    }
    const auto labels = widget.findChildren<QLabel*>();
    std::string all;
    for (const QLabel* label : labels) all += label->text().toStdString();
    return all;
}

QString WindowDriver::cell(const DataTable& table, int row, const char* column, const QModelIndex& parent) {
    return table.tableModel().index(row, table.tableModel().columnTitled(column), parent).data().toString();
}

void WindowDriver::clickRow(DataTable& table, int row) {
    QTest::mouseClick(table.viewport(), Qt::LeftButton, {}, table.visualRect(table.model()->index(row, 0)).center());
    settle();
}

void WindowDriver::clickHeader(DataTable& table, const char* column) {
    QTest::mouseClick(table.header()->viewport(), Qt::LeftButton, {},
                      {table.header()->sectionViewportPosition(table.tableModel().columnTitled(column)) + 15, 8});
    settle();
}

} // namespace ks::testing
