// The window on a real GPU. KERNELSCOPE_SCREENSHOTS names a directory for a picture of each result.

#include "model/core/system/locations.h"
#include "model/core/system/subprocess.h"
#include "tests/app/window_driver.h"
#include "tests/support/gpu.h"
#include "widgets/timeline/timeline_view.h"

using namespace ks;
using namespace ks::testing;

class GpuWindow : public QObject {
    Q_OBJECT
private slots:
    void initTestCase();
    void cleanup() { QTRY_COMPARE_WITH_TIMEOUT(countEngines(), 0, 20'000); }
    void aSavedMachineRunsAndProfiles();
    void nsightComputeAddsCounters();
    void closingDuringARunIsSafe();
    void aRecordedKernelIsTunedFromItsRow();
    void aRecordedProgramHasCountersAndIsOptimized();
};

const bool isGpuWindowRegistered = registerSuite<GpuWindow>();

namespace {

void photograph(const WindowDriver& ui, const char* name) {
    if (const std::string directory = environment("KERNELSCOPE_SCREENSHOTS"); !directory.empty())
        QVERIFY(ui.window->grab().save(qs(fmt::format("{}/{}.png", directory, name))));
}

std::string errorIn(const WindowDriver& ui) { return ui.shows("Error") ? ui.text("Error") : ""; }

} // namespace

void GpuWindow::initTestCase() { SKIP_WITHOUT_GPU(); }

void GpuWindow::aSavedMachineRunsAndProfiles() {
    const WindowDriver ui;
    ui.goTo("Benchmark");
    ui.addMachine("env " + qs((programDirectory() / "kernelscope").string()));
    ui.choose("Workload", "suite");
    ui.click("Run");
    photograph(ui, "run");
    QCOMPARE(errorIn(ui), "");
    QCOMPARE(ui.cell(ui.table("Results"), 0, "Result"), "verified");
    ui.click("Profile");
    photograph(ui, "profile");
    QCOMPARE(errorIn(ui), "");
    QVERIFY(ui.shows("GPU time"));
}

void GpuWindow::nsightComputeAddsCounters() {
    if (!findProgram("ncu")) QSKIP("needs Nsight Compute");
    const WindowDriver ui;
    ui.goTo("Benchmark");
    ui.choose("Workload", "suite");
    ui.click("Nsight Compute");
    photograph(ui, "counters");
    QCOMPARE(errorIn(ui), "");
    VERIFY_CONTAINS(ui.text("Device notice"), ".ncu-rep");
    VERIFY_CONTAINS(ui.cell(ui.table("Results"), 0, "DRAM").toStdString(), "B");
}

void GpuWindow::closingDuringARunIsSafe() {
    WindowDriver ui;
    ui.goTo("Benchmark");
    ui.choose("Workload", "gemm");
    ui.click("Run", false);
    QTRY_VERIFY_WITH_TIMEOUT(ui.shows("Results"), 60'000);
    QVERIFY(Job::anyRunning());
    ui.restart();
    QTRY_COMPARE(countEngines(), 0);
}

void GpuWindow::aRecordedKernelIsTunedFromItsRow() {
    if (!findProgram("python3") || runCommand({"python3", "-c", "import torch, triton"}).waitStatus != 0)
        QSKIP("needs PyTorch and Triton");
    const Path program = sourceFile("tests/benchmarks/programs/softmax.py"), workload = scratchPath("softmax");
    const Path configs = scratchFile("more.json", R"([{"num_warps": 8}, {"num_warps": 16}])");
    QCOMPARE(runKernelscope({"export", "-o", workload, "--configs", configs, "--", "python3", program}).exitCode, 0);

    const WindowDriver ui;
    ui.click("Record a program…");
    ui.type("Command", "python3 " + qs(program.string()));
    ui.type("Trace file", qs(scratchPath("softmax.json.gz").string()));
    ui.click("Record");
    photograph(ui, "recorded");
    QVERIFY(ui.shows("GPU time"));
    ui.drop({workload});
    ui.goTo("Kernels");
    ui.choose("Group by", "By name");
    ui.type("Filter", "softmax");
    ui.clickRow(ui.table("Kernels"), 0);
    QCOMPARE(ui.cell(ui.table("Kernels"), 0, "Count"), "100");
    ui.click("Tune");
    QCOMPARE(errorIn(ui), "");
    QCOMPARE(ui.cell(ui.table("Results"), 0, "Result"), "verified");
    ui.goTo("Kernels");
    photograph(ui, "linked");
    for (const char* fact : {"In the model", "Alone", "At its best", "Saves per step"})
        VERIFY_CONTAINS(ui.text("Details"), fact);
}

void GpuWindow::aRecordedProgramHasCountersAndIsOptimized() {
    if (!findProgram("python3") || runCommand({"python3", "-c", "import torch, triton"}).waitStatus != 0)
        QSKIP("needs PyTorch and Triton");
    const WindowDriver ui;
    ui.click("Record a program…");
    ui.type("Command", "python3 " + qs(sourceFile("tests/benchmarks/programs/softmax.py").string()) + " 10000");
    ui.type("Trace file", qs(scratchPath("counted.json.gz").string()));
    ui.click("Record");
    ui.goTo("Timeline");
    QVERIFY(!ui.find<TimelineView>("Timeline").scene().document.meaning().sampled().empty());
    ui.command("Optimize a program");
    ui.click("Optimize", false);
    QTRY_VERIFY_WITH_TIMEOUT(!Job::anyRunning(), 180'000);
    QCOMPARE(ui.cell(ui.table("Gains"), 0, "Winner"), "kept");
    photograph(ui, "optimized");
    ui.click("Open the result");
    ui.click("Compare before and after");
    photograph(ui, "compared");
    VERIFY_CONTAINS(ui.text("Diff verdict"), "faster");
    QCOMPARE(errorIn(ui), "");
}

#include "gpu_window_test.moc"
