// The replay's predictions, against the same simulated program with the change made, and against real pairs.
#include "model/analysis/replay/step_model.h"
#include "model/analysis/trace_analysis.h"
#include "model/core/statistics.h"
#include "model/documents/job_loader.h"
#include "model/io/loading.h"
#include "tests/support/fixtures.h"
#include "tests/support/program.h"

using namespace ks;
using namespace ks::testing;

class Replaying : public QObject {
    Q_OBJECT
private slots:
    void predictionsMatchTheChangedProgram();
    void aKernelOffThePathHasSlack();
    void savingsDoNotChangeWithTheRange();
    void aMisfitWithholdsThePrediction();
    void aGraphKeepsCopiesAndOwnWork();
    void aStreamWaitsForTheEventThatIsNamed();
    void pollingIsWaiting();
    void aSteadySleepIsNoWait();
    void aHostThatGoesOnJustBeforeTheGpuDoesNotWait();
    void theMeanStepGainsFromALateInterruption();
    void aTraceWithNoClosingWaitIsAllGpu();
    void aKernelThatStartsEarlyIsJudgedWithoutItsWait();
    void realPairsArePredicted();
    void ranksWaitForOneAnother();
};
const bool isReplayingRegistered = registerSuite<Replaying>();

namespace {

struct Variant {
    double gemmUs = 100;
    bool logs = true, reads = true;
};

Interpretation programOf(const Variant& variant) {
    Program program;
    program.steps(5, [&] {
        if (variant.logs) program.range("log", [&] { program.pause(700); });
        for (int layer = 0; layer < 10; ++layer) {
            program.pause(40);
            program.call("aten::mm", operandsOf({tensorOf({512, 512}), tensorOf({512, 512})}), "gemm", variant.gemmUs);
            program.launch("side", 10, 8);
            if (variant.reads && layer % 3 == 0) program.synchronise("cudaStreamSynchronize");
        }
        program.synchronise();
    });
    return program.meaning();
}

double measuredNs(const Variant& variant) {
    return StepModel(programOf(variant), Phase::Step).unchanged().measuredNs.value_or(0);
}

double predictedUs(Program& program, const Changes& changes) {
    const Interpretation meaning = program.meaning();
    return StepModel(meaning, Phase::Step).predict(meaning, changes).predictedNs.value_or(0) / 1e3;
}

bool isWithin(double share, double value, double expected) { return std::abs(value / expected - 1) <= share; }

} // namespace

void Replaying::predictionsMatchTheChangedProgram() {
    const Interpretation meaning = programOf({});
    const StepModel model(meaning, Phase::Step);
    const std::pair<Changes, Variant> cases[] = {
        {{}, {}},
        {{.speedups = {{true, "gemm", 2}}}, {.gemmUs = 50}},
        {{.speedups = {{false, "^gem", 20}}}, {.gemmUs = 5}},
        {{.speedups = {{true, "gemm", 0.5}}}, {.gemmUs = 200}},
        {{.removedRanges = {"log"}}, {.logs = false}},
        {{.removedRanges = {"log"}, .dropsWaits = true}, {.logs = false, .reads = false}}};
    for (const auto& [changes, variant] : cases) {
        const Prediction prediction = model.predict(meaning, changes);
        const double predictedNs = prediction.predictedNs.value_or(0), expectedNs = measuredNs(variant);
        QVERIFY2(std::abs(predictedNs / expectedNs - 1) < 0.03,
                 (std::to_string(predictedNs) + " for " + std::to_string(expectedNs)).c_str());
        double partsNs = 0;
        for (const CriticalPath::Part& part : prediction.path.parts) partsNs += part.timeNs;
        QVERIFY(std::abs(partsNs - prediction.path.lengthNs) < 1);
    }
    QCOMPARE(model.predict(meaning, cases[2].first).path.limit(), Limit::Host);
    QCOMPARE(model.predict(meaning, cases[1].first).caveat, "");
    VERIFY_CONTAINS(model.predict(meaning, {.speedups = {{true, "gemm", 20}}, .removedRanges = {"log"}}).caveat,
                    "The host's speed");
    QCOMPARE(model.predict(meaning, {.removedRanges = {"absent"}}).unused.at(0), "range:absent");
}

void Replaying::aKernelOffThePathHasSlack() {
    Program program;
    program.steps(3, [&] {
        program.launch("long", 1000);
        program.launch("short", 400, 8);
        program.synchronise();
    });
    const std::vector<KernelRow> rows = rankKernels(program.meaning(), {});
    QCOMPARE(rows.at(0).pathNs.value_or(-1), 1e6);
    QCOMPARE(rows[0].slackNs.value_or(-1), 0);
    QVERIFY(rows.at(1).pathNs == 0 && std::abs(rows[1].slackNs.value_or(0) - (600e3 - 1e3 * Program::kCallUs)) < 2000);
}

void Replaying::savingsDoNotChangeWithTheRange() {
    const Interpretation meaning = programOf({});
    const TimeRange step = meaning.steps()[2].period;
    const auto whole = rankKernels(meaning, {}).at(0).stepSavingNs;
    QVERIFY(whole > 0);
    QCOMPARE(rankKernels(meaning, {.range = TimeRange{step.endNs - 300'000, step.endNs}}).at(0).stepSavingNs, whole);
}

void Replaying::aMisfitWithholdsThePrediction() {
    Program program;
    program.steps(4, [&] {
        program.launch("a", 1000);
        program.occupy(7, 2000); // Another process has the GPU.
        program.launch("b", 1000);
        program.synchronise();
    });
    const Interpretation meaning = program.meaning();
    const Prediction prediction = StepModel(meaning, Phase::Step).predict(meaning, {.dropsWaits = true});
    QVERIFY(!prediction.predictedNs);
    VERIFY_CONTAINS(prediction.doubt, "lacks");
    QCOMPARE(analyse(meaning).steps.typical.hostNs() < 100e3, true);
}

void Replaying::aGraphKeepsCopiesAndOwnWork() {
    Program program;
    program.steps(5, [&] {
        program.copy("Memcpy HtoD (Pageable -> Device)", 3000);
        program.launch("solve", 1000);
        program.copy("Memcpy DtoH (Device -> Pageable)", 2000);
        program.pause(4000);
        program.launch("update", 500);
        program.synchronise();
    });
    QVERIFY(isWithin(0.01, predictedUs(program, {.replaysGraph = true}), 10'500));
}

void Replaying::aStreamWaitsForTheEventThatIsNamed() {
    Program program;
    program.steps(4, [&] {
        program.launch("first", 4000, 20);
        program.launch("side", 3000, 28);
        program.waitForStream(24, 20);
        program.launch("last", 2000, 24);
        program.synchronise();
    });
    // A guess would take the last to wait for the kernel that was launched just before it, and give 5000.
    QVERIFY(isWithin(0.01, predictedUs(program, {.speedups = {{false, "first", 4}}}), 3015));
}

void Replaying::pollingIsWaiting() {
    for (const bool isSeen : {true, false}) {
        Program program;
        program.steps(9, [&] {
            program.launch("update", 2000 + 300 * (program.step() % 3));
            if (isSeen)
                program.poll();
            else
                program.pollUnseen(300);
        });
        QVERIFY(isWithin(0.02, predictedUs(program, {.computeFactor = 2}), 1150 + (isSeen ? 10 : 305)));
    }
}

void Replaying::aSteadySleepIsNoWait() {
    Program program;
    program.steps(9, [&] {
        program.launch("update", 2700 + 100 * (program.step() % 3));
        program.pause(3000);
    });
    QVERIFY(isWithin(0.01, predictedUs(program, {.computeFactor = 2}), 3004));
}

/// The kernel ends 1 to 17 µs after the next call begins, which a skew of the clocks could explain were it steady.
void Replaying::aHostThatGoesOnJustBeforeTheGpuDoesNotWait() {
    Program program;
    program.steps(34, [&] {
        program.launch("long", 60);
        program.pause(44 + program.step() % 17);
        program.launch("short", 2);
        program.pause(100);
    });
    QVERIFY(program.meaning().dependencies().spins.empty());
}

void Replaying::theMeanStepGainsFromALateInterruption() {
    Program program;
    // Too many launches for the replay to reach the first checkpoint by itself.
    program.steps(100, [&] {
        if (program.step() % 45 == 44) program.range("checkpoint", [&] { program.pause(1e6); });
        for (int i = 0; i < 1000; ++i) program.launch("k", 10);
        program.synchronise();
    });
    const Interpretation meaning = program.meaning();
    const Prediction prediction = StepModel(meaning, Phase::Step).predict(meaning, {.removedRanges = {"checkpoint"}});
    QVERIFY(prediction.steps < 44);
    QVERIFY(isWithin(0.01, prediction.meanMeasuredNs.value_or(0), 30e6));
    QVERIFY(isWithin(0.01, prediction.meanPredictedNs.value_or(0), 10e6));
    QVERIFY(isWithin(0.01, prediction.predictedNs.value_or(0), 10e6));
}

void Replaying::aTraceWithNoClosingWaitIsAllGpu() {
    Program program;
    for (int i = 0; i < 50; ++i) program.launch("k" + std::to_string(i), 100);
    const CriticalPath path = StepModel(program.meaning(), Phase::Step).unchanged().path;
    QCOMPARE(path.timeOf(PathKind::Gpu), 5e6);
}

void Replaying::aKernelThatStartsEarlyIsJudgedWithoutItsWait() {
    TraceBuilder builder(Origin{.name = "Test"});
    builder.addDevice({0, "NVIDIA H100 80GB HBM3"});
    const TrackId stream = builder.track("0", "7");
    // Each moves 300 MB, which takes 100 µs; the second starts 90 µs before the first ends.
    builder.addKernel({stream, {1'000'000, 1'100'000}, "first"}, {.bytes = 300'000'000});
    builder.addKernel({stream, {1'010'000, 1'200'000}, "second"}, {.bytes = 300'000'000});
    const KernelRow second =
        rankKernels(Interpretation(std::make_shared<const Trace>(std::move(builder).finish())), {}).at(0);
    QCOMPARE(second.timeNs, 190'000);
    QCOMPARE(second.gbps.value_or(0), 3000);
}

void Replaying::realPairsArePredicted() {
    SKIP_WITHOUT(sharedFile("whatif/EXPECTED.tsv"));
    std::vector<double> traced, unprofiled;
    for (const auto& row : readTsv(sharedFile("whatif/EXPECTED.tsv"))) {
        const auto errorWith = [&](const std::vector<std::string>& more, const char* column) {
            std::vector<std::string> arguments{"whatif", sharedFile("whatif") / row.at("file"), "--json"};
            for (const std::string_view word : split(row.at("change"), ' ')) arguments.emplace_back(word);
            arguments.insert(arguments.end(), more.begin(), more.end());
            return std::abs(runKernelscope(arguments).json()["predicted_us"].number() / std::stod(row.at(column)) - 1);
        };
        traced.push_back(errorWith({}, "traced_after_us"));
        unprofiled.push_back(errorWith({"--wall-ms", row.at("unprofiled_us") + "e-3"}, "unprofiled_after_us"));
    }
    QVERIFY(median(traced) <= 0.05 && std::ranges::max(traced) <= 0.1);
    QVERIFY(median(unprofiled) <= 0.05 && std::ranges::max(unprofiled) <= 0.2);
}

void Replaying::ranksWaitForOneAnother() {
    SKIP_WITHOUT(sharedFile("cases/straggler_has_a_slow_gpu"));
    const Path slow = sharedFile("cases/straggler_has_a_slow_gpu");
    VERIFY_CONTAINS(loadJob(slow).delays.at(0).reason, "1.35 times as long");
    QCOMPARE(diffTraces(Interpretation(loadTrace(slow / "rank0.json")), Interpretation(loadTrace(slow / "rank3.json")))
                 .gpu.verdict,
             Verdict::Slower);
    QCOMPARE(diffJobs(sharedFile("cases/straggler_loads_slowly"), slow).gpu.verdict, Verdict::Slower);
    QVERIFY(loadJob(sharedFile("cases/profiler_start_skew")).delays.empty());
}

#include "replay_test.moc"
