#pragma once

#include "model/analysis/code/line_costs.h"
#include "widgets/pages/trace/trace_page.h"

class QLabel;

namespace ks {

class DataTable;
class EditorButton;
class ElidedLabel;
class LinePanel;
class MachineChooser;
class RunStrip;
class SourceView;
struct HeldFile;

/// The costliest lines, and their files with the time in the margin. Worked out only while it is shown.
class CodePage : public TracePage {
public:
    explicit CodePage(TraceDocument& document);

    void showLine(const ProgramLine& line);

protected:
    void showEvent(QShowEvent* event) override;

private:
    void refresh();
    void display(const std::shared_ptr<const LineCosts>& costs);
    void readFile(const std::string& launcher);
    void displayFile(const HeldFile& file);
    void displayChosen();

    WhichLines m_which = WhichLines::Users;
    std::shared_ptr<const TraceAnalysis> m_shownFor;
    std::shared_ptr<const LineCosts> m_costs;
    ProgramLine m_chosen;
    std::optional<std::string> m_shownFile;
    QLabel* m_headline;
    RunStrip* m_strip;
    ElidedLabel *m_coverage, *m_fileName, *m_fileNote;
    MachineChooser* m_machine;
    QWidget* m_origin;
    EditorButton* m_editor;
    QString m_fileOnDisk;
    DataTable* m_lines;
    SourceView* m_source;
    LinePanel* m_panel;
    Job m_costing, m_reading;
};

} // namespace ks
