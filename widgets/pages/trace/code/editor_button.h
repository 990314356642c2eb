#pragma once

#include <QPushButton>

namespace ks {

/// Opens a file at a line in the user's own editor, whose command it asks for once. The desktop's opener is never
/// used, since that may run a file which a trace names.
class EditorButton : public QPushButton {
public:
    EditorButton();

    /// An absolute path; empty where the file is not on this machine.
    void setPlace(const QString& file, int line);

    std::function<void(const QString&)> onFailure;

private:
    void askForCommand();
    void openPlace();

    QString m_file;
    int m_line = 0;
};

} // namespace ks
