#include "app/gui/window/help_dialogs.h"

#include "widgets/common/controls.h"
#include "widgets/common/fact_sheet.h"

#include <QDialog>
#include <QMainWindow>
#include <QMenuBar>

namespace ks {
namespace {

/// A row with no keys is a heading.
struct Shortcut {
    const char *action, *keys = nullptr;
};

constexpr Shortcut kPageShortcuts[] = {
    {"Any page"},
    {"Next, previous control", "Tab, Shift+Tab"},
    {"Context menu", "Menu, Shift+F10"},
    {"Back, forward", "Alt+←, Alt+→"},
    {"Run the benchmark", "Ctrl+R"},
    {"Cancel", "Esc"},
    {"Timeline"},
    {"Zoom; pan", "W, S; A, D"},
    {"Select a neighbour", "Shift+arrows"},
    {"Fit the selection; all", "F; 0"},
    {"Filter to it, or the view", "M"},
    {"Pin; collapse its track", "P; C"},
    {"Move its track", "[, ]"},
    {"Search; next, previous", "/; N, Shift+N"},
    {"Clear", "Esc"},
    {"Tables"},
    {"Open the row", "Enter"},
    {"Copy the row", "Ctrl+C"},
    {"Sort, columns, export", "Context menu"},
    {"Charts"},
    {"Walk; click", "Arrows; Enter"},
    {"Zoom; pan; fit all", "+, -; Shift+arrows; 0"},
};

void showDialog(QWidget& parent, const QString& title, QLayout* content, QSize lettersAndLines) {
    auto* dialog = named(new QDialog(&parent), title);
    dialog->setAttribute(Qt::WA_DeleteOnClose);
    dialog->setWindowTitle(title);
    QPushButton* close = makeButton("Close", [dialog] { dialog->close(); });
    dialog->setLayout(columnOf({{content, 1}, rowOf({Stretch(), close})}, 12));
    const QFontMetrics metrics = dialog->fontMetrics();
    dialog->resize(lettersAndLines.width() * metrics.averageCharWidth(), lettersAndLines.height() * metrics.height());
    close->setFocus();
    dialog->open();
}

} // namespace

void showShortcutSheet(QMainWindow& window) {
    auto *menus = named(new FactSheet(58), "Keys of the menus"), *pages = named(new FactSheet(52), "Keys of the pages");
    for (const QAction* menu : window.menuBar()->actions()) {
        menus->addHeading(menu->text().remove('&').toStdString());
        for (const QAction* action : menu->menu()->actions()) {
            if (!action->shortcut().isEmpty())
                menus->addFact(action->iconText().remove("…").toStdString(),
                               action->shortcut().toString(QKeySequence::NativeText).toStdString());
        }
    }
    for (const Shortcut& shortcut : kPageShortcuts) {
        if (shortcut.keys == nullptr)
            pages->addHeading(shortcut.action);
        else
            pages->addFact(shortcut.action, shortcut.keys);
    }
    menus->finish();
    pages->finish();
    showDialog(window, "Keyboard shortcuts", rowOf({{menus, 5}, {pages, 6}}), {110, 39});
}

void showAbout(QMainWindow& window) {
    showDialog(
        window, "About Kernelscope",
        columnOf({makeLabel("Kernelscope " KERNELSCOPE_VERSION, TextRole::Title),
                  makeLabel("Where a GPU program's time goes, and which kernel config wins.", TextRole::Body, true),
                  makeLabel(QString("This window uses Qt %1 (LGPL 3), QCustomPlot (GPL 3), Inter and JetBrains Mono "
                                    "(OFL 1.1) and Bootstrap Icons (MIT). The manual's page on "
                                    "installing lists every library and its licence.")
                                .arg(qVersion()),
                            TextRole::Muted, true),
                  Stretch()}),
        {70, 12});
}

} // namespace ks
