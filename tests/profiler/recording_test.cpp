#include "model/core/system/locations.h"
#include "model/io/loading.h"
#include "profiler/record/part_format.h"
#include "profiler/record/step_watch.h"
#include "profiler/record/window_schedule.h"
#include "tests/support/fixtures.h"
#include "tests/support/program.h"
#include "tests/support/recorder.h"

#include <fmt/core.h>

using namespace ks;
using namespace ks::testing;

class Recording : public QObject {
    Q_OBJECT
private slots:
    void windowsWaitForTheLoopAndGrowRare();
    void autotuningIsNotSteady();
    void aKnownLoopNeedsNoWaiting();
    void theProgramIsEndedAfterItsSteps();
    void missingCountersAreOneNoteOrAFailure();
    void aLateStartIsNoLostTimestamp();
    void aForkedChildHasItsOwnPart();
    void nvidiasWheelsComeBeforeTheUsualPlaces();
};
const bool isRecordingRegistered = registerSuite<Recording>();

namespace {

/// Writes a part as the injected library would, and then runs `rest`.
std::vector<std::string> recordOf(std::vector<std::string> options, const std::vector<std::string>& lines,
                                  const char* rest) {
    const Path written = scratchFile("part.json", "[\n" + joined(lines, ",\n") + '\n');
    options.insert(options.begin(), {"record", "-o", scratchPath("steps.json")});
    options.insert(options.end(),
                   {"--", "sh", "-c",
                    fmt::format("cp '{}' \"${}/part-0.json\"; {}", written.string(), part::kDirectoryVariable, rest)});
    return options;
}

std::vector<std::string> loopOf(int steps) {
    std::vector<std::string> lines;
    const auto add = [&](const char* category, const char* name, int process, int us, int lengthUs, int id) {
        lines.push_back(fmt::format(
            R"({{"ph":"X","cat":"{}","name":"{}","pid":{},"tid":7,"ts":{},"dur":{},"args":{{"correlation":{}}}}})",
            category, name, process, us, lengthUs, id));
    };
    for (int step = 1; step <= steps; ++step) {
        add("cuda_runtime", "cudaLaunchKernel", 9, 50'000 * step, 5, step);
        add("kernel", "relax", 0, 50'000 * step + 10, 49'000, step);
        add("cuda_runtime", "cudaDeviceSynchronize", 9, 50'000 * step + 6, 49'010, 0);
    }
    return lines;
}

} // namespace

void Recording::windowsWaitForTheLoopAndGrowRare() {
    constexpr std::int64_t kMs = 1'000'000;
    WindowSchedule schedule;
    std::vector<std::int64_t> windowsMs;
    for (std::int64_t ms = 1; ms < 3'600'000; ms += 25) { // A step of 100 ms: a layer three times, and the loss.
        const std::uint64_t name = ms < 5000 ? ms : ms % 100 == 1 ? 0 : 2;
        schedule.addKernel(name, name, ms * kMs);
        const auto loopNs = schedule.due(ms * kMs);
        if (!loopNs) continue;
        windowsMs.push_back(ms);
        schedule.noteWindow(ms * kMs);
        if (ms > 6000) QCOMPARE(*loopNs, 100 * kMs);
    }
    QVERIFY(windowsMs.at(0) > 5000 && windowsMs[0] < 5500);
    QVERIFY(windowsMs.size() > 3 && windowsMs.size() < 12);
}

void Recording::autotuningIsNotSteady() {
    for (const bool tunes : {false, true}) {
        Program program;
        for (int pass = 0; pass < 400; ++pass) {
            if (tunes && pass % 20 == 0) program.hostCall("cuModuleLoadData");
            program.launch("candidate", 10'000);
            program.synchronise();
        }
        const Interpretation meaning = program.meaning();
        const auto end = endAfterSteps(meaning, {.steadySteps = 10});
        QCOMPARE(end.has_value(), !tunes);
        if (!end) continue;
        const auto later = endAfterSteps(meaning, {.steadySteps = 10, .keepsLaterSteps = true});
        QVERIFY(later && later->deviceNs > end->deviceNs);
    }
}

void Recording::aKnownLoopNeedsNoWaiting() {
    Program program;
    for (int pass = 0; pass < 20; ++pass) {
        program.launch("flush", 100);
        program.launch("softmax", 100);
        program.synchronise();
    }
    const Interpretation meaning = program.meaning();
    QVERIFY(!endAfterSteps(meaning, {.steadySteps = 6}));
    QVERIFY(!endAfterSteps(meaning, {.steadySteps = 6, .knownLoop = {"softmax"}}));
    QVERIFY(endAfterSteps(meaning, {.steadySteps = 6, .knownLoop = {"flush", "softmax"}}));
}

void Recording::theProgramIsEndedAfterItsSteps() {
    SKIP_WITHOUT_RECORDER();
    for (const std::string& launcher : {std::string(), "env " + (programDirectory() / "kernelscope").string()}) {
        std::vector<std::string> options{"--no-counters", "--stop-after-steps", "12"};
        if (!launcher.empty()) options.insert(options.end(), {"--launcher", launcher});
        QCOMPARE(runKernelscope(recordOf(options, loopOf(50), "exec sleep 200")).exitCode, 0);
        const Interpretation meaning(loadTrace(scratchPath("steps.json")));
        QCOMPARE(meaning.steps().size(), 12U);
        QVERIFY(meaning.trace().notes.empty());
    }
}

void Recording::missingCountersAreOneNoteOrAFailure() {
    SKIP_WITHOUT_RECORDER();
    std::vector<std::string> lines = loopOf(3);
    for (const char* status :
         {R"("sampled_device":0,"no_counters":"ask for them")", R"("sampled_device":1,"no_counters":"ask for them")",
          R"("rival":2e9)", R"("no_peer_copies":true)", R"("ended":true)"})
        lines.push_back(fmt::format(R"({{"ph":"M","name":"{}","args":{{{}}}}})", part::kStatusEvent, status));
    QCOMPARE(runKernelscope(recordOf({}, lines, "")).exitCode, 0);
    const auto trace = loadTrace(scratchPath("steps.json"));
    QCOMPARE(trace->notes.size(), 3U);
    VERIFY_CONTAINS(trace->notes[0].message, "took CUPTI's records after 2.00 s");
    VERIFY_CONTAINS(trace->notes[1].message, "Copies between GPUs are missing");
    VERIFY_CONTAINS(trace->notes[2].message, "ask for them");
    QCOMPARE(runKernelscope(recordOf({"--counters"}, lines, "")).exitCode, 3);
    QCOMPARE(runKernelscope(recordOf({"--metrics", "l3"}, lines, "")).exitCode, 2);
}

void Recording::aLateStartIsNoLostTimestamp() {
    SKIP_WITHOUT_RECORDER();
    runKernelscope(recordOf({"--no-counters"},
                            {R"({"ph":"X","cat":"kernel","name":"k","pid":0,"tid":7,"ts":90000000,"dur":5,"args":{}})"},
                            "true"));
    const auto trace = loadTrace(scratchPath("steps.json"));
    QCOMPARE(trace->gpuEvents.size(), 1U);
    QVERIFY(std::ranges::count(trace->notes, "zero_timestamp", &Note::kind) == 0);
}

void Recording::aForkedChildHasItsOwnPart() {
    SKIP_WITHOUT_RECORDER();
    // As the driver would, in a parent and then in its child; a second child leaves without it.
    const char* program = "import ctypes, os, sys\n"
                          "start = ctypes.CDLL(os.environ['CUDA_INJECTION64_PATH']).InitializeInjection\n"
                          "start()\n"
                          "for starts in (True, False):\n"
                          "    if os.fork() == 0: starts and start(); sys.exit()\n"
                          "    assert os.wait()[1] == 0\n";
    const ProgramResult result =
        runKernelscope({"record", "--no-counters", "-o", scratchPath("forked.json"), "--", "python3", "-c", program});
    QCOMPARE(result.exitCode, 0);
    VERIFY_CONTAINS(result.errors, "from 2 processes");
    QVERIFY(!contains(result.errors, "were killed"));
}

void Recording::nvidiasWheelsComeBeforeTheUsualPlaces() {
    SKIP_WITHOUT_RECORDER();
    // With no toolkit named, a program's own CUPTI is taken, though it is of another major version and no library.
    scratchFile("env/lib/python3.12/site-packages/nvidia/cuda_cupti/lib/libcupti.so.12", "-");
    const Path python = scratchFile(
        "env/python", fmt::format("#!/bin/sh\nprintf '\\0%s\\0%s' {} '3.12.1 (main)'", scratchPath("env").string()));
    std::filesystem::permissions(python, std::filesystem::perms::owner_all);
    const ProgramResult result = runProgram(
        "/usr/bin/env", {"CUDA_HOME=", "CUDA_PATH=", programDirectory() / "kernelscope", "doctor", "--python", python});
    VERIFY_CONTAINS(result.output, "libcupti.so.12");
}

#include "recording_test.moc"
