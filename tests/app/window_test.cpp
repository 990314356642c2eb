#include "app/gui/session/settings.h"
#include "app/gui/tabs/benchmark_tab.h"
#include "app/gui/window/document_bar.h"
#include "model/io/runs/run_file.h"
#include "model/io/runs/run_import.h"
#include "tests/app/window_driver.h"
#include "widgets/common/messages.h"
#include "widgets/timeline/timeline_view.h"

#include <QApplication>
#include <QPlainTextEdit>
#include <QTabBar>
#include <QTextBrowser>

using namespace ks;
using namespace ks::testing;

class Window : public QObject {
    Q_OBJECT
private slots:
    void openFilterSortAndSelect();
    void bandwidthFollowsThePeakAndTheRule();
    void badFilesLeaveWhatIsOpen();
    void aLoadCanBeCancelled();
    void markupInNamesStaysText();
    void theTimelineIsDriven();
    void tracksCollapsePinAndReorder();
    void runSaveAndCompare();
    void runLeavesASavedRunInView();
    void rowsFillInLiveAndCancelKeepsThem();
    void profileOpensAsATrace();
    void versionOneSettingsOpen();
};

const bool isWindowRegistered = registerSuite<Window>();

void Window::openFilterSortAndSelect() {
    const WindowDriver ui;
    QTest::keyClick(ui.window.get(), Qt::Key_O, Qt::ControlModifier);
    ui.answerFileDialog(sampleFile("four_streams.json.gz"));
    QCOMPARE(ui.find<QLabel>("GPU time").text(), "17.6 ms");
    QCOMPARE(ui.find<QLabel>("Launches").text(), "324");
    QVERIFY(settings::recentFiles().front().endsWith("four_streams.json.gz"));

    ui.click("Category chart"); // Its first part.
    DataTable& kernels = ui.table("Kernels");
    ui.choose("Group by", "By category");
    QCOMPARE(kernels.model()->rowCount(), 1);
    QCOMPARE(ui.cell(kernels, 0, "Kernel"), "Other");
    ui.click("Clear category");
    ui.choose("Group by", "By name");
    QCOMPARE(ui.cell(kernels, 0, "Kernel"), "spin_kernel");
    QCOMPARE(ui.cell(kernels, 0, "Total"), "6.07 ms");
    ui.window->resize(1600, 720); // Room for the count.
    ui.settle();
    WindowDriver::clickHeader(kernels, "Count");
    QCOMPARE(ui.cell(kernels, 0, "Count"), "60");
    WindowDriver::clickHeader(kernels, "Count");
    QCOMPARE(ui.cell(kernels, 0, "Count"), "12");

    ui.type("Filter", "XMMA_gemm.*execute_kernel");
    QCOMPARE(kernels.model()->rowCount(), 1);
    WindowDriver::clickRow(kernels, 0);
    QVERIFY(ui.shows("Duration histogram"));
    VERIFY_CONTAINS(ui.find<QTextBrowser>("Details").toPlainText().toStdString(), "Registers");
    VERIFY_CONTAINS(ui.find<QTextBrowser>("Details").toPlainText().toStdString(),
                    "warpsize1x4x1_ffma_aligna4_alignc4_execute_kernel__5x_cublas");
    ui.type("Filter", "no such kernel");
    QVERIFY(ui.shows("Clear the filter"));
    ui.click("Back");
    QVERIFY(kernels.model()->rowCount() > 3);
}

void Window::bandwidthFollowsThePeakAndTheRule() {
    const WindowDriver ui;
    ui.drop({dataFile("quirks/categories_2021.json")}); // Its copy moves 262144 bytes in 43 us.
    ui.goTo("Kernels");
    ui.choose("Group by", "By name");
    const TableModel& model = ui.table("Kernels").tableModel();
    const auto grade = [&](int row, const char* column) {
        return model.styleAt(model.index(row, model.columnTitled(column))).grade;
    };
    ui.type("Peak bandwidth", "6.0964");
    QCOMPARE(ui.cell(ui.table("Kernels"), 0, "Memory, of peak"), "–"); // The link to the host binds it.
    QCOMPARE(ui.cell(ui.table("Kernels"), 1, "GB/s"), "–");
    ui.choose("Bandwidth colouring", "Inductor");
    QCOMPARE(grade(0, "GB/s"), Grade::Bad);
}

void Window::badFilesLeaveWhatIsOpen() {
    const WindowDriver ui;
    ui.drop({dataFile("quirks/two_devices.json"), dataFile("quirks/truncated.json")});
    ui.drop({dataFile("quirks/empty.json"), dataFile("quirks/not_a_trace.json"), "/absent/<b>.json"});
    const std::string message = ui.find<Banner>("Error").message().toStdString();
    for (const char* part : {"empty.json: the file is empty", "not_a_trace.json: not a trace", "<b>.json: cannot open"})
        VERIFY_CONTAINS(message, part);
    QCOMPARE(ui.find<QTabBar>("Documents").count(), 2);
    QCOMPARE(ui.find<QLabel>("Launches").text(), "2");
    ui.click("Show notes");
    VERIFY_CONTAINS(ui.find<QPlainTextEdit>("Notes").toPlainText().toStdString(), "cut short");
}

void Window::aLoadCanBeCancelled() {
    const WindowDriver ui;
    ui.window->open({qs(sampleFile("gpt2_train_inductor.json.gz").string())}, {}, [&] {
        QVERIFY(ui.shows("Loading"));
        ui.click("Cancel", false);
    });
    ui.settle();
    QVERIFY(ui.shows("Samples") && !ui.shows("Error") && !ui.shows("Documents"));
}

void Window::markupInNamesStaysText() {
    const WindowDriver ui;
    ui.drop({scratchFile("markup.json",
                         R"([{"ph":"X","cat":"kernel","name":"<img src=x><b>k","pid":0,"tid":7,"ts":1,"dur":2}])")});
    ui.goTo("Kernels");
    const QAbstractItemModel* model = ui.table("Kernels").model();
    VERIFY_CONTAINS(model->index(0, 0).data(Qt::ToolTipRole).toString().toStdString(), "&lt;img src=x&gt;");
    VERIFY_CONTAINS(ui.find<QTextBrowser>("Details").toPlainText().toStdString(), "<img src=x><b>k");
}

void Window::theTimelineIsDriven() {
    const WindowDriver ui;
    ui.drop({dataFile("quirks/categories_2021.json")});
    ui.goTo("Timeline");
    auto& view = ui.find<TimelineView>("Timeline");
    const TimelineScene& scene = view.scene();
    constexpr EventId kOperator = 4, kGemm = 6;
    const auto centreOf = [&](EventId event) { return scene.areaOf(event)->center().toPoint(); };
    QCOMPARE(view.viewport()->grab().toImage().pixel(static_cast<int>(scene.areaOf(kGemm)->left()) + 2,
                                                     centreOf(kGemm).y()) &
                 0xFFFFFF,
             0x4c8dffU);
    VERIFY_CONTAINS(scene.toolTipAt(centreOf(kGemm)), "ampere_sgemm_128x64_nn\n42.000 µs");

    const QPoint cursor = centreOf(kGemm);
    const std::int64_t underCursor = scene.window.timeAt(cursor.x()), whole = scene.window.range().lengthNs();
    QWheelEvent wheel(cursor, cursor, {}, {0, 360}, Qt::NoButton, {}, Qt::NoScrollPhase, false);
    QApplication::sendEvent(view.viewport(), &wheel);
    QVERIFY(scene.window.range().lengthNs() < whole / 2 &&
            std::abs(scene.window.timeAt(cursor.x()) - underCursor) <= 1);
    ui.drag(view.viewport(), cursor, cursor - QPoint(50, 0));
    QVERIFY(std::abs(scene.window.timeAt(cursor.x() - 50) - underCursor) <= 1);
    for (const auto& [key, pans, sign] :
         {std::tuple{Qt::Key_D, true, 1}, {Qt::Key_A, true, -1}, {Qt::Key_W, false, -1}, {Qt::Key_S, false, 1}}) {
        const TimeRange before = scene.window.range();
        QTest::keyClick(&view, key);
        QVERIFY(sign * (pans ? scene.window.range().beginNs - before.beginNs
                             : scene.window.range().lengthNs() - before.lengthNs()) >
                0);
    }

    QTest::mouseClick(view.viewport(), Qt::LeftButton, {}, centreOf(kGemm));
    ui.settle();
    QCOMPARE(scene.arrows.size(), 2U);
    QCOMPARE(scene.arrows.back().from, kOperator);
    VERIFY_CONTAINS(ui.find<QTextBrowser>("Details").toPlainText().toStdString(), "[216, 1, 1]");
    QTest::keyClick(&view, Qt::Key_F);
    QCOMPARE(scene.window.range().lengthNs(), 63'000);
    QTest::keyClick(&view, Qt::Key_Escape);
    QTest::keyClick(&view, Qt::Key_0);

    ui.type("Search", "cudaLaunchKernel");
    ui.click("Next match");
    QCOMPARE(scene.document.focus().event, kOperator + 1);
    ui.click("Previous match");
    QCOMPARE(ui.find<QLabel>("Matches").text(), "2 of 2");

    ui.drag(view.viewport(), centreOf(kGemm), centreOf(kGemm) + QPoint(10, 0), Qt::ShiftModifier);
    QCOMPARE(ui.table("Kernels in range").model()->rowCount(), 1);
    ui.goTo("Overview");
    QCOMPARE(ui.find<QLabel>("GPU time").text(), "42.0 µs");
}

void Window::tracksCollapsePinAndReorder() {
    const WindowDriver ui;
    ui.drop({dataFile("quirks/categories_2021.json")});
    ui.goTo("Timeline");
    auto& view = ui.find<TimelineView>("Timeline");
    const TimelineScene& scene = view.scene();
    const auto& rows = scene.layout.scrollingRows(); // The GPU and its stream, then the process and its thread.
    const auto header = [&](int row) { return QPoint(60, scene.topOf(rows.at(row)) + 8); };
    const TrackId stream = rows[1].track, thread = rows[3].track;
    QCOMPARE(rows[3].lanes, 3U);
    QTest::mouseClick(view.viewport(), Qt::LeftButton, {}, header(3));
    QCOMPARE(rows[3].lanes, 1U);
    ui.drag(view.viewport(), header(2), header(0));
    QCOMPARE(rows[1].track, thread);
    QTest::mouseClick(view.viewport(), Qt::LeftButton, {}, scene.pinButton(rows[3]).center());
    QCOMPARE(scene.layout.pinnedRows().at(0).track, stream);
    QTest::mouseClick(view.viewport(), Qt::LeftButton, {}, scene.stepArea().center());
    QCOMPARE(scene.document.filter().step, 0U);
    ui.goTo("Slices");
    QCOMPARE(ui.cell(ui.table("Slices"), 0, "Self"), "344 µs");
}

void Window::runSaveAndCompare() {
    qputenv("CUDA_VISIBLE_DEVICES", "-1");
    const WindowDriver ui;
    ui.goTo("Benchmark");
    VERIFY_CONTAINS(ui.find<Banner>("Device notice").message().toStdString(), "run on the CPU");
    ui.choose("Workload", "gemm");
    for (const std::string list : {"old", "new"}) {
        ui.choose("Config list", qs(list));
        ui.click("Run");
        QCOMPARE(ui.table("Results").model()->rowCount(), 6);
        QCOMPARE(ui.cell(ui.table("Results"), 5, "Result"), "verified");
        ui.click("Save…");
        ui.answerFileDialog(scratchPath(list + ".json"));
        QCOMPARE(importRun(scratchPath(list + ".json")).cases.at(0).configs.size(), list == "old" ? 19U : 17U);
    }
    ui.click("Compare");
    ui.drop({scratchPath("old.json")});
    QCOMPARE(ui.table("Comparison").model()->rowCount(), 6);
    ui.choose("Baseline", "old");
    QVERIFY(ui.find<QLabel>("Verdict").text().startsWith("new is "));
    ui.showTab("Comparison views", "Runs");
    QCOMPARE(ui.table("Runs").model()->rowCount(), 2);
    qunsetenv("CUDA_VISIBLE_DEVICES");
}

void Window::runLeavesASavedRunInView() {
    const WindowDriver ui;
    scratchFile("again/k.cpp", "void quick() {}");
    ui.drop({scratchFile("again/w.json", R"({"format": "kernelscope-workload", "version": 1, "backend": "cpu",
        "buffers": {}, "kernels": [{"name": "quick", "source": "k.cpp"}]})")});
    ui.click("Run");
    ui.click("Save…");
    ui.answerFileDialog(scratchPath("again/first.json"));
    const std::string saved = readFile(scratchPath("again/first.json"));
    ui.click("Run");
    const std::vector<BenchmarkTab*> tabs = ui.documents().tabsOfKind<BenchmarkTab>();
    QCOMPARE(tabs.size(), 2U);
    QCOMPARE(tabs[0]->run()->source, scratchPath("again/first.json").string());
    QVERIFY(tabs[1]->isVisible() && tabs[1]->run()->source != tabs[0]->run()->source);
    QCOMPARE(readFile(scratchPath("again/first.json")), saved);
}

void Window::rowsFillInLiveAndCancelKeepsThem() {
    const WindowDriver ui;
    scratchFile("slow/k.cpp", "void quick() {} void hang() { for (volatile int on = 1; on;) {} }");
    ui.drop({scratchFile("slow/w.json",
                         R"({"format": "kernelscope-workload", "version": 1, "backend": "cpu", "buffers": {},
        "kernels": [{"name": "quick", "source": "k.cpp"}, {"name": "hang", "source": "k.cpp"}]})")});
    QVERIFY(!ui.shows("Results")); // Opening runs nothing.
    ui.click("Run", false);
    QTRY_VERIFY_WITH_TIMEOUT(ui.shows("Results") && ui.cell(ui.table("Results"), 0, "Result") == "unverified", 60'000);
    QVERIFY(ui.shows("Benchmark progress"));
    ui.click("Cancel");
    QCOMPARE(ui.cell(ui.table("Results"), 0, "Result"), "unverified");
    QCOMPARE(ui.cell(ui.table("Results"), 0, "Result", ui.table("Results").model()->index(1, 0)), "cancelled");
    QCOMPARE(countEngines(), 0);

    ui.click("Run", false);
    // A child that the engine has just forked looks like a second one.
    QTRY_VERIFY_WITH_TIMEOUT(countEngines() >= 1, 60'000);
    ui.window->closeCurrentTab();
    QTRY_COMPARE(countEngines(), 0);
}

void Window::profileOpensAsATrace() {
    const WindowDriver ui;
    ui.goTo("Benchmark");
    ui.choose("Run on", "CPU");
    ui.click("Profile");
    QCOMPARE(ui.find<QLabel>("Steps").text(), "10");
    QCOMPARE(ui.find<QLabel>("Launches").text(), "80");
}

void Window::versionOneSettingsOpen() {
    scratchFile("config/kernelscope/window.ini", readFile(dataFile("formats/window_v1.ini")));
    QCOMPARE(settings::theme(), "dark");
    QCOMPARE(settings::recentFiles(), QStringList({"/data/a.json", "/data/b, c.json"}));
}

#include "window_test.moc"
