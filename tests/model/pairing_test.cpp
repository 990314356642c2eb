// Which calls of a job's ranks meet, and who is to blame for the waiting, in simulated jobs.
#include "model/analysis/ranks/ranks.h"
#include "tests/support/fixtures.h"
#include "tests/support/program.h"

using namespace ks;
using namespace ks::testing;

class RankPairing : public QObject {
    Q_OBJECT
private slots:
    void unequalStepsKeepTheWait_data();
    void unequalStepsKeepTheWait();
    void pipelinesNameTheirSlowStage();
    void pipelinesArePredicted();
    void blamePassesThroughAPartner();
};
const bool isRankPairingRegistered = registerSuite<RankPairing>();

namespace {

/// Four ranks, each of whose clocks is `skewUs` ahead of the one before.
class SimulatedJob {
public:
    static constexpr int kRanks = 4;

    explicit SimulatedJob(double skewUs = 0) : m_skewUs(skewUs) {
        for (int rank = 0; rank < kRanks; ++rank) {
            ranks[rank].builder().setRank(rank, kRanks);
            ranks[rank].pause(rank * skewUs);
        }
    }

    /// It ends 200 µs after the last has come. A name is that of each member's operator, or empty for none.
    void meet(const std::vector<std::pair<int, std::string>>& members, const std::string& kernel,
              const std::string& group = "0") {
        double endUs = 0;
        for (const auto& [rank, name] : members) endUs = std::max(endUs, ranks[rank].readyUs() - rank * m_skewUs + 200);
        for (const auto& [rank, name] : members)
            ranks[rank].communicate(kernel, {name, group, static_cast<int>(members.size()), 1e6},
                                    endUs + rank * m_skewUs);
    }

    void allReduce() {
        meet({{0, "allreduce"}, {1, "allreduce"}, {2, "allreduce"}, {3, "allreduce"}}, "ncclDevKernel_AllReduce");
    }

    /// `numberOf` gives a rank's number for a step, or nothing if its profiler did not record that.
    void run(
        int steps, const std::function<void()>& body,
        const std::function<std::optional<int>(int, int)>& numberOf = [](int, int step) { return step; }) {
        for (int step = 0; step < steps; ++step) {
            std::array<double, kRanks> beginsUs{};
            std::ranges::transform(ranks, beginsUs.begin(), &Program::hostUs);
            body();
            for (int rank = 0; rank < kRanks; ++rank) {
                ranks[rank].synchronise();
                if (const auto number = numberOf(rank, step)) ranks[rank].endStep(*number, beginsUs[rank]);
            }
        }
    }

    JobAnalysis analysed(const Changes& changes = {}) {
        std::vector<RankSummary> summaries;
        summaries.reserve(ranks.size());
        for (Program& rank : ranks) summaries.push_back(summariseRank(rank.meaning(), {}, {.changes = changes}));
        return analyseJob(std::move(summaries));
    }

    std::array<Program, kRanks> ranks;

private:
    double m_skewUs;
};

/// Six micro-batches go forward through four stages and back, and then all ranks meet.
JobAnalysis pipelineOf(std::array<double, 4> stagesUs, bool namesItsCalls, double skewUs, const Changes& changes = {}) {
    SimulatedJob job(skewUs);
    const auto pass = [&](int from, int to) {
        job.ranks[from].launch("gemm", stagesUs[from]);
        if (to >= 0 && to < SimulatedJob::kRanks)
            job.meet({{from, namesItsCalls ? "send" : ""}, {to, namesItsCalls ? "recv" : ""}},
                     "ncclDevKernel_SendRecv");
    };
    job.run(4, [&] {
        for (int i = 0; i < 24; ++i) pass(i % 4, i % 4 + 1);
        for (int i = 0; i < 24; ++i) pass(3 - i % 4, 2 - i % 4);
    });
    return job.analysed(changes);
}

} // namespace

void RankPairing::unequalStepsKeepTheWait_data() {
    QTest::addColumn<QString>("note");
    QTest::newRow("equal") << "";
    QTest::newRow("short") << "unequal_steps";
    QTest::newRow("late") << "unequal_steps";
    QTest::newRow("renumbered") << "steps_renumbered";
}

void RankPairing::unequalStepsKeepTheWait() {
    QFETCH(QString, note);
    const std::string kind = QTest::currentDataTag();
    SimulatedJob job;
    const auto body = [&] {
        for (int rank = 0; rank < SimulatedJob::kRanks; ++rank) job.ranks[rank].launch("gemm", rank == 1 ? 1500 : 1000);
        job.allReduce();
    };
    job.run(10, body, [&](int rank, int step) -> std::optional<int> {
        if (rank == 3 && ((kind == "short" && step >= 5) || (kind == "late" && step < 3))) return std::nullopt;
        return step + (rank == 2 && kind == "renumbered" ? 5 : 0);
    });
    const JobAnalysis analysis = job.analysed();
    QCOMPARE(analysis.verdict, "Rank 1 is the straggler: the others wait 500 µs a step for it.");
    QCOMPARE(analysis.notes.empty() ? "" : analysis.notes[0].kind, note.toStdString());
}

void RankPairing::pipelinesNameTheirSlowStage() {
    for (const bool namesItsCalls : {true, false}) {
        for (const double skewUs : {0.0, 777'777.0}) {
            QCOMPARE(pipelineOf({1000, 1000, 1000, 1000}, namesItsCalls, skewUs).verdict,
                     "No one rank holds the others up.");
            for (const int slow : {0, 2, 3}) {
                std::array<double, 4> stagesUs{1000, 1000, 1000, 1000};
                stagesUs[slow] = 1700;
                const JobAnalysis job = pipelineOf(stagesUs, namesItsCalls, skewUs);
                QVERIFY2(job.straggler == slow, job.verdict.c_str());
            }
        }
    }
}

void RankPairing::pipelinesArePredicted() {
    for (const bool namesItsCalls : {true, false}) {
        for (const double skewUs : {0.0, 777'777.0}) {
            const double truthNs =
                predictJob(pipelineOf({500, 850, 500, 500}, namesItsCalls, skewUs)).measuredNs.value_or(0);
            const JobAnalysis job = pipelineOf({1000, 1700, 1000, 1000}, namesItsCalls, skewUs, {.computeFactor = 2});
            const double predictedNs = predictJob(job).predictedNs.value_or(0);
            QVERIFY2(std::abs(predictedNs / truthNs - 1) < 0.03,
                     fmt::format("{} for {}, named {}, skew {}", predictedNs, truthNs, namesItsCalls, skewUs).c_str());
        }
    }
}

void RankPairing::blamePassesThroughAPartner() {
    for (const double skewUs : {0.0, 777'777.0}) {
        SimulatedJob job(skewUs);
        job.run(4, [&] {
            for (int rank = 0; rank < SimulatedJob::kRanks; ++rank)
                job.ranks[rank].launch("gemm", rank == 3 ? 4000 : 3000);
            for (const int first : {0, 2}) job.meet({{first, ""}, {first + 1, ""}}, "ncclDevKernel_AllGather");
            for (const int first : {0, 1})
                job.meet({{first, "allreduce"}, {first + 2, "allreduce"}}, "ncclDevKernel_AllReduce",
                         std::to_string(first));
        });
        QCOMPARE(job.analysed().verdict, "Rank 3 is the straggler: the others wait 1.00 ms a step for it.");
    }
}

#include "pairing_test.moc"
