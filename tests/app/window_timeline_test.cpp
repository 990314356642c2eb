#include "tests/app/window_driver.h"
#include "tests/support/fixtures.h"
#include "widgets/timeline/timeline_view.h"
#include "widgets/timeline/track_names.h"

#include <QLabel>

using namespace ks;
using namespace ks::testing;

class WindowTimeline : public QObject {
    Q_OBJECT

private slots:
    void selectingLeavesTheViewAlone();
    void searchCoversArgumentsAndListsItsResults();
    void aRangeSumsKernelsAndSlices();
    void aSliceHasAMenu();
    void gpuRowsLeadAndBookkeepingIsHidden();
    void aKernelLeadsToItsSource();
    void panningReusesPreparedLanes();
};

namespace {

const bool isWindowTimelineRegistered = registerSuite<WindowTimeline>();

enum Event : EventId { kSpan, kFrame, kFirstAdd, kFirstCall, kFirstKernel, kSecondAdd, kSecondCall, kSecondKernel };

/// Two launches of one Triton kernel, from one Python function.
TimelineView& openTwoLaunches(const WindowDriver& ui) {
    const Path code = scratchFile("generated.py", "import triton\n@triton.jit\ndef kernel(x_ptr):\n    pass\n");
    const std::string text = R"j([
{"ph":"X","cat":"Trace","name":"PyTorch Profiler (0)","pid":"Spans","tid":"PyTorch Profiler","ts":0,"dur":1000},
{"ph":"X","cat":"python_function","name":"models/net.py(31): forward","pid":9,"tid":9,"ts":0,"dur":800},
{"ph":"X","cat":"cpu_op","name":"aten::add","pid":9,"tid":9,"ts":100,"dur":100,"args":{"kernel_file":"CODE"}},
{"ph":"X","cat":"cuda_runtime","name":"cudaLaunchKernel","pid":9,"tid":9,"ts":150,"dur":20,"args":{"correlation":1}},
{"ph":"X","cat":"kernel","name":"triton_poi_fused_add_mul_0","pid":0,"tid":7,"ts":200,"dur":200,"args":{"correlation":1}},
{"ph":"X","cat":"cpu_op","name":"aten::add","pid":9,"tid":9,"ts":500,"dur":150,"args":{"tag":"needle"}},
{"ph":"X","cat":"cuda_runtime","name":"cudaLaunchKernel","pid":9,"tid":9,"ts":550,"dur":20,"args":{"correlation":2}},
{"ph":"X","cat":"kernel","name":"triton_poi_fused_add_mul_0","pid":0,"tid":7,"ts":600,"dur":400,"args":{"correlation":2}}])j";
    ui.drop({scratchFile("two_launches.json", replaced(text, "CODE", code.string()))});
    ui.goTo("Timeline");
    return ui.find<TimelineView>("Timeline");
}

void clickEvent(TimelineView& view, EventId event) {
    QTest::mouseClick(view.viewport(), Qt::LeftButton, {}, view.scene().areaOf(event)->center().toPoint());
    WindowDriver::settle();
}

} // namespace

void WindowTimeline::selectingLeavesTheViewAlone() {
    const WindowDriver ui;
    TimelineView& view = openTwoLaunches(ui);
    const auto placeOfKernel = [&] {
        return view.scene().areaOf(kFirstKernel)->translated(view.mapToGlobal(QPointF()));
    };
    const QRectF before = placeOfKernel();
    const QSize size = view.size();
    for (const EventId event : {kFrame, kSecondKernel}) {
        clickEvent(view, event);
        QCOMPARE(view.scene().document.focus().event, event);
        QCOMPARE(placeOfKernel(), before);
        QCOMPARE(view.size(), size);
    }
    QCOMPARE(ui.text("Duration"), "400 µs");
    QCOMPARE(ui.text("Waited in the queue"), "50.0 µs");
    QTest::keyClick(&view, Qt::Key_M);
    ui.settle();
    QCOMPARE(placeOfKernel(), before);
}

void WindowTimeline::searchCoversArgumentsAndListsItsResults() {
    const WindowDriver ui;
    const TimelineView& view = openTwoLaunches(ui);
    ui.type("Search", "NEEDLE");
    QCOMPARE(ui.text("Matches"), "1 match");
    QCOMPARE(ui.cell(ui.table("Search results"), 0, "Start"), "500 µs");
    ui.type("Search", "fused");
    QCOMPARE(ui.table("Search results").model()->rowCount(), 2);
    ui.clickRow(ui.table("Search results"), 1);
    QCOMPARE(view.scene().document.focus().event, kSecondKernel);
    QCOMPARE(ui.text("Matches"), "2 of 2");
}

void WindowTimeline::aRangeSumsKernelsAndSlices() {
    const WindowDriver ui;
    TimelineView& view = openTwoLaunches(ui);
    clickEvent(view, kSecondKernel);
    QTest::keyClick(&view, Qt::Key_M);
    ui.settle();
    QCOMPARE(ui.cell(ui.table("Kernels in range"), 0, "Total"), "400 µs");
    // From 600 µs, the operator runs for 50 more, and its caller for 150 after that.
    const DataTable& slices = ui.table("Slices in range");
    QCOMPARE(ui.cell(slices, 0, "Self"), "150 µs");
    QCOMPARE(ui.cell(slices, 1, "Slice") + ' ' + ui.cell(slices, 1, "Self"), "aten::add 50.0 µs");
}

void WindowTimeline::aSliceHasAMenu() {
    const WindowDriver ui;
    TimelineView& view = openTwoLaunches(ui);
    const TraceDocument& document = view.scene().document;
    clickEvent(view, kSecondKernel);
    ui.chooseFromSliceMenu("What if it were twice as fast");
    QCOMPARE(document.trials().begin()->second.speedups.at(0).factor, 2.0);
    ui.chooseFromSliceMenu("Find all like it");
    QCOMPARE(view.scene().colouring.search->events, std::vector<EventId>({kFirstKernel, kSecondKernel}));
    ui.chooseFromSliceMenu("Go to its launch");
    QCOMPARE(document.focus().event, kSecondCall);
    ui.chooseFromSliceMenu("Go to its kernel");
    ui.chooseFromSliceMenu("Zoom to it");
    QCOMPARE(view.scene().window.range().lengthNs(), 600'000); // A quarter to spare on each side.
    QTest::keyClick(&view, Qt::Key_0);
    clickEvent(view, kFrame);
    ui.chooseFromSliceMenu("Make it the step");
    QCOMPARE(document.meaning().steps().at(0).range.lengthNs(), 800'000);
}

void WindowTimeline::gpuRowsLeadAndBookkeepingIsHidden() {
    const WindowDriver ui;
    TimelineView& view = openTwoLaunches(ui);
    const TimelineScene& scene = view.scene();
    const Trace& trace = scene.document.trace();
    QVERIFY(scene.areaOf(kFirstKernel)->top() < scene.areaOf(kFrame)->top());
    QVERIFY(scene.areaOf(kFirstKernel)->height() > 1.5 * scene.areaOf(kFrame)->height());
    QCOMPARE(shownNameOf(trace, trace.tracks[trace.events.track[kFrame]]), "Main thread");
    clickEvent(view, kFrame);
    QCOMPARE(ui.text("Details title"), "forward  net.py:31");
    QVERIFY(!scene.areaOf(kSpan));
    ui.click("All tracks");
    QVERIFY(scene.areaOf(kSpan));
}

void WindowTimeline::aKernelLeadsToItsSource() {
    const WindowDriver ui;
    TimelineView& view = openTwoLaunches(ui);
    ui.showTab("Timeline details", "Source");
    clickEvent(view, kFirstKernel);
    for (const char* part : {"models/net.py(31): forward", "\nadd\n", "\nmul\n", "aten::add"})
        VERIFY_CONTAINS(ui.text("Kernel origin"), part);
    QVERIFY(ui.text("Kernel source").starts_with("@triton.jit\ndef kernel"));
    clickEvent(view, kSecondKernel);
    QVERIFY(!ui.shows("Kernel source"));
    VERIFY_CONTAINS(ui.text("Kernel origin"), "kernelscope export");
}

void WindowTimeline::panningReusesPreparedLanes() {
    const WindowDriver ui;
    TimelineView& view = openTwoLaunches(ui);
    view.showRange({130'137, 630'911}); // So that no edge lies exactly between two pixels.
    ui.settle();
    const QImage direct = view.viewport()->grab().toImage();
    const QPoint empty = view.viewport()->rect().bottomRight() - QPoint(200, 5);
    for (const int pixels : {-70, 70}) ui.drag(view.viewport(), empty, empty + QPoint(pixels, 0));
    QCOMPARE(view.viewport()->grab().toImage(), direct);
    QCOMPARE(view.lanes().shapes().reused(), 4U); // The stream, and the thread's three.
}

#include "window_timeline_test.moc"
