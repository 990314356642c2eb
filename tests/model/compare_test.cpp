// Other tuners' files against what they recorded, and verdicts against changes that were planted.
#include "model/analysis/diff/trace_diff.h"
#include "model/analysis/runs/config_lists.h"
#include "model/analysis/runs/parameter_space.h"
#include "model/io/loading.h"
#include "model/io/runs/run_import.h"
#include "model/report/runs/space_words.h"
#include "model/report/tables/comparison_tables.h"
#include "tests/support/fixtures.h"
#include "tests/support/program.h"

#include <algorithm>
#include <cmath>

#include <random>

using namespace ks;
using namespace ks::testing;

class Comparing : public QObject {
    Q_OBJECT
private slots:
    void tritonAndInductorWinnersAreTheirOwn();
    void inductorsOtherFiles();
    void publicTunersFiles();
    void failuresAndRepeatedCasesStay();
    void spreadsheets();
    void aSkippedTotalIsReported();
    void aDirectoryKeepsEveryFilesWarnings();
    void winnersAreLabelledInOneOrder();
    void transposedShapesAreNotPaired();
    void gemmListsAreJudgedAgainstDrift();
    void theSmallestListIsNotTheGreedyOne();
    void brushingKeepsTheConfigsInRange();
    void aSpaceKnowsItsWinnerAndEachValuesBest();
    void theWinnerStandsForItsValues();
    void driftIsNotCalledAChange();
    void aSecondRecordingIsTheSame();
    void plantedChangesAreFound();
    void aKernelThatCarriesTheChangeIsNamed();
};

const bool isComparingRegistered = registerSuite<Comparing>();

namespace {

std::shared_ptr<const Run> sharedRun(const Path& name) {
    return std::make_shared<const Run>(importRun(sharedFile(name)));
}

std::shared_ptr<const Run> scratchRun(const Path& name, std::string_view text) {
    return std::make_shared<const Run>(importRun(scratchFile(name, text)));
}

const Config& winnerOf(const Case& benchCase) { return benchCase.configs.at(rankConfigs(benchCase).best.value()); }

std::string valuesOf(const Config& config) {
    std::vector<std::string> values;
    for (const auto& item : config.params) values.push_back(textOf(item.second));
    return joined(values, ",");
}

Config timed(std::int64_t block, std::vector<double> samplesUs) {
    return {.name = std::to_string(block),
            .params = {{"BLOCK", block}},
            .status = status::kOk,
            .samplesUs = std::move(samplesUs)};
}

std::string blockTrace(const std::string& name) { return sharedFile("traces/block_" + name + ".json.gz"); }

} // namespace

void Comparing::tritonAndInductorWinnersAreTheirOwn() {
    SKIP_WITHOUT(sharedFile("runs/EXPECTED.tsv"));
    for (auto row : readTsv(sharedFile("runs/EXPECTED.tsv"))) {
        const auto run = sharedRun("runs/" + row["file"]);
        const auto found = std::ranges::find_if(run->cases, [&](const Case& one) {
            return row["case"] == one.shape || row["case"] == fmt::format("{}({})", one.kernel, one.shape);
        });
        QVERIFY2(found != run->cases.end(), row["case"].c_str());
        QCOMPARE(std::to_string(found->configs.size()), row["configs"]);
        const Config& winner = winnerOf(*found);
        QVERIFY2(std::abs(*winner.statedUs - std::stod(row["best_us"])) < 0.001, row["case"].c_str());
        QCOMPARE(winner.baseline ? winner.name : winner.params.key(),
                 row["best"] == "mm" ? "mm" : Params::parse(row["best"]).key());
    }
    const auto printed = sharedRun("runs/triton_printed.log");
    QCOMPARE(printed->cases.size(), 12U);
    QCOMPARE(printed->cases[0].shape, "256x1024x4096");
    QCOMPARE(winnerOf(printed->cases[0]).params.key(),
             winnerOf(sharedRun("runs/triton_old")->cases.at(0)).params.key());
    QVERIFY(!winnerOf(printed->cases[0]).statedUs);
}

void Comparing::inductorsOtherFiles() {
    SKIP_WITHOUT(sharedFile("runs/inductor_new.mm.json"));
    const auto products = sharedRun("runs/inductor_new.mm.json"), log = sharedRun("runs/inductor_new.log");
    QCOMPARE(products->cases.size(), 6U);
    for (const Comparison::Row& row : compareRuns({log, products}).rows)
        QCOMPARE(row.entries.at(1).value().best->params.key(), row.entries[0].value().best->params.key());

    const auto chosen = sharedRun("runs/inductor_best_configs");
    QCOMPARE(chosen->cases.size(), 27U);
    QVERIFY(!winnerOf(chosen->cases[0]).statedUs); // time_taken_ms is the time spent tuning.

    const auto kernels = sharedRun("runs/gpt2_train.kernels.txt"), all = sharedRun("runs/gpt2_train.all_configs.txt");
    QCOMPARE(all->cases.size(), kernels->cases.size());
    QCOMPARE(kernels->cases.at(2).kernel, "cufuldzoul");
    QCOMPARE(*winnerOf(kernels->cases[2]).statedUs, 50.0);
    QCOMPARE(*winnerOf(kernels->cases[2]).registers, 254);
    QCOMPARE(winnerOf(all->cases[0]).params.text(), "XBLOCK=256 num_warps=4 num_stages=1");
}

void Comparing::publicTunersFiles() {
    SKIP_WITHOUT(sharedFile("public/kernel-tuner"));
    const std::pair<const char*, const char*> caches[] = {
        {"convolution_mi50.json.gz", "2442 1.486293 128,2,1,2,1,0"},
        {"convolution_unnamed_device.json.gz", "450 1.169293 16,4,2,2,1,0,0,1,15,15"},
        {"fp32_clocks_a4000.json", "10 76.957063 1024,64,1024,1905"},
        {"unfinished_cache.json", "2 3.875328 16,1"}};
    for (const auto& [file, expected] : caches) {
        const Case tuned = sharedRun(Path("public/kernel-tuner") / file)->cases.at(0);
        const Config& winner = winnerOf(tuned);
        QCOMPARE(fmt::format("{} {:.6f} {}", tuned.configs.size(), *winner.statedUs / 1e3, valuesOf(winner)), expected);
    }
    const Case failed = sharedRun("public/kernel-tuner/failed_config.json")->cases.at(0);
    QCOMPARE(failed.configs.at(0).status, status::kCompile);
    QVERIFY(!rankConfigs(failed).best);
    for (const char* file : {"public/kernel-tuner/t4_results.json", "public/kernel-tuner/t4_results_older.json"}) {
        const JsonNode stated = JsonNode::read(sharedFile(file))["results"].items().at(0)["measurements"].items().at(0);
        QVERIFY(std::abs(*winnerOf(sharedRun(file)->cases.at(0)).statedUs - 1e3 * stated["value"].number()) < 1e-3);
    }
    for (const char* file : {"public/nvbench/ref.json.gz", "public/nvbench/cmp.json.gz"}) {
        const auto run = sharedRun(file);
        QCOMPARE(run->cases.size(), 126U);
        QCOMPARE(std::ranges::count_if(run->cases, [](const Case& state) { return !state.configs.at(0).ok(); }), 38);
        QVERIFY(std::abs(*run->cases[0].configs[0].statedUs - 1000) < 20); // It sleeps for a millisecond.
    }
}

void Comparing::failuresAndRepeatedCasesStay() {
    const std::string block = "epoch 1\nAUTOTUNE mm(8x32, 32x16)\n"
                              "  triton_mm_0 0.0100 ms 100.0% BLOCK_M=16, num_warps=2\n"
                              "  mm 0.0200 ms 50.0% \n"
                              "  triton_mm_1 inf ms 0.0% BLOCK_M=512, num_warps=2\n"
                              "SingleProcess AUTOTUNE benchmarking takes 1.0 seconds\n";
    const auto log =
        std::make_shared<const Run>(importRun(scratchFile("twice.log", block + replaced(block, "0.0100", "0.0120"))));
    QCOMPARE(log->cases.size(), 2U);
    QCOMPARE(log->cases[0].dimensions.text(), "M=8 N=16 K=32");
    QCOMPARE(*winnerOf(log->cases[1]).statedUs, 12.0);
    QCOMPARE(log->cases[0].configs.at(2).status, status::kFailed);
    QCOMPARE(compareRuns({log, log}).rows.size(), 2U);

    const Run cache = importRun(scratchFile("k.autotune.json", R"({"key": [8, "torch.float16"], "configs_timings": [
        [{"kwargs": {"B": 1}}, [Infinity, Infinity, Infinity]], [{"kwargs": {"B": 2}}, [0.002, 0.001, 0.003]]]})"));
    QCOMPARE(cache.cases.at(0).configs.at(0).status, status::kFailed);
    QCOMPARE(*winnerOf(cache.cases[0]).statedUs, 2.0);
}

void Comparing::spreadsheets() {
    for (const char* text : {"BLOCK,time_ms\n64,1.5\n128,0.25\n256,out of memory\n",
                             "Sweep;\r\n;\r\nBLOCK;Time (ms)\r\n64;1,5\r\n;\r\n128;0,25\r\n256;out of memory\r\n",
                             "BLOCK,time\n,[ms]\n64,１．５\n128,0.25\n256,\nTotal,1.75\n",
                             "BLOCK\ttime\n64\t1,500.0 us\n128\t250 us\n256\tinf\n"}) {
        const Case sweep = importRun(scratchFile("sweep.csv", text)).cases.at(0);
        QCOMPARE(sweep.configs.size(), 3U);
        QCOMPARE(sweep.configs[0].statedUs.value_or(0), 1500.0);
        QCOMPARE(winnerOf(sweep).params.text(), "BLOCK=128");
        QVERIFY(!sweep.configs[2].ok());
    }
    const Path accents = scratchFile("accents.csv", "kernel,B,time_ms\ncaf\u00e9,1,2\ncafe\u0301,2,3\n");
    QCOMPARE(importRun(accents).cases.size(), 1U);
    const Path noUnit = scratchFile("unit.csv", "B,time\n1,2\n"), two = scratchFile("two.csv", "B,a_ms,b_ms\n1,2,3\n");
    VERIFY_CONTAINS(errorOf([&] { importRun(noUnit); }), "--time-unit");
    VERIFY_CONTAINS(errorOf([&] { importRun(two); }), "--time-column");
    QCOMPARE(*importRun(noUnit, {.timeUnit = "ms"}).cases.at(0).configs.at(0).statedUs, 2000.0);
    QCOMPARE(*importRun(two, {.timeColumn = "b_ms"}).cases.at(0).configs.at(0).statedUs, 3000.0);
}

void Comparing::aSkippedTotalIsReported() {
    const Run run = importRun(scratchFile("total.csv", "kernel,B,time_ms\nscan,1,2\n\ntotal,1,3\nsum,1,4\n"));
    QCOMPARE(run.cases.size(), 2U);
    QCOMPARE(run.warnings.back(), "Left out, as totals or footers: line 4 (total).");
    QVERIFY(!contains(joined(importRun(scratchFile("no_total.csv", "kernel,B,time_ms\nscan,1,2\n")).warnings, " "),
                      "Left out"));
}

void Comparing::aDirectoryKeepsEveryFilesWarnings() {
    createDirectories(scratchPath("sweeps"));
    scratchFile("sweeps/a.csv", "kernel,B,time_ms\nscan,1,2\n");
    scratchFile("sweeps/b.csv", "kernel,B,time_ms\nsort,1,3\nTotal,,3\n");
    const Run run = importRun(scratchPath("sweeps"));
    QCOMPARE(run.cases.size(), 2U);
    QCOMPARE(run.warnings.back(), "Left out, as totals or footers: line 3 (Total).");
}

void Comparing::winnersAreLabelledInOneOrder() {
    const Table table = comparisonTable(std::make_shared<const Comparison>(
        compareRuns({scratchRun("first.csv", "warps,BLOCK,time_ms\n4,128,1\n8,64,2\n"),
                     scratchRun("reordered.csv", "BLOCK,warps,time_ms\n128,4,1\n64,8,2\n"),
                     scratchRun("fixed_warps.csv", "BLOCK,warps,time_ms\n128,4,1\n64,4,2\n")})));
    std::vector<std::string> winners;
    for (std::size_t column = 0; column < table.headings().size(); ++column) {
        if (table.headings()[column].title == "Winner") winners.push_back(table.cell(0, column).shown(Format::Text));
    }
    QCOMPARE(joined(winners, " "), "4/128 4/128 4/128");
}

void Comparing::transposedShapesAreNotPaired() {
    const auto wide = scratchRun("wide.csv", "M,N,B,time_ms\n64,512,1,2\n");
    QCOMPARE(compareRuns({wide, scratchRun("tall.csv", "N,M,B,time_ms\n64,512,1,2\n")}).rows.size(), 2U);
    QCOMPARE(compareRuns({wide, scratchRun("swapped.csv", "N,M,B,time_ms\n512,64,1,2\n")}).rows.size(), 1U);
    QCOMPARE(compareRuns({wide, scratchRun("renamed.csv", "batch,size,B,time_ms\n64,512,1,2\n")}).rows.size(), 1U);
}

void Comparing::gemmListsAreJudgedAgainstDrift() {
    SKIP_WITHOUT(sharedFile("runs/triton_old"));
    const Comparison triton = compareRuns({sharedRun("runs/triton_old"), sharedRun("runs/triton_new")});
    QCOMPARE(triton.rows.at(5).shape, "4096x4096x4096");
    const Judgement largest = triton.rows[5].entries[1].value().judgement.value();
    QCOMPARE(largest.verdict, Verdict::Faster);
    QVERIFY(std::abs(largest.speedup - 240.896 / 211.696) < 1e-4);
    QVERIFY(!largest.interval); // Triton keeps no samples.

    const Comparison inductor = compareRuns({sharedRun("runs/inductor_old.log"), sharedRun("runs/inductor_new.log")});
    const auto judged = [&](std::size_t row) { return inductor.rows.at(row).entries[1].value().judgement.value(); };
    for (const std::size_t row : {0, 1}) {
        QCOMPARE(judged(row).verdict, Verdict::Unclear);
        VERIFY_CONTAINS(judged(row).reason, "drift");
    }
    // The best time doubled while the library's halved, which is no excuse.
    QCOMPARE(judged(2).verdict, Verdict::Slower);
    VERIFY_CONTAINS(judged(2).warning, "than drift can explain");
    // The library's product moved by a third, which is no reason to let the gate pass.
    VERIFY_CONTAINS(regressionsAbove(inductor, 5).at(0), "may be");
    for (const ConfigMatrix::Entry& entry : configMatrix(inductor, "mm").configs) QVERIFY(!entry.config->baseline);
}

void Comparing::theSmallestListIsNotTheGreedyOne() {
    // The first config is near the best on the most shapes, but the other two cover all six without it.
    const std::string_view isNear[] = {"xx.xx.", "xxx...", "...xxx"};
    Run run;
    for (std::size_t shape = 0; shape < 6; ++shape) {
        Case& benchCase = run.cases.emplace_back(Case{.kernel = "k", .shape = std::to_string(shape)});
        for (const int block : {0, 1, 2})
            benchCase.configs.push_back(timed(block, {isNear[block][shape] == 'x' ? 100.0 + block : 150}));
    }
    const Comparison comparison = compareRuns({std::make_shared<const Run>(run)});
    const ConfigMatrix matrix = configMatrix(comparison, "k");
    const SmallestList list = smallestList(matrix, 5);
    QCOMPARE(list.configs.size(), 2U);
    for (const char* config : {"\"BLOCK\": 1", "\"BLOCK\": 2"}) VERIFY_CONTAINS(list.python(), config);
    QCOMPARE(smallestList(matrix, 0).configs.size(), 3U);
    QCOMPARE(smallestList(matrix, 60).configs.size(), 1U);
}

void Comparing::brushingKeepsTheConfigsInRange() {
    Case grid{.kernel = "k"};
    for (std::int64_t i = 0; i < 100'000; ++i) {
        Config& config = grid.configs.emplace_back(timed(i % 10, {static_cast<double>(1 + i % 10)}));
        config.params.set("IDLE", i / 10);
    }
    const auto run = std::make_shared<const Run>(Run{.cases = {std::move(grid)}});
    const ParameterSpace space = parameterSpace(std::make_shared<const Comparison>(compareRuns({run})), 0);
    QVERIFY(space.axes.at(0).importance > 0.99 && space.axes.at(1).importance < 0.01);
    std::vector<ParameterSpace::Brush> brushes(space.axes.size());
    brushes[0] = {2, 4};
    QCOMPARE(space.brushed(brushes).size(), 30'000U);
}

void Comparing::aSpaceKnowsItsWinnerAndEachValuesBest() {
    Case grid{.kernel = "k"};
    for (const auto& [block, warps, us] :
         {std::tuple{1, 4, 101.0}, {1, 8, 100.0}, {2, 4, 150.0}, {2, 8, 160.0}, {3, 8, 1100.0}})
        grid.configs.emplace_back(timed(block, {us})).params.set("WARPS", std::int64_t{warps});
    const auto comparison =
        std::make_shared<const Comparison>(compareRuns({std::make_shared<const Run>(Run{.cases = {std::move(grid)}})}));
    const ParameterSpace space = parameterSpace(comparison, 0);
    QCOMPARE(describeSpace(space),
             "The best takes 100 µs, one other comes near, and the middle config takes 1.50× as long.");
    QCOMPARE(headlineOf(comparison).lead, "The best of 5 configs takes 100 µs.");
    const auto timesBy = [&](const std::vector<std::uint32_t>& kept, const std::vector<std::size_t>& axes) {
        std::vector<double> times;
        for (const auto point : space.fastestByLevels(kept, axes))
            times.push_back(point ? space.points[*point].standing->medianUs.value() : 0);
        return times;
    };
    QCOMPARE(timesBy(space.brushed({}), {0}), std::vector<double>({100, 150, 1100}));
    QCOMPARE(timesBy(space.brushed({}), {1, 0}), std::vector<double>({101, 150, 0, 100, 160, 1100}));
    QCOMPARE(timesBy(space.brushed({{{1, 2}}}), {1}), std::vector<double>({150, 160}));
    std::vector<std::string> ticks;
    for (const auto& tick : space.axes.back().ticks) ticks.push_back(tick.second);
    QCOMPARE(joined(ticks, ", "), "100 µs, 200 µs, 500 µs, 1.00 ms");
}

void Comparing::theWinnerStandsForItsValues() {
    Case grid{.kernel = "k"};
    for (const auto& [block, warps, us] : {std::tuple{1, 4, 99.9}, {1, 8, 100.0}, {2, 4, 150.0}})
        grid.configs.emplace_back(timed(block, {us})).params.set("WARPS", std::int64_t{warps});
    grid.configs.front().droppedInRound = 1;
    const ParameterSpace space = parameterSpace(
        std::make_shared<const Comparison>(compareRuns({std::make_shared<const Run>(Run{.cases = {grid}})})), 0);
    const std::uint32_t shown = space.fastestByLevels(space.brushed({}), {0}).front().value();
    QCOMPARE(space.points[shown].standing->medianUs.value(), 100.0);
}

void Comparing::driftIsNotCalledAChange() {
    constexpr int kTrials = 1000;
    std::mt19937 random(7); // NOLINT(cert-msc32-c,cert-msc51-cpp)
    std::normal_distribution<double> normal;
    const auto simulate = [&](double bestUs, double drift, int configs) {
        Case benchCase{.kernel = "k"};
        const double shift = std::exp(drift * normal(random));
        for (int block = 0; block < configs; ++block) {
            std::vector<double> samplesUs(30);
            for (double& us : samplesUs)
                us = (block == 0 ? bestUs : 120 + 10 * block) * shift * (1 + 0.01 * normal(random));
            benchCase.configs.push_back(timed(block, std::move(samplesUs)));
        }
        return std::make_shared<const Run>(Run{.cases = {std::move(benchCase)}});
    };
    const auto percentCalled = [&](double afterUs, double drift, int configs, std::vector<Verdict> verdicts) {
        double count = 0;
        for (int trial = 0; trial < kTrials; ++trial) {
            const Comparison both = compareRuns({simulate(100, drift, configs), simulate(afterUs, drift, configs)});
            count += static_cast<double>(std::ranges::count(verdicts, both.rows[0].entries[1]->judgement->verdict));
        }
        return 100 * count / kTrials;
    };
    for (const int configs : {2, 4, 12}) {
        for (const double drift : {0.005, 0.01, 0.03, 0.1})
            QVERIFY(percentCalled(100, drift, configs, {Verdict::Faster, Verdict::Slower}) <= 5);
        // More drift would often be as large as the change, which is then rightly unclear.
        for (const double drift : {0.004, 0.008}) {
            QVERIFY(percentCalled(105, drift, configs, {Verdict::Slower}) >= 95);
            QVERIFY(percentCalled(95, drift, configs, {Verdict::Faster}) >= 95);
        }
    }
}

void Comparing::aSecondRecordingIsTheSame() {
    SKIP_WITHOUT(blockTrace("before"));
    const TraceDiff diff = diffTraces(Interpretation(loadTrace(blockTrace("before"))),
                                      Interpretation(loadTrace(blockTrace("before_again"))));
    QCOMPARE(diff.gpu.verdict, Verdict::Same);
    for (const PieceChange& piece : diff.pieces) QCOMPARE(piece.verdict, Verdict::Same);
    for (const char* gate : {"gpu", "wall"}) {
        const std::vector<std::string> arguments{
            "diff", blockTrace("before"), blockTrace("before_again"), "--fail-above", "5", "--gate", gate};
        QCOMPARE(runKernelscope(arguments).exitCode, 0);
    }
}

void Comparing::aKernelThatCarriesTheChangeIsNamed() {
    const auto recording = [](double largeUs, double smallUs) {
        Program program;
        program.steps(10, [&] {
            program.launch("large", largeUs);
            program.launch("small", smallUs);
            program.launch("other", 200);
            program.synchronise();
        });
        return program.meaning();
    };
    // Both gain 4%, which is 2.7% and 0.3% of the whole.
    const TraceDiff diff = diffTraces(recording(500, 50), recording(480, 48));
    QCOMPARE(diff.pieces.at(0).verdict, Verdict::Faster);
    QCOMPARE(diff.pieces.at(1).verdict, Verdict::Same);
    QCOMPARE(diffTraces(recording(500, 50), recording(490, 50)).pieces.at(0).verdict, Verdict::Same);
}

void Comparing::plantedChangesAreFound() {
    SKIP_WITHOUT(blockTrace("before"));
    QCOMPARE(runKernelscope({"diff", blockTrace("before"), blockTrace("after"), "--fail-above", "5"}).exitCode, 1);
    const TraceDiff diff =
        diffTraces(Interpretation(loadTrace(blockTrace("before"))), Interpretation(loadTrace(blockTrace("after"))));
    int added = 0, widerProducts = 0;
    std::string gelu;
    for (const PieceChange& piece : diff.pieces) {
        if (piece.either().isTriton()) QVERIFY(piece.verdict != Verdict::Removed);
        if (piece.either().isTriton() && piece.verdict == Verdict::Added) {
            VERIFY_CONTAINS(piece.after->name, "cumsum");
            ++added;
        }
        if (piece.verdict != Verdict::Slower) continue;
        widerProducts += contains(piece.explanation, "more work: 2.00× the FLOPs") ? 1 : 0;
        if (contains(piece.after->name, "gelu")) gelu = piece.explanation;
    }
    QCOMPARE(added, 1);
    QCOMPARE(widerProducts, 2);
    VERIFY_CONTAINS(gelu, "more work: 2.00× the bytes");
    VERIFY_CONTAINS(gelu, "XBLOCK");
    VERIFY_CONTAINS(diff.sentences.at(2), "`load_batch`");
    double reachedNs = diff.wall.beforeNs;
    for (const TraceDiff::Term& term : diff.waterfall) reachedNs += term.deltaNs;
    QVERIFY(std::abs(reachedNs - diff.wall.afterNs) < 0.001);
}

#include "compare_test.moc"
