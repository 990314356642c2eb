#include "model/analysis/memory/memory_moment.h"
#include "model/io/loading.h"
#include "tests/app/window_driver.h"

#include <QSlider>

using namespace ks;
using namespace ks::testing;

class WindowMemory : public QObject {
    Q_OBJECT
private slots:
    void anyMomentHasItsBlocksAndItsFreePieces();
    void expandableSegmentsShrinkAndGrow();
    void aRealSnapshotAddsUpAtEveryMoment();
    void aTraceSaysWhatItCannotShow();
};
const bool isWindowMemoryRegistered = registerSuite<WindowMemory>();

namespace {

/// `segments` and `entries` are Python. The address and size of each are in MB, and an entry comes each millisecond.
Path snapshotOf(const std::string& segments, const std::string& entries) {
    Path file = scratchPath(std::string(QTest::currentTestFunction()) + ".pickle");
    const std::string program = fmt::format(R"(
import pickle, sys
M = 10**6
def frames(name): return [dict(filename="model.py", line=1, name=name)]
def block(size, name): return dict(size=size * M, state="active_allocated" if name else "inactive", frames=frames(name))
segments = [dict(device=0, address=at * M, total_size=sum(size for size, _ in blocks) * M, blocks=[block(*one) for one in blocks]) for at, blocks in {}]
entries = [dict(action=action, addr=at * M, size=size * M, time_us=1000 * (i + 1), frames=frames(name)) for i, (action, at, size, name) in enumerate({})]
open(sys.argv[1], "wb").write(pickle.dumps(dict(segments=segments, device_traces=[entries]))))",
                                            segments, entries);
    if (const ProgramResult result = runProgram("/usr/bin/env", {"python3", "-c", program, file}); result.exitCode != 0)
        throw Error("{}", result.errors);
    return file;
}

} // namespace

void WindowMemory::anyMomentHasItsBlocksAndItsFreePieces() {
    const WindowDriver ui;
    ui.drop({snapshotOf(R"([(100, [(30, ""), (20, "b"), (50, "")]), (200, [(60, "")])])",
                        R"([("segment_alloc", 100, 100, ""), ("alloc", 100, 30, "a"), ("alloc", 130, 20, "b"),
                            ("free_completed", 100, 30, "a"), ("segment_alloc", 200, 60, ""), ("alloc", 200, 60, "c"),
                            ("free_completed", 200, 60, "c")])")});
    QCOMPARE(ui.text("Memory at the moment"), "At 5.00 ms: 80.0 MB allocated of 160 MB reserved.");
    QCOMPARE(ui.cell(ui.table("Memory owners"), 0, "Allocated by"), "model.py:1 c");
    ui.showTab("Memory views", "Fragmentation");
    QCOMPARE(ui.text("Fragmentation"), "80.0 MB is reserved and free, and its largest piece is 50.0 MB. 80.0 MB of it "
                                       "shares a segment with live blocks.");
    const auto slide = [&](Qt::Key key, int times) {
        while (times-- > 0) QTest::keyClick(&ui.find<QSlider>("Moment"), key);
        ui.settle();
    };
    slide(Qt::Key_Right, 1);
    VERIFY_CONTAINS(ui.text("Fragmentation"), "140 MB is reserved and free, and its largest piece is 60.0 MB. 80.0 MB");
    slide(Qt::Key_Left, 4);
    QCOMPARE(ui.text("Fragmentation").substr(0, 28), "50.0 MB is reserved and free");
    ui.showTab("Memory views", "Blocks");
    const DataTable& blocks = ui.table("Memory blocks");
    QCOMPARE(blocks.model()->rowCount(), 2);
    QCOMPARE(ui.cell(blocks, 0, "Size") + ' ' + ui.cell(blocks, 0, "Lives for"), "30.0 MB 2.00 ms");
    QCOMPARE(ui.cell(blocks, 1, "Lives for"), qs(Cell().shown(Format::Time)));

    auto& chart = ui.find<QWidget>("Memory chart");
    QTest::mouseClick(&chart, Qt::LeftButton, {}, {chart.width() - 25, chart.height() / 2});
    ui.settle();
    VERIFY_CONTAINS(ui.text("Memory at the moment"), "At 6.00 ms: 20.0 MB");
    ui.click("Go to the peak");
    VERIFY_CONTAINS(ui.text("Memory at the moment"), "At 5.00 ms");
}

void WindowMemory::expandableSegmentsShrinkAndGrow() {
    const MemoryHistory history =
        loadMemorySnapshot(
            snapshotOf(
                R"([(100, [(20, "")]), (140, [(20, "")])])",
                R"([("segment_map", 100, 20, ""), ("segment_map", 120, 40, ""), ("segment_unmap", 120, 20, "")])"))
            .at(0);
    const auto largestAfter = [&](std::size_t change) {
        return fragmentationOf(momentOf(history, change).segments.value()).largestBytes;
    };
    QCOMPARE((std::vector{largestAfter(0), largestAfter(1), largestAfter(2)}), (std::vector{20e6, 60e6, 20e6}));
}

void WindowMemory::aRealSnapshotAddsUpAtEveryMoment() {
    SKIP_WITHOUT(sharedFile("traces/gpt2_train.memory_snapshot.pickle"));
    const MemoryHistory history = loadMemorySnapshot(sharedFile("traces/gpt2_train.memory_snapshot.pickle")).at(0);
    for (std::size_t change = 0; change < history.changes.size(); change += history.changes.size() / 20) {
        const MemoryMoment moment = momentOf(history, change);
        QCOMPARE(moment.totals.allocatedBytes + fragmentationOf(moment.segments.value()).freeBytes,
                 moment.totals.reservedBytes.value());
    }
}

void WindowMemory::aTraceSaysWhatItCannotShow() {
    const WindowDriver ui;
    ui.drop({sampleFile("resnet18_stacks_memory.json.gz")});
    ui.goTo("Memory");
    ui.showTab("Memory views", "Fragmentation");
    VERIFY_CONTAINS(ui.text("Fragmentation"), "A trace does not say where the free memory lies");
    QVERIFY(!ui.shows("Segments"));
}

#include "window_memory_test.moc"
