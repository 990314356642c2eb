// `optimize` without a GPU: a simulated program and device, whose times are known, stand for the real ones.
#include "model/core/system/locations.h"
#include "model/core/system/subprocess.h"
#include "model/core/text/json.h"
#include "model/io/workloads/workload_reader.h"
#include "model/report/render/render.h"
#include "model/report/runs/optimization_report.h"
#include "profiler/cpu/cpu_backend.h"
#include "profiler/engine/device/device_comparison.h"
#include "profiler/optimize/optimizer.h"
#include "profiler/optimize/winners_module.h"
#include "profiler/process/engine_client.h"
#include "tests/support/exported_workload.h"
#include "tests/support/program.h"

#include <cmath>
#include <random>

using namespace ks;
using namespace ks::testing;
namespace fs = std::filesystem;

class Optimize : public QObject {
    Q_OBJECT
private slots:
    void init();
    void neighboursAreWithinTwoDoublings();
    void onlyKernelsThatTheStepCanGainFromAreSearched();
    void theBestRightConfigIsFoundAndConfirmed();
    void aSlowerHostIsNotBlamedOnTheWinners();
    void winnersThatSlowTheStepAreDropped();
    void pairsCancelTheHostsDrift();
    void pairsJudgeTheStepWhereThereAreAny();
    void aTemplateIsKeptIfTheCompiledProgramGains();
    void aRunWithTemplatesIsJudgedWithoutTheRecorder();
    void aRunsStepAllowsForDriftAndForStepsOfTwoLengths();
    void aLowerClockIsNotTakenForWaiting();
    void aGainThatTheWinnersCannotExplainIsNotClaimed();
    void stepsThatAreCutDifferentlyAreNotCompared();
    void aRaceThatFailsCostsOnlyTheTemplates();
    void aTemplateThatWinsOnlyByFusionIsShown();
    void productsThatTheHostHidesAreNotRaced();
    void onlyAProcessThatIsNotOursTaintsTheSearch();
    void aRunWithNoWinnerKeepsTheEarlierOnes();
    void aSecondRunSearchesNothing();
    void anInterruptedRunGoesOn();
    void aSpentBudgetLeavesTheRestForLater();
    void aWinnerThatTheProgramDoesNotConfirmIsDropped();
    void aForeignDirectoryIsLeftAlone();
    void aCompilerThatEndsIsReported();
    void theDevicesComparisonAgreesWithTheHosts();
    void aLateBinaryIsCheckedOnTheDevice();
    void aCaseThatIsRevisitedKeepsItsData();
};
static const bool kRegistered = registerSuite<Optimize>();

namespace {

constexpr const char* kRecipe = "formats/optimize_v1/workload/kernels/0.recipe.json";

double numberIn(const Params& config, const char* name) { return *numberOf(*config.find(name)); }

/// 100 µs at the program's own config, and 10 less for each doubling towards BLOCK=2048 and 8 warps: 50 µs there.
/// BLOCK=4096 is faster still, and wrong.
class SimulatedEngine : public Engine {
public:
    DeviceInfo open(const OpenRequest&, const WorkloadFiles&) override { return {.name = "Simulated"}; }
    Peaks measurePeaks(bool) override { return {}; }
    void compile(const std::vector<Candidate>&) override {}
    void prepare(const Candidate&) override {}
    WholeResult runWhole(const WholeRequest&) override { return {}; }
    Checked check(const CheckRequest& request) override {
        if (++checks == cancelsAt) throw Cancelled();
        const Candidate& candidate = request.candidate;
        const double block = numberIn(candidate.config, "BLOCK"), warps = numberIn(candidate.config, "num_warps");
        const bool isLaunchedRight =
            candidate.binary ? candidate.binary->grid[0] == 4096 / block && candidate.binary->threads == 32 * warps
                             : block == 128 && warps == 4;
        return {.status = isLaunchedRight && block < 4096 ? status::kOk : status::kWrong, .verified = true};
    }
    Measured measure(const MeasureRequest& request) override {
        Measured measured;
        measured.health.otherProcesses = otherProcesses;
        for (const Candidate& candidate : request.candidates) {
            const double block = numberIn(candidate.config, "BLOCK"), warps = numberIn(candidate.config, "num_warps");
            measured.samplesUs.emplace_back(request.rounds,
                                            50 + 10 * (std::log2(2048 / block) + std::abs(std::log2(warps / 8))));
        }
        return measured;
    }

    int checks = 0, cancelsAt = -1;
    int otherProcesses = 1; ///< The program, which is held.
};

/// Each step runs `scale` twice and `shift` once, for 100 µs each, and a library's kernel for 700.
class SimulatedProgram : public ProgramRunner {
public:
    std::shared_ptr<const Trace> record(const Path& trace, std::function<void(const std::string&)> onPython) override {
        m_python = scratchFile("compiler", "#!/usr/bin/env python3\n" + racerText + compilerText);
        fs::permissions(m_python, fs::perms::owner_all);
        onPython(m_python);
        return recordWith(trace, {});
    }
    int makeRoom(std::uint64_t) override { return 1; }
    void mindTimeouts() override {}
    std::optional<StepsInTurn> pair(const Path&) override { return paired; }
    std::optional<std::vector<double>> timeStepsNs() override { return unrecordedNs; }
    std::shared_ptr<const Trace> recordCompilingWith(const Path& trace, const Path& winners) override {
        ++compilations;
        return recordWith(trace, winners);
    }
    std::vector<std::string> finish() override { return {compilations, "to compile"}; }

    std::shared_ptr<const Trace> recordWith(const Path& trace, const Path& winners) override {
        ++recordings;
        writeAtomically(trace, "");
        const std::string applied = winners.empty() ? "" : readFile(winners);
        const auto timeOf = [&](const std::string& name) {
            return contains(applied, fmt::format("\"kernel\":\"{}\"", name)) ? tunedUs.at(name) : 100;
        };
        Program program;
        program.steps(10, [&] {
            for (const char* name : {"scale", "scale", "shift"}) program.launch(name, timeOf(name));
            program.launch("cutlass_gemm", contains(applied, "\"kernel\":\"mm\"") ? templateUs : 700);
            program.pause(winners.empty() ? hostUs.first : hostUs.second);
        });
        return program.trace();
    }

    ExportOutcome exportKernels(const Path& directory, const ExportPlan& plan) override {
        ++exports;
        if (!hasKernels) return {.isWritten = false};
        createDirectories(directory / "kernels");
        writeAtomically(directory / "own.bin", "binary");
        const Json product{{"name", "mm"},
                           {"match", {{"source", "mm"}}},
                           {"scalars", {{"raced", racedUs}, {"fused_us", fusedUs}}},
                           {"calls", 6}};
        if (racedUs > 0 && !plan.products.empty())
            writeAtomically(plan.products / "products.json", dumpJson(Json::array({product})));
        Json recipe = Json::parse(readFile(dataFile(kRecipe))), kernels = Json::array();
        recipe["python"] = m_python.string();
        for (const char* name : {"scale", "shift"}) {
            recipe["match"]["source"] = name;
            writeAtomically(directory / fmt::format("kernels/{}.recipe.json", kernels.size()), dumpJson(recipe));
            const Json binary = {{"config", recipe["own"]}, {"chosen", true}, {"file", "own.bin"}};
            kernels.push_back({{"name", name}, {"args", Json::array()}, {"binaries", Json::array({binary})}});
        }
        writeAtomically(directory / "workload.json", dumpJson({{"format", "kernelscope-workload"},
                                                               {"version", 2},
                                                               {"backend", "cpu"},
                                                               {"buffers", Json::object()},
                                                               {"kernels", kernels}}));
        return {.steps = 3};
    }

    std::map<std::string, double> tunedUs = {{"scale", 55}, {"shift", 50}};
    std::string compilerText = "import json, sys\n"
                               "print('a banner')\n"
                               "for job in map(json.loads, sys.stdin):\n"
                               "    if 'config' not in job: continue\n"
                               "    warps = job['config']['num_warps']\n"
                               "    result = {'threads': 32 * warps} if warps > 1 else {'failure': 'Triton: no'}\n"
                               "    print(json.dumps({'id': job['id']} | result), flush=True)\n";
    std::pair<double, double> hostUs; ///< In each step, before and after.
    /// The library's time is two calls of 350 µs. A template takes `racedUs` alone, and `templateUs` for both in a
    /// step.
    double racedUs = 0, templateUs = 0, fusedUs = 0;
    std::string racerText =
        "import json, sys\n"
        "if 'matrix' in sys.argv[1]:\n"
        "    (product,) = json.loads(input())['products']\n"
        "    ok = lambda us, **more: {'name': str(us), 'status': 'ok', 'samples_us': [us] * 9} | more\n"
        "    configs = [ok(350, params={}, baseline=True, chosen=True),\n"
        "               ok(product['scalars']['raced'], params={'BLOCK_M': 64})]\n"
        "    case = {'kernel': 'mm', 'configs': configs}\n"
        "    sys.exit(print(json.dumps({'name': 'mm', 'settled': True, 'case': case} | product['scalars'])))\n";
    std::optional<StepsInTurn> paired;
    std::optional<std::vector<double>> unrecordedNs; ///< Of a run with templates.
    std::size_t compilations = 0;
    int recordings = 0, exports = 0;
    bool hasKernels = true;

private:
    Path m_python;
};

std::vector<double> fiftyStepsOf(double us) { return std::vector(50, 1000 * us); }

StepsInTurn pairsOf(double ownUs, double tunedUs) { return {fiftyStepsOf(ownUs), fiftyStepsOf(tunedUs)}; }

OptimizeRequest request() { return {.command = {"python3", "train.py"}, .directory = scratchPath("tuned")}; }

Optimization optimized(SimulatedProgram& program, const OptimizeRequest& asked = request()) {
    SimulatedEngine engine;
    return optimize(asked, program, engine);
}

} // namespace

void Optimize::init() {
    if (!findProgram("python3")) QSKIP("needs python3");
    fs::remove_all(scratchPath("tuned"));
    fs::remove_all(cacheDirectory() / "searches");
}

void Optimize::neighboursAreWithinTwoDoublings() {
    Recipe recipe = readRecipe(dataFile("formats/optimize_v1/workload"), 0);
    // Twelve points lie within two steps on a plane. BLOCK=32 is not allowed, and one listed config joins them.
    const std::vector<Params> near = recipe.neighbours(recipe.own);
    QCOMPARE(near.size(), 12U);
    QCOMPARE(near.front().text(), "BLOCK=64 num_warps=4 num_stages=3");
    QCOMPARE(near.back().text(), "BLOCK=64 num_warps=32 num_stages=3");
    // No thread gets over 16 times the program's own one element.
    for (const Params& config : recipe.neighbours(Params::parse("BLOCK=2048,num_warps=4,num_stages=3")))
        QVERIFY(numberIn(config, "BLOCK") / numberIn(config, "num_warps") <= 16 * 32);
    recipe.pipelines = true; // In space there are 24, of which three give a thread four times as much.
    QCOMPARE(recipe.neighbours(recipe.own).size(), 21U);

    Recipe plane{.own = Params::parse("X=1,Y=64,num_warps=4")};
    for (const char* blocks : {"X=1,Y=64", "X=64,Y=1", "X=64,Y=64"}) plane.tiles.push_back({Params::parse(blocks)});
    QCOMPARE(plane.neighbours(plane.own).back().text(), "X=64 Y=1 num_warps=4");
}

void Optimize::onlyKernelsThatTheStepCanGainFromAreSearched() {
    Program program;
    program.launch("start-up", 5000);
    program.synchronise();
    program.steps(10, [&] {
        program.launch("beside", 100, 8);
        program.launch("long", 1000);
        program.launch("tiny", 0.5);
        // 300 MB in 95 µs is 94% of an H100's 3,350 GB/s.
        program.call("aten::add", operandsOf({tensorOf({50'000'000}), tensorOf({50'000'000})}), "elementwise_add", 95);
        program.synchronise();
    });
    const Interpretation meaning = program.meaning();
    const Prospects prospects = findProspects(meaning, steadyStateOf(meaning));
    QCOMPARE(joined(prospects.worthwhile, ","), "long");
    QCOMPARE(
        dumpJson(prospects.skipped),
        "{\"beside\":\"off the critical path\",\"elementwise_add\":\"at its roof\",\"tiny\":\"too small to matter\"}");

    // A host that is a little late may not be so once it is unrecorded. One that is far behind will be.
    for (const double hostUs : {1200, 5000}) {
        Program waiting;
        waiting.steps(12, [&] {
            waiting.launch("long", 1000);
            waiting.pause(hostUs);
        });
        const Interpretation late = waiting.meaning();
        QCOMPARE(findProspects(late, steadyStateOf(late)).worthwhile.size(), hostUs < 2000 ? 1U : 0U);
    }

    Program brief;
    brief.steps(3, [&] { brief.launch("long", 1000); });
    VERIFY_CONTAINS(errorOf([&] { steadyStateOf(brief.meaning()); }), "has 3 steps");
}

void Optimize::theBestRightConfigIsFoundAndConfirmed() {
    SimulatedProgram program;
    const Optimization result = optimized(program);
    QCOMPARE(program.recordings, 2);
    QCOMPARE(result.gains.size(), 2U);
    const KernelGain& gain = result.gains.front();
    QCOMPARE(gain.name, "scale");
    QCOMPARE(gain.changes.front().winner.text(), "BLOCK=2048 num_warps=8 num_stages=3");
    QCOMPARE(gain.predictedNs, 100'000.0);
    QCOMPARE(*gain.measuredNs, 90'000.0);
    QCOMPARE(std::round(*result.predictedStepSavingNs / 1000), 150.0);
    QCOMPARE(result.before.wholeNs.median - result.after->wholeNs.median, 140'000.0);
    VERIFY_CONTAINS(verdictOf(result), "from 1.00 ms to 860 µs");
    VERIFY_CONTAINS(joined(detailsOf(result), "\n"), "scale: triton.Config({");
    const std::string module = readFile(request().directory / kWinnersFile);
    VERIFY_CONTAINS(module, "\"BLOCK\":2048");
    VERIFY_CONTAINS(module, "A GPU\\u0027s name");
    QCOMPARE(runKernelscope({"compare", request().directory / "search.json"}).exitCode, 0);

    // The directory keeps its report.
    const TuningResult kept = loadTuning(request().directory);
    QCOMPARE(rendered(optimizationReport(kept.optimization.value()), kJson),
             rendered(optimizationReport(result), kJson));
    QCOMPARE(kept.cases.size(), 2U);
    QVERIFY(std::ranges::all_of(kept.cases, [](const CaseGain& one) { return one.applied.has_value(); }));
    const std::string markdown = runKernelscope({"summary", request().directory, "--markdown"}).output;
    VERIFY_CONTAINS(markdown, "| Kernel |");
    VERIFY_CONTAINS(markdown, "90.0 µs a step");
}

void Optimize::aSlowerHostIsNotBlamedOnTheWinners() {
    SimulatedProgram program;
    program.hostUs = {1184, 1384}; // Four launches take the host 16 µs more.
    const Optimization result = optimized(program);
    QCOMPARE(verdictOf(result), "The step shows no clear change, since the host paces it. The GPU's work in each step "
                                "went from 1.00 ms to 860 µs: 140 µs ± 3.00 µs faster, or 14.0%.");
    VERIFY_CONTAINS(detailsOf(result).front(), "The step went from 1.20 ms to 1.40 ms");
    QVERIFY(*result.marginNs() > 200'000);
}

void Optimize::winnersThatSlowTheStepAreDropped() {
    SimulatedProgram program;
    program.hostUs = {1084, 3000};
    const Optimization result = optimized(program);
    VERIFY_CONTAINS(result.warnings.at(0), "With the winners the step took 3.02 ms, and without them 1.10 ms");
    QVERIFY(readWinners(request().directory / kWinnersFile).empty());
}

void Optimize::pairsCancelTheHostsDrift() {
    std::vector<double> ownNs, tunedNs;
    for (int pair = 0; pair <= 40; ++pair) { // The step doubles over the run, and one is interrupted.
        ownNs.push_back(1e6 + 25'000 * pair);
        tunedNs.push_back(ownNs.back() - 20'000 + (pair == 7 ? 9e6 : 0));
    }
    const PairedSteps paired = pairedStepsOf({ownNs, tunedNs});
    QCOMPARE((std::array{paired.ownNs, paired.savingNs, paired.marginNs}), (std::array{1.5e6, 20'000.0, 1500.0}));
}

void Optimize::pairsJudgeTheStepWhereThereAreAny() {
    SimulatedProgram program;
    program.hostUs = {1084, 3000};
    program.paired = pairsOf(1000, 870);
    optimized(program);
    const Optimization kept = loadTuning(request().directory).optimization.value();
    QCOMPARE(verdictOf(kept), "The step went from 1.00 ms to 870 µs: 130 µs ± 1.00 µs faster, or 13.0%.");
    VERIFY_CONTAINS(detailsOf(kept).front(), "50 pairs of steps");

    program.paired = {fiftyStepsOf(1000), fiftyStepsOf(900), 80, true};
    optimized(program);
    const std::string method = detailsOf(loadTuning(request().directory).optimization.value()).front();
    VERIFY_CONTAINS(method, "pairs of 80 steps in a row");
    VERIFY_CONTAINS(method, "held the GPU's clock back");

    program.paired = pairsOf(1000, 999.5);
    QVERIFY(verdictOf(optimized(program))
                .starts_with("The step shows no clear change, since the host paces it. The "
                             "GPU's work in each step went from 1.00 ms to 860 µs"));

    program.hostUs = {};
    program.paired = pairsOf(1000, 1003);
    QVERIFY(!optimized(program).after);
    QVERIFY(readWinners(request().directory / kWinnersFile).empty());
}

void Optimize::aTemplateIsKeptIfTheCompiledProgramGains() {
    SimulatedProgram program;
    program.racedUs = 345; // Too near to cuBLAS to be worth a run.
    QCOMPARE(optimized(program).gains.size(), 2U);
    QCOMPARE(program.compilations, 0U);

    program.racedUs = 250;
    program.templateUs = 720;
    program.paired = pairsOf(1000, 870);
    const Optimization dropped = optimized(program);
    QVERIFY(dropped.gains.front().isProduct() && !dropped.gains.front().isConfirmed);
    QCOMPARE(*dropped.stepAfterNs(), 870'000.0);
    QCOMPARE(readWinners(request().directory / kWinnersFile).size(), 2U);

    program.templateUs = 520;
    program.racerText = "import sys\nif 'matrix' in sys.argv[1]: sys.exit()\n"; // The race is remembered.
    optimized(program);
    const TuningResult kept = loadTuning(request().directory);
    QCOMPARE(kept.optimization->gains.front().predictedNs, 200'000.0);
    QCOMPARE(*kept.optimization->templatesSavingNs, 180'000.0);
    VERIFY_CONTAINS(verdictOf(*kept.optimization), "from 1.00 ms to 680 µs");
    VERIFY_CONTAINS(rendered(optimizationReport(*kept.optimization), kText), "cuBLAS → BLOCK_M=64");
    QVERIFY(kept.cases.front().duel.loser.config->baseline && kept.cases.front().applied);
    QCOMPARE(readWinners(request().directory / kWinnersFile).size(), 3U);
    QCOMPARE(dumpJson(readWinners(request().directory / kWinnersFile).back()["config"]), R"({"BLOCK_M":64,"fuses":0})");
}

void Optimize::aRunWithTemplatesIsJudgedWithoutTheRecorder() {
    SimulatedProgram program;
    program.hostUs = {1084, 1084}; // The recorded host paces every step, at 1.1 ms.
    program.racedUs = 250;
    program.templateUs = 520;
    program.paired = pairsOf(1000, 860);
    program.unrecordedNs = fiftyStepsOf(680);
    OptimizeRequest everything = request();
    everything.searchesAll = true;
    optimized(program, everything);
    const Optimization kept = loadTuning(request().directory).optimization.value();
    QCOMPARE(verdictOf(kept), "The step went from 1.00 ms to 680 µs: 320 µs ± 3.00 µs faster, or 32.0%.");
    VERIFY_CONTAINS(detailsOf(kept).front(), "two runs");

    // With less work on the GPU, a template's launches may still cost the host too much.
    program.unrecordedNs = fiftyStepsOf(1080);
    const Optimization dropped = optimized(program, everything);
    QVERIFY(!dropped.templatesSavingNs);
    QCOMPARE(*dropped.stepAfterNs(), 860'000.0);

    program.tunedUs = {{"scale", 100}, {"shift", 100}};
    program.paired = pairsOf(1000, 1000);
    program.unrecordedNs = fiftyStepsOf(820);
    VERIFY_CONTAINS(verdictOf(optimized(program, everything)), "from 1.00 ms to 820 µs: 180 µs ± 3.00 µs");
}

void Optimize::aRunsStepAllowsForDriftAndForStepsOfTwoLengths() {
    std::vector<double> stepsNs(600, 1e6);
    std::fill(stepsNs.begin() + 400, stepsNs.end(), 1.04e6);
    const Distribution wholeNs = withoutRecorder({}, stepsNs).wholeNs;
    QCOMPARE((std::array{wholeNs.low, wholeNs.median, wholeNs.high}), (std::array{1e6, 1e6, 1.04e6}));

    for (std::size_t i = 0; i < stepsNs.size(); ++i) stepsNs[i] = i % 4 == 0 ? 500e3 : 100e3;
    QCOMPARE(withoutRecorder({}, stepsNs).wholeNs.median, 200e3);
}

/// A rival takes half of the GPU in the first run, and has left by the second. The winners save 140 and 180 µs.
void Optimize::aGainThatTheWinnersCannotExplainIsNotClaimed() {
    SimulatedProgram program;
    program.racedUs = 250;
    program.templateUs = 520;
    program.paired = pairsOf(2000, 1720);
    program.unrecordedNs = fiftyStepsOf(680);
    optimized(program);
    const Optimization kept = loadTuning(request().directory).optimization.value();
    QCOMPARE(verdictOf(kept), "The tuned kernels take 320 µs less in each step, but the step's own gain is not known.");
    VERIFY_CONTAINS(detailsOf(kept).front(), "from 2.00 ms to 680 µs, which is far more");
    QCOMPARE(readWinners(request().directory / kWinnersFile).size(), 3U);
}

void Optimize::aLowerClockIsNotTakenForWaiting() {
    const StepTimes recorded{.wholeNs = describe({1000}), .busyNs = describe({900}), .waitingNs = 100};
    QCOMPARE(withoutRecorder(recorded, {930}).waitingNs, 30.0);
    QCOMPARE(withoutRecorder(recorded, {1020}).waitingNs, 100.0);
}

void Optimize::aTemplateThatWinsOnlyByFusionIsShown() {
    SimulatedProgram program;
    program.racedUs = 360;
    program.fusedUs = 90;
    program.templateUs = 540;
    optimized(program);
    const TuningResult kept = loadTuning(request().directory);
    QCOMPARE(kept.cases.size(), 3U);
    const CaseGain& product = kept.cases.back();
    QCOMPARE(product.duel.loser.ns, 350'000.0);
    QCOMPARE(product.duel.winner.ns, 360'000.0);
    QVERIFY(kept.optimization->gains.at(product.applied.value()).isConfirmed);
    VERIFY_CONTAINS(product.duel.why(), "a pass over memory, estimated at 90.0 µs");
    QCOMPARE(readWinners(request().directory / kWinnersFile).back()["config"].value("fuses", 0), 1);
}

void Optimize::stepsThatAreCutDifferentlyAreNotCompared() {
    const auto launching = [](const std::map<std::string, double>& launches) {
        SteadyState steady;
        for (const auto& [name, count] : launches) steady.kernels[name].launches = count;
        return steady;
    };
    const SteadyState before = launching({{"nvjet", 4}, {"norm", 2}});
    QVERIFY(haveSameStep(before, launching({{"triton_tem_0", 4}, {"norm", 2}}), 4));
    QVERIFY(!haveSameStep(before, launching({{"triton_tem_0", 2}, {"norm", 1}}), 4));
    QVERIFY(haveSameStep(before, launching({{"triton_tem_0", 2}, {"triton_tem_1", 2}}), 4));
    QVERIFY(!haveSameStep(before, launching({{"triton_tem_0", 1}}), 4));
}

void Optimize::aRaceThatFailsCostsOnlyTheTemplates() {
    SimulatedProgram program;
    program.racedUs = 250;
    program.racerText = "import sys\nif 'matrix' in sys.argv[1]: import no_such_torch\n";
    const Optimization result = optimized(program);
    VERIFY_CONTAINS(result.warnings.at(0), "No module named 'no_such_torch'");
    QCOMPARE(*result.stepAfterNs(), 860'000.0);
}

void Optimize::productsThatTheHostHidesAreNotRaced() {
    SimulatedProgram program;
    program.racedUs = 250;
    program.hostUs = {1500, 1500};
    QCOMPARE(optimized(program).gains.size(), 2U);
    QCOMPARE(program.compilations, 0U);
}

void Optimize::onlyAProcessThatIsNotOursTaintsTheSearch() {
    SimulatedProgram program;
    SimulatedEngine engine;
    engine.otherProcesses = 2;
    VERIFY_CONTAINS(optimize(request(), program, engine).warnings.at(0), "Another process");
    const Optimization alone = optimized(program);
    QVERIFY(alone.warnings.empty() && alone.kernelsRemembered == 0);
}

void Optimize::aRunWithNoWinnerKeepsTheEarlierOnes() {
    SimulatedProgram program;
    optimized(program);
    program.hasKernels = false;
    VERIFY_CONTAINS(optimized(program).warnings.at(0), "keeps the 2 winners");
    QCOMPARE(readWinners(request().directory / kWinnersFile).size(), 2U);
    QVERIFY(fs::exists(request().directory / "workload/own.bin"));
}

void Optimize::aSecondRunSearchesNothing() {
    SimulatedProgram program;
    QVERIFY(optimized(program).configsTried > 20);
    SimulatedEngine engine;
    const Optimization again = optimize(request(), program, engine);
    QCOMPARE(engine.checks, 0);
    QCOMPARE(again.kernelsRemembered, 2U);
    QCOMPARE(again.gains.front().predictedNs, 100'000.0);
    QCOMPARE(program.exports, 2); // Only that shows whether the program was edited.
}

void Optimize::anInterruptedRunGoesOn() {
    SimulatedProgram program;
    SimulatedEngine interrupted;
    interrupted.cancelsAt = 30;
    QVERIFY_THROWS_EXCEPTION(Cancelled, optimize(request(), program, interrupted));
    QVERIFY(!fs::exists(request().directory / kWinnersFile));
    const Optimization resumed = optimized(program);
    for (const KernelGain& gain : resumed.gains)
        QCOMPARE(gain.changes.front().winner.text(), "BLOCK=2048 num_warps=8 num_stages=3");
    OptimizeRequest afresh = request();
    afresh.search.usesCache = false;
    QVERIFY(resumed.configsTried + 12 <= optimized(program, afresh).configsTried);
}

void Optimize::aSpentBudgetLeavesTheRestForLater() {
    SimulatedProgram program;
    OptimizeRequest hurried = request();
    hurried.search.budgetSeconds = 0;
    const Optimization first = optimized(program, hurried);
    QCOMPARE(first.configsTried, 0U);
    VERIFY_CONTAINS(first.warnings.at(0), "2 kernels left to search");
    QCOMPARE(optimized(program).gains.size(), 2U);
}

void Optimize::aWinnerThatTheProgramDoesNotConfirmIsDropped() {
    SimulatedProgram program;
    program.tunedUs["shift"] = 120;
    const Optimization result = optimized(program);
    QVERIFY(result.gains.at(0).isConfirmed && !result.gains.at(1).isConfirmed);
    QCOMPARE(*result.gains[1].measuredNs, -20'000.0);
    QCOMPARE(result.before.wholeNs.median - result.after->wholeNs.median, 90'000.0); // Measured without it.
    QVERIFY(!contains(readFile(request().directory / kWinnersFile), "\"shift\""));

    program.tunedUs["shift"] = 100;
    program.recordings = 0;
    QVERIFY(!optimized(program).gains.at(1).isConfirmed);
    QCOMPARE(program.recordings, 2); // Dropping it changes no step, so there is no third.

    program.tunedUs["scale"] = 95; // A tenth of what was predicted.
    const Optimization none = optimized(program);
    VERIFY_CONTAINS(verdictOf(none), "no winner was faster in the program itself");
    QVERIFY(!contains(readFile(request().directory / kWinnersFile), "\"scale\""));
    QVERIFY(!fs::exists(request().directory / kAfterFile));
}

void Optimize::aForeignDirectoryIsLeftAlone() {
    SimulatedProgram program;
    const Path theirs = scratchFile("tuned/workload/notes.txt", "mine");
    VERIFY_CONTAINS(errorOf([&] { optimized(program); }), "already has a workload");
    QCOMPARE(readFile(theirs), "mine");
    for (const char* version : {"formats/optimize_v1/optimize.json", "formats/optimize_v2/optimize.json"}) {
        fs::copy(dataFile(version), request().directory, fs::copy_options::overwrite_existing);
        QCOMPARE(optimized(program).gains.size(), 2U);
        QCOMPARE(readFile(theirs), "mine");
    }
}

void Optimize::aCompilerThatEndsIsReported() {
    SimulatedProgram program;
    program.compilerText = "import no_such_triton";
    VERIFY_CONTAINS(errorOf([&] { optimized(program); }), "No module named 'no_such_triton'");
}

void Optimize::theDevicesComparisonAgreesWithTheHosts() {
    constexpr std::size_t kElements = 4000;
    const auto backend = openCpuBackend();
    Binaries binaries(*backend);
    DeviceComparison comparison(*backend, binaries);
    const DeviceAllocation actual(*backend, 8 * kElements), expected(*backend, 8 * kElements);
    std::mt19937_64 random(7); // NOLINT(bugprone-random-generator-seed): the test must repeat.
    for (std::size_t index = 0; index < dataTypeNames().size(); ++index) {
        const auto type = static_cast<DataType>(index);
        const std::size_t size = sizeOf(type);
        // Any bits at all, so infinities, NaN and subnormal numbers too; then one bit is flipped in most elements.
        std::string wanted(size * kElements, '\0');
        for (char& byte : wanted) byte = static_cast<char>(random());
        std::string got = wanted;
        for (std::size_t i = 100; i < kElements; ++i)
            got[i * size + random() % size] ^= static_cast<char>(1 << random() % 8);
        backend->upload(actual.region().address, got.data(), got.size());
        backend->upload(expected.region().address, wanted.data(), wanted.size());
        for (const Tolerance tolerance : {Tolerance{0, 0}, Tolerance{0.02, 1e-6}}) {
            const auto compare = [&](std::size_t elements) {
                return comparison.compare(type, {actual.region().address, elements * size}, expected.region().address,
                                          tolerance);
            };
            const Mismatch found = compare(kElements).value();
            QCOMPARE(found.count, compareElements(type, got, wanted, tolerance).value().count);
            QVERIFY(found.index >= 100 && !compare(found.index) && compare(found.index + 1));
        }
    }
}

void Optimize::aLateBinaryIsCheckedOnTheDevice() {
    const Path directory = exportedWorkload();
    EngineClient engine;
    engine.open({.backend = "cpu", .comparesOnDevice = true}, loadWorkload(directory / "workload.json")->files);
    const auto check = [&](const char* config, const char* file) {
        return engine.check({{.config = Params::parse(config), .binary = LateBinary{directory / file, {1, 1, 1}, 1}}});
    };
    const Checked right = check("late=1", "8.so");
    QVERIFY(right.status == status::kOk && right.verified);
    VERIFY_CONTAINS(check("late=2", "4.so").message,
                    "4 of 8 elements of twice.2/y differ; the first is at twice.2/y[4]");
}

void Optimize::aCaseThatIsRevisitedKeepsItsData() {
    for (const bool revisits : {false, true}) {
        const Path directory = scratchPath(revisits ? "revisited" : "read again");
        std::filesystem::copy(exportedWorkload(), directory, std::filesystem::copy_options::recursive);
        const auto workload = loadWorkload(directory / "workload.json");
        EngineClient engine;
        engine.open({.backend = "cpu", .revisitsCases = revisits}, workload->files);
        engine.prepare({.kernel = 0});
        engine.prepare({.kernel = 0, .shape = Params::parse("other=1")});
        for (const auto& entry : workload->files.data) std::filesystem::remove(directory / entry.first);
        if (revisits)
            QVERIFY(engine.check({{.config = workload->kernels[0].prebuilt[0].config}}).verified);
        else
            QVERIFY_THROWS_EXCEPTION(Error, engine.prepare({.kernel = 0}));
    }
}

#include "optimize_test.moc"
