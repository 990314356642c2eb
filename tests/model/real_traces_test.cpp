// Recordings against figures that other programs computed.
#include "model/analysis/host/slice_ranking.h"
#include "model/analysis/kernels/kernel_details.h"
#include "model/io/loading.h"
#include "model/report/inductor_report.h"
#include "model/trace/short_name.h"
#include "tests/support/fixtures.h"

using namespace ks;
using namespace ks::testing;

class RealTraces : public QObject {
    Q_OBJECT
private slots:
    void expectedFigures_data();
    void expectedFigures();
    void kernelsEqualPyTorchs_data();
    void kernelsEqualPyTorchs();
    void inductorReportIsReproduced();
    void statedBytesReachTheirKernel();
    void otherDialects();
    void familiesHaveTheirCategories();
    void usersRulesComeFirst();
    void shortNamesSayWhatAKernelDoes();
};

const bool isRealTracesRegistered = registerSuite<RealTraces>();

namespace {

std::vector<KernelRow> kernelsOf(const Interpretation& meaning) { return rankKernels(meaning, {}); }

} // namespace

void RealTraces::expectedFigures_data() {
    QTest::addColumn<QString>("folder");
    QTest::newRow("quirks") << qs(dataFile("quirks").string());
    QTest::newRow("traces") << qs(sharedFile("traces").string());
    QTest::newRow("public") << qs(sharedFile("public").string());
}

void RealTraces::expectedFigures() {
    QFETCH(QString, folder);
    const Path root = folder.toStdString();
    SKIP_WITHOUT(root / "EXPECTED.tsv");
    for (auto row : readTsv(root / "EXPECTED.tsv")) {
        const std::string& file = row["file"];
        if (row["outcome"] == "refused") {
            VERIFY_CONTAINS(errorOf([&] { loadTrace(root / file); }), file);
            continue;
        }
        const auto trace = loadTrace(root / file);
        const Summary summary = summarise(Interpretation(trace), {});
        QCOMPARE(fmt::format("{} {} {:.3f} {:.3f}", file, summary.gpu.count, toMicroseconds(summary.gpu.timeNs),
                             toMicroseconds(summary.busyNs)),
                 fmt::format("{} {} {} {}", file, row["gpu_events"], row["gpu_time_us"], row["gpu_busy_us"]));
        if (!row["outcome"].empty()) QVERIFY2(trace->notes.empty() == (row["outcome"] == "clean"), file.c_str());
    }
}

void RealTraces::kernelsEqualPyTorchs_data() {
    QTest::addColumn<QString>("trace");
    QTest::addColumn<QString>("expected");
    for (const std::string name : {"four_streams", "gpt2_train_inductor"}) {
        QTest::newRow(name.c_str()) << qs(sampleFile(name + ".json.gz").string())
                                    << qs(dataFile("torch/" + name + ".torch.json").string());
    }
    for (const std::string file :
         {"gpt2_train_eager.json.gz", "resnet18_stacks_memory.json.gz", "encoder_cudagraphs_autotuned.json"}) {
        QTest::newRow(file.c_str())
            << qs(sharedFile("traces/" + file).string())
            << qs(sharedFile("traces/" + file.substr(0, file.find('.')) + ".torch.json").string());
    }
}

void RealTraces::kernelsEqualPyTorchs() {
    QFETCH(QString, trace);
    QFETCH(QString, expected);
    SKIP_WITHOUT(expected.toStdString());
    const auto kernels = kernelsOf(Interpretation(loadTrace(trace.toStdString())));
    const auto theirs = JsonNode::read(expected.toStdString()).items();
    QCOMPARE(kernels.size(), theirs.size());
    for (const JsonNode& row : theirs) {
        const auto ours = std::ranges::find(kernels, row["name"].text(), &KernelRow::name);
        QVERIFY2(ours != kernels.end(), row["name"].text().c_str());
        QCOMPARE(static_cast<std::int64_t>(ours->count), row["count"].integer());
        QCOMPARE(ours->timeNs, std::llround(row["total_us"].number() * 1e3));
    }
}

void RealTraces::inductorReportIsReproduced() {
    SKIP_WITHOUT(sharedFile("traces/gpt2_train.profile.txt"));
    const std::string theirs = readFile(sharedFile("traces/gpt2_train.profile.txt"));
    // They print a wall time of 3.976 ms, but divide by the unrounded one, which lies just above.
    QCOMPARE(
        inductorReport(kernelsOf(Interpretation(loadTrace(sharedFile("traces/gpt2_train.module_profile.json.gz")))),
                       100, 3.97605, "None"),
        theirs.substr(theirs.find("\n  == triton_pointwise")));
}

void RealTraces::statedBytesReachTheirKernel() {
    const auto trace = loadTrace(sampleFile("gpt2_train_inductor.json.gz"));
    const auto kernels = kernelsOf(Interpretation(trace));
    const auto row = std::ranges::find_if(kernels, [](const KernelRow& kernel) {
        return kernel.name.starts_with("triton_red_fused__log_softmax__log_softmax_backward");
    });
    QCOMPARE(row->bytes, 3 * 1'646'952'520.0); // Three launches whose operator says "kernel_num_gb": 1.64695252.
    QCOMPARE(*row->percentOfPeak, 100 * *row->bytes / static_cast<double>(row->timeNs) / 4800);
    QCOMPARE(describeKernel(Interpretation(trace), {}, row->nameId).geometries.front().geometry.block[0], 8 * 32);
    QCOMPARE(row->source, WorkSource::File);
    const auto product =
        std::ranges::find_if(kernels, [](const KernelRow& kernel) { return kernel.name.starts_with("nvjet"); });
    QCOMPARE(product->source, WorkSource::Estimate);
    QCOMPARE(summarise(Interpretation(trace), {.step = 1}).gpu.count, 819U / 3);
}

void RealTraces::otherDialects() {
    SKIP_WITHOUT(sharedFile("public/trixicuda"));
    const auto nsight = loadTrace(sharedFile("public/trixicuda/nsys_cuda_gpu_trace.csv"));
    QCOMPARE(summarise(Interpretation(nsight), {}).gpu.timeNs, 13935631);
    QCOMPARE(nsight->devices.at(0).name, "Tesla V100-SXM2-16GB");

    // The JSON holds the CSV's 191 rows, whose sum is 114865.613 us, and 24 copies besides.
    const auto ascend = loadTrace(sharedFile("public/ascend-msinsight/level1_rank0/trace_view.json.gz"));
    GpuTotal kernels;
    for (const GpuEvent& gpu : ascend->gpuEvents) {
        if (ascend->events.role[gpu.event] == Role::Kernel) kernels.add(ascend->events.durationNs[gpu.event]);
    }
    QCOMPARE(kernels.count, 191U);
    QVERIFY(std::abs(kernels.timeNs - 114865613) < 200);
    QCOMPARE(ascend->gpuEvents.size(), 191U + 24);
    QVERIFY(ascend->gpuEvents.front().launcher != kNoEvent);

    // ClangBuildAnalyzer reports 1571 ms for this file's front end.
    const auto clang = loadTrace(sharedFile("public/clang-build-analyzer/clang19_time_trace.json.gz"));
    const auto slices = rankSlices(Interpretation(clang), {});
    QCOMPARE(std::ranges::find(slices, "Frontend", &SliceRow::name)->totalNs / 1'000'000, 1571);
}

void RealTraces::familiesHaveTheirCategories() {
    const CategoryRules rules = CategoryRules::load();
    const std::array<const char*, 3> cases[] = {
        {"triton_spl_fused_cumsum_0", "", "triton_split_scan"},
        {"triton_tem_fused_mm_1", "", "triton_template"},
        {"triton_", "", "triton_unknown"},
        {"ampere_sgemm_128x64_nn", "aten::mm", "gemm"},
        {"ampere_sgemm_128x64_nn", "aten::cudnn_convolution", "convolution"},
        {"void cutlass::Kernel2<cutlass_80_wmma_tensorop_f16_s161616gemm_f16>(Params)", "", "gemm"},
        {"sm90_xmma_fprop_implicit_gemm_bf16bf16", "", "convolution"},
        {"void cudnn::bn_fw_tr_1C11_kernel_NCHW<float>(int)", "", "normalization"},
        {"void flash::flash_bwd_dq_dk_dv_loop_seqk_parallel_kernel<T>(P)", "", "attention"},
        {"fmha_cutlassF_f16_aligned_64x64_rf_sm80", "", "attention"},
        {"ncclDevKernel_ReduceScatter_Sum_bf16_RING_LL(ncclDevComm*)", "", "communication"},
        {"void at::native::reduce_kernel<512, 1, ReduceOp<float>>(R)", "", "reduction"},
        {"void at::native::vectorized_elementwise_kernel<4, "
         "at::native::launch_clamp_scalar(I&)::{lambda()#1}>(int)",
         "", "elementwise"},
        {"my_own_kernel", "", "other"}};
    for (const auto& [kernel, launcher, category] : cases)
        QCOMPARE(rules.categories()[rules.classify(kernel, launcher)].name, category);
}

void RealTraces::usersRulesComeFirst() {
    const std::string text =
        R"({"format": "kernelscope-categories", "version": 1, "rules": [{"category": "mine", "kernel": "sgemm"}]})";
    const Path own = scratchFile("config/kernelscope/categories.json", text);
    const CategoryRules rules = CategoryRules::load();
    scratchFile(own, replaced(text, "sgemm", "(sgemm"));
    const std::string error = errorOf([] { CategoryRules::load(); });
    std::filesystem::remove(own);
    QCOMPARE(rules.categories()[rules.classify("ampere_sgemm")].name, "mine");
    QCOMPARE(rules.categories()[rules.classify("ampere_hgemm")].name, "gemm");
    VERIFY_CONTAINS(error, "categories.json:1: rules[0].kernel");
}

void RealTraces::shortNamesSayWhatAKernelDoes() {
    QCOMPARE(shortName("void at::native::vectorized_elementwise_kernel<4, at::native::FillFunctor<c10::BFloat16>, "
                       "std::array<char*, 1ul> >(int, T)"),
             "vectorized_elementwise_kernel<FillFunctor, bf16>");
    QCOMPARE(shortName("at::cuda::(anonymous namespace)::spin_kernel(long)"), "spin_kernel");
    QCOMPARE(shortName("void at::native::<unnamed>::pass<at::native::<unnamed>::Sum<float>>(int)"), "pass<Sum, fp32>");
    std::string symbol = "_ZN7cutlass6KernelIN4conv11ConvolutionI"; // cutlass::Kernel<conv::Convolution<64, 64, ...>>
    for (int argument = 0; argument < 300; ++argument) symbol += "Li64E";
    QCOMPARE(shortName(symbol + "EEEEvv"), "Convolution");
    QCOMPARE(shortName("void cutlass::Kernel2<cutlass_80_gemm>(cutlass_80_gemm::Params)"), "cutlass_80_gemm");
    QCOMPARE(shortName("_ZN3foo3barIfEEvPT_"), "bar<fp32>");
    QCOMPARE(shortName("Memcpy HtoD (Pinned -> Device)"), "Memcpy HtoD (Pinned -> Device)");
    QCOMPARE(characterCount(shortName(std::string(400, 'k'))), 72U);
}

#include "real_traces_test.moc"
