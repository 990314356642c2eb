#include "model/analysis/host/operator_tree.h"
#include "model/analysis/kernels/kernel_source.h"
#include "model/analysis/memory/memory_profile.h"
#include "model/analysis/runs/run_table.h"
#include "model/io/loading.h"
#include "tests/support/fixtures.h"

using namespace ks;
using namespace ks::testing;

/// Analyses that only the window asks for.
class WindowData : public QObject {
    Q_OBJECT

private slots:
    void fusedOperatorsAreReadFromTheName();
    void chainsOfWrappersFold();
    void memoryIsStackedByOwner();
    void configsAreNamedInShort();
};

namespace {

const bool isWindowDataRegistered = registerSuite<WindowData>();

} // namespace

void WindowData::fusedOperatorsAreReadFromTheName() {
    const auto operatorsOf = [](const char* name) { return joined(fusedOperatorsOf(name), " "); };
    QCOMPARE(operatorsOf("triton_per_fused_add_native_layer_norm_native_layer_norm_backward_3"),
             "add native_layer_norm native_layer_norm_backward");
    QCOMPARE(operatorsOf("triton_red_fused__log_softmax__to_copy_nll_loss_forward_view_12"),
             "_log_softmax _to_copy nll_loss_forward view");
    QCOMPARE(operatorsOf("triton_poi_fused_log_mul_topk_zeros_like_0"), "log mul topk zeros_like");
    QCOMPARE(operatorsOf("triton_poi_fused__native_batch_norm_legit_no_training_max_pool2d_with_indices_relu_1"),
             "_native_batch_norm_legit_no_training max_pool2d_with_indices relu");
    QCOMPARE(operatorsOf("ampere_sgemm_128x64_nn"), "");
}

void WindowData::chainsOfWrappersFold() {
    const Interpretation meaning(loadTrace(scratchFile("wrapped.json", R"([
{"ph":"X","cat":"user_annotation","name":"outer","pid":9,"tid":9,"ts":0,"dur":100},
{"ph":"X","cat":"cpu_op","name":"aten::linear","pid":9,"tid":9,"ts":10,"dur":80},
{"ph":"X","cat":"cpu_op","name":"aten::addmm","pid":9,"tid":9,"ts":20,"dur":60},
{"ph":"X","cat":"cuda_runtime","name":"cudaLaunchKernel","pid":9,"tid":9,"ts":30,"dur":5,"args":{"correlation":1}},
{"ph":"X","cat":"kernel","name":"sgemm","pid":0,"tid":7,"ts":40,"dur":7,"args":{"correlation":1}}])")));
    const OperatorTree tree = buildOperatorTree(meaning, {}, {.foldsWrappers = true});
    QCOMPARE(tree.nodes.size(), 3U);
    QCOMPARE(tree.nodes[1].chain(), "outer\naten::linear\naten::addmm");
    QCOMPARE(tree.nodes[2].label(), "sgemm");
    QCOMPARE(tree.nodes[1].timeNs, 7000);
}

void WindowData::memoryIsStackedByOwner() {
    // 5 bytes are there from the start. "a" takes 100, "b" takes 30, and "a" frees.
    const MemoryHistory history{
        "GPU 0", true, {{{0, 105}, 1, 100, 0}, {{1, 135}, 2, 30, 1}, {{2, 35}, 1, -100, 0}}, [](std::size_t origin) {
            return MemoryHistory::Allocator{origin == 0 ? "a" : "b", origin == 0 ? "in a" : "in b"};
        }};
    const std::vector<std::vector<double>> bands{{100, 100, 0}, {0, 30, 30}, {5, 5, 5}};
    QCOMPARE(profileMemory({history}, 3).at(0).bands, bands);
}

void WindowData::configsAreNamedInShort() {
    Config config;
    for (const char* name : {"BLOCK_SIZE_M", "BLOCK_K", "K", "num_warps"}) config.params.set(name, std::int64_t{4});
    QCOMPARE(labelledName(config, {"BLOCK_SIZE_M", "BLOCK_K", "K", "num_warps"}), "M 4 · BLOCK_K 4 · K 4 · warps 4");
}

#include "window_data_test.moc"
