#pragma once

#include "model/qt/trace_document.h"

#include <QWidget>

class QComboBox;
class QLineEdit;
class QPushButton;
class QToolButton;

namespace ks {

/// Shows and edits the filter that a trace's pages share.
class FilterBar : public QWidget {
public:
    explicit FilterBar(TraceDocument& document);
    void focusText();

private:
    void refresh();
    void listSteps();
    void saveExcerpt();

    TraceDocument& m_document;
    QToolButton* m_back;
    QToolButton* m_forward;
    QComboBox* m_phase;
    QComboBox* m_step;
    QComboBox* m_device;
    QLineEdit* m_text;
    QPushButton* m_category;
    QPushButton* m_range;
    QPushButton* m_finding;
    QPushButton* m_stepRule;
    QToolButton* m_save;
};

} // namespace ks
