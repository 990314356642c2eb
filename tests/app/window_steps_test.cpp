#include "app/gui/tabs/document_tab.h"
#include "model/core/text/text.h"
#include "tests/app/window_driver.h"
#include "widgets/pages/ranks/rank_timeline.h"
#include "widgets/timeline/timeline_view.h"

#include <QApplication>
#include <QCheckBox>
#include <QMenu>
#include <QSlider>

using namespace ks;
using namespace ks::testing;

class WindowSteps : public QObject {
    Q_OBJECT
private slots:
    void aPhaseFiltersEveryPage();
    void aRangeIsMadeTheStep();
    void theRunIsDrawnAndItsStepChosen();
    void changesAreTried();
    void aGraphNodeIsFollowed();
    void countersLieAboveTheStreams();
    void twoRanksAreComparedFromTheirTimeline();
    void aReportOpensAsItsJob();
    void columnsAreGivenTheirRoles();
};
const bool isWindowStepsRegistered = registerSuite<WindowSteps>();

namespace {

TraceDocument& documentOf(const WindowDriver& ui) {
    ui.goTo("Timeline");
    return const_cast<TraceDocument&>(ui.find<TimelineView>("Timeline").scene().document);
}

EventId firstNamed(const Trace& trace, std::string_view name) {
    EventId id = 0;
    while (trace.nameOf(id) != name || trace.tracks[trace.events.track[id]].kind != TrackKind::Thread) ++id;
    return id;
}

} // namespace

void WindowSteps::aPhaseFiltersEveryPage() {
    SKIP_WITHOUT(sharedFile("traces"));
    const WindowDriver ui;
    ui.drop({sharedFile("traces/recorded_serve.json.gz")});
    QCOMPARE(ui.text("Each token"), "792 µs");
    QVERIFY(ui.shows("First token"));
    ui.goTo("Kernels");
    VERIFY_CONTAINS(ui.text("Kernel scope"), "in 3 prefills"); // And not the loading of its weights.
    ui.goTo("Overview");
    QVERIFY(ui.shows("First token"));
    ui.choose("Phase", "Prefill");
    VERIFY_CONTAINS(ui.text("Headline"), "each prefill");
    QVERIFY(!ui.shows("Each token"));

    QCOMPARE(ui.text("Steps"), "3");
    ui.goTo("Steps");
    ui.showTab("Step tables", "Steps");
    QCOMPARE(ui.table("Step breakdown").model()->rowCount(), 3);
}

void WindowSteps::aRangeIsMadeTheStep() {
    const WindowDriver ui;
    ui.drop({sampleFile("block_after.json.gz")});
    TraceDocument& document = documentOf(ui);
    ui.choose("Step", document.meaning().steps().back().name.c_str());
    document.focusEvent(firstNamed(document.trace(), "load_batch"));
    ui.chooseFromSliceMenu("Make it the step");
    QCOMPARE(document.meaning().steps().at(0).name, "load_batch #1");
    QVERIFY(!document.filter().step);
    ui.click("Use the steps that were found");
    QVERIFY(document.meaning().loop().source == StepSource::Markers);
}

void WindowSteps::theRunIsDrawnAndItsStepChosen() {
    SKIP_WITHOUT(sharedFile("clinic"));
    const WindowDriver ui;
    const Path garbage = sharedFile("clinic/garbage.json.zst");
    ui.drop({garbage});
    const JsonNode summary = runKernelscope({"summary", garbage, "--json"}).json();
    QCOMPARE(ui.text("Headline"), summary["headline"].text());
    QCOMPARE(ui.text("Mean step"), formatTime(1e3 * summary["loop"]["mean_step_us"].number()));
    auto& strip = ui.find<QWidget>("The whole run");
    QTest::keyClick(&strip, Qt::Key_Right);
    VERIFY_CONTAINS(strip.accessibleDescription().toStdString(), "every 10 steps");
    QTest::keyClick(&strip, Qt::Key_Return);
    ui.settle();
    const std::int64_t shownNs = ui.find<TimelineView>("Timeline").scene().window.range().lengthNs();
    QVERIFY(shownNs > 400'000'000 && shownNs < 700'000'000); // One collection.

    ui.drop({sharedFile("clinic/trainer_lora.json.zst")});
    ui.goTo("Overview");
    ui.click("Choose the step");
    const QList<QAction*> choices = ui.find<QMenu>("Candidates for the step").actions();
    QVERIFY(choices.at(0)->isChecked());
    const auto microBatch =
        std::ranges::find_if(choices, [](const QAction* one) { return one->text().contains("486 GPU events"); });
    QVERIFY(microBatch != choices.end());
    (*microBatch)->trigger();
    ui.find<QMenu>("Candidates for the step").close();
    ui.settle();
    const std::size_t count = documentOf(ui).meaning().account().stepCount;
    QVERIFY(count >= 62 && count <= 64); // The program has 16 steps of four micro-batches.
    QVERIFY(ui.shows("Use the steps that were found"));
}

void WindowSteps::changesAreTried() {
    const WindowDriver ui;
    ui.drop({sampleFile("block_after.json.gz")});
    QVERIFY(!ui.shows("Prediction"));
    ui.click("What if host_bound");
    VERIFY_CONTAINS(ui.text("Prediction"), "With 1 change: The step would take");
    ui.goTo("Kernels");
    QTest::keyClick(&ui.find<QSlider>("Kernel speed-up"), Qt::Key_PageUp);
    ui.settle();
    VERIFY_CONTAINS(ui.text("Prediction"), "With 2 changes");
    ui.click("Show the predicted step");
    ui.click("Critical path");
    const TimelineScene& scene = ui.find<TimelineView>("Timeline").scene();
    QVERIFY(scene.outlook->changedStep.lengthNs() < scene.outlook->step.lengthNs() &&
            !scene.predictionArea().isEmpty());
    QVERIFY(scene.spanAt(scene.pathArea().center()) != nullptr);
    ui.click("Dismiss");
    QVERIFY(scene.predictionArea().isEmpty());
    ui.goTo("Overview");
    QVERIFY(!ui.find<QCheckBox>("What if host_bound").isChecked());
}

void WindowSteps::aGraphNodeIsFollowed() {
    SKIP_WITHOUT(sharedFile("traces"));
    const WindowDriver ui;
    ui.drop({sharedFile("traces/recorded_serve.json.gz")});
    TraceDocument& document = documentOf(ui);
    const std::vector<std::uint32_t>& nodeOf = document.meaning().graphs().nodeOf;
    document.focusEvent(document.trace().gpuEvents.at(std::ranges::find(nodeOf, 3) - nodeOf.begin()).event);
    ui.settle();
    auto& details = ui.find<QAbstractScrollArea>("Details");
    details.setFocus();
    for (const Qt::Key key : {Qt::Key_Tab, Qt::Key_Tab, Qt::Key_Return}) QTest::keyClick(&details, key);
    ui.settle();
    QCOMPARE(document.analysis()->summary.gpu.count, 48U);
}

void WindowSteps::countersLieAboveTheStreams() {
    const WindowDriver ui;
    ui.drop({sampleFile("train_step_counters.json.gz")});
    const Trace& trace = documentOf(ui).trace();
    QCOMPARE(trace.tracks[trace.trackOrder.front()].name, "DRAM read, GB/s");
    QVERIFY(trace.tracks[trace.trackOrder.back()].kind == TrackKind::Stream);
    ui.choose("Colouring", "Colour by Tensor cores");
    QVERIFY(ui.find<TimelineView>("Timeline").scene().colouring.metric == kTensorPercent);
}

void WindowSteps::twoRanksAreComparedFromTheirTimeline() {
    const WindowDriver ui;
    ui.drop({sampleFile("simulated_job")});
    ui.showTab("Job tables", "Timeline");
    auto& timeline = static_cast<RankTimeline&>(ui.find<QAbstractScrollArea>("Rank timeline"));
    for (const int rank : {0, 2})
        QTest::mouseClick(timeline.viewport(), Qt::LeftButton, {},
                          {9, timeline.rulerHeight() + rank * timeline.rowHeight() + 3});
    ui.click("Compare the two ranks");
    QVERIFY(ui.window->currentTab()->files().size() == 2 && ui.window->currentTab()->files()[1].contains("2.json"));
}

void WindowSteps::aReportOpensAsItsJob() {
    SKIP_WITHOUT(sharedFile("public/native"));
    const WindowDriver ui;
    ui.drop({sharedFile("public/native/nsys2026_2gpu_after.sqlite.gz")});
    ui.clickRow(ui.table("Ranks"), 1);
    QCOMPARE(documentOf(ui).trace().devices.at(0).id, 1);
    ui.drop({sharedFile("public/native/proton_softmax.hatchet.gz")});
    ui.goTo("Timeline");
    QVERIFY(!ui.shows("Colouring"));
}

void WindowSteps::columnsAreGivenTheirRoles() {
    const WindowDriver ui;
    ui.goTo("Compare");
    ui.drop({scratchFile("roles.csv", "flavour,time_us\n1,20\n2,80\n")});
    QCOMPARE(ui.table("Configs").model()->rowCount(), 2);
    ui.click("Columns…");
    ui.choose("Role of flavour", "shape");
    ui.acceptDialog();
    QCOMPARE(ui.table("Comparison").model()->rowCount(), 2);
    QVERIFY(!ui.shows("Columns…"));
}

#include "window_steps_test.moc"
