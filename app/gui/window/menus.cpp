#include "app/gui/window/menus.h"

#include "app/gui/session/settings.h"
#include "app/gui/tabs/document_tab.h"
#include "app/gui/window/appearance.h"
#include "app/gui/window/command_palette.h"
#include "app/gui/window/help_dialogs.h"
#include "app/gui/window/main_window.h"
#include "model/qt/strings.h"
#include "widgets/common/controls.h"

#include <QActionGroup>
#include <QMenuBar>

namespace ks {
namespace {

auto onCurrentTab(MainWindow& window, void (DocumentTab::*action)()) {
    return [&window, action] {
        if (DocumentTab* tab = window.currentTab()) (tab->*action)();
    };
}

void addExportMenu(MainWindow& window, QMenu& parent) {
    QMenu* menu = named(parent.addMenu("E&xport a table or chart"), "Export");
    QObject::connect(&parent, &QMenu::aboutToShow, &window, [&window, menu] {
        qDeleteAll(menu->findChildren<QMenu*>(Qt::FindDirectChildrenOnly));
        for (const QWidget* widget : exportingWidgets(window))
            menu->addMenu(widget->accessibleName())->addActions(widget->actions());
        menu->setEnabled(!menu->isEmpty());
    });
}

void addFileMenu(MainWindow& window) {
    QMenu* menu = window.menuBar()->addMenu("&File");
    menu->addAction("&Open…", QKeySequence::Open, &window, &MainWindow::browse);
    menu->addAction("Open &directory…", Qt::CTRL | Qt::SHIFT | Qt::Key_O, &window, &MainWindow::browseForDirectory);
    menu->addAction("Open from another &machine…", &window, &MainWindow::browseElsewhere);
    QMenu* recent = named(menu->addMenu("Open &recent"), "Open recent");
    QObject::connect(recent, &QMenu::aboutToShow, &window, [&window, recent] {
        recent->clear();
        for (const QString& path : settings::recentFiles())
            recent->addAction(withoutMnemonic(originOf(path)), &window, [&window, path] { window.open({path}); });
        recent->addSeparator();
        recent->addAction("Clear this list", &window, &MainWindow::clearRecentFiles);
    });
    menu->addAction("R&ecord…", Qt::CTRL | Qt::SHIFT | Qt::Key_R, &window, &MainWindow::record);
    menu->addAction("&Watch a long run…", &window, &MainWindow::watch);
    menu->addAction("Optimi&ze a program…", &window, &MainWindow::optimize);
    menu->addAction("Diff &two traces…", Qt::CTRL | Qt::Key_D, &window, &MainWindow::browseForDiff);
    menu->addAction("Re&load", Qt::Key_F5, &window, &MainWindow::reloadCurrentTab);
    menu->addSeparator();
    menu->addAction("&Save run or profile…", QKeySequence::Save, &window, onCurrentTab(window, &DocumentTab::save));
    menu->addAction("Save an &HTML report…", Qt::CTRL | Qt::Key_E, &window, [&window] { window.saveReport(); });
    menu->addAction("Save a report with a &note…", &window, &MainWindow::saveReportWithNote);
    addExportMenu(window, *menu);
    menu->addSeparator();
    menu->addAction("&Close tab", Qt::CTRL | Qt::Key_W, &window, &MainWindow::closeCurrentTab);
    menu->addAction("&Quit", Qt::CTRL | Qt::Key_Q, &window, &QWidget::close);
}

void addViewMenu(MainWindow& window) {
    QMenu* menu = window.menuBar()->addMenu("&View");
    const QStringList titles = pageTitles();
    for (int index = 0; index < titles.size(); ++index) {
        menu->addAction(titles[index], shortcutFor(static_cast<Page>(index)), &window,
                        [&window, index] { window.showPage(static_cast<Page>(index)); });
    }
    menu->addSeparator();
    menu->addAction("&Find or filter", QKeySequence::Find, &window, onCurrentTab(window, &DocumentTab::find));
    menu->addAction("&Next tab", Qt::CTRL | Qt::Key_Tab, &window, [&window] { window.cycleTabs(1); });
    menu->addAction("&Previous tab", Qt::CTRL | Qt::SHIFT | Qt::Key_Tab, &window, [&window] { window.cycleTabs(-1); });
    menu->addSeparator();
    auto* themes = new QActionGroup(menu);
    for (const auto& choice : {std::pair{"S&ystem theme", ""}, {"&Light theme", "light"}, {"&Dark theme", "dark"}}) {
        QAction* action = themes->addAction(menu->addAction(choice.first, &window, [name = QString(choice.second)] {
            settings::setTheme(name);
            Appearance::instance().choose(name);
        }));
        action->setCheckable(true);
        action->setChecked(settings::theme() == choice.second);
    }
}

void addHelpMenu(MainWindow& window) {
    QMenu* menu = window.menuBar()->addMenu("&Help");
    menu->addAction("Command &palette…", &window,
                    [&window] { (new CommandPalette(&window, availableCommands(window)))->show(); })
        ->setShortcuts({Qt::CTRL | Qt::Key_K, Qt::CTRL | Qt::SHIFT | Qt::Key_P});
    menu->addAction("&Keyboard shortcuts", Qt::Key_F1, &window, [&window] { showShortcutSheet(window); });
    menu->addAction("&About Kernelscope", &window, [&window] { showAbout(window); });
}

} // namespace

void addMenus(MainWindow& window) {
    addFileMenu(window);
    addViewMenu(window);
    addHelpMenu(window);
}

} // namespace ks
