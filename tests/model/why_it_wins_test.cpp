#include "model/analysis/runs/why_it_wins.h"
#include "model/io/loading.h"
#include "model/io/runs/run_file.h"
#include "model/io/runs/run_import.h"
#include "model/trace/profile_rows.h"
#include "tests/support/fixtures.h"

using namespace ks;
using namespace ks::testing;

class WhyItWins : public QObject {
    Q_OBJECT
private slots:
    void aRealSearchGetsOnlyTheCausesThatItsFactsProve();
    void aTailCountsOnlyIfItsSizeFitsTheGap_data();
    void aTailCountsOnlyIfItsSizeFitsTheGap();
    void bytesCountOnlyWhereTheMemoryIsBusy();
    void fewerThreadsMayHelpOnlyPastOneWave();
    void moreThreadsMayHelpOnlyWithinOneWave();
    void samplesNameTheLine();
    void theRivalIsTheConfigInUseOrTheMiddleOne();
    void aRunKeepsItsGrids();
};
const bool isWhyItWinsRegistered = registerSuite<WhyItWins>();

namespace {

Config timedAt(const std::string& name, double us) {
    return {.name = name, .params = {{"name", name}}, .status = status::kOk, .samplesUs = {us, us, us}};
}

/// On 132 multiprocessors. The winner takes 100 µs.
Case caseOfGrids(int losersBlocks, double losersUs, int winnersBlocks) {
    Case benchCase{.kernel = "product",
                   .multiprocessors = 132,
                   .capability = 90,
                   .configs = {timedAt("slow", losersUs), timedAt("fast", 100)}};
    benchCase.configs[0].blocks = losersBlocks;
    benchCase.configs[1].blocks = winnersBlocks;
    for (Config& config : benchCase.configs) {
        config.threads = 256;
        config.registers = 128;
    }
    return benchCase;
}

} // namespace

void WhyItWins::aRealSearchGetsOnlyTheCausesThatItsFactsProve() {
    const Path search = sharedFile("clinic/llama_search.json.gz");
    SKIP_WITHOUT(search);
    const Run run = importRun(search);
    std::vector<Duel> duels;
    duels.reserve(run.cases.size());
    for (const Case& benchCase : run.cases) duels.push_back(duelIn(benchCase).value());
    QCOMPARE(std::ranges::count_if(duels, [](const Duel& duel) { return !duel.causes.empty(); }), 1);
    // The causal mask has 2^24 elements. Its time doubles with its blocks: 21.8, 40.7 and 80.1 µs with 8 warps.
    QCOMPARE(duels.at(5).why(), "The slower config has 32,768 blocks, and a GPU cannot start so many much faster. The "
                                "winner has 4,096.");
    QCOMPARE(duels[5].loser.elementsPerThread, 2.0);
    QCOMPARE(duels[5].winner.elementsPerThread, 32.0);
    // A reduction along two axes at once has a grid that its config does not tell.
    QCOMPARE(duels[4].winner.launch.blocks, 0);
    QCOMPARE(duels[4].why(), "The run's facts prove no cause. It may help that the winner has an occupancy of up to "
                             "100% instead of 38%.");
}

void WhyItWins::aTailCountsOnlyIfItsSizeFitsTheGap_data() {
    QTest::addColumn<int>("blocks");
    QTest::addColumn<double>("us");
    QTest::addColumn<bool>("isCause");
    QTest::newRow("half the GPU, twice the time") << 66 << 200.0 << true;
    QTest::newRow("one block past a wave") << 133 << 190.0 << true;
    QTest::newRow("half the GPU, nearly as fast") << 66 << 105.0 << false;
    QTest::newRow("nearly full, twice the time") << 128 << 200.0 << false;
}

void WhyItWins::aTailCountsOnlyIfItsSizeFitsTheGap() {
    QFETCH(const int, blocks);
    QFETCH(const double, us);
    QFETCH(const bool, isCause);
    const std::string why = duelIn(caseOfGrids(blocks, us, 264)).value().why();
    VERIFY_CONTAINS(why, isCause ? "idle for 50% of their time" : "do not show why");
}

void WhyItWins::bytesCountOnlyWhereTheMemoryIsBusy() {
    Case benchCase = caseOfGrids(264, 200, 264);
    benchCase.configs[0].metrics.set({kDramBytes, 600e6});
    benchCase.configs[1].metrics.set({kDramBytes, 300e6});
    benchCase.configs[0].metrics.set({kDramPercent, 85});
    VERIFY_CONTAINS(duelIn(benchCase).value().why(), "moves 600 MB to and from memory, and the winner only 300 MB");
    benchCase.configs[0].metrics.set({kDramPercent, 10});
    QVERIFY(duelIn(benchCase).value().causes.empty());
}

void WhyItWins::fewerThreadsMayHelpOnlyPastOneWave() {
    VERIFY_CONTAINS(duelIn(caseOfGrids(2640, 120, 264)).value().why(), "starts 67,584 threads instead of 675,840");
    QVERIFY(!duelIn(caseOfGrids(264, 120, 132)).value().hasReason()); // Two such blocks fit on a multiprocessor.
}

/// For these two launches, Nsight Compute found 26.3% and 53.1% of an H200's warps active.
void WhyItWins::moreThreadsMayHelpOnlyWithinOneWave() {
    Case benchCase = caseOfGrids(576, 180, 1152);
    for (Config& config : benchCase.configs) {
        config.threads = 128;
        config.registers = 32;
    }
    VERIFY_CONTAINS(duelIn(benchCase).value().why(), "fill 55% of the GPU instead of 27%");
    QVERIFY(!duelIn(caseOfGrids(528, 180, 1056)).value().hasReason());
}

void WhyItWins::samplesNameTheLine() {
    Case benchCase = caseOfGrids(264, 400, 264);
    benchCase.configs[0].profiles = profilesIn(*loadTrace(dataFile("protobuf/seed.ncu-rep")));
    benchCase.configs[1].profiles = {KernelProfile()};
    VERIFY_CONTAINS(duelIn(benchCase).value().why(), "In the slower config, `seed.cu:2` has uncoalesced");

    // A fault that takes the same share of both explains no gap between them.
    benchCase.configs[0].samplesUs = {110, 110, 110};
    benchCase.configs[1].profiles = benchCase.configs[0].profiles;
    QVERIFY(duelIn(benchCase).value().causes.empty());
}

void WhyItWins::theRivalIsTheConfigInUseOrTheMiddleOne() {
    Case benchCase{.configs = {timedAt("a", 30), timedAt("b", 10), timedAt("c", 20), timedAt("cuBLAS", 5)}};
    benchCase.configs[3].baseline = true;
    QCOMPARE(duelIn(benchCase).value().loser.config->name, "c");
    QCOMPARE(duelIn(benchCase).value().winner.config->name, "b");
    QVERIFY(!duelIn(benchCase).value().hasReason());
    benchCase.configs[0].chosen = true;
    QCOMPARE(duelIn(benchCase).value().loser.config->name, "a");
    QVERIFY(!duelIn(benchCase, &benchCase.configs[1]));
    QVERIFY(!duelIn({.configs = {timedAt("a", 10), timedAt("b", 10.01)}}));
}

void WhyItWins::aRunKeepsItsGrids() {
    const Path file = scratchPath("grids.json");
    saveRun({.cases = {caseOfGrids(66, 200, 264)}}, file);
    QVERIFY(importRun(file).cases.at(0) == caseOfGrids(66, 200, 264));
    VERIFY_CONTAINS(runKernelscope({"compare", file}).output,
                    "The middle config, `name slow`, takes 2.00× as long as the winner. With 66 blocks");
}

#include "why_it_wins_test.moc"
