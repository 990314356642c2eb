#include "model/analysis/runs/comparison.h"
#include "model/io/runs/run_file.h"
#include "model/io/runs/run_import.h"
#include "model/io/workloads/workload_reader.h"
#include "model/run/config_text.h"
#include "model/workload/config_space.h"
#include "tests/support/fixtures.h"

using namespace ks;
using namespace ks::testing;

class WorkloadsAndRuns : public QObject {
    Q_OBJECT
private slots:
    void expressions();
    void tilesFollowTheShapeAndTheDevice();
    void mistakesAreReportedWithTheirPlace();
    void gemmHasInductorsListsAndShapes();
    void onlyASoundCompetitorWins();
    void speedupsAreOfEachRunsBest();
    void versionOneFilesOpenWhole();
    void configsCopyAsOtherToolsWantThem();
};

const bool isWorkloadsAndRunsRegistered = registerSuite<WorkloadsAndRuns>();

namespace {

constexpr const char* kTiled = R"json({
  "format": "kernelscope-workload", "version": 1, "backend": "cuda",
  "shapes": [{"M": 40, "N": 1000}, {"M": 40, "N": 7}],
  "buffers": {"x": {"type": "fp32", "size": "M"}},
  "kernels": [{
    "name": "k", "source": "k.cu",
    "args": [{"buffer": "x", "access": "out"}],
    "grid": "cdiv(M, TILE)", "block": "32 * WARPS", "shared": "TILE * 1024",
    "configs": {"product": {"TILE": {"tile_of": "M"}, "WARPS": [1, 2, 64]}, "where": "TILE >= 16 * WARPS || WARPS > 32"}
  }]
})json";

std::shared_ptr<const Workload> parse(const std::string& text) {
    return loadWorkload({"w.json", text, {{"k.cu", ""}}});
}

Config timed(int block, std::vector<double> samplesUs) {
    return {.name = std::to_string(block),
            .params = {{"BLOCK", std::int64_t{block}}},
            .status = status::kOk,
            .samplesUs = std::move(samplesUs)};
}

} // namespace

void WorkloadsAndRuns::expressions() {
    const auto value = [](const char* text) { return Expression(text, {}).evaluate({{"N", 1000}, {"B", 64}}); };
    QCOMPARE(value("cdiv(N, B)"), 16);
    QCOMPARE(value("3 * N // B + N % B"), 46 + 40);
    QCOMPARE(value("N > B && B != 1 ? min(N, next_pow2(65)) : 0"), 128);
    VERIFY_CONTAINS(errorOf([] { Expression("N / 3", {}).count({{"N", 10}}); }), "use cdiv");
}

void WorkloadsAndRuns::tilesFollowTheShapeAndTheDevice() {
    const auto workload = parse(kTiled);
    const KernelSpec& kernel = workload->kernels[0];
    const auto listed = [&](int sharedBytes) {
        std::string text;
        for (const Choice& choice : enumerateConfigs(kernel, workload->shapes[0], {.maxSharedBytes = sharedBytes}))
            text += choice.params.text() + "; ";
        return text;
    };
    QCOMPARE(listed(1 << 20), "TILE=16 WARPS=1; TILE=32 WARPS=1; TILE=32 WARPS=2; TILE=64 WARPS=1; TILE=64 WARPS=2; ");
    QCOMPARE(listed(20'000), "TILE=16 WARPS=1; ");
    QCOMPARE(dimensionsOf(kernel, workload->shapes[0]).text(), "M=40");
    QCOMPARE(selectShapes(*workload, {"N=7"}).at(0).text(), "M=40 N=7");
    QCOMPARE(selectShapes(*workload, {"8x9"}).at(0).text(), "M=8 N=9");
}

void WorkloadsAndRuns::mistakesAreReportedWithTheirPlace() {
    const std::array<const char*, 3> mistakes[] = {
        {"\"fp32\"", "\"float\"", "w.json:4: buffers.x.type: expected one of fp64, fp32"},
        {"\"access\"", "\"acess\"", "w.json:7: kernels[0].args[0].acess: unknown member"},
        {"\"buffer\": \"x\"", "\"buffer\": \"y\"", "w.json:7: kernels[0].args[0].buffer: expected one of x"},
        {"cdiv(M, TILE)", "cdiv(M, TYLE)", "w.json:8: kernels[0].grid: in \"cdiv(M, TYLE)\": TYLE is unknown"},
        {"32 * WARPS\"", "32 * (WARPS\"", "w.json:8: kernels[0].block"},
        {"TILE >= 16", "TILE = 16", "w.json:9: kernels[0].configs.where"},
        {"k.cu", "gone.cu", "w.json:6: kernels[0].source: expected a file"},
        {"\"k\",", "\"k\"", "w.json:6: not valid JSON"},
        {"\"version\": 1", "\"version\": 99", "w.json:2: version: version 99 needs a newer Kernelscope"}};
    for (const auto& mistake : mistakes)
        VERIFY_CONTAINS(errorOf([&] { parse(replaced(kTiled, mistake[0], mistake[1])); }), mistake[2]);
}

void WorkloadsAndRuns::gemmHasInductorsListsAndShapes() {
    SKIP_WITHOUT(sharedFile("gemm-configs.json"));
    const JsonNode theirs = JsonNode::read(sharedFile("gemm-configs.json"));
    const auto workload = loadWorkload(locateWorkload("gemm").at("cuda"));
    const auto same = [](const Params& ours, const JsonNode& row) {
        return std::ranges::equal(ours, row.items(), {}, [](const auto& item) { return item.second; }, readValue);
    };
    QVERIFY(std::ranges::equal(workload->shapes, theirs["shapes"].items(), same));
    for (const char* list : {"old", "new"})
        QVERIFY(std::ranges::equal(enumerateConfigs(workload->kernels[0], {}, {}, {list}), theirs[list].items(), same,
                                   &Choice::params));
    QCOMPARE(enumerateConfigs(workload->kernels[0], {}, {}).size(), 35U);
}

void WorkloadsAndRuns::onlyASoundCompetitorWins() {
    Case raced{.configs = {timed(1, {1}), timed(2, {2}), timed(3, {9.9, 10, 10.1}), timed(4, {10.05, 10.2, 10.3}),
                           timed(5, {11, 11.1}), timed(6, {9.95})}};
    raced.configs[0].status = status::kWrong;
    raced.configs[1].baseline = true;
    raced.configs[5].droppedInRound = 1;
    const Ranking ranking = rankConfigs(raced);
    QCOMPARE(ranking.best, 2U);
    std::string ties;
    for (const Standing& standing : ranking.standings) ties += standing.tiedWithBest ? 'T' : '-';
    QCOMPARE(ties, "--TT--");
}

void WorkloadsAndRuns::speedupsAreOfEachRunsBest() {
    const auto before = std::make_shared<const Run>(
        Run{.source = "a/run.json",
            .timing = "cupti",
            .cases = {{.kernel = "k", .shape = "1", .configs = {timed(1, {8}), timed(2, {9})}},
                      {.kernel = "k", .shape = "2", .configs = {timed(1, {5})}},
                      {.kernel = "only before", .configs = {timed(1, {1})}}}});
    const auto after = std::make_shared<const Run>(
        Run{.source = "b/run.json",
            .timing = "events",
            .cases = {{.kernel = "k", .shape = "2", .configs = {timed(3, {10})}},
                      {.kernel = "k", .shape = "1", .configs = {timed(1, {8}), timed(4, {1})}}}});
    const Comparison comparison = compareRuns({before, after});
    QCOMPARE(comparison.rows[0].entries[1]->speedup, 8);
    QCOMPARE(comparison.rows[0].entries[1]->best->name, "4");
    QVERIFY(!comparison.rows[2].entries[1]);
    QCOMPARE(*comparison.totals[1].speedup, 2.0);
    VERIFY_CONTAINS(comparison.warnings.at(0), "a/run and b/run were timed by different methods");
}

void WorkloadsAndRuns::versionOneFilesOpenWhole() {
    Run run = importRun(dataFile("formats/run_v1.json"));
    QCOMPARE(run.timing, "cupti");
    QCOMPARE(run.cases.at(0).configs.size(), 7U);
    QCOMPARE(run.cases[0].configs[*rankConfigs(run.cases[0]).best].name, "MODE=0 THREADS=256");
    run.source = scratchPath("again.json");
    saveRun(run, run.source);
    QVERIFY(importRun(run.source) == run);
    QCOMPARE(loadWorkload(dataFile("planted/cuda.json"))->kernels[0].program.headers.at(0), "kernel.h");
    const Path cut = scratchFile("cut.json", readFile(run.source).substr(0, 900));
    VERIFY_CONTAINS(errorOf([&] { importRun(cut); }), "cut.json:");
}

void WorkloadsAndRuns::configsCopyAsOtherToolsWantThem() {
    const Params params = Params::parse("BLOCK=128,EVEN=true,MODE=a;b,num_warps=4");
    QCOMPARE(asTritonConfig(params), R"(triton.Config({"BLOCK": 128, "EVEN": True, "MODE": "a;b"}, num_warps=4))");
    QCOMPARE(asCompilerDefines(params), "-DBLOCK=128 -DEVEN=1 '-DMODE=a;b' -Dnum_warps=4");
    QCOMPARE(asJsonText(params), R"({"BLOCK":128,"EVEN":true,"MODE":"a;b","num_warps":4})");
}

#include "workloads_and_runs_test.moc"
