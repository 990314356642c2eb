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
