#include "model/io/runs/run_file.h"
#include "tests/app/window_driver.h"
#include "tests/support/exported_workload.h"
#include "tests/support/fixtures.h"
#include "widgets/common/theme.h"
#include "widgets/tables/cell_delegate.h"

#include <QComboBox>
#include <QFontInfo>
#include <QLineEdit>
#include <QScrollBar>
#include <QTabBar>
#include <QTreeWidget>

using namespace ks;
using namespace ks::testing;

class WindowLook : public QObject {
    Q_OBJECT

private slots:
    void figuresAreTabular();
    void onlyPagesThatApplyAreOffered();
    void theSavingOutlastsTheCounters();
    void theOverviewIsOfOneStep();
    void decidingColumnsStayAndEmptyOnesGo();
    void namesThatAreCutStayApart();
    void manyTabsKeepTheirTitles();
    void theFirstRunOpenedIsTheBaseline();
    void aTallMapOpensOnItsWinner();
    void aSliceHasItsPercentiles();
    void unmarkedLoopsAreDiffedPassWithPass();
    void aDiffIsGroupedAndFiltered();
    void filtersAndAttachmentsComeBack();
};

namespace {

const bool isWindowLookRegistered = registerSuite<WindowLook>();

bool showsColumn(const DataTable& table, const char* title) {
    return !table.isColumnHidden(table.tableModel().columnTitled(title));
}

std::string kernelAt(const char* name, int start, int duration) {
    return fmt::format(R"({{"ph":"X","cat":"kernel","name":"{}","pid":0,"tid":7,"ts":{},"dur":{}}})", name, start,
                       duration);
}

} // namespace

void WindowLook::figuresAreTabular() {
    const WindowDriver ui;
    const QFontMetricsF text(fontOf(TextRole::Body));
    QCOMPARE(text.horizontalAdvance("111"), text.horizontalAdvance("408"));
    QCOMPARE(QFontInfo(fontOf(TextRole::Body)).family(), "Kernelscope Text");
    QVERIFY(QFontInfo(fontOf(TextRole::Code)).family().startsWith("JetBrains Mono"));
}

void WindowLook::onlyPagesThatApplyAreOffered() {
    const WindowDriver ui;
    QCOMPARE(ui.offeredPages().join(' '), "Start Watch Benchmark Compare");
    ui.drop({sampleFile("resnet18_stacks_memory.json.gz")});
    QCOMPARE(ui.offeredPages().join(' '), "Start Overview Kernels Steps Timeline Operators Slices Memory Code Query");
    const std::string verdict = ui.text("Headline");
    ui.drop({scratchFile("bare.json", '[' + kernelAt("k", 0, 5) + ']')});
    QCOMPARE(ui.offeredPages().join(' '), "Start Overview Kernels Steps Timeline Query");
    ui.drop({sampleFile("simulated_job")});
    QCOMPARE(ui.offeredPages().join(' '), "Start Ranks Query");
    QVERIFY(showsColumn(ui.table("Ranks"), "Compute") && !showsColumn(ui.table("Ranks"), "Copies")); // It has none.
    ui.goTo("Start");
    QCOMPARE(ui.find<QTreeWidget>("Recent files").topLevelItem(2)->text(1).toStdString(), verdict);
}

void WindowLook::theSavingOutlastsTheCounters() {
    const WindowDriver ui;
    // With no replay there is no step saving, and this one has every counter.
    ui.drop({sampleFile("train_step_counters.json.gz")});
    ui.goTo("Kernels");
    QVERIFY(showsColumn(ui.table("Kernels"), "Recoverable") && !showsColumn(ui.table("Kernels"), "PCIe out"));
}

void WindowLook::theOverviewIsOfOneStep() {
    std::vector<std::string> events{kernelAt("load_weights", 0, 900)};
    for (int step = 1; step <= 4; ++step) {
        events.push_back(fmt::format(
            R"({{"ph":"X","cat":"user_annotation","name":"ProfilerStep#{}","pid":9,"tid":9,"ts":{},"dur":1000}})", step,
            1000 * step));
        for (const int start : {1000 * step + 100, 1000 * step + 500}) {
            events.push_back(fmt::format(
                R"({{"ph":"X","cat":"cuda_runtime","name":"cudaLaunchKernel","pid":9,"tid":9,"ts":{0},"dur":5,"args":{{"correlation":{0}}}}})",
                start - 10));
            events.push_back(replaced(kernelAt("sgemm", start, 300), "}",
                                      fmt::format(R"(,"args":{{"correlation":{}}}}})", start - 10)));
        }
    }
    const WindowDriver ui;
    ui.drop({scratchFile("steps.json", '[' + joined(events, ",") + ']')});
    QCOMPARE(ui.text("Mean step"), "1.00 ms");
    QCOMPARE(ui.text("GPU time"), "2.40 ms"); // Without the weights, which took over a fifth.
    const DataTable& kernels = ui.table("Top kernels");
    QCOMPARE(kernels.model()->rowCount(), 1);
    QCOMPARE(ui.cell(kernels, 0, "Launches") + ' ' + ui.cell(kernels, 0, "Time"), "2 600 µs");
    auto& parts = ui.find<QWidget>("Category chart");
    for (const char* part : {"Matrix product: 600 µs", "Idle: 400 µs"}) {
        QTest::keyClick(&parts, Qt::Key_Right);
        QCOMPARE(parts.accessibleDescription(), part);
    }
}

void WindowLook::decidingColumnsStayAndEmptyOnesGo() {
    const WindowDriver ui;
    ui.drop({sampleFile("gpt2_train_inductor.json.gz")});
    ui.goTo("Kernels");
    for (const char* title : {"Total", "Memory, of peak", "Bound", "Recoverable"})
        QVERIFY2(showsColumn(ui.table("Kernels"), title), title);
    QCOMPARE(ui.table("Kernels").verticalScrollBar()->value() + ui.table("Kernels").horizontalScrollBar()->maximum(),
             0);
    VERIFY_CONTAINS(ui.text("Kernel notice"), "the host is the limit, so faster kernels would hardly");
    QVERIFY(!showsColumn(ui.table("Kernels"), "Step saving")); // It would be all zeros.
    ui.drop({sampleFile("four_streams.json.gz")});
    ui.goTo("Kernels");
    QVERIFY(showsColumn(ui.table("Kernels"), "Step saving"));
    ui.drop({scratchFile("bare.json", '[' + kernelAt("k", 0, 5) + ']')});
    ui.goTo("Kernels");
    QVERIFY(!showsColumn(ui.table("Kernels"), "GB/s") && !showsColumn(ui.table("Kernels"), "Bound") &&
            ui.shows("Kernel notice"));
    QCOMPARE(ui.text("Kernel notice").find("host is the limit"), std::string::npos);
}

void WindowLook::namesThatAreCutStayApart() {
    const WindowDriver ui;
    ui.drop({sampleFile("gpt2_train_inductor.json.gz")});
    ui.goTo("Kernels");
    const QAbstractItemModel& kernels = *ui.table("Kernels").model();
    const QFontMetrics metrics(fontOf(TextRole::Code));
    const auto shown = [&](int row) {
        const QModelIndex cell = kernels.index(row, 0);
        return fittedName(cell.data().toString(), cell, metrics, 40 * metrics.averageCharWidth()).toStdString();
    };
    // Attention's backward and forward kernels differ only in the middle.
    VERIFY_CONTAINS(shown(0), "cudnn…flash_bpr");
    VERIFY_CONTAINS(shown(1), "cudnn…flash_fpr");
    VERIFY_CONTAINS(shown(2), "nvjet_sm90_tst_");
}

void WindowLook::manyTabsKeepTheirTitles() {
    const WindowDriver ui;
    for (int number = 0; number < 12; ++number)
        ui.drop({scratchFile(fmt::format("training_run_{}.json", number), '[' + kernelAt("k", 0, 5) + ']')});
    const auto& tabs = ui.find<QTabBar>("Documents");
    QCOMPARE(tabs.count(), 12);
    QVERIFY(tabs.tabRect(0).width() > tabs.fontMetrics().horizontalAdvance("training_run_0"));
    QVERIFY(tabs.rect().contains(tabs.tabRect(tabs.currentIndex()).center()));
}

void WindowLook::theFirstRunOpenedIsTheBaseline() {
    const WindowDriver ui;
    ui.drop({sampleFile("gemm_new.json")});
    ui.drop({sampleFile("gemm_old.json"), sampleFile("gemm_new.json")});
    QCOMPARE(ui.find<QComboBox>("Baseline").currentText(), "gemm_old");
}

void WindowLook::aTallMapOpensOnItsWinner() {
    Case search{.kernel = "tiles"};
    for (std::int64_t row = 1; row <= 60; ++row) {
        for (const std::int64_t column : {1, 2}) {
            const auto us = static_cast<double>(1000 * column - row); // The last row is the best.
            const Params params{{"ROW", row}, {"COLUMN", column}};
            search.configs.push_back(
                {.name = params.text(), .params = params, .status = status::kOk, .samplesUs = {us, us, us}});
        }
    }
    saveRun({.cases = {search}}, scratchPath("tall.json"));
    WindowDriver ui;
    ui.drop({scratchPath("tall.json")});
    ui.goTo("Compare");
    ui.choose("Parameter across", "COLUMN");
    ui.choose("Parameter down", "ROW");
    const QScrollBar& scroll = *ui.find<QWidget>("Map of two parameters").findChild<QScrollBar*>();
    QVERIFY(scroll.maximum() > 0);
    QCOMPARE(scroll.value(), scroll.maximum());
}

void WindowLook::aSliceHasItsPercentiles() {
    std::vector<std::string> events;
    for (int length = 1; length <= 101; ++length)
        events.push_back(
            fmt::format(R"({{"ph":"X","name":"work","pid":1,"tid":1,"ts":{},"dur":{}}})", 200 * length, length));
    const WindowDriver ui;
    ui.drop({scratchFile("lengths.json", '[' + joined(events, ",") + ']')});
    ui.goTo("Slices");
    QCOMPARE(ui.cell(ui.table("Slices"), 0, "Mean"), "51.0 µs");
    QCOMPARE(ui.text("Median") + ui.text("90%") + ui.text("99%"), "51.0 µs91.0 µs100 µs");
    QVERIFY(ui.shows("Duration histogram"));
}

void WindowLook::unmarkedLoopsAreDiffedPassWithPass() {
    const auto trace = [](const char* name, int passes, int us) {
        std::vector<std::string> kernels;
        for (int pass = 0; pass < passes; ++pass) {
            kernels.push_back(kernelAt("halo", 400 * pass, 50));
            kernels.push_back(kernelAt("jacobi", 400 * pass + 100, us));
        }
        return scratchFile(name, '[' + joined(kernels, ",") + ']');
    };
    const WindowDriver ui;
    ui.goTo("Compare");
    ui.drop({trace("slow.json", 20, 200), trace("fast.json", 30, 100)});
    VERIFY_CONTAINS(ui.text("Diff verdict"), "250 µs → 150 µs");
}

void WindowLook::aDiffIsGroupedAndFiltered() {
    const auto trace = [](const char* name, int more) {
        return scratchFile(name, '[' +
                                     joined({kernelAt("sgemm_a", 0, 100 + more), kernelAt("sgemm_b", 200, 100 + more),
                                             kernelAt("softmax", 400, 50)},
                                            ",") +
                                     ']');
    };
    const WindowDriver ui;
    ui.goTo("Compare");
    ui.drop({trace("earlier.json", 0), trace("later.json", 40)});
    const DataTable& table = ui.table("Changed kernels");
    QCOMPARE(table.model()->rowCount(), 3);
    ui.choose("Group changes by", "By category");
    QCOMPARE(ui.cell(table, 0, "Kernel") + ' ' + ui.cell(table, 0, "Change"), "Matrix product +80.0 µs");
    ui.type("Filter changes", "_b");
    QCOMPARE(table.model()->rowCount(), 1);
    QCOMPARE(ui.cell(table, 0, "Change"), "+40.0 µs");
}

void WindowLook::filtersAndAttachmentsComeBack() {
    WindowDriver ui;
    ui.drop({sampleFile("block_after.json.gz")});
    ui.type("Step time without the profiler", "2.5");
    ui.choose("Step", "ProfilerStep");
    ui.type("Filter", "triton");
    const std::string launches = ui.text("Launches");
    ui.drop({scratchFile(
        "model.json",
        R"([{"ph":"X","cat":"kernel","name":"twice","pid":0,"tid":7,"ts":1,"dur":2,"args":{"grid":[1,1,1],"block":[64,1,1]}}])")});
    ui.goTo("Kernels");
    ui.click("Attach…");
    ui.answerFileDialog(exportedWorkload() / "workload.json");

    ui.restart();
    QCOMPARE(ui.cell(ui.table("Kernels"), 0, "Source"), "workload");
    ui.window->cycleTabs(1);
    ui.settle();
    QCOMPARE(ui.text("Filter") + ui.text("Step time without the profiler"), "triton2.5");
    QCOMPARE(ui.text("Launches"), launches);
    QCOMPARE(ui.text("Steps"), "1");
}

#include "window_look_test.moc"
