#include "model/core/system/locations.h"
#include "model/core/system/subprocess.h"
#include "model/io/runs/run_file.h"
#include "model/io/runs/run_import.h"
#include "tests/support/fixtures.h"

#include <QImage>

#include <csignal>

using namespace ks;
using namespace ks::testing;

class CommandLine : public QObject {
    Q_OBJECT
private slots:
    void traceFiguresAgreeAcrossFormats();
    void namesThatAreCutStayApart();
    void badInputExitsWithTwoAndOneMessage();
    void withNoGpuTheCpuIsOffered();
    void benchSavesARunAndATraceThatOpenAgain();
    void interruptKeepsTheRunAndLeavesNoProcess();
    void initWritesAWorkloadThatRuns();
    void theWindowTakesItsOwnScreenshot();
};

const bool isCommandLineRegistered = registerSuite<CommandLine>();

void CommandLine::traceFiguresAgreeAcrossFormats() {
    const std::string file = dataFile("quirks/categories_2021.json");
    const JsonNode summary = runKernelscope({"summary", file, "--json"}).json();
    QCOMPARE(summary["events"].integer(), 15);
    QCOMPARE(summary["gpu"]["time_us"].number(), 141);
    QCOMPARE(summary["steps"].items()[0]["wall_us"].number(), 400);
    QVERIFY(summary["notes"].items().empty());
    const JsonNode copy = runKernelscope({"kernels", file, "--json", "--filter", "^Memcpy", "--peak-gbps", "10"})
                              .json()["kernels"]
                              .items()
                              .at(0);
    QCOMPARE(copy["gbps"].number(), 262144 / 43e3);
    QVERIFY(!copy.find("percent_of_peak")); // The link to the host binds it, and not the device's memory.
    VERIFY_CONTAINS(runKernelscope({"kernels", file, "--csv"}).output,
                    "\nampere_sgemm_128x64_nn,ampere_sgemm_128x64_nn,gemm,1,42,42,");
    VERIFY_CONTAINS(runKernelscope({"summary", file}).output,
                    "Wall time 400 µs | GPU time 141 µs | GPU busy 35.2% | Launches 4 | Steps 1");
    VERIFY_CONTAINS(
        runKernelscope({"summary", file, "--inductor", "--runs", "1", "--wall-ms", "0.282", "--name", "m"}).output,
        "Output for tabulate: m, 0.00%, 0.00%, 0.00%, 0.00%, 50.00%, 50.00%, 0.282ms");
}

void CommandLine::namesThatAreCutStayApart() {
    const std::string table = runKernelscope({"kernels", sampleFile("gpt2_train_inductor.json.gz")}).output;
    for (const char* direction : {"cudnn…flash_bpr", "cudnn…flash_fpr"}) VERIFY_CONTAINS(table, direction);
}

void CommandLine::badInputExitsWithTwoAndOneMessage() {
    const std::string trace = dataFile("quirks/two_devices.json"), empty = dataFile("quirks/empty.json");
    const std::pair<std::vector<std::string>, const char*> cases[] = {
        {{"summary", "absent.json"}, "absent.json: cannot open"},
        {{"kernels", empty}, "empty.json: the file is empty"},
        {{"summary", sampleFile("suite.json")}, "this is a benchmark run"},
        {{"compare", trace}, "two_devices.json: this is Chrome trace JSON, not a benchmark run"},
        {{"bench", trace}, "kernelscope-workload"},
        {{"bench", "nothing"}, "not a built-in workload"},
        {{"kernels", trace, "--filter", "("}, "not a regular expression"},
        {{"summary", trace, "--peak-gbps", "nan"}, "above zero"},
        {{"tune", "gemm", "--backend", "cpu", "--configs", "newer"}, "it has old, new"},
        {{"bench", "suite", "--backend", "cpu", "--only", "zz"}, "no kernel that matches"},
        {{"tune", "gemm", "--backend", "cpu", "-o", "/absent/run.json"}, "/absent/run.json: cannot write"},
        {{"frobnicate"}, "--help"}};
    for (const auto& [arguments, message] : cases) {
        const ProgramResult result = runKernelscope(arguments);
        VERIFY_CONTAINS(result.errors, message);
        QCOMPARE(result.exitCode, 2);
        QCOMPARE(result.output, "");
        QCOMPARE(std::ranges::count(result.errors, '\n'), 1);
    }
}

void CommandLine::withNoGpuTheCpuIsOffered() {
    qputenv("CUDA_VISIBLE_DEVICES", "-1");
    const ProgramResult result = runKernelscope({"bench", "suite", "-k"});
    const JsonNode devices = runKernelscope({"devices", "--json"}).json();
    qunsetenv("CUDA_VISIBLE_DEVICES");
    QCOMPARE(result.exitCode, 3);
    VERIFY_CONTAINS(result.errors, "--backend cpu");
    QVERIFY(devices["devices"].items().at(0)["measured_gbps"].number() > 0 && !devices["why_no_gpu"].text().empty());
}

void CommandLine::benchSavesARunAndATraceThatOpenAgain() {
    const std::string run = scratchPath("bench.json");
    const JsonNode printed = runKernelscope({"bench", "suite", "-k", "-c", "-p", "--only", "^(pointwise|split)",
                                             "--backend", "cpu", "-o", run, "--json"})
                                 .json();
    const JsonNode tuned = printed["runs"].items().at(0)["cases"].items().at(0);
    QCOMPARE(tuned["configs"].items().size(), 4U);
    QCOMPARE(tuned["configs"].items()[0]["samples_us"].items().size(), 30U);
    const JsonNode shown =
        runKernelscope({"compare", run, "--json"}).json()["runs"].items().at(0)["cases"].items().at(0);
    QCOMPARE(shown["best"]["LANES"].integer(), tuned["best"]["LANES"].integer());
    const JsonNode kernel = runKernelscope({"kernels", printed["trace"].text(), "--filter", "add_relu", "--json"})
                                .json()["kernels"]
                                .items()
                                .at(0);
    QCOMPARE(kernel["count"].integer(), 10);
    QCOMPARE(kernel["bytes"].integer(), 10 * 3 * 4 * 1024 * 256);
    VERIFY_CONTAINS(runKernelscope({"compare", run, run}).output, "1.00× as fast");
}

void CommandLine::interruptKeepsTheRunAndLeavesNoProcess() {
    const Path run = scratchPath("interrupted.json"), mark = scratchPath("hang/started");
    scratchFile("hang/k.cpp", "extern \"C\" int creat(const char*, unsigned); void quick() {} void hang() { creat(\"" +
                                  mark.string() + "\", 0600); for (volatile int on = 1; on;) {} }");
    const Path workload =
        scratchFile("hang/w.json", R"({"format": "kernelscope-workload", "version": 1, "backend": "cpu", "buffers": {},
        "kernels": [{"name": "quick", "source": "k.cpp"}, {"name": "hang", "source": "k.cpp"}]})");
    for (const int signal : {SIGINT, SIGKILL}) {
        std::filesystem::remove(mark);
        Subprocess process({programDirectory() / "kernelscope", "tune", workload, "--timeout", "100", "-o", run}, {});
        QTRY_VERIFY_WITH_TIMEOUT(std::filesystem::exists(mark), 60'000);
        QCOMPARE(countEngines(), 1);
        process.signal(signal);
        const std::optional<int> status = process.wait(30);
        QVERIFY(status);
        if (signal == SIGINT) QCOMPARE(describeExit(*status), "exited with code 130");
        QTRY_COMPARE(countEngines(), 0);
        const Run saved = importRun(run);
        QVERIFY(saved.cancelled && !saved.cases[0].configs[0].samplesUs.empty());
    }
}

void CommandLine::initWritesAWorkloadThatRuns() {
    const Path source = scratchFile(
        "own/scale.cpp",
        "extern \"C\" void scale(const float* x, float* y, int n, float a) {\n"
        "    for (int i = 0; i < n; i += UNROLL) for (int j = i; j < i + UNROLL; ++j) y[j] = a * x[j];\n}\n"
        "extern \"C\" void scale_reference(const float* x, float* y, int n, float a) { while (n-- > 0) y[n] = a * "
        "x[n]; }\n");
    QCOMPARE(runKernelscope({"init", source}).exitCode, 0);
    VERIFY_CONTAINS(runKernelscope({"init", source}).errors, "already exists");
    const JsonNode tuned = runKernelscope({"tune", scratchPath("own/scale.workload.json"), "--json"})
                               .json()["runs"]
                               .items()[0]["cases"]
                               .items()
                               .at(0);
    QCOMPARE(tuned["configs"].items().size(), 3U);
    QVERIFY(tuned["configs"].items()[2]["verified"].boolean());
}

void CommandLine::theWindowTakesItsOwnScreenshot() {
    const std::string picture = scratchPath("page.png");
    QCOMPARE(runProgram("kernelscope-ui", {sampleFile("four_streams.json.gz"), "--page", "timeline", "--theme", "dark",
                                           "--size", "1280x720", "--screenshot", picture})
                 .exitCode,
             0);
    QCOMPARE(QImage(qs(picture)).size(), QSize(1280, 720));
    QVERIFY(QImage(qs(picture)).pixelColor(20, 700).lightness() < 60);
    QCOMPARE(runProgram("kernelscope-ui", {"absent.json", "--screenshot", picture}).exitCode, 2);
}

#include "command_line_test.moc"
