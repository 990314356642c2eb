#include "model/analysis/diff/trace_diff.h"
#include "model/analysis/excerpt.h"
#include "model/analysis/trace_analysis.h"
#include "model/core/statistics.h"
#include "model/io/chrome/excerpt_writer.h"
#include "model/io/torch/nvtx_operators.h"
#include "tests/support/fixtures.h"
#include "tests/support/program.h"
#include "tests/support/trace_fingerprint.h"

#include <fmt/core.h>

using namespace ks;
using namespace ks::testing;

class SampledCounters : public QObject {
    Q_OBJECT
private slots:
    void aSampleIsSharedByTime();
    void lostSamplesAreNotZero();
    void bytesAgreeWithNsightCompute();
    void aCutKeepsItsCounters();
    void findingsFireOnlyOnTheirFaults();
    void operatorsTakeTheTypesOfTheirPlace();
};
const bool areSampledCountersRegistered = registerSuite<SampledCounters>();

namespace {

std::string kernel(const char* name, int us, int lengthUs, int stream = 7) {
    return fmt::format(
        R"({{"ph":"X","cat":"kernel","name":"{}","pid":0,"tid":{},"ts":{},"dur":{},"args":{{"device":0}}}})", name,
        stream, us, lengthUs);
}

std::string sample(int us, double bytes) {
    return fmt::format(
        R"({{"ph":"C","name":"gpu_counters","pid":0,"ts":{},"args":{{"dram__bytes_read.sum":{},"dram__bytes_write.sum":{}}}}})",
        us, bytes, bytes < 0 ? -1 : 0);
}

std::map<std::string, KernelRow> rowsOf(const std::shared_ptr<const Trace>& trace) {
    std::map<std::string, KernelRow> rows;
    for (const KernelRow& row : rankKernels(Interpretation(trace), {})) rows[row.name] = row;
    return rows;
}

auto rowsOf(const std::vector<std::string>& events) { return rowsOf(traceFrom('[' + joined(events, ",") + ']')); }

/// Eight steps of one kernel of 1 ms, whose shapes need 201 MB. The clock is at its top in the first.
std::string kindsWith(double gbps, double smPercent, double mhz) {
    Program program;
    program.steps(8, [&] {
        program.call("aten::add", operandsOf({tensorOf({8192, 4096}), tensorOf({8192, 4096})}),
                     "vectorized_elementwise_kernel", 1000);
        program.synchronise();
    });
    for (const auto& [metric, value] :
         {std::pair<MetricId, double>{kReadBytes, gbps}, {kWriteBytes, 0}, {kSmPercent, smPercent}, {kClockMhz, mhz}}) {
        const TrackId track = program.builder().sampledTrack(0, metric, allMetrics()[metric].key);
        for (std::int64_t us = 1000; us < 10'000; us += 10)
            program.builder().addSample(track, {1000 * us, metric == kClockMhz && us < 2010 ? 1980 : value});
    }
    std::string kinds;
    const Diagnosis diagnosis = analyse(program.meaning()).diagnosis;
    for (const Finding& finding : diagnosis.findings) kinds += finding.kind;
    for (const Note& note : diagnosis.notes) kinds += "note of " + note.kind;
    return kinds;
}

} // namespace

void SampledCounters::aSampleIsSharedByTime() {
    auto rows = rowsOf({kernel("a", 100, 15), kernel("b", 115, 15), kernel("c", 130, 10), kernel("d", 130, 10, 8),
                        kernel("e", 142, 2), sample(100, 1000), sample(110, 400), sample(120, 200), sample(130, 600),
                        sample(140, 50)});
    for (const auto& [name, bytes] : {std::pair{"a", 1200}, {"b", 400}, {"c", 300}, {"d", 300}, {"e", 50}}) {
        QCOMPARE(rows[name].bytes.value_or(0), bytes);
        QCOMPARE(rows[name].source, WorkSource::Sampled);
    }
    QCOMPARE(std::lround(rows["a"].metrics.value(kSharedPercent).value_or(0)), 33);
    QCOMPARE(rows["c"].metrics.value(kSharedPercent).value_or(0), 100);
    QCOMPARE(rows["e"].metrics.value(kSharedPercent).value_or(-1), 0);
}

void SampledCounters::lostSamplesAreNotZero() {
    auto rows = rowsOf({kernel("k", 100, 20), kernel("marked", 125, 10), kernel("k", 500, 20),
                        kernel("unmarked", 600, 20), sample(100, 1000), sample(110, 1000), sample(120, -1),
                        sample(140, 5), sample(150, 5), sample(5000, 5), sample(5010, 5)});
    QVERIFY(!rows["marked"].bytes && !rows["unmarked"].bytes);
    QCOMPARE(rows["k"].bytes.value_or(0), 2000);
    QCOMPARE(rows["k"].gbps.value_or(0), 0.1);
    QCOMPARE(rows["k"].coveragePercent(), 50);
}

void SampledCounters::bytesAgreeWithNsightCompute() {
    SKIP_WITHOUT(sharedFile("counters"));
    const Interpretation meaning(loadTrace(sharedFile("counters/train_step.json.gz")));
    const auto counted = readTsv(sharedFile("counters/train_step.ncu.tsv"));
    std::vector<double> errors;
    std::size_t launch = 0;
    for (const GpuEvent& gpu : meaning.trace().gpuEvents) {
        if (meaning.trace().events.role[gpu.event] != Role::Kernel) continue;
        const auto& row = counted.at(launch++);
        const double bytes = std::stod(row.at("read_bytes")) + std::stod(row.at("write_bytes"));
        if (meaning.trace().events.durationNs[gpu.event] >= 20'000)
            errors.push_back(std::abs(meaning.rateOf(gpu).bytes.value_or(0) / bytes - 1));
    }
    QCOMPARE(launch, counted.size());
    std::ranges::sort(errors);
    qInfo("%zu launches: median %.4f, 90th percentile %.4f", errors.size(), median(errors),
          errors[errors.size() * 9 / 10]);
    QVERIFY(median(errors) < 0.02 && errors[errors.size() * 9 / 10] < 0.05);
}

void SampledCounters::aCutKeepsItsCounters() {
    const Interpretation whole(loadTrace(sampleFile("train_step_counters.json.gz")));
    const Filter filter{.range = TimeRange{4'002'500, 9'002'500}};
    saveExcerpt(whole.trace(), excerptOf(whole, filter), scratchPath("sampled.json"));
    const Interpretation part(loadTrace(scratchPath("sampled.json")));
    auto kept = rowsOf(part.sharedTrace());
    const KernelRow row = rankKernels(whole, filter).at(0);
    QVERIFY(std::abs(kept[row.name].gbps.value_or(0) / row.gbps.value_or(1) - 1) < 0.01);
    QVERIFY(std::ranges::any_of(diffTraces(whole, part).pieces, [](const PieceChange& piece) {
        return piece.before != nullptr && piece.after != nullptr && piece.before->gbps() && piece.after->gbps();
    }));
}

void SampledCounters::findingsFireOnlyOnTheirFaults() {
    QCOMPARE(kindsWith(201, 100, 1980), "under_roof");
    QCOMPARE(kindsWith(2000, 100, 1980), "excess_traffic");
    QCOMPARE(kindsWith(201, 10, 1980), "empty_sms");
    QCOMPARE(kindsWith(201, 100, 1200), "under_roof" + std::string("note of clock_drops"));
}

void SampledCounters::operatorsTakeTheTypesOfTheirPlace() {
    OperatorInputs inputs(scratchFile(
        "operators.json",
        "\"inputs\": {\"values\": [[1,2,0,6,2,\"cuda:0\"],[0],true], \"shapes\": [[2,3],[[]],[]], \"types\": "
        "[\"Tensor(c10::Half)\",\"GenericList[Int]\",\"Bool\"], \"strides\": [[3,1],[[]],[]]},\n\"attrs\": [{\"name\": "
        "\"rf_id\", \"type\": \"uint64\", \"value\": 7}]\n"));
    const auto of = [&](const char* text, int thread) {
        return inputs.argumentsOf(NvtxOperator::parse(text).value(), thread);
    };
    const std::string typed = of("aten::sum, seq = 1, op_id = 7, sizes = [[2, 3], [], []], input_op_ids = []", 1);
    QCOMPARE(
        typed,
        R"("Input Dims":[[2,3],[],[]],"Input type":["c10::Half","ScalarList","Scalar"],"Input Strides":[[3,1],[],[]],"Concrete Inputs":["","[0]","True"])");
    QCOMPARE(of("aten::sum, op_id = 8, sizes = [[2, 3], [], []]", 2), typed);
    QCOMPARE(of("aten::sum, op_id = 9, sizes = [[2, 40], [], []]", 3),
             R"("Input Dims":[[2,40],[],[]],"Input type":["c10::Half","ScalarList","Scalar"])");
    QCOMPARE(of("aten::neg, op_id = 10, sizes = [[2]]", 4), R"("Input Dims":[[2]],"Input type":["Tensor"])");
}

#include "sampling_test.moc"
