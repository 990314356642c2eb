#pragma once

#include "app/gui/tabs/document_tab.h"
#include "model/qt/job.h"

class QLabel;

namespace ks {

/// A tab that shows progress and Cancel until its files are read. If they cannot be, it says why and closes.
class LoadingTab : public DocumentTab {
    Q_OBJECT
signals:
    void loaded();

protected:
    explicit LoadingTab(const QString& name);

    Job& loading() { return m_loading; }
    /// What has been learnt so far.
    void showKnown(const QString& text);
    void replaceProgressWith(QWidget* content);

private:
    QLabel* m_known;
    QWidget* m_panel;
    Job m_loading;
};

} // namespace ks
