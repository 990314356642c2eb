#include "app/gui/engine/record_dialog.h"

#include "app/gui/engine/command_field.h"
#include "app/gui/engine/program_output.h"
#include "model/qt/strings.h"
#include "profiler/record/remote_recording.h"
#include "widgets/common/controls.h"
#include "widgets/common/file_dialogs.h"
#include "widgets/common/machine_chooser.h"
#include "widgets/common/messages.h"

#include <QDateTime>
#include <QDir>
#include <QDoubleSpinBox>
#include <QFormLayout>
#include <QLineEdit>

#include <algorithm>
#include <atomic>
#include <csignal>

#include <QCheckBox>
#include <sys/wait.h>

namespace ks {
namespace {

QDoubleSpinBox* makeSecondsField(const QString& name, const QString& atZero) {
    auto* field = named(new QDoubleSpinBox, name);
    field->setRange(0, 86400);
    field->setDecimals(1);
    field->setSuffix(" s");
    field->setSpecialValueText(atZero);
    return field;
}

QString freshPath(bool isOfReport) {
    return QDir::current().filePath(QDateTime::currentDateTime().toString(
        isOfReport ? "'launch-'yyyyMMdd-HHmmss'.ncu-rep'" : "'trace-'yyyyMMdd-HHmmss'.json.gz'"));
}

/// Empty if all went well.
std::string describeTrouble(const RecordingResult& result) {
    std::vector<std::string> lines;
    std::ranges::transform(result.recorded.notes, std::back_inserter(lines), &Note::message);
    if (result.failure.empty() && WIFSIGNALED(result.waitStatus))
        lines.push_back(fmt::format("The program was ended by signal {}.", WTERMSIG(result.waitStatus)));
    else if (result.failure.empty() && WEXITSTATUS(result.waitStatus) != 0)
        lines.push_back(fmt::format("The program ended with exit code {}.", WEXITSTATUS(result.waitStatus)));
    if (lines.empty() && result.recorded.gpuEvents == 0) lines.emplace_back("The program did no work on a GPU.");
    return joined(lines, "\n");
}

} // namespace

/// Shared with the recording's thread.
struct RecordDialog::Console {
    std::atomic<int> signalToSend = 0;
    std::stop_source abandon;
    int interruptions = 0;
};

RecordDialog::RecordDialog(QWidget* parent)
    : QDialog(parent), m_command(makeCommandField("Command", "python train.py --steps 10")),
      m_directory(named(new QLineEdit, "Directory")), m_trace(named(new QLineEdit, "Trace file")),
      m_machine(new MachineChooser), m_delay(makeSecondsField("Delay", "None")),
      m_duration(makeSecondsField("Duration", "To the end")), m_fields(new QFormLayout), m_output(new ProgramOutput),
      m_message(named(new Banner(Banner::Kind::Warning), "Recording message")),
      m_start(makeButton("Record", [this] { start(); })), m_stop(makeButton("Stop", [this] { interrupt(); })) {
    setWindowTitle("Record a program");
    m_directory->setPlaceholderText("The current one; over ssh, the home directory");
    m_trace->setPlaceholderText("A new file in " + QDir::currentPath());
    m_stop->setEnabled(false);
    m_stop->setToolTip("Interrupts the program, as Ctrl+C would; press again to kill it. What was recorded is kept.");
    m_start->setDefault(true);

    m_fields->setContentsMargins({});
    m_fields->addRow("Command", m_command);
    m_fields->addRow("Machine", m_machine);
    m_fields->addRow("Directory", m_directory);
    m_fields->addRow("Start after", rowOf({{m_delay, 1}, makeLabel("Record for"), {m_duration, 1}}));
    m_steps = named(new QSpinBox, "Steady steps");
    m_steps->setRange(0, 1'000'000);
    m_steps->setSuffix(" steady steps");
    m_steps->setSpecialValueText("Never");
    m_fields->addRow("End it after", m_steps);
    m_counters = named(new QCheckBox("Bandwidth, from the GPU's counters"), "Counters");
    m_counters->setChecked(true);
    m_operators = named(new QCheckBox("PyTorch's operators, which slows the host"), "Record operators");
    m_stalls = named(new QCheckBox("What each kernel waits for, and on which of its lines"), "Record stalls");
    m_fields->addRow("Also record", columnOf({rowOf({m_counters, m_operators, Stretch()}), m_stalls}));
    m_fields->addRow("Save as", rowOf({m_trace, makeButton("Choose…", [this] {
                                           askWhereToSave(this, "Save as",
                                                          m_ncuOptions.empty() ? "trace.json.gz" : "launch.ncu-rep",
                                                          [this](const QString& path) { m_trace->setText(path); });
                                       })}));
    m_form = widgetOf(m_fields);
    setLayout(columnOf({m_form,
                        {m_output, 1},
                        m_message,
                        rowOf({Stretch(), m_start, m_stop, makeButton("Close", [this] { reject(); })})},
                       12));
    resize(100 * fontMetrics().averageCharWidth(), 28 * fontMetrics().height());
    m_job.onFailure = [this](const QString& message) { finish(message); };
}

void RecordDialog::measureOneLaunch(const QString& kernel, std::vector<std::string> ncuOptions,
                                    const QString& command) {
    constexpr int kFirstRowOfRecording = 3, kRowsOfRecording = 3;
    m_ncuOptions = std::move(ncuOptions);
    setWindowTitle("Measure one launch of " + kernel);
    m_command->setText(command);
    m_start->setText("Run");
    for (int row = 0; row < kRowsOfRecording; ++row) m_fields->setRowVisible(kFirstRowOfRecording + row, false);
    m_fields->insertRow(
        0,
        makeLabel("This runs your program again, under Nsight Compute. Once the launch is measured, you may stop it.",
                  TextRole::Muted, true));
}

void RecordDialog::start() {
    m_console = std::make_shared<Console>();
    const QString trace = m_trace->text().isEmpty() ? freshPath(!m_ncuOptions.empty()) : m_trace->text();
    const RecordRequest asked{.directory = m_directory->text().toStdString(),
                              .delaySeconds = m_delay->value(),
                              .durationSeconds =
                                  m_duration->value() > 0 ? std::optional(m_duration->value()) : std::nullopt,
                              .metrics = m_counters->isChecked() ? countersWith() : std::vector<std::string>(),
                              .recordsOperators = m_operators->isChecked(),
                              .samplesStalls = m_stalls->isChecked(),
                              .ncuOptions = m_ncuOptions,
                              .steadySteps = static_cast<std::size_t>(m_steps->value())};
    const auto record = [asked, line = m_command->text().toStdString(), launcher = m_machine->launcher(),
                         file = trace.toStdString(), console = m_console,
                         print = m_output->begin()](const Progress& progress) {
        RecordRequest request = asked;
        request.command = splitWords(line);
        if (request.command.empty()) throw Error("Type the command that runs your program.");
        const std::stop_callback whenClosed(progress.stop, [&] { console->abandon.request_stop(); });
        const RecordingConsole link{[&](std::string_view bytes, bool /*isError*/) { print(bytes); },
                                    [&] {
                                        const int number = console->signalToSend.exchange(0);
                                        return number != 0 ? std::optional(number) : std::nullopt;
                                    }};
        try {
            Launcher through = Launcher::parse(launcher);
            through.onWaiting = [&](std::string_view said) { print(std::string(said) + '\n'); };
            return recordThrough(through, request, file, link, console->abandon.get_token());
        } catch (const Cancelled&) {
            throw Error("Stopped before the program started.");
        }
    };
    m_job.start(record, [this, trace](const RecordingResult& result) {
        const QString trouble = qs(describeTrouble(result));
        finish(trouble);
        if (result.recorded.gpuEvents > 0)
            emit recorded(trace);
        else if (result.recorded.isWritten && result.recorded.processes == 0 && m_trace->text().isEmpty())
            QFile::remove(trace); // Empty, and under a name that nobody asked for.
        if (trouble.isEmpty()) accept();
    });
    m_message->setMessage({});
    m_form->setEnabled(false);
    m_start->setEnabled(false);
    m_stop->setEnabled(true);
}

void RecordDialog::interrupt() {
    switch (++m_console->interruptions) {
    case 1: m_console->signalToSend = SIGINT; break;
    case 2: m_console->signalToSend = SIGKILL; break;
    default: m_console->abandon.request_stop(); // The machine does not answer.
    }
}

void RecordDialog::reject() {
    if (m_job.isRunning()) return interrupt();
    QDialog::reject();
}

void RecordDialog::finish(const QString& message) {
    m_output->end();
    m_message->setMessage(message);
    m_form->setEnabled(true);
    m_start->setEnabled(true);
    m_stop->setEnabled(false);
}

} // namespace ks
