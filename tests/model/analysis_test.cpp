// Work, steps, findings, ranks and memory, against figures that are published, counted or planted.
#include "model/analysis/host/operator_tree.h"
#include "model/analysis/memory/memory_profile.h"
#include "model/analysis/ranks/ranks.h"
#include "model/documents/attachment_loader.h"
#include "model/documents/job_loader.h"
#include "model/io/loading.h"
#include "tests/support/fixtures.h"
#include "tests/support/trace_fingerprint.h"

#include <algorithm>
#include <cmath>

using namespace ks;
using namespace ks::testing;

class Analysis : public QObject {
    Q_OBJECT
private slots:
    void everyPyTorchTraceIsAccountedFor();
    void flopsEqualTraceLens();
    void tritonBytesAreNearTheCounters();
    void timelinesEqualThePublished();
    void findingsReachWhatAnExpertDoes();
    void aPauseIsToldFromSlowLaunching();
    void statedBytesNeedNoShapes();
    void theStragglerIsTheRankThatOthersWaitFor();
    void waitingUnderComputeIsNotRecoverable();
    void missingRanksNameNobody();
    void memoryPeaks();
    void aPickleThatCallsCodeIsRefused();
};

const bool isAnalysisRegistered = registerSuite<Analysis>();

namespace {

std::shared_ptr<const Trace> shared(const std::string& name) { return loadTrace(sharedFile(name + ".json.gz")); }

Finding findingOf(const Diagnosis& diagnosis, const std::string& kind) {
    const auto found = std::ranges::find(diagnosis.findings, kind, &Finding::kind);
    return found != diagnosis.findings.end() ? *found : Finding{.message = "no finding of the kind " + kind};
}

std::int64_t flopsOf(const Interpretation& meaning, const std::string& operators) {
    const Trace& trace = meaning.trace();
    const Pattern wanted(operators);
    double total = 0;
    for (const GpuEvent& gpu : trace.gpuEvents) {
        if (meaning.creditOf(gpu).flops > 0 && gpu.launcher != kNoEvent &&
            wanted.matchesWhole(trace.nameOf(gpu.launcher)))
            total += meaning.creditOf(gpu).flops;
    }
    return static_cast<std::int64_t>(total);
}

std::string launchAndKernel(int id, int calledUs, const char* name, int startUs, int durationUs) {
    return fmt::format(
        R"({{"ph":"X","cat":"cuda_runtime","name":"cudaLaunchKernel","pid":9,"tid":9,"ts":{1},"dur":3,
             "args":{{"correlation":{0}}}}},
           {{"ph":"X","cat":"kernel","name":"{2}","pid":0,"tid":7,"ts":{3},"dur":{4},
             "args":{{"correlation":{0},"device":0,"stream":7}}}})",
        id, calledUs, name, startUs, durationUs);
}

/// Three steps of 2 ms. Each computes and then joins an all-reduce, which ends on all four ranks together.
Path writeJob(const std::string& name, int lateRank) {
    for (int rank = 0; rank < 4; ++rank) {
        std::vector<std::string> events;
        for (int step = 0; step < 3; ++step) {
            const int start = 50'000 * (rank + 1) + 2000 * step; // The ranks' clocks differ.
            const int computeUs = rank == lateRank ? 1500 : 500 + rank, endUs = lateRank < 0 ? 750 : 1750;
            const auto launch = [&](const char* kernel, int id, int fromUs, int toUs) {
                events.push_back(
                    launchAndKernel(10 * step + id, start + 5 * id, kernel, start + fromUs, toUs - fromUs));
            };
            events.push_back(fmt::format(
                R"({{"ph":"X","cat":"user_annotation","name":"ProfilerStep#{}","pid":9,"tid":9,"ts":{},"dur":2000}})",
                step, start));
            launch("gemm", 1, 20, 20 + computeUs);
            launch("ncclDevKernel_AllReduce", 2, 20 + computeUs, endUs);
        }
        scratchFile(fmt::format("{}/{}.json", name, rank),
                    fmt::format(R"({{"distributedInfo":{{"rank":{},"world_size":4}},"traceEvents":[{}]}})", rank,
                                joined(events, ",")));
    }
    return scratchPath(name);
}

} // namespace

void Analysis::everyPyTorchTraceIsAccountedFor() {
    SKIP_WITHOUT(sharedFile("public/EXPECTED.tsv"));
    for (const Path folder : {"traces", "public"}) {
        for (auto row : readTsv(sharedFile(folder / "EXPECTED.tsv"))) {
            const auto trace = loadTrace(sharedFile(folder / row["file"]));
            const char* file = row["file"].c_str();
            const TraceAnalysis analysis = analyse(Interpretation(trace));
            for (const StepSplit& step : analysis.steps.steps)
                QVERIFY2(step.busyNs() + step.idleTotalNs() == step.wallNs, file);
            double savedNs = 0;
            for (const Finding& finding : analysis.diagnosis.findings) savedNs += finding.recoverableNs;
            QVERIFY2(savedNs <= analysis.steps.mean.wallNs, file);
            if (contains(analysis.diagnosis.headline, "The GPU is the limit"))
                QVERIFY2(analysis.steps.judged.computeNs > analysis.steps.judged.idleTotalNs(), file);
            if (trace->origin.name != "PyTorch") continue;

            std::int64_t otherNs = 0, shapedNs = 0, modelledNs = 0;
            for (const GpuEvent& gpu : trace->gpuEvents) {
                const std::int64_t ns = trace->events.durationNs[gpu.event];
                const std::string& category = analysis.meaning.categoryOf(gpu).name;
                if (category == "other" && !contains(trace->nameOf(gpu.event), "spin_kernel")) otherNs += ns;
                if (trace->events.role[gpu.event] != Role::Kernel || category == "communication") continue;
                if (contains(trace->nameOf(gpu.event), "embedding")) QVERIFY2(category != "gemm", file); // FBGEMM's.
                const Work& work = analysis.meaning.workOf(gpu);
                const bool isModelled =
                    analysis.meaning.creditOf(gpu).bytes >= 0 || analysis.meaning.creditOf(gpu).flops >= 0;
                QVERIFY2(isModelled || !work.formula.empty(), file);
                shapedNs += work.shapes.empty() ? 0 : ns;
                modelledNs += !work.shapes.empty() && isModelled ? ns : 0;
            }
            QVERIFY2(percentOf(otherNs, analysis.summary.gpu.timeNs) < 3, file);
            QVERIFY2(10 * modelledNs >= 9 * shapedNs, file);
            QCOMPARE(buildOperatorTree(Interpretation(trace), {}, {}).nodes.at(0).timeNs, analysis.summary.gpu.timeNs);
        }
    }
}

void Analysis::flopsEqualTraceLens() {
    SKIP_WITHOUT(sharedFile("public/tracelens"));
    const std::tuple<std::string, std::int64_t, std::int64_t, std::int64_t> published[] = {
        {"h100_bert_small", 8'036'168'946, 162'865'152, 0},
        {"mi300_bert_small", 8'036'168'946, 162'865'152, 0},
        {"h100_qwen", 5'515'196'140'480, 245'745'057'792, 0},
        {"mi300_qwen", 5'515'196'140'480, 245'745'057'792, 0},
        {"mi300_compile_triton", 4'398'046'511'104, 1'099'511'627'776, 0},
        {"mi300_resnet_ddp", 92'190'000, 0, 210'546'524'160}};
    for (const auto& [name, products, attention, convolutions] : published) {
        const auto trace = shared("public/tracelens/" + name);
        QCOMPARE(flopsOf(Interpretation(trace), "aten::(add|b)?mm"), products);
        QCOMPARE(flopsOf(Interpretation(trace), ".*attention(_forward)?"), attention);
        QCOMPARE(flopsOf(Interpretation(trace), ".*convolution"), convolutions);
    }
}

void Analysis::tritonBytesAreNearTheCounters() {
    SKIP_WITHOUT(sharedFile("traces/block_raw.csv"));
    const auto trace = shared("traces/block_before");
    const auto bytesOf = [&](const std::string& stem, const Assumptions& assumed) {
        for (const KernelRow& row : analyse(Interpretation(trace, assumed)).kernels) {
            if (row.name.starts_with(stem)) return row.bytes.value_or(0) / static_cast<double>(row.count);
        }
        return 0.0;
    };
    Assumptions counted;
    attachFile(sharedFile("traces/block_raw.csv"), counted.attachments);
    for (const auto& [stem, bytes] : {std::pair{"triton_poi_fused_gelu", 134'233'600.0 + 107'310'080},
                                      {"triton_per_fused__softmax", 100'683'520.0 + 17'417'984}}) {
        QVERIFY2(std::abs(bytesOf(stem, {}) / bytes - 1) < 0.25, stem);
        QVERIFY2(std::abs(bytesOf(stem, counted) - bytes) < 2, stem);
    }
}

/// The sources measure from the first GPU event to the last, where a step's wall time is the host's.
void Analysis::timelinesEqualThePublished() {
    SKIP_WITHOUT(sharedFile("public/tracelens"));
    struct Published {
        const char* file;
        double computeUs, communicationUs, copyUs, idleUs;
    };
    for (const Published& expected :
         {Published{"tracelens/h100_bert_small.json.gz", 307.198, 0, 2.240, 3598.387},
          {"tracelens/mi300_bert_small.json.gz", 388.345, 0, 2.404, 3105.228},
          {"tracelens/h100_qwen.json.gz", 31903.115, 0, 2.368, 2986.936},
          {"tracelens/mi300_qwen.json.gz", 29743.168, 0, 0.760, 3387.406},
          {"tracelens/rocm_vllm_graph_decode.json.gz", 10674.507, 0, 43.190, 25.484},
          {"tracelens/mi210_gpu_only.json.gz", 5343.370, 0, 0, 636.133},
          {"tracelens/mi300_compile_triton.json.gz", 12549.021, 0, 0, 0.011},
          {"ascend-msinsight/level1_rank0/kernel_details.csv", 8873.756, 101963.203, 0, 25744.050},
          {"ascend-msinsight/level1_rank1/kernel_details.csv", 8878.295, 96359.047, 0, 26675.274}}) {
        const auto loaded = loadTrace(sharedFile("public") / expected.file);
        Trace& trace = const_cast<Trace&>(*loaded);
        if (trace.hasLaunches)
            std::erase_if(trace.gpuEvents, [](const GpuEvent& gpu) { return gpu.launch == kNoEvent; });
        TimeRange span = trace.events.range(trace.gpuEvents.at(0).event);
        for (const GpuEvent& gpu : trace.gpuEvents) span.endNs = std::max(span.endNs, trace.events.endNs(gpu.event));
        std::ranges::replace(trace.events.role, Role::Step, Role::Annotation);
        const TimeSplit split =
            breakDownSteps(Interpretation(loaded, {.steps = {StepRule::Mode::Markers}}), {.range = span}).mean;
        for (const auto& [ns, us] : {std::pair{split.computeNs, expected.computeUs},
                                     {split.communicationNs, expected.communicationUs},
                                     {split.copyNs, expected.copyUs},
                                     {split.idleTotalNs(), expected.idleUs}})
            QVERIFY2(std::abs(ns / 1e3 - us) <= 0.2, fmt::format("{}: {} for {}", expected.file, ns / 1e3, us).c_str());
    }
}

void Analysis::findingsReachWhatAnExpertDoes() {
    SKIP_WITHOUT(sharedFile("public/kineto"));
    const auto diagnosisOf = [](const char* name) { return analyse(Interpretation(shared(name))).diagnosis; };
    VERIFY_CONTAINS(findingOf(diagnosisOf("traces/block_after"), "host_bound").message, "`load_batch`");
    QCOMPARE(diagnosisOf("public/kineto/resnet50_workers0_2021").findings.at(0).kind, "data_loading");
    QCOMPARE(findingOf(diagnosisOf("traces/gpt2_train_eager"), "misaligned_gemm").message,
             "3 matrix products take 46% of GPU time because 50257 is not a multiple of 8.");
    const Diagnosis compiled = diagnosisOf("traces/gpt2_train_inductor");
    VERIFY_CONTAINS(compiled.headline, "The host is the limit");
    VERIFY_CONTAINS(compiled.caveat, "The profiler itself slows the host");
    for (const char* healthy : {"traces/block_before", "public/tracelens/mi300_compile_triton"})
        QVERIFY2(diagnosisOf(healthy).findings.size() <= 2, healthy);
    // It is 43% busy by its own timeline, and 81% against the time measured without the profiler.
    const auto module = shared("traces/gpt2_train.module_profile");
    VERIFY_CONTAINS(analyse(Interpretation(module)).diagnosis.headline, "The host is the limit");
    VERIFY_CONTAINS(analyse(Interpretation(module, {.unprofiledNs = 3.976e6})).diagnosis.headline,
                    "The GPU is the limit");
    for (const double ns : {0.01e6, 40e6})
        VERIFY_CONTAINS(analyse(Interpretation(module, {.unprofiledNs = ns})).diagnosis.caveat, "was not used");
}

void Analysis::aPauseIsToldFromSlowLaunching() {
    const auto recording = [](int pauseUs) {
        std::vector<std::string> events;
        for (int id = 1; id <= 100; ++id) {
            const int calledUs = 100 * id + (id > 1 ? pauseUs : 0);
            events.push_back(launchAndKernel(id, calledUs, "k", calledUs + 5, 10));
        }
        return traceFrom('[' + joined(events, ",") + ']');
    };
    // With no loop to set the pause apart as start-up.
    const auto diagnosisOf = [&](int pauseUs) {
        return analyse(Interpretation(recording(pauseUs), {.steps = {StepRule::Mode::Markers}})).diagnosis;
    };
    const Finding compiling = findingOf(diagnosisOf(900'000), "host_bound");
    VERIFY_CONTAINS(compiling.message, "a few long pauses");
    VERIFY_CONTAINS(compiling.evidence, "the program's own code");
    VERIFY_CONTAINS(findingOf(diagnosisOf(0), "host_bound").action, "CUDA graphs");
    QVERIFY(describeSource(*recording(0)).starts_with("GPU trace"));

    // In a loop: 40 launches, 100 µs apart, with the pause half way through each step.
    const auto loopFinding = [](int pauseUs) {
        std::vector<std::string> events;
        const int stepUs = 4000 + pauseUs;
        for (int id = 0; id < 160; ++id) {
            const int step = id / 40, calledUs = step * stepUs + 100 * (id % 40) + (id % 40 >= 20 ? pauseUs : 0);
            if (id % 40 == 0)
                events.push_back(fmt::format(
                    R"({{"ph":"X","cat":"user_annotation","name":"ProfilerStep#{}","pid":9,"tid":9,"ts":{},"dur":{}}})",
                    step, step * stepUs, stepUs));
            events.push_back(launchAndKernel(id + 1, calledUs + 1, "k", calledUs + 6, 10));
        }
        return findingOf(analyse(Interpretation(traceFrom('[' + joined(events, ",") + ']'))).diagnosis, "host_bound");
    };
    VERIFY_CONTAINS(loopFinding(50'000).message, "of each step, mostly in a few long pauses");
    QVERIFY(!loopFinding(50'000).change.replaysGraph);
    VERIFY_CONTAINS(loopFinding(0).action, "CUDA graphs");
}

void Analysis::statedBytesNeedNoShapes() {
    const auto adviceWith = [](std::string_view facts) {
        const auto trace = traceFrom(
            fmt::format(R"([{{"ph":"X","cat":"cpu_op","name":"op","pid":9,"tid":9,"ts":0,"dur":30,"args":{{{}}}}},{}])",
                        facts, launchAndKernel(1, 5, "k", 10, 10)));
        return analyse(Interpretation(trace)).diagnosis.advice;
    };
    VERIFY_CONTAINS(adviceWith(""), "record_shapes=True");
    QCOMPARE(adviceWith(R"("kernel_num_gb":0.001)"), "");
}

void Analysis::theStragglerIsTheRankThatOthersWaitFor() {
    const Path directory = writeJob("late", 2);
    const JobAnalysis job = loadJob(directory);
    QCOMPARE(job.straggler.value_or(-1), 2);
    QCOMPARE(job.findings.at(0).kind, "straggler");
    QCOMPARE(job.ranks.at(0).waitsNs.value_or(0), 1e6);
    QCOMPARE(job.collectives.at(0).transferNs.value_or(0), 230e3);
    QVERIFY(!loadJob(writeJob("even", -1)).straggler);

    std::filesystem::copy(dataFile("protobuf/seed.ncu-rep"), directory);
    writeAtomically(directory / "kernel.csv",
                    R"csv("ID","Process ID","Kernel Name","Metric Name","Metric Unit","Metric Value"
"0","1","k","gpu__time_duration.sum","usecond","5")csv");
    QCOMPARE(tracesIn(directory).size(), 4U);
    QCOMPARE(loadJob(directory).straggler.value_or(-1), 2);

    std::filesystem::remove(directory / "1.json");
    QVERIFY(!loadJob(directory).straggler);
    VERIFY_CONTAINS(loadJob(directory).verdict, "3 of 4 ranks");
}

/// The sample's late rank loses its time in the data loader, where its GPU idles; that much, and no more, can be saved.
void Analysis::waitingUnderComputeIsNotRecoverable() {
    const JobAnalysis job = loadJob(sampleFile("simulated_job"));
    QCOMPARE(job.straggler.value_or(-1), 5);
    const double lateNs = job.ranks[5].mean.idleTotalNs() - job.ranks[0].mean.idleTotalNs();
    QVERIFY(job.ranks[0].waitsNs > 2 * lateNs);
    QVERIFY(std::abs(job.findings.at(0).recoverableNs / lateNs - 1) < 0.01);
    VERIFY_CONTAINS(job.findings.at(0).evidence, "Other work hides the rest of the wait");
}

void Analysis::missingRanksNameNobody() {
    SKIP_WITHOUT(sharedFile("public/hta/two_ranks"));
    const JobAnalysis job = loadJob(sharedFile("public/hta/two_ranks"));
    QVERIFY(!job.straggler);
    VERIFY_CONTAINS(job.verdict, "2 of 128 ranks");
}

/// The figures are from Python: the history replayed, and the largest "Total Allocated".
void Analysis::memoryPeaks() {
    SKIP_WITHOUT(sharedFile("traces/gpt2_train.memory_snapshot.pickle"));
    const auto check = [](const MemoryProfile& profile, double allocatedBytes, double reservedBytes) {
        QCOMPARE(profile.peak.allocatedBytes, allocatedBytes);
        QCOMPARE(profile.peakReservedBytes.value_or(0), reservedBytes);
        double ownedBytes = 0;
        for (const MemoryProfile::Owner& owner : profile.owners) ownedBytes += owner.bytes;
        QCOMPARE(ownedBytes, allocatedBytes);
    };
    check(profileMemory(loadMemorySnapshot(sharedFile("traces/gpt2_train.memory_snapshot.pickle"))).at(0),
          4'392'185'984, 5'272'240'128);
    check(memoryOfTrace(*shared("traces/resnet18_stacks_memory")).at(0), 1'038'171'136, 1'214'251'008);
}

void Analysis::aPickleThatCallsCodeIsRefused() {
    // Both would call print(): by GLOBAL, and by STACK_GLOBAL.
    for (const std::string bytes : {"\200\002cbuiltins\nprint\n)R.", "\200\004\214\010builtins\214\005print\223)R."})
        VERIFY_CONTAINS(errorOf([&] { loadMemorySnapshot(scratchFile("calls.pickle", bytes)); }), "nothing was run");
    VERIFY_CONTAINS(errorOf([] { loadMemorySnapshot(scratchFile("bad.pickle", "\200\004}\214\010seg")); }),
                    "cut short");
    VERIFY_CONTAINS(errorOf([] { loadMemorySnapshot(scratchFile("bad.pickle", "\200\004}.")); }),
                    "not a PyTorch memory snapshot");
}

#include "analysis_test.moc"
