// The laws that every analysis obeys: on real traces, on random programs whose answers are known, and broken on
// purpose.
#include "model/analysis/findings/laws.h"
#include "model/analysis/replay/step_floor.h"
#include "model/analysis/replay/step_model.h"
#include "model/analysis/trace_analysis.h"
#include "model/core/parallel.h"
#include "model/io/loading.h"
#include "tests/support/fixtures.h"
#include "tests/support/random_program.h"

using namespace ks;
using namespace ks::testing;

class Laws : public QObject {
    Q_OBJECT
private slots:
    void noSharedTraceBreaksOne();
    void randomProgramsGetTheirAnswers();
    void theClinicIsDiagnosed();
    void eachCanBeBroken();
    void aBrokenOneWithholds();
    void nothingToFixIsGreen();
};
const bool isLawsRegistered = registerSuite<Laws>();

namespace {

/// Empty if all is as the simulation has it.
std::string faultsOf(unsigned seed, const Assumptions& assumed) {
    const RandomProgram program = randomProgram(seed);
    const Interpretation meaning(program.trace, assumed);
    const TraceAnalysis analysis = analyse(meaning);
    std::vector<std::string> faults = analysis.diagnosis.violations;
    const Account& account = meaning.account();
    if (account.stepCount + 2 < program.steps || account.stepCount > program.steps)
        faults.push_back(fmt::format("{} steps for {}", account.stepCount, program.steps));
    if (std::abs(account.meanStepNs() / 1e3 / program.meanStepUs - 1) > 0.15)
        faults.push_back(
            fmt::format("a mean step of {:.0f} ns for {:.0f} us", account.meanStepNs(), program.meanStepUs));
    const Limit limit = analysis.diagnosis.limit;
    if (program.busyShare < 0.4 && limit != Limit::Host)
        faults.push_back(fmt::format("limited by {} at a busy share of {:.2f}", nameOf(limit), program.busyShare));

    const RandomProgram faster = randomProgram(seed, 2);
    const double fasterUs = faster.meanStepUs, gain = 1 - faster.judgedStepUs / program.judgedStepUs;
    if (program.busyShare > 0.6 && gain > 0.15 && limit != Limit::Gpu)
        faults.push_back(fmt::format("limited by {}, though faster kernels gain {:.0f}%", nameOf(limit), 100 * gain));
    if (program.stepsAreAlike && gain < 0.005 && limit == Limit::Gpu)
        faults.emplace_back("limited by the GPU, to no gain");
    const Prediction prediction = StepModel::of(meaning, Phase::Step)->predict(meaning, {.computeFactor = 2});
    if (!prediction.meanPredictedNs) faults.push_back(prediction.doubt);
    const double share = prediction.meanPredictedNs.value_or(0) / prediction.meanMeasuredNs.value_or(1);
    if (prediction.meanPredictedNs && std::abs(share - fasterUs / program.meanStepUs) > 0.1)
        faults.push_back(fmt::format("{:.2f} of the step predicted for {:.2f}", share, fasterUs / program.meanStepUs));
    return faults.empty() ? "" : fmt::format("seed {} ({}): {}\n", seed, program.description, joined(faults, "; "));
}

/// Ten steps that compute for 1 ms in a kernel far under its roof, and then leave the GPU idle for 3.
Interpretation idleProgram() {
    Program program;
    program.steps(10, [&] {
        program.call("aten::add", operandsOf({tensorOf({8192, 4096}), tensorOf({8192, 4096})}), "elementwise_kernel",
                     1000);
        program.call("aten::add", operandsOf({tensorOf({8192, 4096}), tensorOf({8192, 4096})}), "elementwise_kernel",
                     70);
        program.range("prepare", [&] { program.pause(4000); });
    });
    return program.meaning();
}

std::string violationsAfter(const std::function<void(TraceAnalysis&)>& spoil) {
    TraceAnalysis analysis = analyse(idleProgram());
    spoil(analysis);
    std::string texts;
    for (const Violation& violation : violationsOf(analysis.meaning, {}, analysis.steps, analysis.diagnosis))
        texts += violation.text;
    return texts;
}

} // namespace

void Laws::noSharedTraceBreaksOne() {
    SKIP_WITHOUT(sharedFile("clinic"));
    std::size_t checked = 0;
    std::string faults;
    for (const auto& entry : std::filesystem::recursive_directory_iterator(sharedFile(""))) {
        std::shared_ptr<const Trace> trace;
        // The rest are other kinds of file, or damaged on purpose.
        if (!entry.is_regular_file() || !errorOf([&] { trace = loadTrace(entry.path()); }).empty()) continue;
        const Interpretation meaning(trace);
        for (const Phase phase : meaning.loop().phases) {
            const Filter filter{.phase = phase == meaning.mainPhase() ? std::nullopt : std::optional(phase)};
            for (const std::string& violation : analyse(meaning, filter).diagnosis.violations)
                faults += fmt::format("{}, {}: {}\n", entry.path().filename().string(), nameOf(phase), violation);
        }
        ++checked;
    }
    QVERIFY2(faults.empty(), faults.c_str());
    QVERIFY(checked > 200);
}

void Laws::randomProgramsGetTheirAnswers() {
    const Assumptions assumed{.categories = std::make_shared<const CategoryRules>(CategoryRules::load())};
    std::vector<std::string> faults(2000);
    parallelFor(faults.size(), [&](std::size_t seed) { faults[seed] = faultsOf(seed, assumed); });
    std::erase(faults, "");
    for (const std::string& fault : faults) qInfo("%s", fault.c_str());
    QCOMPARE(faults.size(), 0U);
}

void Laws::theClinicIsDiagnosed() {
    SKIP_WITHOUT(sharedFile("clinic/EXPECTED.tsv"));
    for (auto& row : readTsv(sharedFile("clinic/EXPECTED.tsv"))) {
        const char* file = row["file"].c_str();
        const TraceAnalysis analysis = analyse(Interpretation(loadTrace(sharedFile("clinic") / file)));
        const Account& account = analysis.meaning.account();
        QVERIFY2(account.stepCount >= std::stoul(row["least_steps"]) &&
                     account.stepCount <= std::stoul(row["most_steps"]),
                 file);
        QVERIFY2(std::abs(account.meanStepNs() / 1e3 / std::stod(row["mean_step_us"]) - 1) <= 0.15, file);
        QCOMPARE(nameOf(analysis.diagnosis.limit), row["limit"]);
        const auto matches = [&](const char* column, const std::string& text) {
            return Pattern(row[column], Pattern::Case::Ignored).foundIn(text);
        };
        std::vector<std::string> texts;
        for (const Finding& finding : analysis.diagnosis.findings) {
            texts.push_back(finding.message + ' ' + finding.evidence + ' ' + finding.action);
            QVERIFY2(row["never_advised"].empty() || !matches("never_advised", finding.action), finding.action.c_str());
        }
        QVERIFY2(matches("first_finding", texts.at(0)) && matches("some_finding", joined(texts, "\n")), file);
    }
}

void Laws::eachCanBeBroken() {
    QCOMPARE(violationsAfter([](TraceAnalysis&) {}), "");
    const auto accountOf = [](TraceAnalysis& analysis) -> Account& {
        return const_cast<Account&>(analysis.meaning.account());
    };
    VERIFY_CONTAINS(violationsAfter([&](TraceAnalysis& one) { accountOf(one).startupNs += 1000; }), "the wall time");
    VERIFY_CONTAINS(violationsAfter([&](TraceAnalysis& one) { accountOf(one).loop.endNs -= 1000; }),
                    "the steps and the interruptions");
    VERIFY_CONTAINS(violationsAfter([](TraceAnalysis& one) { one.steps.steps[3].computeNs /= 2; }), "a step's parts");
    const std::string calledGpu = violationsAfter([](TraceAnalysis& one) {
        one.diagnosis.limit = Limit::Gpu;
        one.steps.typical = {.wallNs = 4e6, .computeNs = 4e6};
    });
    for (const char* law : {"in which it is busy for 26", "would gain nothing", "different limits"})
        VERIFY_CONTAINS(calledGpu, law);
    VERIFY_CONTAINS(violationsAfter([](TraceAnalysis& one) { one.diagnosis.findings.at(0).stepSavingNs = 5e6; }),
                    "is said to gain");
    VERIFY_CONTAINS(violationsAfter([](TraceAnalysis& one) { one.steps.mean.wallNs *= 2; }), "by the account");
    VERIFY_CONTAINS(violationsAfter([](TraceAnalysis& one) {
                        const std::vector<bool> all(one.trace().gpuEvents.size(), true);
                        one.diagnosis.findings.at(1).kernels =
                            std::make_shared<const EventSelection>(EventSelection{"all", all});
                    }),
                    "is green");

    const Interpretation meaning = idleProgram();
    const StepGraph& graph = StepModel::of(meaning, Phase::Step)->graph();
    QCOMPARE(floorViolation(meaning.trace(), graph, Scenario::asMeasured(graph), 4e6), "");
    VERIFY_CONTAINS(floorViolation(meaning.trace(), graph, Scenario::asMeasured(graph), 3e6), "the host's own work");
}

void Laws::aBrokenOneWithholds() {
    TraceAnalysis analysis = analyse(idleProgram());
    analysis.diagnosis.limit = Limit::Gpu;
    analysis.diagnosis.findings.at(0).stepSavingNs = 5e6;
    enforceLaws(analysis.meaning, {}, analysis.steps, analysis.diagnosis);
    QCOMPARE(analysis.diagnosis.limit, Limit::Unknown);
    QVERIFY(!analysis.diagnosis.findings[0].stepSavingNs);
    VERIFY_CONTAINS(analysis.diagnosis.notes.at(0).message, "The verdict is withheld.");

    SKIP_WITHOUT(sharedFile("counters"));
    const Interpretation underrated(loadTrace(sharedFile("counters/train_step.json.gz")), {.peaks = {.gbps = 1000}});
    VERIFY_CONTAINS(analyse(underrated).diagnosis.violations.at(0), "above the device's peak");
}

void Laws::nothingToFixIsGreen() {
    Program program;
    // 137 GFLOP in 2.3 ms are 89% of an H100's fp32 rate, and a seventh of what its tensor cores would reach.
    const Tensor square = tensorOf({4096, 4096}, ElementType::Fp32);
    program.call("aten::mm", operandsOf({square, square}), "ampere_sgemm_128x64_nn", 2300);
    const KernelRow product = rankKernels(program.meaning(), {}).at(0);
    QVERIFY(product.percentOfPeak > kGoodPercent && product.isWasteful);

    SKIP_WITHOUT(sharedFile("clinic"));
    std::map<std::string, KernelRow> rows;
    for (const char* file : {"clinic/kernels.json.zst", "clinic/lightning_loader.json.zst"}) {
        for (const KernelRow& row : rankKernels(Interpretation(loadTrace(sharedFile(file))), {})) {
            rows[row.shortName.substr(0, row.shortName.find_first_of("<("))] = row;
            QVERIFY2(row.bound != Bound::Latency || row.shortestNs < 50'000, row.name.c_str());
            QVERIFY2(!contains(row.name, "HtoD") || (row.gbps && !row.percentOfPeak), row.name.c_str());
        }
    }
    QVERIFY(rows.at("falloff").isWasteful); // Its pow() is in fp64.
}

#include "laws_test.moc"
