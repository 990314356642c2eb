#include "model/core/system/locations.h"
#include "model/io/loading.h"
#include "model/io/runs/run_file.h"
#include "model/trace/profile_rows.h"
#include "tests/app/window_driver.h"
#include "widgets/pages/trace/code/source_view.h"

#include <QComboBox>
#include <QLabel>
#include <QScopeGuard>

using namespace ks;
using namespace ks::testing;

class WindowInside : public QObject {
    Q_OBJECT
private slots:
    void aFindingLeadsIntoItsKernel();
    void oneLaunchIsMeasuredAndAttached();
    void twoConfigsStandSideBySide();
    void aSlowerConfigLeadsToItsStalls();
};
const bool isWindowInsideRegistered = registerSuite<WindowInside>();

namespace {

Path seedReport() { return dataFile("protobuf/seed.ncu-rep"); }

} // namespace

void WindowInside::aFindingLeadsIntoItsKernel() {
    const WindowDriver ui;
    ui.drop({seedReport()});
    QCOMPARE(ui.text("Gain of uncoalesced"), "is what it costs in all"); // A report has no steps.
    ui.click("Line of uncoalesced");
    VERIFY_CONTAINS(ui.text("Cause of the kernel"), "8 times the bytes");
    auto& source = ui.find<SourceView>("Kernel source");
    QVERIFY(source.selected().value().text.contains("in[threadIdx.x * 32]"));
    VERIFY_CONTAINS(ui.text("Line of the kernel"), "32, where 4 would do");

    QTest::keyClick(&source, Qt::Key_Down);
    ui.settle();
    VERIFY_CONTAINS(ui.text("Line of the kernel"), "An instruction of seed.cu:2");
    ui.click("Instructions");
    QVERIFY(source.selected().value().text.startsWith("FCHK"));
}

void WindowInside::oneLaunchIsMeasuredAndAttached() {
    // It stands in for ncu: it says how it was called, and writes the file that follows --export.
    const Path called = scratchPath("ncu/called");
    const Path ncu = scratchFile(
        "ncu/ncu", fmt::format("#!/bin/sh\necho \"$@\" > {}\ncp {} \"$4\"\n", called.string(), seedReport().string()));
    std::filesystem::permissions(ncu, std::filesystem::perms::owner_all);
    const QByteArray path = qgetenv("PATH");
    const auto restore = qScopeGuard([&] { qputenv("PATH", path); });
    qputenv("PATH", QByteArray(ncu.parent_path().c_str()) + ':' + path);

    const WindowDriver ui;
    ui.drop({scratchFile("one_kernel.json", R"json([{"ph":"X","cat":"kernel","name":"seed(float const*, float*, int)",
        "pid":0,"tid":7,"ts":1,"dur":900,"args":{"grid":[1320,1,1],"block":[256,1,1],"registers per thread":16}},
        {"ph":"X","cat":"cuda_runtime","name":"cudaDeviceSynchronize","pid":1,"tid":1,"ts":0,"dur":902}])json")});
    ui.goTo("Kernels");
    ui.showTab("Views of the kernels", "Inside a kernel");
    VERIFY_CONTAINS(ui.text("Cause of the kernel"), "no samples");
    ui.click("Measure one launch with Nsight Compute…");
    ui.type("Command", "true 'two words'");
    ui.type("Trace file", qs(scratchPath("launch.ncu-rep").string()));
    ui.click("Record");
    VERIFY_CONTAINS(readFile(called), "--kernel-name=seed --launch-skip=0 --launch-count=1 true two words");
    QCOMPARE(readFile(scratchPath("launch.ncu-rep")), readFile(seedReport()));
    VERIFY_CONTAINS(ui.text("Cause of the kernel"), "uncoalesced");
}

void WindowInside::twoConfigsStandSideBySide() {
    const std::vector<KernelProfile> profiles = profilesIn(*loadTrace(seedReport()));
    const Config slow{
        .name = "slow", .params = Params::parse("A=1"), .status = status::kOk, .samplesUs = {9}, .profiles = profiles};
    Config fast{
        .name = "fast", .params = Params::parse("A=2"), .status = status::kOk, .samplesUs = {3}, .profiles = profiles};
    fast.profiles[0].launch.computePercent = 80;
    const WindowDriver ui;
    saveRun({.cases = {{.kernel = "seed", .configs = {slow, fast}}}}, scratchPath("two_configs.json"));
    ui.drop({scratchPath("two_configs.json")});
    ui.goTo("Compare");
    ui.showTab("Comparison views", "Inside the configs");
    QMap<int, QString> fromLeft;
    for (const QLabel* label : ui.window->findChildren<QLabel*>("Cause of the kernel"))
        fromLeft[label->mapTo(ui.window.get(), QPoint()).x()] = label->text();
    VERIFY_CONTAINS(fromLeft.first().toStdString(), "near its roof");
    VERIFY_CONTAINS(fromLeft.last().toStdString(), "uncoalesced");
}

void WindowInside::aSlowerConfigLeadsToItsStalls() {
    const std::vector<KernelProfile> profiles = profilesIn(*loadTrace(seedReport()));
    Case benchCase{.kernel = "seed"};
    for (const int us : {3, 5, 7, 9}) {
        const std::string name = fmt::format("A={}", us);
        benchCase.configs.push_back({.name = name,
                                     .params = Params::parse(name),
                                     .status = status::kOk,
                                     .samplesUs = std::vector<double>(5, us),
                                     .profiles = profiles});
    }
    const WindowDriver ui;
    saveRun({.cases = {benchCase}}, scratchPath("four_configs.json"));
    ui.drop({scratchPath("four_configs.json")});
    ui.goTo("Compare");
    ui.showTab("Comparison views", "Configs");
    ui.showTab("Config charts", "Why it wins");
    ui.clickRow(ui.table("Configs"), 3);
    ui.settle();
    VERIFY_CONTAINS(ui.text("Why the winner wins"), "The selected config takes 3.00× as long");
    ui.click("Stalls, side by side");
    VERIFY_CONTAINS(ui.find<QComboBox>("Left kernel").currentText().toStdString(), "A=3");
    VERIFY_CONTAINS(ui.find<QComboBox>("Right kernel").currentText().toStdString(), "A=9");
}

#include "window_inside_test.moc"
