#include "app/gui/window/commands.h"

#include "app/gui/session/samples.h"
#include "app/gui/session/settings.h"
#include "app/gui/session/unsaved_files.h"
#include "app/gui/window/document_bar.h"
#include "app/gui/window/main_window.h"

#include <QAbstractButton>
#include <QAbstractSpinBox>
#include <QComboBox>
#include <QFileInfo>
#include <QLineEdit>
#include <QMenuBar>
#include <QPointer>
#include <QTabWidget>
#include <set>

namespace ks {
namespace {

template <class Object, class Run>
std::function<void()> whileItLives(Object* object, Run run) {
    return [guard = QPointer(object), run] {
        if (guard) std::invoke(run, guard.data());
    };
}

std::vector<QWidget*> widgetsInView(const MainWindow& window) {
    std::vector<QWidget*> widgets;
    std::ranges::copy_if(window.centralWidget()->findChildren<QWidget*>(), std::back_inserter(widgets),
                         [](const QWidget* widget) {
                             return !widget->isWindow() && widget->isVisible() && widget->isEnabled() &&
                                    !widget->accessibleName().isEmpty();
                         });
    return widgets;
}

void addActions(std::vector<Command>& commands, const QString& owner, const QList<QAction*>& actions) {
    for (QAction* action : actions) {
        if (action->isSeparator() || action->menu() != nullptr || !action->isEnabled()) continue;
        commands.push_back({owner + ": " + action->text().remove('&'),
                            action->shortcut().toString(QKeySequence::NativeText),
                            whileItLives(action, &QAction::trigger)});
    }
}

void addControl(std::vector<Command>& commands, QWidget* widget) {
    constexpr int kMostChoices = 12;
    const QString name = widget->accessibleName();
    if (auto* button = qobject_cast<QAbstractButton*>(widget)) {
        commands.push_back({name, button->shortcut().toString(QKeySequence::NativeText),
                            whileItLives(button, &QAbstractButton::click)});
    } else if (auto* tabs = qobject_cast<QTabWidget*>(widget)) {
        for (int index = 0; index < tabs->count(); ++index)
            commands.push_back({"Show: " + tabs->tabText(index), {}, whileItLives(tabs, [index](QTabWidget* own) {
                                    own->setCurrentIndex(index);
                                })});
    } else if (auto* box = qobject_cast<QComboBox*>(widget); box != nullptr && box->count() <= kMostChoices) {
        for (int index = 0; index < box->count(); ++index) {
            if (box->itemText(index).isEmpty()) continue; // A separator.
            commands.push_back({name + ": " + box->itemText(index), {}, whileItLives(box, [index](QComboBox* own) {
                                    if (index >= own->count()) return;
                                    own->setCurrentIndex(index);
                                    emit own->activated(index);
                                })});
        }
    } else if (widget->focusPolicy() != Qt::NoFocus) {
        commands.push_back(
            {"Go to: " + name, {}, whileItLives(widget, [](QWidget* own) { own->setFocus(Qt::ShortcutFocusReason); })});
    }
}

} // namespace

std::vector<QWidget*> exportingWidgets(const MainWindow& window) {
    std::vector<QWidget*> widgets = widgetsInView(window);
    std::erase_if(widgets,
                  [](const QWidget* widget) { return widget->actions().isEmpty() || widget->inherits("QTreeWidget"); });
    return widgets;
}

std::vector<Command> availableCommands(MainWindow& window) {
    std::vector<Command> commands;
    for (const QAction* menu : window.menuBar()->actions())
        addActions(commands, menu->text().remove('&'), menu->menu()->actions());
    for (QWidget* widget : widgetsInView(window)) addControl(commands, widget);
    for (const QWidget* widget : exportingWidgets(window))
        addActions(commands, widget->accessibleName(), widget->actions());
    for (DocumentTab* tab : window.documents().tabs())
        commands.push_back(
            {"Tab: " + tab->title(), {}, whileItLives(tab, [&window](DocumentTab* own) { window.activate(own); })});
    for (const auto& [kind, paths] : {std::pair{"Recent: ", settings::recentFiles()}, {"Unsaved: ", unsaved::all()}}) {
        for (const QString& path : paths)
            commands.push_back({kind + QFileInfo(path).fileName(), {}, [&window, path] { window.open({path}); }});
    }
    for (const StartPage::Sample& sample : bundledSamples())
        commands.push_back(
            {"Sample: " + sample.title, {}, [&window, sample] { window.open(sample.files, sample.page); }});
    std::set<QString> seen; // The Start page has a button for each sample too.
    std::erase_if(commands, [&](const Command& command) {
        return command.text.startsWith("Sample: ") && !seen.insert(command.text).second;
    });
    return commands;
}

} // namespace ks
