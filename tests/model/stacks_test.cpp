#include "model/analysis/code/line_costs.h"
#include "model/analysis/memory/memory_profile.h"
#include "model/analysis/replay/step_model.h"
#include "model/analysis/trace_analysis.h"
#include "model/io/loading.h"
#include "model/io/source_text.h"
#include "model/report/replay_report.h"
#include "model/trace/assembly/trace_builder.h"
#include "tests/support/fixtures.h"

using namespace ks;
using namespace ks::testing;

class SampledStacks : public QObject {
    Q_OBJECT
private slots:
    void filesAndFramesAreToldApart();
    void eachLineHasItsTime();
    void findingsNameTheCauseAndTheLine();
    void aThreadsStateIsACause();
    void aTrainersLoaderStandsOnTheDataset();
    void theHolderOfTheGilIsAtFault();
    void callsTellAllocationsAndCaptures();
    void oneRowWithNoStackIsSharedAmongItsCalls();
    void smallUploadsAreOneFinding();
    void readingValueByValueIsOneFinding();
    void aSampleWithNoStackStillHasItsState();
    void ourOwnPausesAreNotTheProgramsFault();
    void shortStretchesGoByTheSamplesInThem();
    void aLineCanBeRemovedAndCompared();
    void theStacksShowALoopWhosePassesAllDiffer();
    void pythonCallsGiveFunctions();
    void theSampleShowsItsTwoFaults();
    void sourceIsStrippedOnRequest();
    void aFileIsShownOnlyAsItRan();
};

namespace {

const bool isSampledStacksRegistered = registerSuite<SampledStacks>();

constexpr std::int64_t kMs = 1'000'000;
constexpr const char* kLoader = "/env/lib/python3.12/site-packages/torch/utils/data/dataloader.py";

/// A program of one thread, told from its start to its end.
class StackedProgram {
public:
    StackId line(int number, StackId caller = kNoStack, const char* file = "/home/a/train.py",
                 const char* name = "main") {
        m_builder.addRow(StackFrame{++m_frames, caller, m_builder.intern(file), m_builder.intern(name), number});
        return m_frames;
    }

    void spend(StackId stack, std::int64_t ns, const char* state = kRunning) {
        m_builder.addRow(StackSample{m_nowNs, ns, stack, m_thread, m_builder.intern(state)});
        m_nowNs += ns;
    }

    /// It launches a kernel on one line, and waits for that on another.
    void compute(StackId launching, StackId waiting, std::int64_t ns, const std::string& kernel = "step") {
        constexpr std::int64_t kCallNs = 4000;
        const std::int64_t id = m_nowNs, endNs = m_nowNs + kCallNs + ns;
        m_builder.addRow(
            EventStack{launching, m_builder.addCall({m_thread, {id, id + kCallNs}, "cudaLaunchKernel"}, id)});
        m_builder.addKernel({m_stream, {id + kCallNs, endNs}, kernel}, {.launchId = id});
        spend(launching, kCallNs);
        m_builder.addRow(EventStack{waiting, m_builder.addCall({m_thread, {m_nowNs, endNs}, "cudaDeviceSynchronize"})});
        spend(waiting, ns);
    }

    void call(StackId stack, const char* name, std::int64_t ns) {
        m_builder.addRow(EventStack{stack, m_builder.addCall({m_thread, {m_nowNs, m_nowNs + ns}, name})});
        spend(stack, ns);
    }

    /// A native thread's looks have no stack, so one row covers all these calls and 2 ms after each.
    void callNatively(const std::vector<std::pair<StackId, const char*>>& calls, std::int64_t ns) {
        std::int64_t beginNs = m_nowNs;
        for (const auto& [stack, name] : calls) {
            m_builder.addRow(EventStack{stack, m_builder.addCall({m_thread, {beginNs, beginNs + ns}, name})});
            beginNs += ns + 2 * kMs;
        }
        spend(kNoStack, beginNs - m_nowNs);
    }

    /// As PyTorch does for an `if` on two tensors' order. It takes 40 µs, of which the GPU works for 4.
    void compare(StackId stack) {
        std::int64_t id = m_nowNs;
        m_builder.addRow(EventStack{stack, m_builder.addCall({m_thread, {id, id + 5000}, "cudaLaunchKernel"}, id)});
        m_builder.addKernel({m_stream, {id + 5000, id + 7000}, "less"}, {.launchId = id});
        spend(stack, 25'000);
        id = m_nowNs;
        m_builder.addRow(EventStack{stack, m_builder.addCall({m_thread, {id, id + 5000}, "cudaMemcpyAsync"}, id)});
        m_builder.addGpuWork(Role::Memcpy, {m_stream, {id + 5000, id + 7000}, "Memcpy DtoH (Device -> Pinned)"},
                             {.launchId = id});
        spend(stack, 5000);
        call(stack, "cudaStreamSynchronize", 4000);
        spend(stack, 6000);
    }

    /// As PyTorch does for a small tensor.
    void upload(StackId stack) {
        const std::int64_t id = m_nowNs;
        m_builder.addRow(EventStack{stack, m_builder.addCall({m_thread, {id, id + 5000}, "cudaMemcpyAsync"}, id)});
        m_builder.addGpuWork(Role::Memcpy, {m_stream, {id + 5000, id + 7000}, "Memcpy HtoD (Pageable -> Device)"},
                             {.launchId = id});
        spend(stack, 5000);
        call(stack, "cudaStreamSynchronize", 4000);
        spend(stack, 10'000);
    }

    void beHeld(StackId stack, std::int64_t ns) {
        m_builder.add({m_builder.track("1", "0"), {m_nowNs, m_nowNs + ns}, "Kernelscope holds the program"},
                      Role::Overhead);
        spend(stack, ns, kAsleep);
    }

    Interpretation finish() && { return Interpretation(std::make_shared<const Trace>(std::move(m_builder).finish())); }

private:
    TraceBuilder m_builder{Origin{.name = "test"}};
    TrackId m_thread = m_builder.track("1", "1"), m_stream = m_builder.track("0", "7");
    std::int64_t m_nowNs = kMs;
    StackId m_frames = 0;
};

/// Each of 200 steps loads for `loadingNs` on line 3, under line 10, and computes for 8 ms on line 11, for which line
/// 12 waits. After every twentieth but the last, line 14 collects for 200 ms.
Interpretation loadingAndCollecting(std::int64_t loadingNs, const char* state = kRunning) {
    StackedProgram program;
    const StackId loading = program.line(3, program.line(700, program.line(10), kLoader, "__next__"));
    const StackId launching = program.line(11), waiting = program.line(12);
    const StackId collecting = program.line(0, program.line(14), "", kCollectingGarbage);
    for (int step = 0; step < 200; ++step) {
        program.spend(loading, loadingNs, state);
        program.compute(launching, waiting, 8 * kMs);
        if (step % 20 == 19 && step < 199) program.spend(collecting, 200 * kMs);
    }
    return std::move(program).finish();
}

/// Each of its 50 steps does `before`, and then computes on line 11.
std::vector<Finding> findingsOf(StackedProgram& program, const std::function<void()>& before,
                                const char* steps = "auto") {
    const StackId launching = program.line(11), waiting = program.line(12);
    for (int step = 0; step < 50; ++step) {
        before();
        program.compute(launching, waiting, 8 * kMs);
    }
    return analyse(std::move(program).finish().with({.steps = StepRule::parse(steps)})).diagnosis.findings;
}

/// Each of its steps first spends 20 ms in `stack`.
Finding firstFindingWith(StackedProgram program, StackId stack, const char* state) {
    return findingsOf(program, [&] { program.spend(stack, 20 * kMs, state); }).at(0);
}

std::string kindsAndLinesOf(const std::vector<Finding>& findings) {
    std::string text;
    for (const Finding& finding : findings)
        text += fmt::format("{} {};", finding.kind, finding.line ? finding.line->number : 0);
    return text;
}

bool isAbout(std::optional<double> ns, double expectedMs) { return ns && std::abs(*ns / kMs / expectedMs - 1) < 0.03; }

const LineCost& costAt(const LineCosts& costs, int line) {
    return costs.lines.at(std::ranges::find(costs.lines, line, [](const LineCost& one) { return one.line.number; }) -
                          costs.lines.begin());
}

} // namespace

void SampledStacks::filesAndFramesAreToldApart() {
    for (const char* file : {"/home/a/train.py", "train.py", "/src/torch_tricks/model.py", "/src/main.cu"})
        QVERIFY2(originOfFile(file) == CodeOrigin::User, file);
    for (const char* file : {"/v/lib/python3.10/site-packages/transformers/trainer.py", "torchvision/models/resnet.py"})
        QVERIFY2(originOfFile(file) == CodeOrigin::Library, file);
    for (const char* file :
         {kLoader, "/usr/lib/python3.12/threading.py", "<frozen runpy>", "torch/nn/modules/module.py",
          "/tmp/torchinductor_a/n2/cn2a.py", "/usr/local/cuda-13.0/include/cuda_runtime.h"})
        QVERIFY2(originOfFile(file) == CodeOrigin::Platform, file);

    const auto inPackage = [](const std::string& file, const char* function) {
        return activityOfFrame("/v/site-packages/" + file, function);
    };
    QCOMPARE(inPackage("torch/serialization.py", "save"), HostActivity::Checkpointing);
    QCOMPARE(inPackage("torch/serialization.py", "load"), HostActivity::OwnWork);
    QCOMPARE(inPackage("torch/_dynamo/convert_frame.py", "_compile"), HostActivity::Compiling);
    QCOMPARE(inPackage("torch/_dynamo/eval_frame.py", "compile_wrapper"), HostActivity::OwnWork);
    QCOMPARE(inPackage("tqdm/std.py", "tqdm.refresh"), HostActivity::Logging);
    QCOMPARE(inPackage("tqdm/std.py", "tqdm.__iter__"), HostActivity::OwnWork);
    QCOMPARE(activityOfFrame("/home/a/datasets/prepare.py", "main"), HostActivity::OwnWork);
}

void SampledStacks::eachLineHasItsTime() {
    const LineCosts costs = costLines(loadingAndCollecting(6 * kMs), {});
    QVERIFY(isAbout(costAt(costs, 3).idleNs, 6));
    QVERIFY(isAbout(costAt(costs, 11).gpuNs, 8));
    QVERIFY(isAbout(costAt(costs, 12).waitNs, 8));
    QVERIFY(isAbout(costAt(costs, 14).idleNs, 9));
    QCOMPARE(costs.lines.size(), 4U);
    QCOMPARE(costs.percentOfGpuWithLine(), 100);
}

void SampledStacks::findingsNameTheCauseAndTheLine() {
    const Diagnosis diagnosis = analyse(loadingAndCollecting(6 * kMs)).diagnosis;
    QCOMPARE(diagnosis.findings.size(), 2U);
    const Finding &first = diagnosis.findings[0], &second = diagnosis.findings[1];
    QCOMPARE(first.kind + ' ' + first.line.value().place(), "garbage_collection train.py:14");
    QVERIFY(isAbout(first.stepSavingNs.value_or(first.recoverableNs), 9));
    QCOMPARE(second.kind + ' ' + second.line.value().place(), "data_loading train.py:10");
    VERIFY_CONTAINS(second.evidence, "It calls your `train.py:3`, which takes 100% of that.");
    QVERIFY(isAbout(second.stepSavingNs, 6));
    VERIFY_CONTAINS(diagnosis.headline, "while `train.py:14` collects garbage");
    QVERIFY(diagnosis.violations.empty());
}

void SampledStacks::aThreadsStateIsACause() {
    for (const auto& [state, kind] :
         {std::pair{+kWaitingForCore, "no_core"}, {+kWaitingForGil, "gil"}, {+kAsleep, "data_loading"}})
        QCOMPARE(analyse(loadingAndCollecting(20 * kMs, state)).diagnosis.findings.at(0).kind, kind);
}

void SampledStacks::aTrainersLoaderStandsOnTheDataset() {
    StackedProgram program;
    const StackId fitting = program.line(90, program.line(10), "/env/site-packages/lightning/loop.py");
    const StackId loading = program.line(3, program.line(700, fitting, kLoader, "__next__"));
    QCOMPARE(firstFindingWith(std::move(program), loading, kRunning).line.value().place(), "train.py:3");
}

void SampledStacks::theHolderOfTheGilIsAtFault() {
    const std::pair<const char*, const char*> holders[] = {
        {"/home/a/feed.py", "`feed.py:27` holds the GIL on another thread"},
        {"/env/site-packages/wandb/sender.py", "`train.py:10` waits for the GIL"}};
    for (const auto& [file, words] : holders) {
        StackedProgram program;
        const StackId holder = program.line(27, program.line(0, program.line(10), "", kHoldingGil), file);
        const Finding finding = firstFindingWith(std::move(program), holder, kWaitingForGil);
        QCOMPARE(finding.kind, "gil");
        VERIFY_CONTAINS(finding.message, words);
        QVERIFY(isAbout(finding.stepSavingNs, 20));
    }
}

void SampledStacks::callsTellAllocationsAndCaptures() {
    StackedProgram program;
    const StackId allocating = program.line(4), beginning = program.line(5), captured = program.line(6);
    const std::vector<Finding> findings = findingsOf(program, [&] {
        program.call(allocating, "cudaHostAlloc", 10 * kMs);
        program.call(beginning, "cudaStreamBeginCapture", 10'000);
        program.spend(captured, 20 * kMs);
        program.call(beginning, "cudaStreamEndCapture", 10'000);
    });
    QCOMPARE(kindsAndLinesOf(findings), "graph_capture 6;allocation 4;");
    QVERIFY(isAbout(findings[0].stepSavingNs.value_or(findings[0].recoverableNs), 20));
    QVERIFY(isAbout(findings[1].stepSavingNs.value_or(findings[1].recoverableNs), 10));
}

void SampledStacks::oneRowWithNoStackIsSharedAmongItsCalls() {
    StackedProgram program;
    const StackId freeing = program.line(3), allocating = program.line(4);
    const std::vector<Finding> findings = findingsOf(program, [&] {
        program.callNatively({{freeing, "cudaFreeHost"}, {allocating, "cudaHostAlloc"}, {allocating, "cudaMalloc"}},
                             15 * kMs);
    });
    QVERIFY(kindsAndLinesOf(findings).starts_with("allocation 4;"));
    QVERIFY(isAbout(findings[0].recoverableNs, 45));
}

void SampledStacks::readingValueByValueIsOneFinding() {
    StackedProgram program;
    const StackId comparing = program.line(4);
    const auto compareAll = [&] {
        for (int value = 0; value < 100; ++value) program.compare(comparing);
    };
    const std::vector<Finding> findings = findingsOf(program, compareAll, "kernel:step");
    QCOMPARE(kindsAndLinesOf(findings), "synchronisation 4;");
    QVERIFY(isAbout(findings[0].recoverableNs, 100 * 0.036));
}

void SampledStacks::smallUploadsAreOneFinding() {
    StackedProgram program;
    const StackId uploading = program.line(4);
    const std::vector<Finding> findings = findingsOf(program, [&] {
        for (int piece = 0; piece < 500; ++piece) program.upload(uploading);
    });
    QCOMPARE(findings.at(0).message, "The host makes 500 small uploads a step, and waits for each.");
    QVERIFY(kindsAndLinesOf(findings).starts_with("blocking_copy 4;"));
    QVERIFY(std::ranges::count(findings, "synchronisation", &Finding::kind) == 0);
}

void SampledStacks::aSampleWithNoStackStillHasItsState() {
    const Finding finding = firstFindingWith({}, kNoStack, kInIo);
    QCOMPARE(kindsAndLinesOf({finding}), "input_output 0;");
    VERIFY_CONTAINS(finding.evidence, "before the call at `train.py:11`");
}

void SampledStacks::ourOwnPausesAreNotTheProgramsFault() {
    StackedProgram program;
    const StackId waiting = program.line(4);
    int step = 0;
    const auto holdOnce = [&] {
        if (++step == 30) program.beHeld(waiting, 2000 * kMs);
    };
    QCOMPARE(kindsAndLinesOf(findingsOf(program, holdOnce)), "");
}

void SampledStacks::shortStretchesGoByTheSamplesInThem() {
    // Line 5 takes 300 µs of each 1.3 ms, and launches nothing. A look comes every millisecond, and its row reaches
    // back to the look before, over the time of other lines.
    TraceBuilder builder(Origin{.name = "test"});
    const TrackId thread = builder.track("1", "1");
    for (const int line : {5, 6}) builder.addRow(StackFrame{.id = line, .file = builder.intern("a.py"), .line = line});
    const EventId call = builder.addCall({thread, {0, 1}, "cudaLaunchKernel"});
    builder.addRow(EventStack{6, call});
    constexpr std::int64_t kPassNs = 1'300'017, kIdleNs = 300'000;
    for (std::int64_t lookNs = kMs; lookNs < 2000 * kMs; lookNs += kMs)
        builder.addRow(
            StackSample{lookNs - kMs, kMs, lookNs % kPassNs <= kIdleNs ? 5 : 6, thread, builder.intern(kRunning)});
    const Trace trace = std::move(builder).finish();
    const Stacks stacks(trace);
    HostTime time(stacks);
    for (std::int64_t pass = 0; pass < 1000; ++pass) time.add({pass * kPassNs, pass * kPassNs + kIdleNs}, call);
    const std::vector<HostTime::Share> shares = time.shares();
    QCOMPARE(shares.size(), 1U);
    QCOMPARE(stacks.usersLineOf(shares[0].frame).number, 5);
    QVERIFY(isAbout(shares[0].ns, 300));
}

void SampledStacks::aLineCanBeRemovedAndCompared() {
    const Interpretation meaning = loadingAndCollecting(6 * kMs);
    const auto without = [&](const char* file, int line) {
        return StepModel::of(meaning, Phase::Step)->predict(meaning, {.removedLines = {{file, line}}});
    };
    QVERIFY(isAbout(without("train.py", 10).meanPredictedNs, 17));
    QVERIFY(isAbout(without("/home/a/train.py", 14).meanPredictedNs, 14));
    QVERIFY(isAbout(without("train.py", 11).meanPredictedNs, 15));
    QCOMPARE(without("rain.py", 10).unused, std::vector<std::string>{"line:rain.py:10"});
    VERIFY_CONTAINS(describePrediction({.replayedNs = 5e6, .predictedNs = 0}), "would have nothing left to do.");
    const auto withHost = [](double hostNs) {
        const CriticalPath path{.parts = {{PathKind::Gpu, "k", 4e6}, {PathKind::Host, "f", hostNs}}};
        return describePrediction({.replayedNs = 9e6, .predictedNs = 4e6 + hostNs, .path = path});
    };
    VERIFY_CONTAINS(withHost(1e6), "The limit is then the GPU.");
    VERIFY_CONTAINS(withHost(3e6), "The limit is then shared by the GPU and the host.");

    VERIFY_CONTAINS(describeLineChange(meaning, loadingAndCollecting(12 * kMs)), "`train.py:3` grew most");
    QCOMPARE(describeLineChange(meaning, loadingAndCollecting(7 * kMs)), "");
}

void SampledStacks::theStacksShowALoopWhosePassesAllDiffer() {
    // Each of 40 queries runs a kernel of its own on line 5, one to five more on line 6, and one on line 7.
    StackedProgram program;
    const StackId main = program.line(20);
    const std::array body{program.line(5, main), program.line(6, main), program.line(7, main)};
    const auto nameOf = [](int number) { return std::string(1 + number / 26, static_cast<char>('a' + number % 26)); };
    int kernels = 0;
    program.compute(program.line(2), kNoStack, kMs, "fill");
    for (int query = 0; query < 40; ++query) {
        program.compute(body[0], body[0], kMs, nameOf(kernels++));
        for (int i = 0; i <= query * query % 5; ++i) program.compute(body[1], body[1], kMs, nameOf(kernels++));
        program.compute(body[2], body[2], kMs, nameOf(kernels++));
    }
    const Interpretation meaning = std::move(program).finish();
    QCOMPARE(meaning.steps().size(), 40U);
    VERIFY_CONTAINS(meaning.loop().method, "lines 5 to 7 of train.py");
}

void SampledStacks::pythonCallsGiveFunctions() {
    // The file's calls of make_traces.py(85): loss hold the forward pass, and (50): step the rest.
    const Interpretation meaning(loadTrace(sampleFile("resnet18_stacks_memory.json.gz")));
    const LineCosts costs = costLines(meaning, {});
    QVERIFY(costs.areOfFunctions && costs.percentOfGpuWithLine() > 99);
    QCOMPARE(costAt(costs, 85).line.function, "loss");
    QVERIFY(costAt(costs, 85).gpuNs > 0.4 * costs.gpuNs && costAt(costs, 50).gpuNs > 0.4 * costs.gpuNs);
}

void SampledStacks::theSampleShowsItsTwoFaults() {
    const TraceAnalysis analysis = analyse(Interpretation(loadTrace(sampleFile("slow_training.json.gz"))));
    const auto textOf = [&](std::size_t finding) {
        return std::string(trimmed(analysis.diagnosis.findings.at(finding).line.value().text));
    };
    QCOMPARE(textOf(0), "gc.collect()");
    VERIFY_CONTAINS(textOf(1), "random.standard_normal");
    const Trace& trace = analysis.trace();
    VERIFY_CONTAINS(memoryOfTrace(trace).at(0).owners.at(0).name, "train.py:");
    const auto drawn = std::ranges::count_if(trace.events.idsOf(Role::Overhead), [&](EventId id) {
        return trace.nameOf(id) == "train.py:39  gc.collect()";
    });
    QCOMPARE(drawn, 5); // Every eighth of 40 steps.
}

void SampledStacks::sourceIsStrippedOnRequest() {
    const std::string sample = sampleFile("slow_training.json.gz");
    for (const bool strips : {false, true}) {
        const std::string part = scratchPath("part.json"), page = scratchPath("lines.html");
        for (std::vector<std::string> command :
             {std::vector<std::string>{"cut", sample, "--from-ms", "3675", "--to-ms", "3710", "-o", part},
              {"report", sample, "-o", page}}) {
            if (strips) command.emplace_back("--no-source");
            QCOMPARE(runKernelscope(command).exitCode, 0);
        }
        // Lines that run on the host, allocate, launch and interrupt.
        for (const char* text : {"standard_normal", "nn.Seque", "self.up(", "loss.backward", "gc.collect"}) {
            for (const std::string& file : {part, page}) QCOMPARE(contains(readFile(file), text), !strips);
        }
        VERIFY_CONTAINS(runKernelscope({"lines", part}).output, "train.py:23");
    }
}

void SampledStacks::aFileIsShownOnlyAsItRan() {
    const Path file = scratchFile("ran.py", "\xEF\xBB\xBF"
                                            "first\r\nsecond\r\n");
    TraceBuilder builder(Origin{.name = "test"});
    builder.addRow(SourceFile{builder.intern(file.string()), builder.intern(SourceText::read(file).value().hash)});
    builder.addRow(SourceLine{builder.intern(file.string()), 2, builder.intern("second")});
    const Trace trace = std::move(builder).finish();
    QCOMPARE(sourceIn(trace, file).lines, (std::map<int, std::string>{{1, "first"}, {2, "second"}}));
    scratchFile("ran.py", "edited\nsince\n");
    QCOMPARE(sourceIn(trace, file).lines, (std::map<int, std::string>{{2, "second"}}));
    VERIFY_CONTAINS(sourceIn(trace, file).whyNotWhole, "changed");
}

#include "stacks_test.moc"
