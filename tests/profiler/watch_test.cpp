#include "model/core/system/subprocess.h"
#include "model/io/loading.h"
#include "model/io/watch_files.h"
#include "profiler/watch/tracing_turns.h"
#include "tests/support/recorder.h"

#include <sys/wait.h>

#include <csignal>

using namespace ks;
using namespace ks::testing;

class Watching : public QObject {
    Q_OBJECT
private slots:
    void init();
    void rareFaultsAreExplainedOnTheirLines();
    void likeFaultsAreCounted();
    void aLoopIsFoundThoughItIsNeverSteady();
    void healthyProgramsGiveNoCapture();
    void driftsAreReported();
    void aLaunchBoundProgramIsToldTheDrag();
    void memoryRunsOutAndTheProgramDies();
    void memoryThatRunsOutCountsByItsOwnTime();
    void aRecorderThatGivesUpIsNoHang();
    void aCaptureHoldsEveryRank();
    void aRankThatLagsIsAwaited();
    void turnsKeepToTheShare();
    void pausesAreNeitherSlowStepsNorHangs();
    void capturesCanBeAskedFor();
    void aProgramWithNoGpuPassesThrough();
    void theProgramOutlivesItsWatch();
    void aFullDiskCostsOnlyWhatDoesNotFit();
    void theDirectoryStaysUnderItsLimit();
    void nothingIsReplaced();
    void theFirstVersionOpens();
};
const bool isWatchingRegistered = registerSuite<Watching>();

namespace {

Path watchDirectory() { return scratchPath(QTest::currentTestFunction()); }

std::vector<std::string> watchOf(const std::vector<std::string>& simulation, std::vector<std::string> options = {}) {
    options.insert(options.begin(), {"watch", "-o", watchDirectory()});
    options.emplace_back("--");
    std::ranges::copy(simulatedProgram(simulation), std::back_inserter(options));
    return options;
}

WatchHistory watched(const std::vector<std::string>& simulation) {
    std::filesystem::remove_all(watchDirectory());
    if (const ProgramResult result = runKernelscope(watchOf(simulation)); result.output.empty())
        throw Error("{}", result.errors);
    return loadWatch(watchDirectory());
}

/// A line for each event.
std::string eventsOf(const WatchHistory& history) {
    std::string text;
    for (const WatchEvent& event : history.events)
        text += fmt::format("{} on line {} x{}\n", event.kind, event.line, event.count);
    return text;
}

/// A watch that goes on in real time until its test lets it end.
struct RunningWatch {
    explicit RunningWatch(std::vector<std::string> simulation, std::vector<std::string> options = {}) {
        simulation.insert(simulation.end(), {"--until-file", end});
        options.emplace_back("--no-counters");
        std::vector<std::string> words = watchOf(simulation, options);
        words.insert(words.begin(), programDirectory() / "kernelscope");
        process.emplace(words, Subprocess::Options{.ownGroup = true});
    }
    static bool hasSteps() { return isWatchDirectory(watchDirectory()) && !loadWatch(watchDirectory()).steps.empty(); }

    Path end = watchDirectory().string() + ".end";
    std::optional<Subprocess> process;
};

constexpr int kWatchPatienceMs = 60'000;

} // namespace

void Watching::init() { SKIP_WITHOUT_RECORDER(); }

void Watching::rareFaultsAreExplainedOnTheirLines() {
    // The simulation outruns the clock, so it lets the watch find its loop first.
    const WatchHistory history =
        watched({"--steps", "5000", "--awaits", watchDirectory() / "steps-1.csv", "collection@900", "compilation@1700",
                 "loader@2500", "rival@3300", "rival@3301", "hang@4100"});
    QCOMPARE(eventsOf(history), "garbage_collection on line 20 x1\nrecompilation on line 30 x1\n"
                                "data_loading on line 40 x1\nslow_gpu on line 0 x1\nhang on line 50 x1\n");
    VERIFY_CONTAINS(history.events[0].message, "Step 900 took 210 ms, not 10.0 ms");
    VERIFY_CONTAINS(history.events[0].message, "`train.py:20` collects garbage");
    VERIFY_CONTAINS(history.events[3].message, "the same kernels ran for 180 ms, not 9.00 ms");
    QVERIFY(history.steps.size() > 4990 && history.steps.size() <= 5000);
    const WatchedStep& usual = history.steps[100];
    QCOMPARE(std::tuple(usual.durationNs, usual.busyNs, usual.launches, usual.memoryBytes),
             std::tuple(10'000'000, 9'000'000, 3, 1'000'000'000));
    QCOMPARE(history.ending, "exited with code 0");

    // Each is an ordinary trace, with usual steps before the moment.
    for (const WatchEvent& event : history.events) {
        const std::size_t kernels = loadTrace(watchDirectory() / event.trace)->gpuEvents.size();
        QVERIFY2(kernels >= 20 && kernels <= 45, event.kind.c_str());
    }
    VERIFY_CONTAINS(runKernelscope({"summary", watchDirectory() / history.events[2].trace}).output, "train.py:40");
    VERIFY_CONTAINS(runKernelscope({"summary", watchDirectory()}).output, "typically of 10.0 ms");
    VERIFY_CONTAINS(
        runKernelscope({"sql", watchDirectory(), "SELECT 'slow ' || count(*) FROM steps WHERE duration_ns > 1e8"})
            .output,
        "slow 6");
}

void Watching::likeFaultsAreCounted() {
    const WatchHistory history = watched({"loader@200", "loader@400", "collection@500", "loader@600"});
    QCOMPARE(eventsOf(history), "data_loading on line 40 x3\ngarbage_collection on line 20 x1\n");
    QVERIFY(!holdsAnything(watchDirectory() / "capture-3.json.zst"));
}

void Watching::aLoopIsFoundThoughItIsNeverSteady() {
    std::vector<std::string> compiling{"--steps", "600"};
    for (int step = 30; step <= 600; step += 30) compiling.push_back(fmt::format("compilation@{}", step));
    QCOMPARE(eventsOf(watched(compiling)), "recompilation on line 30 x20\n");
    QVERIFY(watched({"--steps", "40"}).steps.size() > 35);
}

void Watching::healthyProgramsGiveNoCapture() {
    const std::vector<std::string> programs[] = {{"--steps", "3000"},
                                                 {"--steps", "3000", "--serves", "hang@2000"},
                                                 {"--steps", "3000", "evaluation@1000", "evaluation@2000"}};
    for (const auto& program : programs) {
        const WatchHistory history = watched(program);
        QVERIFY(history.steps.size() > 2900);
        QCOMPARE(eventsOf(history), "");
    }
    QCOMPARE(eventsOf(watched({"--serves", "collection@600"})), "garbage_collection on line 20 x1\n");
}

void Watching::driftsAreReported() {
    QCOMPARE(eventsOf(watched({"--steps", "2500", "--drifts"})),
             "memory_drift on line 0 x1\ntime_drift on line 0 x1\n");
}

void Watching::memoryRunsOutAndTheProgramDies() {
    const WatchHistory history = watched({"memory@700", "kill@701"});
    QCOMPARE(eventsOf(history), "out_of_memory on line 60 x1\ndeath on line 10 x1\n");
    VERIFY_CONTAINS(history.ending, "signal 9");
    QVERIFY(loadTrace(watchDirectory() / history.events[1].trace)->gpuEvents.size() >= 20);
}

/// Both come before the watch knows the loop, and only the first is a library's trial.
void Watching::memoryThatRunsOutCountsByItsOwnTime() {
    QCOMPARE(eventsOf(watched({"memory@1", "memory@10"})), "out_of_memory on line 60 x1\n");
}

void Watching::aRecorderThatGivesUpIsNoHang() {
    const WatchHistory history = watched({"problem@700"});
    QCOMPARE(eventsOf(history), "untraced on line 0 x1\n");
    VERIFY_CONTAINS(history.events[0].message, "no longer traced: it is full.");
}

void Watching::aCaptureHoldsEveryRank() {
    const WatchHistory history = watched({"--ranks", "2", "--steps", "500", "loader@300"});
    QCOMPARE(eventsOf(history), "data_loading on line 40 x1\n");
    VERIFY_CONTAINS(history.events[0].message, "process 101");
    const auto trace = loadTrace(watchDirectory() / history.events[0].trace);
    QCOMPARE(trace->devices.size(), 2U);
}

void Watching::aRankThatLagsIsAwaited() {
    QCOMPARE(eventsOf(watched({"--ranks", "2", "--steps", "500", "--lags", "loader@300"})),
             "data_loading on line 40 x1\n");
}

void Watching::turnsKeepToTheShare() {
    for (const double stepSeconds : {0.01, 1.0}) {
        TracingTurns turns(0.2);
        int traced = 0;
        for (int tenth = 0; tenth < 30'000; ++tenth) traced += turns.update(tenth / 10.0, stepSeconds, false) ? 0 : 1;
        QVERIFY2(traced > 5800 && traced < 6300, std::to_string(traced).c_str());
    }
    TracingTurns turns(0.01);
    QVERIFY(!turns.update(100, 0.01, true));
    QVERIFY(turns.update(101, 0.01, false));
    QVERIFY(!turns.update(102, 0.01, true));
    QVERIFY(!TracingTurns(1).update(100, 0.01, false));
}

void Watching::pausesAreNeitherSlowStepsNorHangs() {
    RunningWatch watch({"--steps", "300"}, {"--share", "0.6"});
    const auto hasPaused = [] {
        const std::vector<WatchedStep> steps = loadWatch(watchDirectory()).steps;
        return std::ranges::adjacent_find(steps, [](const WatchedStep& one, const WatchedStep& next) {
                   return next.startNs - one.endNs() > 10'000'000'000;
               }) != steps.end();
    };
    QTRY_VERIFY_WITH_TIMEOUT(watch.hasSteps() && hasPaused(), kWatchPatienceMs);
    writeAtomically(watch.end, "now");
    QCOMPARE(watch.process->wait(60), 0);
    const WatchHistory history = loadWatch(watchDirectory());
    QCOMPARE(eventsOf(history), "");
    for (const WatchedStep& step : history.steps) QCOMPARE(step.durationNs, 10'000'000);
}

void Watching::capturesCanBeAskedFor() {
    RunningWatch watch({"--steps", "300", "Start@200", "Stop@210"});
    QTRY_VERIFY_WITH_TIMEOUT(watch.hasSteps(), kWatchPatienceMs);
    const Path socket = loadWatch(watchDirectory()).socket;
    QCOMPARE(std::filesystem::status(socket.parent_path()).permissions(), std::filesystem::perms::owner_all);
    const ProgramResult asked = runKernelscope({"capture", watchDirectory(), "--steps", "7"});
    QCOMPARE(asked.errors, "");
    QCOMPARE(loadTrace(trimmed(asked.output))->gpuEvents.size(), 21U);
    writeAtomically(watch.end, "now");
    QCOMPARE(watch.process->wait(60), 0);

    const WatchHistory history = loadWatch(watchDirectory());
    QCOMPARE(eventsOf(history), "requested on line 0 x1\nrequested on line 0 x1\n");
    VERIFY_CONTAINS(runKernelscope({"summary", watchDirectory()}).output, "marked 100 ms");
    QVERIFY(!std::filesystem::exists(socket.parent_path()));
    VERIFY_CONTAINS(runKernelscope({"capture", watchDirectory()}).errors, "its watch has ended");
}

void Watching::aProgramWithNoGpuPassesThrough() {
    const ProgramResult result =
        runKernelscope({"watch", "-o", watchDirectory(), "--", "sh", "-c", "echo out; echo err >&2; exit 7"});
    QCOMPARE(std::tuple(result.exitCode, result.output, result.errors), std::tuple(7, "out\n", "err\n"));
    VERIFY_CONTAINS(runKernelscope({"summary", watchDirectory()}).output, "exited with code 7");
}

void Watching::theProgramOutlivesItsWatch() {
    RunningWatch watch({"--steps", "400", "loader@200"});
    QTRY_VERIFY_WITH_TIMEOUT(watch.hasSteps() && !loadWatch(watchDirectory()).events.empty(), kWatchPatienceMs);
    QVERIFY(loadWatch(watchDirectory()).isRunning);
    kill(watch.process->id(), SIGKILL);
    QTRY_VERIFY(!loadWatch(watchDirectory()).isRunning);
    writeAtomically(watch.end, "now");
    QTRY_COMPARE_WITH_TIMEOUT(readFile(watch.end), "ended", kWatchPatienceMs);
    QVERIFY(!loadTrace(watchDirectory() / loadWatch(watchDirectory()).events[0].trace)->gpuEvents.empty());
    VERIFY_CONTAINS(runKernelscope({"summary", watchDirectory()}).output, "The watch was killed");
}

void Watching::aFullDiskCostsOnlyWhatDoesNotFit() {
    // No file may pass 4 kB, which a capture's parts and the steps soon do.
    std::vector<std::string> words = watchOf({"--code", "5", "loader@500"});
    words.insert(words.begin(), {"-c", R"(ulimit -f 8; exec "$0" "$@")", programDirectory() / "kernelscope"});
    const ProgramResult result = runProgram("/bin/sh", words);
    QCOMPARE(std::pair(result.exitCode, result.output), std::pair(5, std::string("started\nended\n")));
    VERIFY_CONTAINS(result.errors, "steps are lost");
    const WatchHistory history = loadWatch(watchDirectory());
    QCOMPARE(history.ending, "exited with code 5");
    QVERIFY(!history.steps.empty());
    QVERIFY(std::ranges::all_of(history.steps, [](const WatchedStep& step) { return step.memoryBytes == 1e9; }));
    VERIFY_CONTAINS(eventsOf(history), "slow_steps");
}

void Watching::theDirectoryStaysUnderItsLimit() {
    runKernelscope(watchOf({"--steps", "30000", "--kernels", "2"}, {"--max-gb", "0.001"}));
    std::uintmax_t bytes = 0;
    for (const auto& entry : std::filesystem::directory_iterator(watchDirectory())) bytes += entry.file_size();
    QVERIFY(bytes < 1'000'000);
    const WatchHistory history = loadWatch(watchDirectory());
    QVERIFY(history.steps.front().number > 10'000);
    QVERIFY(history.steps.back().number > 29'990);
}

void Watching::nothingIsReplaced() {
    const Path mine = scratchFile(Path(QTest::currentTestFunction()) / "steps-1.csv", "mine");
    const ProgramResult result = runKernelscope(watchOf({}));
    QCOMPARE(std::pair(result.exitCode, result.output), std::pair(2, std::string()));
    VERIFY_CONTAINS(result.errors, "is there already");
    QCOMPARE(readFile(mine), "mine");
}

void Watching::theFirstVersionOpens() {
    const WatchHistory history = loadWatch(dataFile("formats/watch_v1"));
    QCOMPARE(eventsOf(history), "data_loading on line 40 x2\n");
    QCOMPARE(std::ranges::max(history.steps, {}, &WatchedStep::durationNs).durationNs, 410'000'000);
    QVERIFY(!history.isRunning);
    QVERIFY(!loadTrace(dataFile("formats/watch_v1") / history.events[0].trace)->gpuEvents.empty());

    const std::string later =
        replaced(readFile(dataFile("formats/watch_v1") / kWatchFile), "\"version\":1", "\"version\":9");
    VERIFY_CONTAINS(errorOf([&] { loadWatch(scratchFile("later_watch/watch.json", later).parent_path()); }), "version");
}

void Watching::aLaunchBoundProgramIsToldTheDrag() {
    // Half of each launch is the recorder's: 5 µs of every 30.
    VERIFY_CONTAINS(runKernelscope(watchOf({"--launch-bound", "--kernels", "50", "--steps", "100"})).errors,
                    "tracing makes its steps about 20% longer");
    std::filesystem::remove_all(watchDirectory());
    QCOMPARE(runKernelscope(watchOf({"--kernels", "50", "--steps", "100"})).errors, "");
}

#include "watch_test.moc"
