#include "model/core/system/locations.h"
#include "model/io/source_text.h"
#include "model/qt/strings.h"
#include "tests/app/window_driver.h"
#include "widgets/common/settings_file.h"
#include "widgets/pages/trace/code/source_view.h"
#include "widgets/pages/trace/trace_page.h"

using namespace ks;
using namespace ks::testing;

class WindowCode : public QObject {
    Q_OBJECT
private slots:
    void aFindingLeadsToItsLine();
    void sourceComesThroughALauncher();
    void theEditorOpensAtTheLine();
    void nothingLeadsAnywhereBeforeThereIsALine();
};
const bool isWindowCodeRegistered = registerSuite<WindowCode>();

namespace {

constexpr const char* kProgram = "import torch\nlaunch()\nlast()\n";

/// One kernel, launched on line 2 of `file`, which held kProgram.
Path traceOfProgram(const std::string& file) {
    return scratchFile("program.json", fmt::format(R"([
        {{"ph":"X","cat":"cuda_runtime","name":"cudaLaunchKernel","pid":1,"tid":1,"ts":0,"dur":4,
          "args":{{"correlation":1,"stack":1}}}},
        {{"ph":"X","cat":"kernel","name":"k","pid":0,"tid":7,"ts":5,"dur":90,"args":{{"correlation":1}}}},
        {{"ph":"M","name":"kernelscope:frames","pid":0,"tid":0,"args":{{"id":1,"file":"{0}","function":"f","line":2}}}},
        {{"ph":"M","name":"kernelscope:source_files","pid":0,"tid":0,"args":{{"file":"{0}","hash":"{1}"}}}}])",
                                                   file, SourceText::of(kProgram).hash));
}

} // namespace

void WindowCode::sourceComesThroughALauncher() {
    // The other machine is another directory, in which alone the trace's relative path leads to a file.
    const auto machineWith = [](const std::string& name, const char* text) {
        const Path directory = scratchFile(name + "/far.py", text).parent_path();
        return qs(fmt::format("env -C {} {}", directory.string(), (programDirectory() / "kernelscope").string()));
    };
    const WindowDriver ui;
    ui.drop({traceOfProgram("far.py")});
    ui.goTo("Code");
    VERIFY_CONTAINS(ui.text("Origin of the source"), "not on this machine");
    ui.addMachine(machineWith("edited", "import torch\nother()\n"));
    VERIFY_CONTAINS(ui.text("Origin of the source"), "has changed since");
    QCOMPARE(ui.find<SourceView>("Source code").selected().value().text, "in f");
    ui.addMachine(machineWith("same", kProgram));
    QCOMPARE(ui.find<SourceView>("Source code").selected().value().text, "launch()");
    QVERIFY(!ui.shows("Open in the editor"));
}

void WindowCode::theEditorOpensAtTheLine() {
    const Path file = scratchFile("my $(program); {line}.py", kProgram), said = scratchPath("said");
    const Path editor =
        scratchFile("editor.sh", fmt::format(R"(printf '%s|' "$@" > {0}~; mv {0}~ {0})", said.string()));
    const WindowDriver ui;
    settings_file::put("editor", qs("sh " + editor.string() + " +{line} {file}"));
    ui.drop({traceOfProgram(file)});
    ui.goTo("Code");
    ui.click("Open in the editor");
    QTRY_VERIFY(std::filesystem::exists(said));
    QCOMPARE(readFile(said), fmt::format("+2|{}|", file.string()));
}

void WindowCode::aFindingLeadsToItsLine() {
    const WindowDriver ui;
    ui.drop({sampleFile("slow_training.json.gz")});
    ui.click("Line of host_bound");
    auto& source = ui.find<SourceView>("Source code");
    QVERIFY(source.selected().value().text.contains("random.standard_normal"));
    VERIFY_CONTAINS(ui.text("Finding of the line"), "works on the host");

    QTest::keyClick(&source, Qt::Key_Down);
    ui.settle();
    QVERIFY(source.selected().value().text.contains(".cuda()"));
    ui.showTab("Line views", "Its kernels");
    QVERIFY(ui.cell(ui.table("Kernels of the line"), 0, "Kernel").startsWith("Memcpy HtoD"));

    ui.clickRow(ui.table("Costliest lines"), 0);
    QCOMPARE(source.selected().value().text.trimmed(), "gc.collect()");
}

void WindowCode::nothingLeadsAnywhereBeforeThereIsALine() {
    const WindowDriver ui;
    ui.drop({sampleFile("slow_training.json.gz")});
    ui.window->showPage(Page::Code); // Its lines are still being counted.
    QVERIFY(ui.shows("Line views") && !ui.shows("On the timeline"));
    // No page's request for no event may reach the trace's columns.
    emit ui.window->findChild<TracePage*>()->eventRequested(kNoEvent);
    ui.settle();
    QVERIFY(ui.shows("Timeline"));
}

#include "window_code_test.moc"
