#include "app/gui/engine/optimize_dialog.h"
#include "app/gui/session/settings.h"
#include "model/analysis/optimize/optimization.h"
#include "model/core/system/locations.h"
#include "profiler/record/part_format.h"
#include "tests/app/window_driver.h"
#include "tests/support/exported_workload.h"
#include "widgets/charts/parallel_coordinates.h"
#include "widgets/common/machine_chooser.h"
#include "widgets/timeline/timeline_view.h"

#include <QApplication>
#include <QClipboard>
#include <QLineEdit>
#include <QMenu>
#include <QPushButton>
#include <QTabBar>

using namespace ks;
using namespace ks::testing;

class WindowAnswers : public QObject {
    Q_OBJECT
private slots:
    void aFindingLeadsToItsEvents();
    void operatorsAndMemoryAreShown();
    void aRankOpensFromItsJob();
    void twoTracesAreDiffed();
    void brushingFiltersTheTable();
    void anUnclearCsvIsAskedAbout();
    void casesArePairedByHand();
    void aKernelIsTunedFromItsRow();
    void aSavedMachineRunsTheEngine();
    void aRecordingIsStoppedAndOpens();
    void optimizeShowsWhatWasKeptAndDropped();
    void aTunedDirectoryOpensOnItsResult();
    void aDirectoryOfTheFirstVersionShowsItsSearch();
};

const bool isWindowAnswersRegistered = registerSuite<WindowAnswers>();

void WindowAnswers::aFindingLeadsToItsEvents() {
    SKIP_WITHOUT(sharedFile("traces"));
    const WindowDriver ui;
    ui.drop({sharedFile("traces/block_after.json.gz")});
    VERIFY_CONTAINS(ui.text("Headline"), "“load_batch”");
    ui.click("Show host_bound");
    const TraceDocument& document = ui.find<TimelineView>("Timeline").scene().document;
    QCOMPARE(std::string(document.trace().nameOf(document.focus().event)), "load_batch");
    ui.goTo("Steps");
    QCOMPARE(ui.cell(ui.table("Idle time"), 0, "The host was in"), "load_batch");
    ui.showTab("Step tables", "Steps");
    QCOMPARE(ui.table("Step breakdown").model()->rowCount(), 12);

    ui.drop({sharedFile("traces/gpt2_train_eager.json.gz")});
    ui.goTo("Overview");
    VERIFY_CONTAINS(ui.text("Headline"), "The host is the limit");
    ui.type("Step time without the profiler", "34.5"); // The GPU works for 33.9 ms of each step.
    QVERIFY(!contains(ui.text("Headline"), "The host is the limit"));
    if (ui.shows("Show all findings")) ui.click("Show all findings");
    ui.click("Kernels of misaligned_gemm");
    ui.choose("Group by", "By name");
    QCOMPARE(ui.table("Kernels").model()->rowCount(), 3);
    QVERIFY(ui.cell(ui.table("Kernels"), 2, "Kernel").endsWith("align1"));
    ui.click("Show the roofline");
    QVERIFY(ui.shows("Roofline"));
    ui.click("Clear finding");
    QVERIFY(ui.table("Kernels").model()->rowCount() > 30);
}

void WindowAnswers::operatorsAndMemoryAreShown() {
    SKIP_WITHOUT(sharedFile("traces"));
    const WindowDriver ui;
    ui.drop({sharedFile("traces/resnet18_stacks_memory.json.gz")});
    ui.goTo("Operators");
    const auto roots = [&] { return ui.find<QTreeView>("Operator tree").model()->rowCount(); };
    QCOMPARE(roots(), 1); // All of it runs under one script.
    ui.choose("Direction", "Bottom-up");
    QVERIFY(roots() > 10);
    ui.goTo("Memory");
    VERIFY_CONTAINS(ui.text("Allocation stack"), "nn.Module: ResNet_0");
    ui.followLink("Allocation stack");
    QVERIFY(ui.shows("Timeline"));
    ui.drop({sharedFile("traces/gpt2_train.memory_snapshot.pickle")});
    VERIFY_CONTAINS(ui.text("Allocation stack"), "gpt2_train_module0.py");
}

void WindowAnswers::aRankOpensFromItsJob() {
    SKIP_WITHOUT(sharedFile("public/hta"));
    const WindowDriver ui;
    ui.goTo("Ranks");
    QVERIFY(ui.shows("Open a directory…"));
    ui.drop({sharedFile("public/hta/two_ranks")});
    VERIFY_CONTAINS(ui.text("Job verdict"), "2 of 128 ranks");
    ui.clickRow(ui.table("Ranks"), 1);
    QCOMPARE(ui.find<QTabBar>("Documents").tabText(1), "rank-1");
}

void WindowAnswers::twoTracesAreDiffed() {
    const WindowDriver ui;
    const auto trace = [](const char* name, int microseconds) {
        return scratchFile(
            name,
            fmt::format(R"([{{"ph":"X","cat":"kernel","name":"k","pid":0,"tid":7,"ts":1,"dur":{}}}])", microseconds));
    };
    ui.drop({trace("before.json", 100), trace("after.json", 150)});
    QTest::keyClick(ui.window.get(), Qt::Key_D, Qt::ControlModifier);
    ui.acceptDialog();
    VERIFY_CONTAINS(ui.text("Diff verdict"), "100 µs → 150 µs");
    ui.showTab("Diff views", "Timelines");
    QCOMPARE(ui.find<TimelineView>("Before timeline").scene().window.range().lengthNs(),
             ui.find<TimelineView>("After timeline").scene().window.range().lengthNs());
}

void WindowAnswers::brushingFiltersTheTable() {
    const WindowDriver ui;
    ui.goTo("Compare");
    ui.drop({scratchFile("grid.csv", "a,b,time_us\n1,1,10\n1,2,11\n2,1,20\n2,2,21\n4,1,40\n4,2,41\n")});
    QCOMPARE(ui.text("Verdict"), "The best of 6 configs takes 10.0 µs.");
    QCOMPARE(ui.table("Configs").model()->rowCount(), 6);
    QCOMPARE(ui.cell(ui.table("Configs"), 0, "Status"), "best");
    auto& chart = ui.find<ParallelCoordinates>("Parallel coordinates");
    ui.drag(&chart, chart.positionOf(0, 0.8).toPoint(), chart.positionOf(0, 2.1).toPoint());
    QCOMPARE(ui.table("Configs").model()->rowCount(), 4);
    QCOMPARE(ui.cell(ui.table("Configs"), 0, "Time"), "20.0 µs");
    ui.click("Clear the ranges");
    QCOMPARE(ui.table("Configs").model()->rowCount(), 6);
    ui.showTab("Comparison views", "Config lists");
    ui.click("Copy as Python");
    VERIFY_CONTAINS(QApplication::clipboard()->text().toStdString(), R"("a": 1, "b": 1)");
}

void WindowAnswers::anUnclearCsvIsAskedAbout() {
    const WindowDriver ui;
    ui.goTo("Compare");
    ui.drop({scratchFile("unitless.csv", "block,time\n32,2.5\n64,1.5\n")});
    ui.choose("Answer", "ms");
    ui.acceptDialog();
    QCOMPARE(ui.text("Verdict"), "The best of 2 configs takes 1.50 ms.");
}

void WindowAnswers::casesArePairedByHand() {
    const WindowDriver ui;
    ui.drop({scratchFile("first.csv", "kernel,block,time_us\nsum,32,20\n"),
             scratchFile("second.csv", "kernel,block,time_us\nadd,64,10\n")});
    QCOMPARE(ui.table("Comparison").model()->rowCount(), 2);
    VERIFY_CONTAINS(ui.text("Reason"), "has no partner");
    QMenu* partners = ui.find<QPushButton>("Pair with").menu();
    partners->popup({});
    QTest::mouseClick(partners, Qt::LeftButton, {}, partners->actionGeometry(partners->actions().at(0)).center());
    ui.settle();
    QCOMPARE(ui.table("Comparison").model()->rowCount(), 1);
    QCOMPARE(ui.cell(ui.table("Comparison"), 0, "Speed-up"), "2.00×");
}

void WindowAnswers::aKernelIsTunedFromItsRow() {
    const WindowDriver ui;
    ui.drop({scratchFile("model.json", R"([{"ph":"X","cat":"kernel","name":"twice","pid":0,"tid":7,"ts":1,"dur":2,
                                            "args":{"grid":[1,1,1],"block":[64,1,1]}}])")});
    ui.goTo("Kernels");
    ui.choose("Group by", "By name");
    QVERIFY(!ui.shows("Tune"));
    ui.drop({exportedWorkload()});
    ui.goTo("Kernels");
    QCOMPARE(ui.cell(ui.table("Kernels"), 0, "Source"), "workload");
    ui.showTab("Kernel views", "Source");
    VERIFY_CONTAINS(ui.text("Kernel source"), "XBLOCK");
    ui.showTab("Kernel views", "Details");
    ui.click("Tune");
    QCOMPARE(ui.cell(ui.table("Results"), 0, "Result"), "verified");
    ui.goTo("Kernels");
    for (const char* fact : {"In the model\n2.00 µs", "Alone", "At its best", "Saves per step"})
        VERIFY_CONTAINS(ui.text("Details"), fact);
}

void WindowAnswers::aSavedMachineRunsTheEngine() {
    const WindowDriver ui;
    ui.goTo("Benchmark");
    ui.addMachine("env PATH=/absent");
    VERIFY_CONTAINS(ui.text("Error"), "env PATH=/absent");
    QVERIFY(!ui.find<QPushButton>("Run").isEnabled());
    ui.choose("Machine", "Forget");
    const QString working = "env " + qs((programDirectory() / "kernelscope").string());
    ui.addMachine(working);
    QCOMPARE(savedMachines(), QStringList{working});
    QVERIFY(ui.find<QPushButton>("Run").isEnabled());
}

void WindowAnswers::aRecordingIsStoppedAndOpens() {
    if (!std::filesystem::exists(programDirectory() / "../lib" / part::kLibraryName))
        QSKIP("the recorder needs the CUDA toolkit");
    // It writes a part as the injected library would.
    const Path program = scratchFile("program.sh", fmt::format(R"(
        printf '[\n{{"ph":"X","cat":"kernel","name":"k","pid":0,"tid":7,"ts":1,"dur":2}},\n' > "${}/part-0.json"
        echo "<b>$1"
        exec sleep 60)",
                                                               part::kDirectoryVariable));
    const WindowDriver ui;
    ui.click("Record a program…");
    ui.click("Record");
    VERIFY_CONTAINS(ui.text("Recording message"), "Type the command");
    ui.type("Command", "sh " + qs(program.string()) + " 'two words'");
    ui.type("Trace file", qs(scratchPath("stopped.json").string()));
    ui.click("Record", false);
    QTRY_COMPARE_WITH_TIMEOUT(ui.text("Program output"), "<b>two words\n", 20'000);
    ui.click("Stop");
    VERIFY_CONTAINS(ui.text("Recording message"), "signal 2");
    QCOMPARE(ui.text("GPU time"), "2.00 µs");

    ui.click("Close");
    ui.command("Optimize a program");
    VERIFY_CONTAINS(ui.find<QLineEdit>("Command to optimize").text().toStdString(), "program.sh 'two words'");
    QCOMPARE(ui.find<QLineEdit>("Its directory").text().toStdString(), program.parent_path().string());
}

void WindowAnswers::optimizeShowsWhatWasKeptAndDropped() {
    const WindowDriver ui;
    ui.command("Optimize a program");
    ui.type("Command to optimize", "no-such-program");
    ui.click("Optimize");
    VERIFY_CONTAINS(ui.text("Optimize message"), "no-such-program: no such command");

    const KernelGain::Change change{Params::parse("XBLOCK=128,num_warps=4"), Params::parse("XBLOCK=512,num_warps=4")};
    auto& dialog = *ui.window->findChild<OptimizeDialog*>();
    dialog.showResult(
        {.directory = "tuned",
         .before = {{.median = 4e6, .low = 3.97e6, .high = 4.03e6}},
         .after = StepTimes{{.median = 3.6e6, .low = 3.56e6, .high = 3.64e6}},
         .gains = {{"triton_red_fused_native_layer_norm_backward_sum_12", {change}, 9e5, 4e5, 3.8e5, true},
                   {"<b>softmax", {change, change}, 2e5, 1e4, -2e3, false}},
         .skipped = {{"fill", "at its roof"}},
         .kernelsSearched = 2,
         .configsTried = 40});
    ui.settle();
    QCOMPARE(ui.text("Optimize verdict"), "The step went from 4.00 ms to 3.60 ms: 400 µs ± 50.0 µs faster, or 10.0%.");
    QCOMPARE(ui.cell(ui.table("Gains"), 0, "Change"), "XBLOCK 128 → 512");
    QCOMPARE(ui.cell(ui.table("Gains"), 1, "Winner"), "dropped");
    if (const std::string directory = environment("KERNELSCOPE_SCREENSHOTS"); !directory.empty())
        QVERIFY(dialog.grab().save(qs(directory + "/optimize.png")));
}

void WindowAnswers::aTunedDirectoryOpensOnItsResult() {
    const WindowDriver ui;
    ui.drop({dataFile("formats/optimize_v2")});
    VERIFY_CONTAINS(ui.text("Tuning verdict"), "from 1.00 ms to 860 µs");
    VERIFY_CONTAINS(ui.text("Tuning details"), "The search tried 54 configs");
    ui.click("Copy the command");
    VERIFY_CONTAINS(QApplication::clipboard()->text().toStdString(), "optimize_v2 -- ");
}

void WindowAnswers::aDirectoryOfTheFirstVersionShowsItsSearch() {
    const Path search = sharedFile("clinic/llama_search.json.gz");
    SKIP_WITHOUT(search);
    scratchFile("llama/optimize.json", readFile(dataFile("formats/optimize_v1/optimize.json")));
    const WindowDriver ui;
    ui.drop({scratchFile("llama/search.json", readFile(search)).parent_path()});
    DataTable& gains = ui.table("Gain of each kernel");
    QCOMPARE(ui.cell(gains, 2, "Change"), "XBLOCK 512 → 4096, num_warps 8 → 4");
    QCOMPARE(ui.cell(gains, 2, "Speed-up"), "2.23×");
    ui.clickRow(gains, 2);
    ui.settle();
    QCOMPARE(ui.cell(ui.table("Winner and slower config"), 4, "Winner"), "47");
    VERIFY_CONTAINS(ui.text("Why the winner wins"), "has 32,768 blocks");
    ui.click("Show every config");
    // The geometric mean of 1.07, 1.16, 1.08, 1.24, 1.09 and 2.23.
    QCOMPARE(ui.text("Verdict"), "Over 6 cases, the config in use takes 1.26× the time of the best.");
    ui.showTab("Comparison views", "Shapes");
    ui.clickRow(ui.table("Comparison"), 5);
    VERIFY_CONTAINS(ui.text("Reason"), "The config in use takes 2.23× as long as the winner.");
}

#include "window_answers_test.moc"
