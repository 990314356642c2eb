#include "app/gui/engine/optimize_dialog.h"

#include "app/gui/engine/command_field.h"
#include "app/gui/engine/program_output.h"
#include "model/qt/strings.h"
#include "model/report/runs/optimization_report.h"
#include "profiler/optimize/optimizer.h"
#include "widgets/common/controls.h"
#include "widgets/common/messages.h"
#include "widgets/tables/data_table.h"

#include <QFormLayout>
#include <QLineEdit>
#include <QProgressBar>
#include <QSpinBox>

#include <mutex>

namespace ks {
namespace {

constexpr const char* kUsualResults = "tuned";

/// Written by the search's thread, and read by the window's.
struct SearchStatus {
    std::mutex mutex;
    std::string text;
};

} // namespace

OptimizeDialog::OptimizeDialog(QWidget* parent)
    : QDialog(parent), m_command(makeCommandField("Command to optimize", "python train.py")),
      m_directory(named(new QLineEdit, "Its directory")), m_results(named(new QLineEdit(kUsualResults), "Winners")),
      m_budget(named(new QSpinBox, "Search budget")), m_activity(makeLabel({}, TextRole::Muted)),
      m_verdict(named(makeLabel({}, TextRole::Heading, true), "Optimize verdict")),
      m_details(named(makeLabel({}, TextRole::Muted, true), "Optimize details")), m_progress(new QProgressBar),
      m_output(new ProgramOutput), m_gains(new DataTable("Gains")),
      m_message(named(new Banner(Banner::Kind::Warning), "Optimize message")),
      m_start(makeButton("Optimize", [this] { start(); })), m_stop(makeButton("Stop", [this] { stop(); })) {
    setWindowTitle("Optimize a program");
    m_directory->setPlaceholderText("The current one");
    m_results->setToolTip("A directory. A relative path starts where the program runs.");
    m_budget->setRange(0, 86400);
    m_budget->setSuffix(" s");
    m_budget->setSpecialValueText("Until nothing more is gained");
    m_stop->setToolTip("What has been searched is kept, and Optimize goes on from there.");
    m_start->setDefault(true);
    m_progress->setTextVisible(false);
    m_details->setTextInteractionFlags(Qt::TextSelectableByMouse);

    auto* fields = new QFormLayout;
    fields->setContentsMargins({});
    fields->addRow(makeLabel("Finds faster configs for the Triton kernels and matrix products of a program on this "
                             "machine. It pauses the program to search, tries the winners in it, and then ends it.",
                             TextRole::Muted, true));
    fields->addRow("Command", m_command);
    fields->addRow("Directory", m_directory);
    fields->addRow("Save in", rowOf({{m_results, 1}, makeLabel("Search for"), {m_budget, 1}}));
    m_form = widgetOf(fields);
    m_status = widgetOf(columnOf({m_activity, m_progress}));
    m_result = widgetOf(columnOf({m_verdict, {m_gains, 1}, m_details}));
    m_open = makeButton("Open the result", [this] {
        emit resultRequested(m_resultDirectory);
        accept();
    });
    setLayout(columnOf({m_form,
                        m_status,
                        {m_output, 1},
                        {m_result, 1},
                        m_message,
                        rowOf({m_open, Stretch(), m_start, m_stop, makeButton("Close", [this] { reject(); })})},
                       12));
    resize(130 * fontMetrics().averageCharWidth(), 36 * fontMetrics().height());
    m_result->hide();
    m_open->hide();
    setRunning(false);
    m_job.onFailure = [this](const QString& message) { finish(message); };
}

void OptimizeDialog::suggest(const QString& command, const QString& directory) {
    if (m_job.isRunning() || command.isEmpty() || command == m_command->text()) return;
    m_command->setText(command);
    m_directory->setText(directory);
}

void OptimizeDialog::start() {
    OptimizeRequest asked{.workingDirectory = m_directory->text().toStdString()};
    asked.directory =
        Path(asked.workingDirectory) / (m_results->text().isEmpty() ? kUsualResults : m_results->text().toStdString());
    if (m_budget->value() > 0) asked.search.budgetSeconds = m_budget->value();
    const auto activity = std::make_shared<SearchStatus>();
    m_stopping = {};
    const auto work = [asked, activity, line = m_command->text().toStdString(), print = m_output->begin(),
                       stopping = m_stopping](const Progress& progress) {
        const std::stop_callback whenClosed(progress.stop, [&] { std::stop_source(stopping).request_stop(); });
        OptimizeRequest request = asked;
        request.command = splitWords(line);
        if (request.command.empty()) throw Error("Type the command that runs your program.");
        try {
            return optimizeOnGpu(request, stopping.get_token(), print, [&](const std::string& text, double fraction) {
                const std::lock_guard lock(activity->mutex);
                activity->text = text;
                progress.report(fraction);
            });
        } catch (const Cancelled&) {
            throw Error("Stopped. Optimize goes on from what has been searched.");
        }
    };
    m_job.onProgress = [this, activity](double fraction) {
        const std::lock_guard lock(activity->mutex);
        m_activity->setText(qs(activity->text));
        m_progress->setValue(static_cast<int>(100 * fraction));
    };
    m_job.start(work, [this](const Optimization& result) {
        finish({});
        showResult(result);
    });
    m_activity->setText("Looking for a GPU");
    m_progress->setValue(0);
    m_message->setMessage({});
    m_result->hide();
    m_open->hide();
    m_output->show();
    setRunning(true);
}

void OptimizeDialog::showResult(const Optimization& result) {
    m_resultDirectory = qs(result.directory);
    m_verdict->setText(qs(verdictOf(result)));
    m_details->setText(qs(printable(joined(detailsOf(result), "\n"), "\n")));
    m_message->setMessage(qs(printable(joined(result.warnings, "\n"), "\n")));
    m_gains->setContent({.rows = {result.gains, gainColumns()}});
    m_gains->setVisible(!result.gains.empty());
    m_output->setVisible(result.gains.empty());
    m_open->show();
    static_cast<QBoxLayout*>(layout())->setStretchFactor(m_result, result.gains.empty() ? 0 : 1);
    m_result->show();
}

void OptimizeDialog::stop() { m_stopping.request_stop(); }

void OptimizeDialog::reject() {
    if (m_job.isRunning()) return stop();
    QDialog::reject();
}

void OptimizeDialog::finish(const QString& message) {
    m_output->end();
    m_message->setMessage(message);
    setRunning(false);
}

void OptimizeDialog::setRunning(bool running) {
    m_form->setEnabled(!running);
    m_start->setEnabled(!running);
    m_stop->setEnabled(running);
    m_status->setVisible(running);
}

} // namespace ks
