// Each kind of finding, on a program that has that fault and on the same program mended.
#include "model/analysis/trace_analysis.h"
#include "tests/support/fixtures.h"
#include "tests/support/program.h"

using namespace ks;
using namespace ks::testing;

class Findings : public QObject {
    Q_OBJECT
private slots:
    void firesOnlyOnItsFault_data();
    void firesOnlyOnItsFault();
    void adviceFitsTheProgram();
    void manyWaitsRuleOutAGraph();
    void aWaitBeforeOwnWorkIsInnocent();
    void whatIsAlwaysShownIsNotCut();
};
const bool isFindingsRegistered = registerSuite<Findings>();

namespace {

using StepBody = void (*)(Program&, bool isFaulty);

void product(Program& program, std::int64_t n, ElementType type, const char* kernel, double us) {
    program.call("aten::mm", operandsOf({tensorOf({4096, 4096}, type), tensorOf({4096, n}, type)}), kernel, us);
}

/// At 690 TFLOP/s.
void healthyWork(Program& program) { product(program, 4096, ElementType::Bf16, "nvjet_tst_256x128", 200); }

const std::map<std::string, StepBody>& bodies() {
    static const std::map<std::string, StepBody> all = {
        {"host_bound",
         [](Program& program, bool isFaulty) {
             program.range("prepare", [&] { program.pause(isFaulty ? 500 : 100); });
             healthyWork(program);
             program.pause(90);
         }},
        {"data_loading",
         [](Program& program, bool isFaulty) {
             program.range("enumerate(DataLoader)#__next__", [&] { program.pause(isFaulty ? 500 : 20); });
             healthyWork(program);
             program.pause(170);
         }},
        {"synchronisation",
         [](Program& program, bool isFaulty) {
             for (int layer = 0; layer < 4; ++layer) {
                 program.pause(150);
                 healthyWork(program);
                 if (isFaulty) program.synchronise("cudaStreamSynchronize");
             }
         }},
        {"exposed_communication",
         [](Program& program, bool isFaulty) {
             healthyWork(program);
             program.launch("ncclDevKernel_AllReduce_Sum_bf16_RING_LL", 150, isFaulty ? 7 : 20);
             program.synchronise();
         }},
        {"pageable_copies",
         [](Program& program, bool isFaulty) {
             program.copy(isFaulty ? "Memcpy HtoD (Pageable -> Device)" : "Memcpy HtoD (Pinned -> Device)", 100);
             healthyWork(program);
             program.synchronise();
         }},
        {"misaligned_gemm",
         [](Program& program, bool isFaulty) {
             product(program, isFaulty ? 4095 : 4096, ElementType::Bf16, "cutlass_gemm", 800);
             program.synchronise();
         }},
        {"fp32_gemm",
         [](Program& program, bool isFaulty) {
             product(program, 4096, ElementType::Fp32,
                     isFaulty ? "ampere_sgemm_128x64_nn" : "sm90_xmma_gemm_f32f32_tf32f32", isFaulty ? 2800 : 400);
             program.synchronise();
         }},
        {"dense_attention_mask",
         [](Program& program, bool isFaulty) {
             const Tensor heads = tensorOf({8, 16, 1024, 64});
             program.call("aten::_scaled_dot_product_efficient_attention",
                          isFaulty ? operandsOf({heads, heads, heads, tensorOf({8, 1, 1024, 1024})})
                                   : operandsOf({heads, heads, heads}),
                          "fmha_cutlassF", 130);
             program.synchronise();
         }},
        {"data_movement",
         [](Program& program, bool isFaulty) {
             healthyWork(program);
             program.launch(isFaulty ? "elementwise_kernel<direct_copy_kernel_cuda>"
                                     : "elementwise_kernel<GeluCUDAKernelImpl>",
                            100);
             program.synchronise();
         }},
        {"tiny_kernels",
         [](Program& program, bool isFaulty) {
             for (int i = 0; i < (isFaulty ? 200 : 20); ++i) program.launch("elementwise_kernel", 4);
             program.synchronise();
         }},
        {"fp32_convolution",
         [](Program& program, bool isFaulty) {
             program.launch(isFaulty ? "sm90_xmma_fprop_implicit_gemm_f32f32_tf32f32"
                                     : "sm90_xmma_fprop_implicit_gemm_bf16bf16_bf16f32",
                            300);
             program.synchronise();
         }},
        {"small_collectives",
         [](Program& program, bool isFaulty) {
             healthyWork(program);
             for (int i = 0; i < (isFaulty ? 200 : 4); ++i)
                 program.launch("ncclDevKernel_AllReduce_Sum_f32_RING_LL", 12);
             program.synchronise();
         }},
        {"blocking_copy",
         [](Program& program, bool isFaulty) {
             program.launch("work", 9000);
             program.copy(isFaulty ? "Memcpy DtoH (Device -> Pageable)" : "Memcpy DtoH (Device -> Pinned)", 2);
             healthyWork(program);
             program.synchronise();
         }},
        {"recompilation",
         [](Program& program, bool isFaulty) {
             if (program.step() == (isFaulty ? 5 : 0))
                 program.range("_compile.compile_inner (dynamo_timed)", [&] { program.pause(900'000); });
             healthyWork(program);
         }},
        {"graph_capture",
         [](Program& program, bool isFaulty) {
             if (program.step() == (isFaulty ? 5 : 0)) program.hostCall("cudaStreamBeginCapture", 9000);
             healthyWork(program);
         }},
        {"slow_steps",
         [](Program& program, bool isFaulty) {
             program.range("checkpoint", [&] { program.pause(program.step() == 5 && isFaulty ? 9000 : 1); });
             healthyWork(program);
         }},
        {"other_work",
         [](Program& program, bool isFaulty) {
             for (int i = 0; i < (isFaulty && program.step() % 4 == 2 ? 20 : 1); ++i) healthyWork(program);
             program.synchronise();
         }},
        {"unfused_passes",
         [](Program& program, bool isFaulty) {
             for (int i = 0; i < 3; ++i) {
                 if (!isFaulty) healthyWork(program);
                 program.launch("vectorized_elementwise_kernel<AddFunctor>", 100);
             }
             program.synchronise();
         }},
        {"under_roof", [](Program& program, bool isFaulty) {
             // It moves 201 MB, which takes 60 us at 3350 GB/s.
             program.call("aten::add", operandsOf({tensorOf({8192, 4096}), tensorOf({8192, 4096})}),
                          "elementwise_kernel", isFaulty ? 300 : 70);
             program.synchronise();
         }}};
    return all;
}

std::string kindsFoundIn(StepBody body, bool isFaulty) {
    Program program;
    program.steps(8, [&] { body(program, isFaulty); });
    std::string kinds;
    for (const Finding& finding : analyse(program.meaning()).diagnosis.findings) kinds += finding.kind + ' ';
    return kinds;
}

} // namespace

/// The straggler's are among the tests of ranks.
void Findings::firesOnlyOnItsFault_data() {
    QTest::addColumn<QString>("kind");
    for (const auto& [kind, body] : bodies()) QTest::newRow(kind.c_str()) << kind.c_str();
}

void Findings::firesOnlyOnItsFault() {
    const std::string kind = QTest::currentDataTag();
    VERIFY_CONTAINS(kindsFoundIn(bodies().at(kind), true), kind);
    const std::string mended = kindsFoundIn(bodies().at(kind), false);
    QVERIFY2(!contains(mended, kind), mended.c_str());
}

void Findings::adviceFitsTheProgram() {
    const auto adviceFor = [](const std::string& kernel) {
        Program program;
        program.steps(4, [&] {
            program.copy("Memcpy HtoD (Pageable -> Device)", 2000);
            for (int i = 0; i < 200; ++i) {
                program.launch(kernel, 4);
                program.pause(10);
            }
            program.synchronise();
        });
        std::string advice;
        for (const Finding& finding : analyse(program.meaning()).diagnosis.findings) advice += finding.action + '\n';
        return advice;
    };
    const Pattern torch("torch|pin_memory|item\\(\\)"), jax("jax"), cupy("cupy");
    for (const auto& [kernel, own] : {std::pair<std::string, const Pattern*>{"at::native::elementwise_kernel", &torch},
                                      {"loop_add_fusion", &jax},
                                      {"cupy_add__float32_float32", &cupy},
                                      {"advect(float*)", nullptr}}) {
        const std::string advice = adviceFor(kernel);
        QVERIFY2(std::ranges::count(advice, '\n') >= 3, advice.c_str());
        for (const Pattern* words : {&torch, &jax, &cupy})
            QVERIFY2(words->foundIn(advice) == (words == own), advice.c_str());
    }
}

void Findings::manyWaitsRuleOutAGraph() {
    const auto findingsWith = [](bool waits) {
        Program program;
        program.steps(4, [&] {
            for (int i = 0; i < 330; ++i) {
                program.launch("at::native::elementwise_kernel", 6);
                program.pause(20);
                if (waits && i % 10 == 9) program.copy("Memcpy DtoH (Device -> Pageable)", 2);
            }
        });
        std::string text;
        for (const Finding& finding : analyse(program.meaning()).diagnosis.findings)
            text += finding.message + finding.action;
        return text;
    };
    VERIFY_CONTAINS(findingsWith(false), "use CUDA graphs");
    VERIFY_CONTAINS(findingsWith(true), "The host waits for the GPU 32 times a step."); // The 33rd closes it.
    QVERIFY(!contains(findingsWith(true), "use CUDA graphs"));
}

void Findings::aWaitBeforeOwnWorkIsInnocent() {
    Program program;
    program.steps(6, [&] {
        program.launch("assign_points", 1500);
        program.copy("Memcpy DtoH (Device -> Pageable)", 2);
        program.pause(27'000);
    });
    const std::vector<Finding> findings = analyse(program.meaning()).diagnosis.findings;
    QCOMPARE(findings.size(), 1U);
    QCOMPARE(findings[0].kind, "host_bound");
    QVERIFY(std::abs(findings[0].recoverableNs - 27e6) < 2e4);
    VERIFY_CONTAINS(findings[0].evidence, "is not to blame");
}

void Findings::whatIsAlwaysShownIsNotCut() {
    std::vector<Finding> findings(8, {.kind = "large", .recoverableNs = 100});
    findings.push_back({.kind = "small", .recoverableNs = 1, .isAlwaysShown = true});
    const std::vector<Finding> ranked = rankFindings(findings, 1000, 1000);
    QCOMPARE(ranked.size(), 7U);
    QCOMPARE(ranked.back().kind, "small");
}

#include "findings_test.moc"
