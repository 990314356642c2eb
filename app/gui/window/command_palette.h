#pragma once

#include "app/gui/window/commands.h"

#include <QDialog>

class QLineEdit;
class QTreeWidget;

namespace ks {

/// Finds a command by any of its words, in any order, and runs it. Deletes itself when it closes.
class CommandPalette : public QDialog {
public:
    CommandPalette(QWidget* parent, std::vector<Command> commands);

protected:
    bool eventFilter(QObject* watched, QEvent* event) override;

private:
    void showMatches();
    void runCurrent();

    std::vector<Command> m_commands;
    QLineEdit* m_query;
    QTreeWidget* m_matches;
};

} // namespace ks
