// How `optimize` holds a real process. Its Triton, its PyTorch and its recorder are stand-ins, whose times are known.
#include "model/core/text/text.h"
#include "profiler/optimize/command_runner.h"
#include "profiler/optimize/winners_module.h"
#include "tests/support/fixtures.h"
#include "tests/support/program.h"
#include "tests/support/recorder.h"

#include <thread>

using namespace ks;
using namespace ks::testing;

class OneRun : public QObject {
    Q_OBJECT
private slots:
    void init() { SKIP_WITHOUT_RECORDER(); }
    void theRarestRegularKernelMarksAStep();
    void oneRunServesEveryStage_data();
    void oneRunServesEveryStage();
    void aGpuAtItsPowerCapIsGivenTimeToSettle();
    void soIsASecondRunAtItsPowerCap();
    void aGraphIsCapturedWithTheWinnersInASecondRun();
    void whereItCannotStayHeldItSaysSoAndRunsAgain_data();
    void whereItCannotStayHeldItSaysSoAndRunsAgain();
    void aRunThatCompilesWithWinnersIsTimedWithThem();
    void withNoLimitOnStepsItRunsToItsEnd();
};
static const bool kRegistered = registerSuite<OneRun>();

namespace {

class Stages {
public:
    explicit Stages(const std::string& options, std::size_t steps = 10)
        : m_place(scratchPath("")), m_winners(m_place.path() / kWinnersFile),
          runner({.command = commandWith(options), .steadySteps = steps, .keepsLaterSteps = true}, 1, {},
                 [this](std::string_view bytes) { printed += bytes; }) {
        writeAtomically(m_winners, winnersModule(listOfWinners({{"layer", R"({"source": ""})", {}}})));
    }

    /// These give the GPU's work in a step, in milliseconds.
    double recordAndExport() {
        const double ms = busyMs(runner.record(m_place.path() / "before.json", [](const std::string&) {}));
        exported = runner.exportKernels(m_place.path() / "workload", {.names = {"layer"}});
        return ms;
    }
    double recordWithWinners() { return busyMs(runner.recordWith(m_place.path() / "after.json", m_winners)); }
    void recordCompiling() { runner.recordCompilingWith(m_place.path() / "after.json", m_winners); }
    std::optional<StepsInTurn> pair() { return runner.pair(m_winners); }
    std::string runs() const { return readFile(m_place.path() / "runs"); }

private:
    std::vector<std::string> commandWith(const std::string& options) const {
        std::vector<std::string> command{"python3", "-B", sourceFile("tests/support/simulated_tuning.py"),
                                         m_place.path() / "runs"};
        for (const std::string_view word : split(options, ' ')) {
            if (!word.empty()) command.emplace_back(word);
        }
        return command;
    }
    static double busyMs(std::shared_ptr<const Trace> trace) {
        double ns = 0;
        for (const auto& entry : steadyStateOf(Interpretation(std::move(trace))).kernels)
            ns += entry.second.eachStepNs.median;
        return ns / 1e6;
    }

    TemporaryDirectory m_place;
    Path m_winners;

public:
    std::string printed;
    ExportOutcome exported;
    CommandRunner runner;
};

} // namespace

void OneRun::theRarestRegularKernelMarksAStep() {
    Program program;
    int step = 0;
    program.steps(12, [&] {
        for (const char* name : {"library", "layer", "layer", "loss", "update"}) program.launch(name, 100);
        if (++step % 3 == 0) program.launch("loss", 100);
    });
    const Pace pace = paceOf(program.meaning(), {"layer", "loss", "update", "start-up"});
    QCOMPARE(dumpJson(pace.launches), R"({"layer":2,"loss":1,"update":1})");
    QCOMPARE(pace.anchor, "update");
}

void OneRun::oneRunServesEveryStage_data() {
    QTest::addColumn<int>("ranks");
    QTest::newRow("alone") << 1;
    QTest::newRow("three ranks") << 3;
}

void OneRun::oneRunServesEveryStage() {
    QFETCH(const int, ranks);
    Stages stages(fmt::format("--ranks {} --timeout 600", ranks));
    QCOMPARE(stages.recordAndExport(), 4.0);
    QCOMPARE(stages.exported.steps, 3.0);
    QCOMPARE(stages.runner.makeRoom(1'000'000'000), std::min(ranks, 2));
    stages.runner.mindTimeouts();
    QCOMPARE(stages.recordWithWinners(), 3.0);
    const PairedSteps paired = pairedStepsOf(stages.pair().value());
    QCOMPARE(paired.ownNs, 4e6);
    QCOMPARE(paired.savingNs, 1e6);
    QVERIFY(paired.count >= 10 && stages.runner.finish().empty());
    QCOMPARE(stages.runs(), "started\n");
    QCOMPARE(stages.printed, "");
}

/// With winners for half of its launches, every launch takes a quarter longer: 3.75 ms in place of 3.
void OneRun::aGpuAtItsPowerCapIsGivenTimeToSettle() {
    Stages stages("--capped");
    stages.recordAndExport();
    const PairedSteps paired = pairedStepsOf(stages.pair().value());
    QCOMPARE(paired.ownNs, 4e6);
    QCOMPARE(paired.savingNs, 0.25e6);
    QVERIFY(paired.isThrottled && paired.stepsInTurn > 1);
}

/// Timed any other way than the first run, it would seem to gain what a rested GPU does. Six pairs are twelve turns.
void OneRun::soIsASecondRunAtItsPowerCap() {
    Stages stages("--capped");
    stages.recordAndExport();
    QCOMPARE(stages.runner.timeStepsNs().value(), std::vector<double>(12, 4e6));
}

void OneRun::aGraphIsCapturedWithTheWinnersInASecondRun() {
    Stages stages("--graph");
    QCOMPARE(stages.recordAndExport(), 4.0);
    VERIFY_CONTAINS(stages.printed, "will run once more: its kernels are fixed once a CUDA graph");
    QCOMPARE(stages.exported.steps, 1.0);
    stages.runner.makeRoom(0);
    QCOMPARE(stages.recordWithWinners(), 3.0);
    QVERIFY(!stages.pair());
    QCOMPARE(stages.runner.finish().size(), 1U);
    QCOMPARE(stages.runs(), "started\nstarted\n");
}

void OneRun::whereItCannotStayHeldItSaysSoAndRunsAgain_data() {
    QTest::addColumn<QString>("options");
    QTest::addColumn<double>("neededBytes");
    QTest::addColumn<QString>("reason");
    QTest::newRow("memory") << "" << 2e9 << "no room on the GPU";
    QTest::newRow("timeout") << "--timeout 6" << 0.0 << "the timeout of its collectives";
}

void OneRun::whereItCannotStayHeldItSaysSoAndRunsAgain() {
    QFETCH(const QString, options);
    QFETCH(const double, neededBytes);
    QFETCH(const QString, reason);
    Stages stages(options.toStdString());
    stages.recordAndExport();
    stages.runner.makeRoom(static_cast<std::uint64_t>(neededBytes));
    for (const Stopwatch searching; stages.printed.empty() && searching.seconds() < 60;) {
        std::this_thread::sleep_for(std::chrono::milliseconds(20));
        stages.runner.mindTimeouts();
    }
    VERIFY_CONTAINS(stages.printed, reason.toStdString());
    QCOMPARE(stages.runs(), "started\n");
    QCOMPARE(stages.recordWithWinners(), 3.0);
    VERIFY_CONTAINS(stages.runner.finish().at(0), reason.toStdString());
    QCOMPARE(stages.runs(), "started\nstarted\n");
}

void OneRun::aRunThatCompilesWithWinnersIsTimedWithThem() {
    Stages stages("--ranks 2");
    stages.recordAndExport();
    stages.recordCompiling();
    const Distribution stepNs = describe(stages.runner.timeStepsNs().value());
    QCOMPARE((std::array{stepNs.min, stepNs.max}), (std::array{3e6, 3e6}));
    QCOMPARE(stages.runner.finish().size(), 1U);
}

/// Its twenty steps are over before any could be called steady, so it is held in its second run, after three.
void OneRun::withNoLimitOnStepsItRunsToItsEnd() {
    Stages stages("--steps 20", 0);
    QCOMPARE(stages.recordAndExport(), 4.0);
    QCOMPARE(stages.recordWithWinners(), 3.0);
    QVERIFY(!stages.pair());
    VERIFY_CONTAINS(stages.runner.finish().at(0), "ends too soon");
    QCOMPARE(stages.runs(), "started\nended\nstarted\nended\n");
}

#include "one_run_test.moc"
