// Work, peaks and categories, against PyTorch's FLOP counter, data sheets and the libraries' sources.
#include "model/analysis/kernels/kernel_ranking.h"
#include "model/core/system/locations.h"
#include "model/interpretation/work/work_models.h"
#include "model/io/loading.h"
#include "model/trace/short_name.h"
#include "tests/support/fixtures.h"
#include "tests/support/program.h"

#include <set>

using namespace ks;
using namespace ks::testing;

class Figures : public QObject {
    Q_OBJECT
private slots:
    void attentionCountsOnlyWhatItSees();
    void productsGoByTheirTypes();
    void aTransposedConvolutionKeepsItsGroups();
    void aPoolOfKeysIsNotRead();
    void fp32IsHeldAgainstItsOwnPeak();
    void devicesAreKnownByTheirHardware();
    void blackwellsVariantsHaveTheirOwnPeaks();
    void everyListedDeviceHasItsPeaks();
    void categoriesGoByTheFunction();
    void aRuleMayNameACategoryAsItIsShown();
    void shortNamesStayDistinct();
    void anAggregateSaysHowMuchItCovers();
    void aRateIsExplainedByItsOwnTime();
    void noRealRateIsAboveThePeak();
};
const bool isFiguresRegistered = registerSuite<Figures>();

namespace {

Work workOf(const std::string& name, const std::map<std::size_t, Tensor>& tensors,
            const std::map<std::size_t, std::string>& scalars = {}, const char* category = "gemm") {
    OperatorCall call{{}, name, !contains(name, "::")};
    call.inputs.resize(20);
    for (const auto& [index, tensor] : tensors) call.inputs[index].tensors = {tensor};
    for (const auto& [index, value] : scalars) call.inputs[index].value = value;
    return modelWork(call, {category});
}

bool isNear(std::optional<double> value, double expected, double tolerance = 0.01) {
    return value && std::abs(*value / expected - 1) <= tolerance;
}

} // namespace

void Figures::attentionCountsOnlyWhatItSees() {
    const auto pairs = [](int queries, int keys, int window, bool fromLastKey) {
        double count = 0;
        for (int query = 0; query < queries; ++query) {
            const int last = query + (fromLastKey ? keys - queries : 0);
            for (int key = 0; key < keys; ++key) count += key <= last && key >= last - window ? 1 : 0;
        }
        return 4 * 2 * 64 * count;
    };
    for (const auto [queries, keys, window] :
         {std::array{2048, 2048, 255}, {512, 2048, 9999}, {2048, 512, 9999}, {1, 2048, 127}}) {
        const Tensor q = tensorOf({1, queries, 2, 64}), kv = tensorOf({1, keys, 2, 64});
        const Work flash = workOf("_flash_attention_forward", {{0, q}, {1, kv}, {2, kv}},
                                  {{8, "True"}, {11, std::to_string(window)}, {12, "0"}});
        QVERIFY2(isNear(flash.flops, pairs(queries, keys, window, true)), flash.formula.c_str());
        const Work efficient = workOf("_efficient_attention_forward", {{0, q}, {1, kv}, {2, kv}}, {{9, "1"}});
        QVERIFY2(isNear(efficient.flops, pairs(queries, keys, 9999, false)), efficient.formula.c_str());
    }
    const Tensor packed = tensorOf({1, 32 * 128, 2, 64}), offsets = tensorOf({33}, ElementType::I32);
    QVERIFY(isNear(workOf("_efficient_attention_forward", {{0, packed}, {1, packed}, {2, packed}, {4, offsets}}).flops,
                   4.0 * 32 * 2 * 128 * 128 * 64));
}

void Figures::productsGoByTheirTypes() {
    const auto square = [](ElementType type) { return tensorOf({256, 256}, type); };
    constexpr double kCube = 256 * 256 * 256, kSquare = 256 * 256;
    const Work complex = workOf("mm", {{0, square(ElementType::C64)}, {1, square(ElementType::C64)}});
    QVERIFY(complex.flops == 8 * kCube && complex.precision == Precision::Fp32);
    const Work scaled =
        workOf("_scaled_mm_v2", {{0, square(ElementType::Fp8)}, {1, square(ElementType::Fp8)}}, {{9, "6"}});
    QVERIFY(scaled.flops == 2 * kCube && scaled.bytes == (1 + 1 + 4) * kSquare);
    QVERIFY(workOf("_scaled_mm", {{0, square(ElementType::Fp4Pair)}, {1, square(ElementType::Fp4Pair)}}).flops ==
            4 * kCube);
    QVERIFY(workOf("_int_mm", {{0, square(ElementType::I8)}, {1, square(ElementType::I8)}}).precision ==
            Precision::Int8);
    const Tensor matrix = square(ElementType::Bf16), experts = tensorOf({8, 256, 256}),
                 offsets = tensorOf({8}, ElementType::I32);
    QVERIFY(workOf("_grouped_mm", {{0, matrix}, {1, experts}, {2, offsets}}).flops == 2 * kCube);
    QVERIFY(workOf("_grouped_mm", {{0, experts}, {1, experts}}).flops == 16 * kCube);
    const Work gradient = workOf("_grouped_mm", {{0, matrix}, {1, matrix}, {2, offsets}});
    QVERIFY(gradient.flops == 2 * kCube && gradient.bytes == 2 * (1 + 1 + 8) * kSquare);
}

void Figures::aTransposedConvolutionKeepsItsGroups() {
    // ConvTranspose2d(8, 12, 3, stride=2, padding=1, output_padding=1, groups=4) turns [2,8,5,5] into [2,12,10,10].
    const Work work = workOf("convolution", {{0, tensorOf({2, 8, 5, 5})}, {1, tensorOf({8, 3, 3, 3})}},
                             {{3, "[2, 2]"}, {4, "[1, 1]"}, {5, "[1, 1]"}, {6, "True"}, {7, "[1, 1]"}, {8, "4"}});
    QCOMPARE(work.bytes.value_or(0), 2.0 * (400 + 216 + 2400));
    QCOMPARE(work.flops.value_or(0), 21600.0);
}

void Figures::aPoolOfKeysIsNotRead() {
    const Tensor query = tensorOf({64, 8, 128}), pool = tensorOf({800, 8, 128});
    QVERIFY(workOf("aiter::mha_batch_prefill", {{0, query}, {1, pool}, {2, pool}}, {}, "attention").bytes ==
            query.bytes());
    const Work paged =
        workOf("_flash_attention_forward", {{0, query}, {1, pool}, {2, pool}, {13, tensorOf({4}, ElementType::I32)}});
    QVERIFY(paged.isLowerBound && paged.bytes == 2 * query.bytes());
}

void Figures::fp32IsHeldAgainstItsOwnPeak() {
    const auto percentAt = [](const char* kernel, double tflops) {
        Program program;
        const Tensor matrix = tensorOf({4096, 4096}, ElementType::Fp32);
        program.call("aten::mm", operandsOf({matrix, matrix}), kernel, 2 * std::pow(4096, 3) / tflops / 1e6);
        return rankKernels(program.meaning(), {}).at(0).percentOfPeak;
    };
    QVERIFY(isNear(percentAt("triton_tem_fused_mm_0", 33.5), 50));
    QVERIFY(isNear(percentAt("triton_tem_fused_mm_0", 247.25), 50)); // Faster than fp32 can be.
    QVERIFY(isNear(percentAt("sm90_xmma_gemm_f32f32_tf32f32_f32", 49.45), 10));
}

void Figures::devicesAreKnownByTheirHardware() {
    const auto peaks = [](const char* name, const Hardware& hardware) {
        return findDevicePeaks(name, hardware).value_or(DevicePeaks());
    };
    QVERIFY(peaks("", {"9.4", 304, 206141652992}).gbps == 5300);
    QVERIFY(peaks("AMD Radeon Graphics", {"9.0", 104, 68702699520}).tflopsFor(Precision::Half) == 181);
    QVERIFY(peaks("AMD Instinct MI250X / MI250", {"9.0", 104}).tflopsFor(Precision::Half) == 181);
    QVERIFY(peaks("AMD Instinct MI250X / MI250", {"9.0", 110}).tflopsFor(Precision::Half) == 191.5);
    const DevicePeaks partition = peaks("AMD Instinct MI300X", {"9.4", 38, 25.7e9});
    QVERIFY(isNear(partition.gbps, 5300.0 / 8) && isNear(partition.tflopsFor(Precision::Half), 1307.4 / 8));
    QVERIFY(
        isNear(peaks("NVIDIA H100 80GB HBM3 MIG 1g.10gb", {"9.0", 16}).tflopsFor(Precision::Half), 989.5 * 16 / 132));
    // The two forms of the 80 GB A100 differ in bandwidth.
    QVERIFY(!peaks("NVIDIA PG509-210", {"8.0", 108, 85e9}).gbps);
    QVERIFY(isNear(peaks("NVIDIA B200", {.gbps = gbpsOfMemory(3'996'000, 7680)}).gbps, 7672));
    QVERIFY(peaks("NVIDIA H200", {.gbps = 4000}).gbps == 4000);
}

void Figures::blackwellsVariantsHaveTheirOwnPeaks() {
    QCOMPARE(findDevicePeaks("NVIDIA GB300")->tflopsFor(Precision::Int8).value(), 165.0);
    QVERIFY(findDevicePeaks("NVIDIA B300 SXM6 AC")->tflopsFor(Precision::Int8) <= 165);
    QCOMPARE(findDevicePeaks("NVIDIA RTX PRO 6000 Blackwell Server Edition")->gbps.value(), 1597.0);
    QCOMPARE(findDevicePeaks("NVIDIA RTX PRO 6000 Blackwell Max-Q Workstation Edition")->gbps.value(), 1792.0);
    // It has 256 bits at 8,533 MT/s, whichever clock its driver reports.
    for (const double clockKhz : {8'533'000, 4'266'500})
        QVERIFY(isNear(findDevicePeaks("NVIDIA GB10", {.gbps = gbpsOfMemory(clockKhz, 256)})->gbps, 273));
}

void Figures::everyListedDeviceHasItsPeaks() {
    SKIP_WITHOUT(sharedFile("devices.tsv"));
    for (const auto& row : readTsv(sharedFile("devices.tsv"))) {
        const std::string& name = row.at("reported_name");
        if (name.starts_with('"') || contains(name, " / ")) continue;
        const DevicePeaks peaks = findDevicePeaks(name).value_or(DevicePeaks());
        const auto agrees = [&](const char* column, std::optional<double> ours) {
            const auto listed = parseNumber(row.at(column));
            return !listed || isNear(ours, *listed);
        };
        QVERIFY2(agrees("gbps", peaks.gbps) && agrees("half_tflops", peaks.tflopsFor(Precision::Half)) &&
                     agrees("int8_tops", peaks.tflopsFor(Precision::Int8)),
                 name.c_str());
        QVERIFY2(!row.at("verdict").starts_with("UNKNOWN") || !peaks.gbps, name.c_str());
    }
}

void Figures::categoriesGoByTheFunction() {
    const CategoryRules rules = CategoryRules::load();
    const std::array<const char*, 3> cases[] = {
        {"void flashinfer::norm::RMSNormKernel<8u, __half>(__half*)", "", "normalization"},
        {"void flashinfer::BatchQKApplyRotaryKernel<false>(int)", "", "elementwise"},
        {"void flashinfer::quantize_with_block_size<cutlass::bfloat16_t>(int)", "", "elementwise"},
        {"void moe::dev::finalize::finalizeKernel<KernelParams<cutlass::half_t>>(P)", "", "reduction"},
        {"void fast_hadamard_transform_kernel<T<16>>(HadamardParamsBase)", "", "elementwise"},
        {"void at::native::ComputeInternalGradientsCUDAKernel<float>(long)", "", "normalization"},
        {"std::enable_if<(((8)>(0)))&&vllm::_typeConvert<float>::exists, void>::type "
         "vllm::fused_add_rms_norm_kernel<float, 8>(float*)",
         "", "normalization"},
        {"void cutlass::device_kernel<flash::enable_sm90_or_later<flash::FlashAttnFwdSm90<int>>>(P)", "", "attention"},
        {"void deep_ep::intranode::dispatch<8>(int*)", "", "communication"},
        {"void transformer_engine::normalization::ln_bwd_finalize_tuned_kernel<K>(P)", "", "normalization"},
        {"aiter::fmoe_bf16_blockscaleFp8_g1u1_vs_silu", "", "gemm"},
        {"cupy_multiply__float32_float32_float32", "", "elementwise"},
        {"cupy_sum", "", "reduction"},
        {"cupy_take", "", "indexing"},
        {"store_kvcache", "", "indexing"},
        {"void at::native::multi_tensor_apply_kernel<TensorListMetadata<2>, UnaryOpFunctor<float>>()",
         "aten::_foreach_copy_", "elementwise"},
        {"void unheard_of<float>(GemmParams)", "", "other"},
        {"void unheard_of<float>(GemmParams)", "aten::native_group_norm", "normalization"}};
    for (const auto& [kernel, launcher, category] : cases)
        QCOMPARE(rules.categories()[rules.classify(kernel, launcher)].name + ' ' + kernel,
                 std::string(category) + ' ' + kernel);
}

void Figures::aRuleMayNameACategoryAsItIsShown() {
    const CategoryRules rules(
        {scratchFile("shown.json", R"({"format": "kernelscope-categories", "version": 1, "rules": [
                                   {"category": "Communication", "kernel": "my_exchange"},
                                   {"category": "Matrix product", "kernel": "my_product"}]})"),
         resourceDirectory() / "categories.json"});
    QCOMPARE(rules.categories()[rules.classify("my_exchange")].name, "communication");
    QCOMPARE(rules.classify("my_product"), rules.idOf("gemm"));
    QCOMPARE(rules.categories().size(), CategoryRules::load().categories().size());
}

void Figures::shortNamesStayDistinct() {
    QCOMPARE(shortName("_ZN5aiter24add_rmsnorm_quant_kernelIDF16bDF16bLi64ELi8EEEvPT0_"), "add_rmsnorm_quant_kernel");
    const std::string tail(200, 'x'), first = "Cijk_Alik_Bljk_BBS_BH_MT256x128x64_MI16x16x1_GSU1_" + tail,
                                      second = replaced(first, "GSU1", "GSU4");
    const auto names = distinctShortNames({first, second, "void f<1>(int)", "void f<2>(int)", first});
    QCOMPARE(std::set(names.begin(), names.end()).size(), 4U);
    VERIFY_CONTAINS(names[1], "MT256x128x64");
    VERIFY_CONTAINS(names[1], "GSU4");
}

void Figures::anAggregateSaysHowMuchItCovers() {
    Program program;
    program.call("aten::mm", operandsOf({tensorOf({512, 512}), tensorOf({512, 512})}), "nvjet_a", 10);
    program.launch("nvjet_b", 30);
    QCOMPARE(groupKernels(program.meaning(), {}, GroupBy::Category).groups.at(0).coveragePercent(), 25.0);
}

void Figures::aRateIsExplainedByItsOwnTime() {
    const Interpretation meaning(loadTrace(scratchFile("early.json", R"([
        {"ph":"X","cat":"kernel","name":"first","pid":0,"tid":7,"ts":0,"dur":100},
        {"ph":"X","cat":"kernel","name":"early","pid":0,"tid":7,"ts":70,"dur":50,"args":{"bytes":2000000}}])")));
    const KernelRow early = rankKernels(meaning, {}).at(1);
    QCOMPARE(early.gbps.value_or(0), 100.0);
    VERIFY_CONTAINS(explainWork(meaning, early), "in 20.0 µs. That leaves out 30.0 µs");
}

void Figures::noRealRateIsAboveThePeak() {
    SKIP_WITHOUT(sharedFile("public/tracelens"));
    int rated = 0;
    for (const char* folder : {"traces", "whatif", "public/tracelens", "public/kineto", "public/hta"}) {
        for (const auto& entry : std::filesystem::recursive_directory_iterator(sharedFile(folder))) {
            if (!entry.path().string().ends_with(".json.gz") || contains(entry.path().string(), ".torch.")) continue;
            const Interpretation meaning(loadTrace(entry.path()));
            for (const KernelRow& row : rankKernels(meaning, {})) {
                const auto peak = meaning.basis().peaks.at(0).gbps;
                if (!row.gbps || !peak) continue;
                ++rated;
                QVERIFY2(!row.isAbovePeak() && row.gbps < peak, (entry.path().string() + ' ' + row.shortName).c_str());
            }
        }
    }
    QVERIFY(rated > 500);
}

#include "figures_test.moc"
