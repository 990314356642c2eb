// The account of a trace's time, the choice of its step, and the gates and figures that go by those.
#include "model/analysis/diff/trace_diff.h"
#include "model/analysis/host/slice_ranking.h"
#include "model/analysis/steps/inference.h"
#include "model/analysis/steps/recorder_drag.h"
#include "model/analysis/trace_analysis.h"
#include "model/documents/job_loader.h"
#include "model/documents/tuning_loader.h"
#include "model/io/chrome/chrome_trace_writer.h"
#include "model/io/loading.h"
#include "tests/support/fixtures.h"
#include "tests/support/program.h"

using namespace ks;
using namespace ks::testing;

class Accounting : public QObject {
    Q_OBJECT
private slots:
    void pausesAreGroupedAndDecideTheLimit();
    void aLonePauseIsShownAndDecidesNothing();
    void whatEveryStepDoesExplainsNoPause();
    void aSlowFirstStepIsStartUp();
    void theRecordersDragCountsWhereTheGpuWaits();
    void stepsThatWereNotRecordedAreNoPause();
    void aServersIdleTimeIsNotTheHosts();
    void launchesThatComeTooSlowlyAreTheHosts();
    void runnersUpCanBeChosen();
    void aGivenTimeChoosesTheStepThatItFits();
    void slicesGoByPhase();
    void promptsInARowAreNotChunks();
    void aRoundOfDraftsIsOneStep();
    void aPauseCannotSlipPastTheGate();
    void aSmallChangeOfOneKernelIsSeen();
    void everyCommandHasTheSameSteps();
    void optimizesDirectoryIsNoJob();
};
const bool isAccountingRegistered = registerSuite<Accounting>();

namespace {

bool isAbout(double value, double expected) { return std::abs(value / expected - 1) <= 0.02; }

/// Steps of 1 ms, some of which begin with a pause.
Interpretation pausing(int steps, const std::function<void(Program&)>& pause, double kernelUs = 994) {
    Program program;
    program.steps(steps, [&] {
        pause(program);
        program.launch("gemm", kernelUs);
        program.synchronise();
    });
    return program.meaning();
}

/// Eight steps of four micro-batches, each of which takes 1 ms.
Interpretation accumulating() {
    Program program;
    for (int micro = 0; micro < 32; ++micro) {
        for (const char* name : {"embedding", "gemm_a", "relu", "loss_backward", "gemm_b"}) program.launch(name, 200);
        if (micro % 4 == 3) program.launch("fused_adam", 1);
    }
    return program.meaning();
}

InferenceFigures figuresOfServer(const std::vector<std::pair<std::string, double>>& iterations) {
    Program program;
    for (const auto& iteration : iterations) {
        program.range(iteration.first, [&] { program.launch("gemm", iteration.second); });
        program.synchronise();
    }
    return inferenceFiguresOf(program.meaning());
}

} // namespace

void Accounting::pausesAreGroupedAndDecideTheLimit() {
    const TraceAnalysis analysis = analyse(pausing(60, [](Program& program) {
        if (program.step() % 10 == 5)
            program.range(fmt::format("save {}", program.step()), [&] { program.pause(40'000); });
        if (program.step() % 20 == 12) program.pause(2000);
    }));
    const Account& account = analysis.meaning.account();
    QCOMPARE(account.loop.lengthNs(), 306'000'000);
    QCOMPARE(account.interruptedNs, 246'000'000);
    QCOMPARE(account.meanStepNs(), 5.1e6);
    QCOMPARE(account.groups.size(), 2U);
    QVERIFY(account.groups[0].count == 6 && account.groups[0].stepsApart == 10 && account.groups[0].medianNs == 40e6);
    QVERIFY(account.groups[1].count == 3 && account.groups[1].stepsApart == 20 && account.groups[1].owner == kNoEvent);
    QCOMPARE(analysis.diagnosis.headline,
             "The host is the limit: the GPU waits for it for 81% of the loop, mostly in 6 pauses of about 40.0 ms.");
    QCOMPARE(analysis.diagnosis.findings.at(0).recoverableNs, 4e6);
    VERIFY_CONTAINS(analysis.diagnosis.findings[0].evidence, "every 10 steps. The host is in `save ");
}

void Accounting::aLonePauseIsShownAndDecidesNothing() {
    const TraceAnalysis analysis =
        analyse(pausing(20, [](Program& program) { program.pause(program.step() == 9 ? 80'000 : 0); }));
    QCOMPARE(analysis.meaning.account().meanStepNs(), 5e6);
    QCOMPARE(analysis.diagnosis.headline,
             "The GPU is the limit: it computes for 99% of each step. Apart from that, one "
             "pause of 80.0 ms takes 80% of the loop.");
}

void Accounting::whatEveryStepDoesExplainsNoPause() {
    const TraceAnalysis analysis = analyse(pausing(30, [](Program& program) {
        program.pause(program.step() % 10 == 5 ? 50'000 : 5000);
        program.hostCall("cudaStreamBeginCapture");
        program.hostCall("cudaStreamEndCapture");
    }));
    QCOMPARE(analysis.meaning.account().groups.at(0).kind, InterruptionKind::Pause);
    QCOMPARE(std::ranges::count(analysis.diagnosis.findings, "graph_capture", &Finding::kind), 0);
}

void Accounting::aSlowFirstStepIsStartUp() {
    const Interpretation meaning =
        pausing(11, [](Program& program) { program.pause(program.step() == 0 ? 500'000 : 0); });
    QCOMPARE(meaning.steps().at(0).mark, StepMark::WarmUp);
    QCOMPARE(meaning.account().startupNs, 501'000'000);
    QCOMPARE(meaning.account().stepCount, 10U);
    QCOMPARE(meaning.account().meanStepNs(), 1e6);
}

void Accounting::stepsThatWereNotRecordedAreNoPause() {
    const auto limitWith = [](int skipped) {
        Program program;
        for (int step = 0; step < 9; ++step) {
            if (step % 3 == 0) program.pause(20'000);
            const double beginUs = program.hostUs();
            program.launch("gemm", 994);
            program.synchronise();
            program.endStep(step + skipped * (step / 3), beginUs);
        }
        const TraceAnalysis analysis = analyse(program.meaning());
        return fmt::format("{} {:.1f}", nameOf(analysis.diagnosis.limit),
                           analysis.meaning.account().meanStepNs() / 1e6);
    };
    QCOMPARE(limitWith(20), "gpu 1.0");
    QCOMPARE(limitWith(0), "host 5.4");
}

void Accounting::aServersIdleTimeIsNotTheHosts() {
    Program program;
    for (int i = 0; i < 33; ++i) {
        if (i % 11 == 0) program.pause(1e6);
        program.range(i % 11 == 0 ? "step[EXTEND bs=1 toks=900]" : "step[DECODE bs=1]",
                      [&] { program.launch("gemm", 2000); });
        program.synchronise();
    }
    const TraceAnalysis analysis = analyse(program.meaning());
    QCOMPARE(analysis.diagnosis.limit, Limit::Gpu);
    QCOMPARE(analysis.meaning.account().timeOf(InterruptionKind::Request), 2'000'000'000);
    VERIFY_CONTAINS(analysis.diagnosis.headline, "2 waits for a request of about 1.00 s take 97% of the loop");
    QVERIFY(analysis.diagnosis.findings.empty());
}

void Accounting::launchesThatComeTooSlowlyAreTheHosts() {
    Program program;
    program.steps(5, [&] {
        for (int i = 0; i < 200; ++i) program.launch("k", 1);
        program.synchronise();
    });
    QCOMPARE(analyse(program.meaning()).diagnosis.headline,
             "The host is the limit: the GPU waits for it for 75% of each step.");
}

void Accounting::runnersUpCanBeChosen() {
    const Interpretation meaning = accumulating();
    const std::vector<StepChoice> choices = meaning.stepChoices();
    QCOMPARE(choices.at(0).count, 8U);
    const auto micro = std::ranges::find(choices, 32U, &StepChoice::count);
    QVERIFY(micro != choices.end());
    VERIFY_CONTAINS(micro->tests.back().reason, "The optimiser runs only in the loop round it.");
    QCOMPARE(meaning.with({.steps = StepRule::parse(micro->rule.text())}).account().stepCount, 32U);
    QCOMPARE(meaning.with({.steps = StepRule::parse("kernel:^embed")}).account().stepCount, 32U);
    VERIFY_CONTAINS(errorOf([&] { meaning.with({.steps = StepRule::parse("kernel:absent")}); }), "0 launches");
    VERIFY_CONTAINS(errorOf([&] { meaning.with({.steps = StepRule::parse("candidate:99")}); }), "candidates");
    VERIFY_CONTAINS(errorOf([] { StepRule::parse("candidate:0"); }), "from 1");
}

void Accounting::aGivenTimeChoosesTheStepThatItFits() {
    const Interpretation meaning = accumulating();
    for (const auto& [givenNs, steps] : {std::pair{3.9e6, 8U}, {0.98e6, 32U}, {31e6, 1U}, {0.1e6, 8U}})
        QCOMPARE(meaning.with({.unprofiledNs = givenNs}).account().stepCount, steps);
    QCOMPARE(meaning.with({.unprofiledNs = 0.98e6}).with({}).account().stepCount, 8U);
    QVERIFY(!analyse(meaning.with({.unprofiledNs = 0.1e6})).steps.judgement.isUnprofiled);
}

void Accounting::slicesGoByPhase() {
    Program program;
    for (int i = 0; i < 7; ++i) {
        program.range(i == 0 ? "step[EXTEND bs=1]" : "step[DECODE bs=1]", [&] {
            program.range("sample", [&] { program.pause(100); });
            program.launch("gemm", 50);
            program.synchronise();
        });
    }
    const Interpretation meaning = program.meaning();
    for (const auto& [phase, count] : {std::pair{Phase::Prefill, 1}, {Phase::Decode, 6}}) {
        const std::vector<SliceRow> rows = rankSlices(meaning, {.name = Pattern("sample"), .phase = phase});
        QCOMPARE(rows.at(0).totalNs, count * 100'000);
    }
}

void Accounting::promptsInARowAreNotChunks() {
    const std::string prompt = "execute_context_1(2048)_generation_";
    const auto firstTokenMs = [](std::vector<std::pair<std::string, double>> iterations, int batch) {
        iterations.insert(iterations.end(), 5, {fmt::format("execute_context_0(0)_generation_{0}({0})", batch), 1000});
        return std::lround(figuresOfServer(iterations).firstTokenNs.value_or(0) / 1e6);
    };
    QCOMPARE(
        firstTokenMs(
            {{prompt + "0(0)", 30e3}, {prompt + "0(0)", 30e3}, {"execute_context_1(512)_generation_0(0)", 10e3}}, 1),
        70);
    QCOMPARE(firstTokenMs({{prompt + "0(0)", 30e3}, {prompt + "1(1)", 30e3}, {prompt + "2(2)", 30e3}}, 3), 30);
}

void Accounting::aRoundOfDraftsIsOneStep() {
    std::vector<std::pair<std::string, double>> iterations{{"step[EXTEND bs=4 toks=2048]", 60e3}};
    for (int round = 0; round < 6; ++round) {
        iterations.insert(iterations.end(), 3, {"step[DECODE bs=4]", 400});
        iterations.emplace_back("step[TARGET_VERIFY bs=4]", 8800);
    }
    const InferenceFigures figures = figuresOfServer(iterations);
    QVERIFY(!figures.tokenNs && !figures.tokensPerSecond);
    QVERIFY(isAbout(figures.roundNs.value_or(0), 10e6) && isAbout(figures.leastTokenNs.value_or(0), 2.5e6));
}

void Accounting::aPauseCannotSlipPastTheGate() {
    const auto withPauses = [](int count) {
        return pausing(40, [&](Program& program) {
            program.pause(program.step() % 10 == 5 && program.step() / 10 < count ? 50'000 : 0);
        });
    };
    const TraceDiff recurring = diffTraces(withPauses(0), withPauses(3)),
                    lone = diffTraces(withPauses(0), withPauses(1));
    QCOMPARE(recurring.wall.afterNs, 4.75e6);
    QVERIFY(recurring.verdict() == Verdict::Slower && recurring.judgedWall.exceeds(5) && !recurring.gpu.exceeds(5));
    QVERIFY(lone.verdict() == Verdict::Unclear && !lone.judgedWall.exceeds(5));
    QCOMPARE(diffTraces(withPauses(3), withPauses(4)).wall.verdict, Verdict::Unclear);
    // One pause before does not hide steps that have all become slower.
    QVERIFY(diffTraces(withPauses(1), pausing(40, [](Program& program) { program.pause(400); })).judgedWall.exceeds(5));

    SKIP_WITHOUT(sharedFile("clinic"));
    const Path garbage = sharedFile("clinic/garbage.json.zst"), nine = scratchPath("nine.json");
    const Interpretation whole(loadTrace(garbage));
    const auto msAt = [&](std::int64_t ns) {
        return std::to_string(static_cast<double>(ns - whole.trace().extent.beginNs) / 1e6);
    };
    QCOMPARE(runKernelscope({"cut", garbage, "-o", nine, "--to-ms", msAt(whole.steps().at(8).period.endNs)}).exitCode,
             0);
    QCOMPARE(runKernelscope({"diff", nine, garbage, "--fail-above", "5"}).exitCode, 1);
    QCOMPARE(runKernelscope({"diff", nine, garbage, "--fail-above", "20", "--gate", "gpu"}).exitCode, 0);
    QCOMPARE(runKernelscope({"diff", sharedFile("traces/block_before.json.gz"),
                             sharedFile("traces/block_before_again.json.gz"), "--fail-above", "5"})
                 .exitCode,
             0);
}

void Accounting::aSmallChangeOfOneKernelIsSeen() {
    const auto programWith = [](double us) {
        Program program;
        program.steps(100, [&] {
            program.launch("changed", us + program.step() % 5);
            for (int i = 0; i < 6; ++i) program.launch("other_" + std::to_string(i), 2000);
        });
        return program.meaning();
    };
    const TraceDiff diff = diffTraces(programWith(863), programWith(788));
    QCOMPARE(diff.pieces.at(0).verdict, Verdict::Faster);
    QCOMPARE(diff.pieces.at(1).verdict, Verdict::Same);
}

void Accounting::everyCommandHasTheSameSteps() {
    SKIP_WITHOUT(sharedFile("clinic"));
    const Path file = sharedFile("clinic/garbage.json.zst");
    const JsonNode summary = runKernelscope({"summary", file, "--json"}).json(),
                   steps = runKernelscope({"steps", file, "--json"}).json();
    const double meanUs = summary["loop"]["mean_step_us"].number();
    QCOMPARE(summary.itemsOf("steps").at(10)["wall_us"].number(), steps.itemsOf("steps").at(10)["wall_us"].number());
    QCOMPARE(steps["loop"]["mean_step_us"].number(), meanUs);
    QCOMPARE(runKernelscope({"whatif", file, "--no-sync", "--json"}).json()["mean_measured_us"].number(), meanUs);
    QCOMPARE(runKernelscope({"diff", file, file, "--json"}).json()["wall"]["after_us"].number(), meanUs);
    QCOMPARE(summary["startup_us"].number() + summary["loop"]["wall_us"].number() + summary["shutdown_us"].number(),
             summary["wall_us"].number());
}

void Accounting::optimizesDirectoryIsNoJob() {
    std::filesystem::create_directory(scratchPath("optimized"));
    const Path directory = scratchFile(Path("optimized") / kOptimizeStateFile, "{}").parent_path();
    VERIFY_CONTAINS(errorOf([&] { loadJob(directory); }), "kernelscope summary");
}

void Accounting::theRecordersDragCountsWhereTheGpuWaits() {
    // Each step makes ten launches of 4 µs, 20 µs apart, and then waits for the GPU.
    const auto dragOfSteps = [](const char* recorder, std::int64_t kernelNs) -> std::optional<double> {
        ChromeTraceWriter writer;
        writer.begin({{0, "NVIDIA H200"}});
        writer.nameProcess(0, recorder, "");
        std::int64_t hostNs = 0, gpuNs = 0;
        for (int launch = 1; launch <= 500; ++launch) {
            const std::string arguments = fmt::format("\"correlation\":{}", launch);
            writer.slice("cuda_runtime", "cudaLaunchKernel", {1, 1}, {hostNs, hostNs + 4000}, arguments);
            gpuNs = std::max(gpuNs, hostNs + 5000) + kernelNs;
            writer.slice("kernel", fmt::format("k{}", launch % 10), {2, 7}, {gpuNs - kernelNs, gpuNs},
                         arguments + ",\"device\":0,\"stream\":7");
            hostNs += 20'000;
            if (launch % 10 != 0) continue;
            const std::int64_t endNs = std::max(hostNs, gpuNs) + 2000;
            writer.slice("cuda_runtime", "cudaDeviceSynchronize", {1, 1}, {std::exchange(hostNs, endNs), endNs});
        }
        writer.end();
        const Interpretation meaning(loadTrace(scratchFile("dragged.json", writer.text)));
        const std::optional<double> ns = unrecordedStepNs(meaning);
        return ns ? std::optional(std::round((meaning.account().meanStepNs() - *ns) / 1000)) : std::nullopt;
    };
    QCOMPARE(dragOfSteps(kRecorderProcess, 1000), 20.0);   // Half of each launch.
    QCOMPARE(dragOfSteps(kRecorderProcess, 500'000), 2.0); // Only the first delays a busy GPU.
    QVERIFY(!dragOfSteps("another profiler", 1000));
}

#include "account_test.moc"
