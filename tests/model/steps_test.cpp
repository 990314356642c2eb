// Steps, phases and blame, on simulated programs whose loops are known, and on recordings.
#include "model/analysis/steps/inference.h"
#include "model/analysis/trace_analysis.h"
#include "model/documents/attachment_loader.h"
#include "model/io/loading.h"
#include "tests/support/fixtures.h"
#include "tests/support/program.h"

#include <random>

using namespace ks;
using namespace ks::testing;

class StepFinding : public QObject {
    Q_OBJECT
private slots:
    void loopsAreFound_data();
    void loopsAreFound();
    void startUpIsSetApart();
    void knownRangesAreSteps();
    void anyRangeCanBeTheStep();
    void aStepsOwnRangeIsNotBlamed();
    void queuedWorkIsNotTheHostsFault();
    void aLongWaitForTheHostSharesTheVerdict();
    void oneLongPauseAmongShortOnesIsSetAside();
    void recordingsHaveTheirSteps();
    void detectionAgreesWithMarkers();
    void serversNameTheirPhases();
    void aReplayedKernelGetsItsCapturesOperator();
};
const bool isStepFindingRegistered = registerSuite<StepFinding>();

namespace {

const char* const kReadback = "Memcpy DtoH (Device -> Pageable)";

void forward(Program& program, double us = 20, const std::string& variant = "") {
    program.launch("embedding_kernel", 5);
    for (int layer = 0; layer < 6; ++layer) {
        for (const char* name : {"layer_norm", "gemm_qkv", "flash_fwd", "gemm_out", "add", "layer_norm", "gemm_up",
                                 "gelu", "gemm_down", "add"})
            program.launch(name + (contains(name, "gemm") ? variant : ""), us);
    }
    program.launch("gemm_head" + variant, us);
}

void backward(Program& program) {
    program.launch("nll_loss_backward", 5);
    for (int layer = 0; layer < 6; ++layer) {
        for (const char* name : {"gemm_dx", "gemm_dw", "gelu_backward", "flash_bwd", "layer_norm_backward"})
            program.launch(name, 30);
    }
}

void trainingStep(Program& program, int passes = 1, const std::string& variant = "") {
    for (int pass = 0; pass < passes; ++pass) {
        forward(program, 20, variant);
        backward(program);
    }
    program.launch("fused_adam", 50);
}

void request(Program& program, int tokens, bool reads) {
    for (int token = 0; token <= tokens; ++token) {
        forward(program, token == 0 ? 200 : 10, token == 0 ? "_large" : "_small");
        program.launch("argmax", 3);
        if (reads) program.copy(kReadback, 2);
    }
}

void times(int count, const std::function<void(int)>& body) {
    for (int i = 0; i < count; ++i) body(i);
}

struct Shape {
    const char* phases;
    void (*run)(Program&);
};
const std::map<std::string, Shape>& shapes() {
    static const std::map<std::string, Shape> all = {
        {"training", {"step 10", [](Program& p) { times(10, [&](int) { trainingStep(p); }); }}},
        {"nothing but products",
         {"step 40",
          [](Program& p) {
              times(40, [&](int) {
                  p.launch("triton_tem_fused_addmm_gelu_0", 220);
                  p.launch("triton_tem_fused_mm_1", 75);
              });
          }}},
        {"products of which one comes twice",
         {"step 40",
          [](Program& p) {
              times(40, [&](int) {
                  for (const char* name : {"gemm_in", "gemm_hidden", "gemm_hidden", "gemm_out"}) p.launch(name, 50);
              });
          }}},
        {"one product whose shape varies",
         {"step 60",
          [](Program& p) {
              std::mt19937 chance(1);
              times(60, [&](int) { p.launch("gemm_" + std::to_string(chance() % 3), 50); });
          }}},
        {"two models that take turns",
         {"step 10",
          [](Program& p) {
              times(10, [&](int) {
                  trainingStep(p);
                  forward(p);
                  trainingStep(p);
              });
          }}},
        {"a request that is served shard by shard",
         {"step 12",
          [](Program& p) {
              times(12, [&](int) {
                  p.copy("Memcpy HtoD (Pageable -> Device)", 2);
                  p.launch("normalise", 5);
                  times(6, [&](int) {
                      p.copy("Memcpy HtoD (Pinned -> Device)", 300);
                      for (const char* name : {"gemm_scores", "top_k", "add_offset"}) p.launch(name, 20);
                  });
                  p.launch("merge", 5);
                  p.copy(kReadback, 2);
              });
          }}},
        {"a compiled step with no known optimiser, and its evaluation",
         {"step 45, other 4",
          [](Program& p) {
              times(45, [&](int i) {
                  p.replay({{"gemm_a", 30}, {"gemm_b", 30}, {"gemm_c", 30}, {"gemm_d", 30}, {"loop_add_fusion", 9}});
                  if (i % 10 == 9) p.launch("gemm_held_out", 90);
              });
          }}},
        {"a small kernel that only the first steps have",
         {"step 90",
          [](Program& p) {
              times(90, [&](int i) {
                  p.launch("stencil", 300);
                  if (i < 30) p.launch("add_source", 2);
                  p.copy(kReadback, 900);
              });
          }}},
        {"a check that repeats a step's kernels, without its main work",
         {"step 30, other 3",
          [](Program& p) {
              times(30, [&](int i) {
                  p.copy("Memcpy HtoD (Pageable -> Device)", 9000);
                  times(i % 9 == 4 ? 2 : 1, [&](int) {
                      times(10, [&](int kernel) { p.launch("statistic_" + std::to_string(kernel), 20); });
                      p.copy(kReadback, 2);
                  });
              });
          }}},
        {"gradient accumulation", {"step 5", [](Program& p) { times(5, [&](int) { trainingStep(p, 8); }); }}},
        {"an evaluation in each epoch",
         {"step 24, other 4",
          [](Program& p) {
              times(24, [&](int i) {
                  trainingStep(p);
                  if (i % 6 == 5) times(3, [&](int) { forward(p); });
              });
          }}},
        {"logging every fifth step",
         {"step 20",
          [](Program& p) {
              times(20, [&](int i) {
                  trainingStep(p);
                  if (i % 5 == 4) p.copy(kReadback, 2);
              });
          }}},
        {"shapes that change",
         {"step 12", [](Program& p) { times(12, [&](int i) { trainingStep(p, 1, std::to_string(i * i % 7)); }); }}},
        {"experts that each wait",
         {"step 12",
          [](Program& p) {
              times(12, [&](int) {
                  p.launch("random_fill", 30);
                  times(6, [&](int) {
                      p.launch("gemm_router", 20);
                      times(8, [&](int) {
                          p.launch("count_rows", 3);
                          p.copy(kReadback, 2);
                          for (const char* name : {"gather", "gemm_up", "gelu", "gemm_down"}) p.launch(name, 20);
                      });
                  });
                  p.launch("reduce_sum", 5);
                  p.copy(kReadback, 2);
              });
          }}},
        {"sequences of very different lengths",
         {"step 15",
          [](Program& p) {
              times(16, [&](int i) {
                  const int length = 4 + i * i % 29;
                  times(length, [&](int) {
                      p.launch("gemm_cell", 20);
                      p.launch("lstm_cell", 5);
                  });
                  times(length, [&](int) {
                      p.launch("lstm_cell_backward", 5);
                      p.launch("gemm_dx", 20);
                  });
                  p.launch("fused_adam", 50);
              });
          }}},
        {"a simulation that saves every twentieth step",
         {"step 100",
          [](Program& p) {
              times(100, [&](int i) {
                  p.launch("forces", 90);
                  p.launch("integrate", 10);
                  if (i % 20 == 19) p.copy(kReadback, 5);
              });
          }}},
        {"one pass of a model", {"none", [](Program& p) { forward(p); }}},
        {"one training step", {"none", [](Program& p) { trainingStep(p); }}},
        {"no repeats",
         {"none",
          [](Program& p) {
              std::mt19937 random(1);
              times(300, [&](int) { p.launch("k" + std::to_string(random() % 200), 9); });
          }}}, // NOLINT(cert-msc32-c,cert-msc51-cpp)
        {"a stencil",
         {"step 50",
          [](Program& p) {
              times(50, [&](int) {
                  p.launch("halo", 5, 8);
                  p.launch("jacobi", 90);
              });
              p.launch("residual", 9);
          }}},
        {"compiled layers, each fused in its own way",
         {"step 60",
          [](Program& p) {
              times(240, [&](int i) {
                  p.launch("triton_norm_" + std::to_string(i % 4), 2);
                  for (const char* name : {"gemm_q", "triton_scores", "triton_softmax", "triton_values", "gemm_up"})
                      p.launch(name, 40);
                  if (i % 4 < 3) p.launch("triton_gate", 2);
              });
          }}},
        {"batches through a model",
         {"step 9",
          [](Program& p) {
              times(9, [&](int i) {
                  forward(p, i == 0 ? 35 : 20);
                  p.copy(kReadback, 2);
              });
          }}},
        {"requests",
         {"prefill 3, decode 36",
          [](Program& p) {
              times(3, [&](int) {
                  request(p, 12, true);
                  p.pause(50'000);
              });
          }}},
        {"requests of several lengths",
         {"prefill 3, decode 45",
          [](Program& p) {
              for (const int tokens : {7, 25, 13}) request(p, tokens, true);
          }}},
        {"a first pass that autotunes is no prefill",
         {"step 40",
          [](Program& p) {
              times(8, [&](int config) {
                  times(50, [&](int) { p.launch(fmt::format("candidate_{}", config), 20); });
                  p.hostCall("cudaEventRecord");
                  p.synchronise();
                  if (config == 0) times(20, [&](int) { p.launch("gemm_first", 20); });
              });
              p.launch("gemm_head", 20);
              times(40, [&](int) { forward(p); });
          }}},
        {"one request that reads nothing back", {"decode 40, prefill 1", [](Program& p) { request(p, 40, false); }}},
        {"graphs after their warm-up", {"step 30", [](Program& p) {
                                            times(3, [&](int) { forward(p); });
                                            p.synchronise();
                                            p.hostCall("cudaStreamEndCapture");
                                            times(30, [&](int) {
                                                p.replay({62, {"gemm_qkv", 20}});
                                                p.synchronise();
                                            });
                                        }}}};
    return all;
}

std::string phasesOf(const Interpretation& meaning) {
    std::vector<std::string> parts;
    for (const Phase phase : meaning.loop().phases)
        parts.push_back(std::string(nameOf(phase)) + ' ' +
                        std::to_string(std::ranges::count(meaning.steps(), phase, &Step::phase)));
    return meaning.hasSteps() ? joined(parts, ", ") : "none";
}

bool isNear(double value, double expected) { return std::abs(value / expected - 1) <= 0.05; }

} // namespace

void StepFinding::loopsAreFound_data() {
    QTest::addColumn<QString>("name");
    for (const auto& entry : shapes()) QTest::newRow(entry.first.c_str()) << QString::fromStdString(entry.first);
}

void StepFinding::loopsAreFound() {
    QFETCH(QString, name);
    const Shape& shape = shapes().at(name.toStdString());
    Program program;
    times(20, [&](int) { program.copy("Memcpy HtoD (Pageable -> Device)", 10); });
    shape.run(program);
    QCOMPARE(phasesOf(program.meaning()), shape.phases);
}

void StepFinding::startUpIsSetApart() {
    Program program;
    times(12, [&](int kernel) {
        program.pause(100'000);
        times(100, [&](int) {
            program.launch("fill_cache", 60);
            program.launch("triton_poi_" + std::to_string(kernel), 20);
        });
        program.synchronise();
    });
    times(8, [&](int) { trainingStep(program); });
    const TraceAnalysis analysis = analyse(program.meaning());
    QCOMPARE(phasesOf(analysis.meaning), "step 8");
    QVERIFY(isNear(static_cast<double>(analysis.meaning.account().startupNs), 11 * 100e6 + 12 * 8e6));
    QCOMPARE(analysis.diagnosis.limit, Limit::Gpu);
    QVERIFY(isNear(analysis.steps.phases.at(0).gpuTimeNs, 1e3 * (5 + 61 * 20 + 5 + 30 * 30 + 50)));
}

void StepFinding::aStepsOwnRangeIsNotBlamed() {
    Program program;
    times(4, [&](int i) {
        program.range("iteration " + std::to_string(i), [&] {
            program.pause(300);
            program.launch("k", 5);
            program.range("load", [&] { program.pause(100); });
            program.launch("k", 5);
            program.pause(200);
        });
    });
    std::vector<std::string> blamed;
    const TraceAnalysis analysis = analyse(program.meaning());
    for (const IdleOwner& owner : analysis.steps.owners) {
        if (owner.cause == IdleCause::HostLate && owner.nsPerStep > 50'000) blamed.push_back(owner.name);
    }
    QCOMPARE(joined(blamed, ","), "(between operators),load");
}

void StepFinding::knownRangesAreSteps() {
    Program counted, layered, server;
    times(4, [&](int i) { counted.range("iteration " + std::to_string(i), [&] { counted.launch("k", 50); }); });
    QCOMPARE(counted.meaning().loop().source, StepSource::Ranges);
    times(6, [&](int i) {
        layered.range("layer " + std::to_string(i), [&] { layered.launch("k" + std::to_string(i), 50); });
    });
    QCOMPARE(layered.meaning().loop().source, StepSource::None);
    times(9, [&](int i) {
        server.range(i == 0 ? "step[EXTEND bs=4 toks=900]" : "step[DECODE bs=4]",
                     [&] { server.launch("gemm", i == 0 ? 30'000 : 2000); });
        server.copy(kReadback, 2);
    });
    const Interpretation meaning = server.meaning();
    QCOMPARE(phasesOf(meaning), "prefill 1, decode 8");
    const InferenceFigures figures = inferenceFiguresOf(meaning);
    QVERIFY(isNear(figures.firstTokenNs.value_or(0), 30e6) && isNear(figures.tokensPerSecond.value_or(0), 2000) &&
            figures.batch == 4);
}

void StepFinding::anyRangeCanBeTheStep() {
    Program program;
    program.steps(3, [&] { times(2, [&](int) { program.range("micro", [&] { program.launch("k", 100); }); }); });
    const Interpretation meaning = program.meaning({.steps = StepRule::parse("^micro")});
    QCOMPARE(meaning.steps().size(), 6U);
    QCOMPARE(meaning.with({}).steps().size(), 3U);
    VERIFY_CONTAINS(errorOf([&] { meaning.with({.steps = StepRule::parse("absent")}); }), "no host range");
}

void StepFinding::queuedWorkIsNotTheHostsFault() {
    Program program;
    program.occupy(7, 400'000);
    program.steps(1, [&] {
        program.launch("first", 5);
        program.copy(kReadback, 2);
        times(10, [&](int i) { program.launch("k" + std::to_string(i), 1000); });
    });
    const TraceAnalysis analysis = analyse(program.meaning());
    QCOMPARE(analysis.diagnosis.limit, Limit::Gpu);
    QVERIFY(isNear(analysis.steps.phases.at(0).wallNs, 10e6));
}

void StepFinding::aLongWaitForTheHostSharesTheVerdict() {
    const auto headlineWith = [](double kernelUs, bool waits) {
        Program program;
        program.steps(20, [&] {
            program.launch("gemm", kernelUs);
            if (waits) program.synchronise();
            program.range("prepare", [&] { program.pause(1000 - (waits ? kernelUs + 2 : 0) - Program::kCallUs); });
        });
        return analyse(program.meaning()).diagnosis.headline;
    };
    VERIFY_CONTAINS(headlineWith(800, true), "The GPU is the limit");
    QCOMPARE(headlineWith(600, true),
             "The GPU and the host share the limit: the GPU computes for 60% of each step, and "
             "waits for the host for 40%.");
    VERIFY_CONTAINS(headlineWith(400, true), "The host is the limit");
    // With no wait, the host takes its millisecond whatever the GPU does.
    QCOMPARE(headlineWith(800, false),
             "The host is the limit: the GPU computes for 80% of each step, but faster kernels would gain nothing.");
    // A host that is never late, and never gains, may be waiting in a call that was not traced.
    QCOMPARE(headlineWith(998, false), "The GPU computes for 100% of each step, and the host keeps the same pace. The "
                                       "trace does not show which of them sets it.");
}

void StepFinding::oneLongPauseAmongShortOnesIsSetAside() {
    Program program;
    program.steps(41, [&] {
        program.pause(program.step() == 10 ? 50'000 : program.step() % 4 == 3 ? 400 : 0);
        program.launch("gemm", 1000);
        program.synchronise();
    });
    const StepBreakdown steps = analyse(program.meaning()).steps;
    QCOMPARE(std::ranges::count(steps.isTypical, false), 1);
    QVERIFY(std::abs(steps.typical.wallNs - 1.1e6) < 2e4); // A quarter of the other forty pause for 0.4 ms.
}

void StepFinding::recordingsHaveTheirSteps() {
    SKIP_WITHOUT(sharedFile("traces/STEPS.tsv"));
    for (const auto& row : readTsv(sharedFile("traces/STEPS.tsv"))) {
        const StepBreakdown steps =
            breakDownSteps(Interpretation(loadTrace(sharedFile("traces") / row.at("file"))), {});
        const auto phase =
            std::ranges::find(steps.phases, row.at("kind"), [](const PhaseSummary& one) { return nameOf(one.phase); });
        QVERIFY(phase != steps.phases.end());
        QVERIFY(phase->count >= std::stoul(row.at("least")) && phase->count <= std::stoul(row.at("most")));
        QVERIFY(row.at("limit") == "any" || row.at("limit") == nameOf(phase->judgement.limit));
        if (row.at("wall_us").empty()) continue;
        QVERIFY(isNear(phase->wallNs, 1e3 * std::stod(row.at("wall_us"))) &&
                isNear(phase->gpuTimeNs, 1e3 * std::stod(row.at("gpu_time_us"))));
    }
}

void StepFinding::detectionAgreesWithMarkers() {
    SKIP_WITHOUT(sharedFile("whatif"));
    int compared = 0;
    for (const char* folder : {"traces", "whatif"}) {
        for (const auto& entry : std::filesystem::directory_iterator(sharedFile(folder))) {
            if (!entry.path().string().ends_with(".json.gz")) continue;
            const Interpretation marked(loadTrace(entry.path()));
            if (marked.loop().source != StepSource::Markers || marked.steps().size() < 3) continue;
            const std::string text = replaced(readText(entry.path(), 1 << 30), "ProfilerStep#", "layer ");
            const Interpretation bare(loadTrace(scratchFile("bare.json", text)));
            QCOMPARE(bare.loop().source, StepSource::Detected);
            QCOMPARE(phasesOf(bare), phasesOf(marked));
            ++compared;
        }
    }
    QVERIFY(compared > 15);
}

void StepFinding::serversNameTheirPhases() {
    SKIP_WITHOUT(sharedFile("public/tracelens"));
    for (const std::string name : {"mi300_sglang_decode", "mi300_sglang_prefill", "rocm_vllm_graph_decode"}) {
        const TraceAnalysis analysis =
            analyse(Interpretation(loadTrace(sharedFile("public/tracelens/" + name + ".json.gz"))));
        QVERIFY(name.ends_with(nameOf(analysis.steps.phase)));
        QCOMPARE(analysis.diagnosis.limit, Limit::Gpu);
        QVERIFY(name.ends_with("prefill") || analysis.steps.phases.at(0).wallNs < 11e6);
    }
}

void StepFinding::aReplayedKernelGetsItsCapturesOperator() {
    Program program;
    program.hostCall("cudaStreamBeginCapture");
    program.operation("aten::mm", operandsOf({tensorOf({64, 128}), tensorOf({128, 256})}),
                      [&] { program.hostCall("cudaLaunchKernel"); });
    program.operation("aten::relu", {}, [&] { program.hostCall("cudaLaunchKernel"); });
    program.hostCall("cudaStreamEndCapture");
    times(3, [&](int) { program.replay({{"opaque", 50}, {"opaque", 10}}); });
    const KernelGroups nodes = groupKernels(program.meaning(), {}, GroupBy::Node);
    QCOMPARE(nodes.groups.at(0).name, "Graph 1, node 1: opaque");
    QCOMPARE(nodes.groups[0].category.name, "gemm");
    QCOMPARE(nodes.groups[0].flops.value_or(0), 3 * 2.0 * 64 * 128 * 256);
    QCOMPARE(nodes.groups.at(1).timeNs, 30'000);

    SKIP_WITHOUT(sharedFile("public/tracelens"));
    Assumptions assumed;
    attachFile(sharedFile("public/tracelens/mi300_sglang_decode.capture.json.gz"), assumed.attachments);
    const Interpretation real(loadTrace(sharedFile("public/tracelens/mi300_sglang_decode.json.gz")), assumed);
    QCOMPARE(groupKernels(real, {}, GroupBy::Category).groups.at(0).flopsPercent, 100.0);
}

#include "steps_test.moc"
