#include "app/gui/tabs/benchmark_tab.h"

#include "app/gui/session/unsaved_files.h"
#include "model/io/runs/run_file.h"
#include "model/io/workloads/workload_reader.h"
#include "model/io/workloads/workload_template.h"
#include "model/qt/strings.h"
#include "model/report/runs/comparison_report.h"
#include "profiler/process/engine_client.h"
#include "widgets/common/controls.h"
#include "widgets/common/exports.h"
#include "widgets/common/file_dialogs.h"
#include "widgets/common/machine_chooser.h"
#include "widgets/common/messages.h"
#include "widgets/pages/benchmark/benchmark_form.h"
#include "widgets/pages/benchmark/run_view.h"

#include <QFileInfo>
#include <QProgressBar>
#include <QStackedWidget>

namespace ks {

BenchmarkTab::BenchmarkTab()
    : m_machine(new MachineChooser), m_form(new BenchmarkForm(m_machine)),
      m_notice(named(new Banner(Banner::Kind::Warning), "Device notice")), m_empty(new EmptyState), m_view(new RunView),
      m_results(new QStackedWidget), m_start(makeButton("Run", [this] { start(); })),
      m_profile(makeButton("Profile", [this] { start(Extra::Profile); })),
      m_counters(makeButton("Nsight Compute", [this] { start(Extra::Counters); })),
      m_cancel(makeButton("Cancel", [this] { m_job.stop(); })), m_save(makeButton("Save…", [this] { save(); })),
      m_compare(makeButton("Compare", [this] { emit pageRequested(Page::Compare); })),
      m_progress(named(new QProgressBar, "Benchmark progress")), m_status(named(new ElidedLabel, "Benchmark status")) {
    m_start->setDefault(true);
    m_start->setShortcut(Qt::CTRL | Qt::Key_R);
    m_start->setToolTip("Compile, check and time the chosen configs (Ctrl+R). This runs the workload's code.");
    m_profile->setToolTip(
        "Tune, then run the whole workload on its first chosen shape under the profiler, and open the trace");
    m_counters->setToolTip(
        "Tune the ticked kernels, then run each winner under ncu for its DRAM bytes, throughput and occupancy");
    m_cancel->setShortcut(Qt::Key_Escape);
    m_form->setFixedWidth(33 * fontMetrics().averageCharWidth());
    m_progress->setFixedWidth(20 * fontMetrics().averageCharWidth());
    m_controls = widgetOf(rowOf({m_start, m_profile, m_counters, m_cancel}));
    m_prepare = makeButton("Run a benchmark…", [this] { showForm(true); });
    m_prepare->hide();
    m_results->addWidget(m_empty);
    m_results->addWidget(m_view);

    setLayout(rowOf(
        {m_form,
         {columnOf(
              {rowOf({m_prepare, m_controls, m_progress, {m_status, 1}, m_save, m_compare}), m_notice, {m_results, 1}}),
          1}},
        kPageMargin));

    for (Job* job : {&m_loading, &m_saving}) job->onFailure = [this](const QString& message) { emit failed(message); };
    m_finding.onFailure = [this](const QString& message) {
        m_form->setDevices({"None"}, 0);
        m_empty->setReason("exclamation-triangle", "The engine did not start", message);
        m_empty->setAction("Try again", [this] { findDevices(); });
        emit failed(message);
    };
    connect(m_machine, &MachineChooser::launcherChanged, this, &BenchmarkTab::findDevices);
    m_job.onUpdate = std::bind_front(&BenchmarkTab::update, this);
    m_job.onFinished = std::bind_front(&BenchmarkTab::finish, this);
    const std::vector<std::string> builtIn = builtInWorkloads();
    for (const std::string& name : builtIn) m_form->chooseWorkload(qs(name));
    m_form->chooseWorkload(qs(builtIn.at(0)));
    connect(m_form, &BenchmarkForm::workloadChanged, this, [this] {
        loadTarget(true);
        emit changed();
    });
    connect(m_form, &BenchmarkForm::deviceChanged, this, [this] { loadTarget(false); });
    connect(m_form, &BenchmarkForm::templateRequested, this, &BenchmarkTab::writeTemplate);
    connect(m_form, &BenchmarkForm::browseRequested, this, [this] {
        askForFiles(this, "Open a workload", fileFilter("Workloads", {FileKind::Workload}),
                    [this](const QStringList& paths) { chooseWorkload(paths.front()); });
    });
    updateButtons();
    findDevices();
}

QString BenchmarkTab::title() const {
    if (!m_run) return "Benchmark";
    const QString source = qs(m_run->source);
    return unsaved::holds(source) ? qs(m_run->workload) + " (unsaved)" : QFileInfo(source).completeBaseName();
}

QStringList BenchmarkTab::files() const {
    return {m_job.isRunning() ? m_growingPath : m_run ? qs(m_run->source) : m_form->workloadName()};
}

DocumentTab::ReportMaker BenchmarkTab::report() const {
    if (!run()) return {};
    return [run = m_run] { return comparisonReport(std::make_shared<const Comparison>(compareRuns({run}))); };
}

void BenchmarkTab::chooseWorkload(const QString& name) {
    showForm(true);
    m_form->chooseWorkload(name);
    loadTarget(true);
    emit changed();
}

void BenchmarkTab::runWhenReady(const QString& list, const QString& savePath) {
    m_whenReady = [this, list] {
        if (list.isEmpty() || m_form->chooseList(list)) return start();
        emit failed(QString("%1 has no config list '%2'").arg(m_form->workloadName(), list));
    };
    m_automaticSavePath = savePath;
    loadTarget(true);
}

void BenchmarkTab::runKernel(const QString& workload, const QString& kernel, bool tunes) {
    if (m_job.isRunning()) return emit failed("A benchmark is running. Wait for it, or cancel it.");
    m_whenReady = [this, kernel, tunes] {
        m_form->chooseKernel(kernel, tunes);
        start();
    };
    chooseWorkload(workload);
}

bool BenchmarkTab::hasOpened(const QString& workload) const {
    return std::ranges::any_of(m_attachments.workloads,
                               [&](const auto& opened) { return opened->files.origin == workload.toStdString(); });
}

void BenchmarkTab::findDevices() {
    m_devices = {};
    m_target = {};
    m_loading.cancel();
    m_notice->setMessage({});
    m_form->setDevices({"Looking…"}, 0);
    m_empty->setReason("hourglass-split", "Looking for devices…", {});
    m_empty->setAction({});
    updateButtons();
    m_finding.start(
        [launcher = m_machine->launcher()](const Progress& progress) {
            return EngineClient(progress.stop, Launcher::parse(launcher)).listDevices();
        },
        [this](DeviceList devices) {
            m_devices = std::move(devices);
            const bool showsSavedRun = m_run || m_tabulating.isRunning();
            if (!m_devices.whyNoGpu.empty() && !showsSavedRun) {
                m_notice->setMessage(
                    qs(fmt::format("No GPU can be used because {}, so workloads run on the CPU.", m_devices.whyNoGpu)));
            }
            loadTarget(true);
        });
}

void BenchmarkTab::loadTarget(bool mayChangeDevice) {
    if (m_devices.devices.empty()) return;
    const auto chosen = static_cast<std::size_t>(m_form->deviceIndex());
    setTarget({.device = chosen});
    const auto load = [name = m_form->workloadName().toStdString(), devices = m_devices.devices, chosen,
                       mayChangeDevice](const Progress&) {
        const auto versions = locateWorkload(name);
        const auto canRun = [&](const DeviceInfo& device) { return versions.contains(device.backend); };
        const auto device = canRun(devices[chosen]) || !mayChangeDevice
                                ? devices.begin() + static_cast<std::ptrdiff_t>(chosen)
                                : std::ranges::find_if(devices, canRun);
        if (device == devices.end() || !canRun(*device)) {
            const auto unrunnable = loadWorkload(versions.begin()->second); // Its mistakes are still worth hearing of.
            if (unrunnable->exported) return Target{versions.begin()->second, unrunnable, chosen, true};
            throw Error("{} is written for the {} back end, which {} cannot run", name, versions.begin()->first,
                        devices[chosen].name);
        }
        const Path& file = versions.at(device->backend);
        return Target{file, loadWorkload(file), static_cast<std::size_t>(device - devices.begin())};
    };
    m_loading.start(load, [this](Target target) {
        setTarget(std::move(target));
        if (m_target.workload->exported) {
            std::erase_if(m_attachments.workloads,
                          [&](const auto& old) { return old->files.origin == m_target.workload->files.origin; });
            m_attachments.workloads.push_back(m_target.workload);
            emit changed();
        }
        if (!m_whenReady) return;
        if (m_target.needsGpu)
            return emit failed(m_form->workloadName() + " needs a GPU. Choose a machine that has one.");
        std::exchange(m_whenReady, {})();
    });
}

void BenchmarkTab::setTarget(Target target) {
    m_target = std::move(target);
    QStringList names;
    for (const DeviceInfo& device : m_devices.devices)
        names << (device.backend == "cpu" ? "CPU: " : QString("%1: ").arg(device.index)) + qs(device.name);
    m_form->setDevices(names, static_cast<int>(m_target.device));
    const DeviceInfo& device = m_devices.devices[m_target.device];
    m_form->setWorkload(m_target.workload, device.limits);
    if (m_target.needsGpu) {
        m_notice->setMessage({});
        m_empty->setReason("gpu-card", qs(m_target.workload->name) + " needs a GPU",
                           "Choose a machine that has one. Meanwhile, its bytes and source show in open traces.");
        m_empty->setAction("Choose a machine…", [this] { m_machine->showPopup(); });
    } else if (m_target.workload) {
        m_empty->setReason("play-circle", "Ready to run " + qs(m_target.workload->name),
                           qs(m_target.workload->about) + " Every config is compiled and checked, then timed.");
        m_empty->setAction(device.backend == "cpu" ? "Run on the CPU" : "Run on the GPU", [this] { start(); });
    } else {
        m_empty->setReason("info-circle", "No workload is ready", "Choose a workload, and a device that can run it.");
        m_empty->setAction("Read it again", [this] { loadTarget(true); });
    }
    updateButtons();
}

void BenchmarkTab::writeTemplate() {
    askForFiles(this, "Choose your kernel's source", "Kernels (*.cu *.cpp *.cc)", [this](const QStringList& paths) {
        m_saving.start(
            [source = paths.front().toStdString()](const Progress&) {
                return qs(writeWorkloadTemplate(source).string());
            },
            [this](const QString& written) {
                m_notice->setMessage(
                    "Wrote " + written +
                    " from the kernel's signature. Check its sizes and arguments in your editor, then press Run.");
                chooseWorkload(written);
            });
    });
}

void BenchmarkTab::start(Extra extra) {
    if (!m_target.workload || m_job.isRunning()) return;
    BenchmarkForm::Choices choices = m_form->choices();
    if (choices.kernels.empty() || choices.shapes.empty())
        return emit failed("Tick at least one kernel and one shape.");
    const DeviceInfo& device = m_devices.devices[m_target.device];
    BenchmarkOptions options{
        .open = {.backend = device.backend, .device = device.index, .samplesStalls = choices.samplesStalls},
        .strategy = choices.race ? BenchmarkOptions::Strategy::Race : BenchmarkOptions::Strategy::Exhaustive,
        .warmCache = choices.warmCache,
        .useWinnerCache = true,
        .bypassWinnerCache = !choices.useCachedWinners,
        .refine = choices.refine,
        .budgetSeconds = choices.budgetSeconds,
        .lists = choices.lists,
        .leftOut = choices.leftOut,
        .counters = extra == Extra::Counters,
        .profile = extra == Extra::Profile};
    // With all ticked, none is named, so that kernels and shapes added to the file since then run too.
    if (choices.kernels.size() < m_target.workload->kernels.size()) options.kernels = choices.kernels;
    if (choices.shapes.size() < m_target.workload->shapes.size()) options.shapes = choices.shapes;
    std::shared_ptr<const Run> displaced;
    if (m_run && !unsaved::holds(qs(m_run->source))) displaced = std::exchange(m_run, nullptr);
    m_tabulating.cancel();
    m_view->startAfresh();
    m_progress->setValue(0);
    m_growingPath = unsaved::freshPath(qs(m_target.workload->name));
    m_job.start(m_target.file, options, m_machine->launcher(), m_growingPath.toStdString());
    if (displaced) emit runDisplaced(displaced);
    updateButtons();
    emit changed();
}

void BenchmarkTab::update(const std::shared_ptr<const RunTable>& table, const BenchmarkStatus& status) {
    m_progress->setValue(static_cast<int>(100 * status.fraction));
    m_status->setLine(
        qs((status.secondsLeft ? fmt::format("About {:.0f} s left · ", std::ceil(*status.secondsLeft)) : "") +
           status.activity));
    if (table) display(table);
}

void BenchmarkTab::finish(const BenchmarkJob::Finished& finished) {
    m_status->setLine({});
    if (finished.table && !finished.table->cases.empty()) {
        const Run& run = *finished.table->run;
        m_status->setLine(
            qs(fmt::format("{} {:.1f} s", run.cancelled ? "Cancelled after" : "Done in", run.seconds.total)));
        m_status->setToolTip(
            qs(fmt::format("Compiling took {:.2f} s, preparing {:.2f}, checking {:.2f} and measuring {:.2f}.",
                           run.seconds.compiling, run.seconds.preparing, run.seconds.checking, run.seconds.measuring)));
        keep(finished.table->run);
        display(finished.table);
        if (!m_automaticSavePath.isEmpty()) saveTo(std::exchange(m_automaticSavePath, {}));
    }
    updateButtons();
    emit changed();
    if (!finished.counterReport.empty())
        m_notice->setMessage("Nsight Compute's report is in " + qs(finished.counterReport.string()));
    if (!finished.failure.empty()) emit failed(qs(finished.failure));
    if (!finished.profile.empty()) emit profiled(qs(finished.profile.string()));
}

void BenchmarkTab::keep(std::shared_ptr<const Run> run) {
    m_run = std::move(run);
    const bool isOfExport = std::ranges::any_of(
        m_attachments.workloads, [&](const auto& workload) { return workload->name == m_run->workload; });
    if (isOfExport || std::ranges::any_of(m_run->cases, [](const Case& timed) { return !timed.hash.empty(); }))
        m_attachments.runs.push_back(m_run);
}

void BenchmarkTab::showRun(std::shared_ptr<const Run> run) {
    keep(std::move(run));
    showForm(false);
    if (std::ranges::count(builtInWorkloads(), m_run->workload) > 0) m_form->chooseWorkload(qs(m_run->workload));
    m_tabulating.start(
        [shown = m_run](const Progress&) { return std::make_shared<const RunTable>(tabulateRun(shown)); },
        [this](const std::shared_ptr<const RunTable>& table) { display(table); });
    updateButtons();
    emit changed();
}

/// A saved run needs no form until the user wants to run something.
void BenchmarkTab::showForm(bool isShown) {
    for (QWidget* widget : std::initializer_list<QWidget*>{m_form, m_controls}) widget->setVisible(isShown);
    m_prepare->setVisible(!isShown);
}

void BenchmarkTab::display(const std::shared_ptr<const RunTable>& table) {
    m_results->setCurrentWidget(m_view);
    m_view->display(table);
}

QStringList BenchmarkTab::otherInputs() const {
    QStringList paths;
    for (const auto& workload : attachments().workloads) paths << qs(workload->files.origin);
    return paths;
}

void BenchmarkTab::save() {
    if (run())
        askWhereToSave(this, "Save the run", qs(m_run->workload) + ".json",
                       [this](const QString& path) { saveTo(path); });
}

void BenchmarkTab::saveTo(const QString& path) {
    m_saving.start(
        [earlier = m_run, file = QFileInfo(path).absoluteFilePath(),
         guard = Exporter::instance().guard()](const Progress&) {
            Run run = *earlier;
            run.source = file.toStdString();
            if (QFileInfo(qs(earlier->source)) != QFileInfo(file)) { // A run may be saved where it came from.
                guard().claim(run.source);
                if (wouldSpoil(run, run.source))
                    throw Error("{}: is kept as it was, since this run has no result", run.source);
            }
            saveRun(run, run.source);
            unsaved::release(qs(earlier->source), file);
            return std::make_shared<const Run>(std::move(run));
        },
        [this, earlier = m_run](const std::shared_ptr<const Run>& run) {
            if (m_run == earlier) m_run = run;
            emit saved(earlier, run);
            watch().accept(); // This change was ours.
        });
}

void BenchmarkTab::updateButtons() {
    const bool running = m_job.isRunning();
    m_form->setEnabled(!running);
    const bool canRun = !running && m_target.workload && !m_target.needsGpu;
    for (QPushButton* button : {m_start, m_profile}) button->setEnabled(canRun);
    m_counters->setEnabled(canRun && m_devices.devices[m_target.device].backend == "cuda");
    for (QPushButton* button : {m_save, m_compare}) button->setEnabled(run() != nullptr);
    m_cancel->setEnabled(running);
    m_progress->setVisible(running);
}

} // namespace ks
