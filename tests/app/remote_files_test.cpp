#include "app/gui/window/document_bar.h"
#include "model/core/system/locations.h"
#include "model/io/source_text.h"
#include "profiler/process/remote_files.h"
#include "tests/app/window_driver.h"
#include "widgets/pages/trace/code/source_view.h"

#include <QLineEdit>

using namespace ks;
using namespace ks::testing;

class RemoteFiles : public QObject {
    Q_OBJECT
private slots:
    void initTestCase();
    void cleanupTestCase() { qputenv("PATH", m_path); }
    void namesAreReadAsScpReadsThem();
    void everyCommandTakesThem();
    void aFileTravelsCompressedAndOnce();
    void aCopyHasTheSameBytes();
    void aJobFollowsItsDirectory();
    void errorsNameTheFileAsItWasGiven();
    void noPathLeadsOutOfTheCache();
    void oldCopiesMakeRoom();
    void theWindowOpensOneAndItsSource();
    void aFetchCanBeCancelled();

private:
    QByteArray m_path = qgetenv("PATH");
};
const bool isRemoteFilesRegistered = registerSuite<RemoteFiles>();

namespace {

namespace fs = std::filesystem;

/// A host is a directory. What it sends is kept, and the host `slow` never answers.
constexpr const char* kStandInForSsh = R"(#!/bin/sh
test "$1" = slow && exec cat >/dev/null
cd "$(dirname "$0")/../hosts/$1" || exit 255
shift
HOME=$PWD "$@" | tee ../sent)";

Path fileOnHost(const Path& name, const Path& original) { return scratchFile("hosts/gpu1" / name, readFile(original)); }
std::uintmax_t bytesSent() { return fs::file_size(scratchPath("hosts/sent")); }

std::string traceOfKernels(int count) {
    std::string text = "[";
    for (int i = 0; i < count; ++i)
        text += fmt::format(R"({}{{"ph":"X","cat":"kernel","name":"k","pid":0,"tid":7,"ts":{},"dur":5}})",
                            i > 0 ? "," : "", 10 * i);
    return text + ']';
}

std::int64_t kernelsIn(const std::string& name) {
    return runKernelscope({"summary", name, "--json"}).json()["gpu"]["events"].integer();
}

} // namespace

void RemoteFiles::initTestCase() {
    const Path ssh = scratchFile("tools/ssh", kStandInForSsh);
    fs::permissions(ssh, fs::perms::owner_all);
    qputenv(
        "PATH",
        fmt::format("{}:{}:{}", ssh.parent_path().string(), programDirectory().string(), environment("PATH")).c_str());
}

void RemoteFiles::namesAreReadAsScpReadsThem() {
    QCOMPARE(RemotePlace::named("me@gpu-1.lab:runs/a:b.json").value().launcher, "ssh me@gpu-1.lab");
    QCOMPARE(RemotePlace::named("gpu1:runs/a:b.json").value().path, "runs/a:b.json");
    for (const char* name :
         {"trace.json", "./a:b.json", "/a/b:c", "-oProxyCommand=x:y", "a b:c", "gpu1:", "https://x/y"})
        QVERIFY2(!RemotePlace::named(name), name);
    const Path here = scratchFile("here/gpu1:12.json", traceOfKernels(3));
    const ProgramResult result =
        runProgram("/usr/bin/env",
                   {"-C", here.parent_path(), programDirectory() / "kernelscope", "summary", "gpu1:12.json", "--json"});
    QCOMPARE(result.json()["gpu"]["events"].integer(), 3);
}

void RemoteFiles::everyCommandTakesThem() {
    const Path before = sampleFile("block_before.json.gz"), after = sampleFile("block_after.json.gz");
    fileOnHost("runs/a b;$(x).json.gz", before);
    const std::string name = "gpu1:runs/a b;$(x).json.gz";
    for (const char* command : {"kernels", "slices", "operators", "path", "whatif", "lines", "memory"})
        QCOMPARE(runKernelscope({command, name}).output, runKernelscope({command, before}).output);
    QCOMPARE(runKernelscope({"diff", name, after, "--json"}).output,
             runKernelscope({"diff", before, after, "--json"}).output);
    QCOMPARE(runKernelscope({"kernels", "~/runs/a b;$(x).json.gz", "--launcher", "ssh gpu1"}).output,
             runKernelscope({"kernels", before}).output);
    QCOMPARE(runKernelscope({"cut", name, "--from-ms", "0", "-o", scratchPath("part.json")}).exitCode, 0);
    QCOMPARE(runKernelscope({"report", name, "-o", scratchPath("report.html")}).exitCode, 0);

    fileOnHost("run.json", dataFile("formats/run_v1.json"));
    QCOMPARE(runKernelscope({"compare", "gpu1:run.json"}).exitCode, 0);
    for (const char* directory : {"watch_v1", "optimize_v2"}) {
        fs::copy(dataFile("formats") / directory, scratchPath("hosts/gpu1") / directory, fs::copy_options::recursive);
        QCOMPARE(runKernelscope({"summary", fmt::format("gpu1:{}/", directory), "--json"}).output,
                 runKernelscope({"summary", dataFile("formats") / directory, "--json"}).output);
    }
}

void RemoteFiles::aFileTravelsCompressedAndOnce() {
    const Path file = scratchFile("hosts/gpu1/large.json", traceOfKernels(40'000));
    QVERIFY(fs::file_size(file) > 2'000'000);
    QCOMPARE(kernelsIn("gpu1:large.json"), 40'000);
    QVERIFY(bytesSent() > 5000 && bytesSent() < fs::file_size(file) / 10);
    QCOMPARE(kernelsIn("gpu1:large.json"), 40'000);
    QVERIFY(bytesSent() < 1000);
    scratchFile("hosts/gpu1/large.json", traceOfKernels(7));
    QCOMPARE(kernelsIn("gpu1:large.json"), 7);
}

void RemoteFiles::aCopyHasTheSameBytes() {
    const std::string compressed = readFile(sampleFile("slow_training.json.gz"));
    for (const std::size_t size : {std::size_t{0}, compressed.size(), std::size_t{1} << 20, std::size_t{2'500'000}}) {
        std::string bytes;
        while (bytes.size() < size) bytes += compressed;
        bytes.resize(size);
        scratchFile("hosts/gpu1/exact.gz", bytes);
        QVERIFY(readFile(RemoteFetch({"ssh gpu1", "exact.gz"}, {}).copy({})) == bytes);
    }
}

void RemoteFiles::aJobFollowsItsDirectory() {
    for (const char* rank : {"job/0.json", "job/1.json", "job/2.json"})
        fileOnHost(rank, dataFile("quirks/categories_2021.json"));
    scratchFile("hosts/gpu1/job/weights.bin", "not for us");
    const auto ranks = [] { return runKernelscope({"summary", "gpu1:job", "--json"}).json()["ranks"].items().size(); };
    QCOMPARE(ranks(), 3U);
    QVERIFY(!contains(readFile(scratchPath("hosts/sent")), "weights"));
    fs::remove(scratchPath("hosts/gpu1/job/2.json"));
    QCOMPARE(ranks(), 2U);
}

void RemoteFiles::errorsNameTheFileAsItWasGiven() {
    scratchFile("hosts/gpu1/notes.json", "hello");
    const ProgramResult missing = runKernelscope({"summary", "gpu1:none.json"});
    QCOMPARE(missing.errors, "kernelscope: gpu1:none.json: cannot open: No such file or directory\n");
    QCOMPARE(missing.exitCode, 2);
    VERIFY_CONTAINS(runKernelscope({"summary", "gpu1:notes.json"}).errors, "kernelscope: gpu1:notes.json: not a trace");
    const ProgramResult unreachable = runKernelscope({"summary", "gpu9:trace.json"});
    VERIFY_CONTAINS(unreachable.errors, "gpu9:trace.json: `ssh gpu9 kernelscope engine` exited with code 255");
    QCOMPARE(unreachable.exitCode, 3);
}

void RemoteFiles::noPathLeadsOutOfTheCache() {
    for (const char* path : {"/etc/x", "../../etc/x", "/a/../../../etc/x", "//etc/x"})
        QCOMPARE(placeOfCopy("/cache/files", path).string(), "/cache/files/etc/x");
}

void RemoteFiles::oldCopiesMakeRoom() {
    const auto fetch = [](const std::string& name) {
        scratchFile("hosts/gpu1/" + name, traceOfKernels(10'000));
        const ProgramResult result =
            runProgram("/usr/bin/env", {"KERNELSCOPE_TRACE_CACHE_MB=1", programDirectory() / "kernelscope", "summary",
                                        "gpu1:" + name, "--json"});
        return Path(result.json()["source"].text());
    };
    const Path first = fetch("first.json"), second = fetch("second.json");
    QVERIFY(fs::exists(first)); // It may be in use.
    for (const auto& entry : fs::directory_iterator(cacheDirectory() / "remote"))
        fs::last_write_time(entry.path() / "origin", fs::file_time_type::clock::now() - std::chrono::hours(1));
    QVERIFY(fs::exists(fetch("third.json")));
    QVERIFY(!fs::exists(first) && !fs::exists(second));
}

void RemoteFiles::theWindowOpensOneAndItsSource() {
    constexpr const char* kSource = "import torch\nlaunch()\n";
    scratchFile("hosts/gpu1/far.py", kSource);
    const std::string trace = fmt::format(R"([
        {{"ph":"X","cat":"cuda_runtime","name":"cudaLaunchKernel","pid":1,"tid":1,"ts":0,"dur":4,"args":{{"correlation":1,"stack":1}}}},
        {{"ph":"X","cat":"kernel","name":"old_kernel","pid":0,"tid":7,"ts":5,"dur":90,"args":{{"correlation":1}}}},
        {{"ph":"M","name":"kernelscope:frames","pid":0,"tid":0,"args":{{"id":1,"file":"far.py","function":"f","line":2}}}},
        {{"ph":"M","name":"kernelscope:source_files","pid":0,"tid":0,"args":{{"file":"far.py","hash":"{}"}}}}])",
                                          SourceText::of(kSource).hash);
    scratchFile("hosts/gpu1/program.json", trace);
    const WindowDriver ui;
    ui.window->browse();
    ui.answerFileDialog("gpu1:program.json");
    QCOMPARE(ui.documents().tabText(0), "program");
    ui.goTo("Code");
    QCOMPARE(ui.find<SourceView>("Source code").selected().value().text, "launch()");

    scratchFile("hosts/gpu1/program.json", replaced(trace, "old_kernel", "fresh_kernel"));
    ui.goTo("Kernels");
    ui.command("Reload");
    QCOMPARE(ui.documents().count(), 1);
    QCOMPARE(ui.cell(ui.table("Kernels"), 0, "Kernel"), "fresh_kernel");
}

void RemoteFiles::aFetchCanBeCancelled() {
    const WindowDriver ui;
    ui.window->open({"slow:trace.json"});
    QTRY_VERIFY(ui.shows("Fetched so far"));
    VERIFY_CONTAINS(ui.text("Fetching"), "Fetching slow:trace.json");
    ui.click("Cancel");
    QVERIFY(!ui.shows("Fetching") && !ui.shows("Error"));
    QCOMPARE(ui.documents().count(), 0);
    Job::waitForThreads();
}

#include "remote_files_test.moc"
