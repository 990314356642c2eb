#include "app/gui/tabs/document_tab.h"
#include "model/io/watch_files.h"
#include "model/run/config_text.h"
#include "profiler/record/part_format.h"
#include "tests/app/window_driver.h"
#include "tests/support/recorder.h"
#include "widgets/pages/watch/step_line.h"

#include <QCheckBox>

using namespace ks;
using namespace ks::testing;

class WindowWatch : public QObject {
    Q_OBJECT
private slots:
    void aHistoryLeadsToItsCaptures();
    void aLongChartKeepsItsSpikesAndPauses();
    void aWatchOutlivesTheWindow_data();
    void aWatchOutlivesTheWindow();
    void aGraphsKernelsAreTracedOnRequest();
    void whatIsNoWatchIsNotJoined();
};
const bool isWindowWatchRegistered = registerSuite<WindowWatch>();

void WindowWatch::aHistoryLeadsToItsCaptures() {
    const WindowDriver ui;
    ui.drop({dataFile("formats/watch_v1")});
    VERIFY_CONTAINS(ui.text("State of the watch"), "typically of 10.0 ms");
    QVERIFY(!ui.shows("Capture the next steps"));
    QCOMPARE(ui.offeredPages(), QStringList({"Start", "Watch", "Query"}));
    ui.clickRow(ui.table("Captures"), 0);
    ui.settle();
    QVERIFY(ui.window->currentTab()->files().front().endsWith("capture-1.json.zst"));
    QCOMPARE(ui.window->currentTab()->page(), Page::Steps);
    VERIFY_CONTAINS(ui.text("News"), "Step 150 took 410 ms, not 10.0 ms");
}

void WindowWatch::aLongChartKeepsItsSpikesAndPauses() {
    constexpr std::int64_t kMs = 1'000'000;
    std::vector<WatchedStep> steps;
    for (std::int64_t i = 0, startNs = 0; i < 20'000; ++i) {
        if (i == 7001 || i == 15'003) startNs += 6000 * kMs;
        steps.push_back({.startNs = startNs, .durationNs = (i == 7002 ? 90 : 10) * kMs});
        startNs = steps.back().endNs();
    }
    const XyPlot::Line line = lineOfSteps("Step", Qt::blue, steps, &WatchedStep::durationNs);
    QVERIFY(line.x.size() <= 4000 && std::ranges::is_sorted(line.x));
    QCOMPARE(std::ranges::count_if(line.y, [](double y) { return qIsNaN(y); }), 2);
    QCOMPARE(line.y.count(90e6), 1);
}

void WindowWatch::aWatchOutlivesTheWindow_data() {
    QTest::addColumn<QString>("launcher");
    QTest::newRow("here") << QString();
    QTest::newRow("launched") << "env " + qs((programDirectory() / "kernelscope").string());
}

void WindowWatch::aWatchOutlivesTheWindow() {
    SKIP_WITHOUT_RECORDER();
    constexpr int kPatienceMs = 60'000;
    QFETCH(const QString, launcher);
    const Path directory = scratchPath(std::string("it's a watch ") + QTest::currentDataTag());
    WindowDriver ui;
    const auto fillDialog = [&] {
        ui.command("Watch a long run");
        if (!launcher.isEmpty()) ui.addMachine(launcher);
        ui.type("Directory of the watch", qs(directory.string()));
    };
    fillDialog();
    ui.type("Command to watch",
            qs(shellLine(simulatedProgram({"--steps", "300", "--until-file", scratchPath("never"), "loader@200"}))));
    ui.click("Start the watch");
    QTRY_COMPARE_WITH_TIMEOUT(ui.table("Captures").model()->rowCount(), 1, kPatienceMs);
    const std::string before = ui.text("State of the watch");
    QTRY_VERIFY_WITH_TIMEOUT(ui.text("State of the watch") != before, kPatienceMs);

    ui.restart();
    fillDialog();
    ui.click("Join the watch");
    VERIFY_CONTAINS(ui.text("State of the watch"), "The program is running");
    ui.clickRow(ui.table("Captures"), 0);
    ui.settle();
    QCOMPARE(readFile(ui.window->currentTab()->files().front().toStdString()),
             readFile(directory / "capture-1.json.zst"));

    ui.window->showPage(Page::Watch);
    ui.click("Stop the program…");
    ui.click("Stop it");
    QTRY_VERIFY_WITH_TIMEOUT(contains(ui.text("State of the watch"), "signal 2"), kPatienceMs);
    VERIFY_CONTAINS(readFile(directory.string() + ".log"), "started");
}

void WindowWatch::aGraphsKernelsAreTracedOnRequest() {
    SKIP_WITHOUT_RECORDER();
    for (const bool isAsked : {false, true}) {
        const WindowDriver ui;
        const std::string directory = scratchPath(isAsked ? "graph kernels" : "whole graphs");
        ui.command("Watch a long run");
        ui.type("Directory of the watch", qs(directory));
        ui.type("Command to watch", "env");
        if (isAsked) QTest::keyClick(&ui.find<QCheckBox>("Graph kernels"), Qt::Key_Space);
        ui.click("Start the watch");
        QTRY_VERIFY_WITH_TIMEOUT(contains(readFile(directory + ".log"), part::kSocketVariable), 60'000);
        QCOMPARE(contains(readFile(directory + ".log"), part::kWholeGraphsVariable), !isAsked);
    }
}

void WindowWatch::whatIsNoWatchIsNotJoined() {
    const WindowDriver ui;
    ui.goTo("Watch");
    ui.click("Start or join a watch…");
    ui.type("Directory of the watch", qs(dataFile("formats").string()));
    ui.click("Join the watch");
    VERIFY_CONTAINS(ui.text("Watch message"), "is not the directory of a watch");
    ui.type("Command to watch", "true");
    ui.click("Start the watch");
    VERIFY_CONTAINS(ui.text("Watch message"), "is there already");
}

#include "window_watch_test.moc"
