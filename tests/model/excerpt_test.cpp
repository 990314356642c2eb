#include "model/analysis/excerpt.h"
#include "model/analysis/summary.h"
#include "model/io/chrome/excerpt_writer.h"
#include "model/io/loading.h"
#include "tests/support/fixtures.h"
#include "tests/support/trace_fingerprint.h"

#include <random>

using namespace ks;
using namespace ks::testing;

class Excerpts : public QObject {
    Q_OBJECT
private slots:
    void slicesAreCutAndKernelsBringTheirLaunches();
    void everyKindOfEventSurvives();
    void kernelsKeepTheirFiguresInAnyRange_data();
    void kernelsKeepTheirFiguresInAnyRange();
};

const bool isExcerptsRegistered = registerSuite<Excerpts>();

namespace {

std::shared_ptr<const Trace> cut(const Trace& trace, TimeRange range) {
    saveExcerpt(trace, excerptOf(meaningOf(trace), {.range = range}), scratchPath("excerpt.json"));
    return loadTrace(scratchPath("excerpt.json"));
}

/// "name begin-end", in microseconds, by name.
std::string listing(const Trace& trace) {
    std::vector<std::string> events;
    for (EventId id = 0; id < trace.events.size(); ++id) {
        if (trace.events.role[id] != Role::Hidden)
            events.push_back(fmt::format("{} {}-{}", trace.nameOf(id), trace.events.startNs[id] / 1000,
                                         trace.events.endNs(id) / 1000));
    }
    std::ranges::sort(events);
    return joined(events, ", ");
}

std::vector<std::string> kernelsIn(const Trace& trace, TimeRange range) {
    std::vector<std::string> kernels;
    const Interpretation meaning = meaningOf(trace);
    forEachGpuEvent(meaning, {.range = range}, {}, [&](const GpuEvent& gpu) {
        kernels.push_back(fmt::format("{} {} {} device {} category {} grid {} by {}", trace.events.startNs[gpu.event],
                                      trace.events.durationNs[gpu.event], trace.nameOf(gpu.event),
                                      trace.devices[gpu.device].name, meaning.categoryIdOf(gpu),
                                      trace.geometries[gpu.geometry].grid[0],
                                      gpu.launcher != kNoEvent ? trace.nameOf(gpu.launcher) : ""));
    });
    std::ranges::sort(kernels);
    return kernels;
}

} // namespace

void Excerpts::slicesAreCutAndKernelsBringTheirLaunches() {
    const auto whole = traceFrom(R"([
        {"ph":"X","cat":"user_annotation","name":"range","pid":1,"tid":1,"ts":1,"dur":999},
        {"ph":"X","cat":"cpu_op","name":"aten::convolution","pid":1,"tid":1,"ts":10,"dur":20},
        {"ph":"X","cat":"cuda_runtime","name":"launch","pid":1,"tid":1,"ts":15,"dur":5,"args":{"correlation":1}},
        {"ph":"X","cat":"cpu_op","name":"before","pid":1,"tid":1,"ts":40,"dur":20},
        {"ph":"X","cat":"kernel","name":"sgemm","pid":0,"tid":7,"ts":90,"dur":30,"args":{"correlation":1}},
        {"ph":"X","cat":"kernel","name":"later","pid":0,"tid":7,"ts":200,"dur":30}])");
    const auto part = cut(*whole, {100'000, 200'000});
    QCOMPARE(listing(*part), "aten::convolution 10-30, launch 15-20, range 100-200, sgemm 90-120");
    QCOMPARE(Interpretation(part).categoryOf(part->gpuEvents.at(0)).name, "convolution");
    QCOMPARE(part->notes.size(), 1U);
    VERIFY_CONTAINS(part->notes[0].message,
                    "100 µs of test.json, with 1 slice cut at its ends and 1 launch from before it");
}

void Excerpts::everyKindOfEventSurvives() {
    const auto whole = traceFrom(R"([{"ph":"M","name":"thread_name","pid":"web","tid":3,"args":{"name":"main \"é\""}},
        {"ph":"B","name":"pair","pid":"web","tid":3,"ts":110,"args":{"a":1}},
        {"ph":"E","pid":"web","tid":3,"ts":120,"args":{"b": [1, 2]}},
        {"ph":"X","name":"target","pid":"web","tid":4,"ts":150,"dur":5},
        {"ph":"s","name":"f","id":1,"pid":"web","tid":3,"ts":112}, {"ph":"f","bp":"e","name":"f","id":1,"pid":"web","tid":4,"ts":151},
        {"ph":"i","name":"mark","pid":"web","tid":3,"ts":130},
        {"ph":"b","cat":"net","name":"fetch","id":9,"pid":"web","ts":50}, {"ph":"e","cat":"net","name":"fetch","id":9,"pid":"web","ts":160},
        {"ph":"C","name":"heap","pid":"web","ts":20,"args":{"value":7}}, {"ph":"C","name":"heap","pid":"web","ts":300,"args":{"value":9}}])");
    const auto part = cut(*whole, {100'000, 200'000});
    QCOMPARE(listing(*part), "fetch 100-160, mark 130-130, pair 110-120, target 150-155");
    QCOMPARE(part->arguments.json(0), R"({"a":1,"b":[1,2]})");
    QCOMPARE(part->tracks[part->events.track[0]].name, "main \"é\"");
    QCOMPARE(part->nameOf(part->flows.at(0).to), "target");
    const Track& heap = part->tracks[part->trackOrder.back()];
    QVERIFY(heap.name == "heap" && heap.samples.size() == 1 && heap.samples[0].value == 7);
}

void Excerpts::kernelsKeepTheirFiguresInAnyRange_data() {
    QTest::addColumn<QString>("file");
    for (const Path& file :
         {sampleFile("gpt2_train_inductor.json.gz"), sampleFile("four_streams.json.gz"), dataFile("csv/nsight.csv"),
          dataFile("quirks/categories_2021.json"), sharedFile("traces/jax_softmax.json.gz"),
          sharedFile("traces/encoder_cudagraphs_autotuned.json"), sharedFile("traces/block_raw.csv")})
        QTest::newRow(file.filename().c_str()) << QString(file.c_str());
}

void Excerpts::kernelsKeepTheirFiguresInAnyRange() {
    QFETCH(QString, file);
    SKIP_WITHOUT(Path(file.toStdString()));
    const auto whole = loadTrace(file.toStdString());
    std::mt19937 random(5);
    for (int trial = 0; trial < 4; ++trial) {
        const auto anyKernel = [&] {
            return whole->events.range(whole->gpuEvents[random() % whole->gpuEvents.size()].event);
        };
        const TimeRange first = anyKernel(), second = anyKernel();
        const TimeRange range{std::min(first.beginNs, second.beginNs) + 1, std::max(first.endNs, second.endNs)};
        const auto part = cut(*whole, range);
        QCOMPARE(kernelsIn(*part, part->extent), kernelsIn(*whole, range));
    }
    const auto all = cut(*whole, {whole->extent.beginNs, whole->extent.endNs + 1});
    if (!file.endsWith(".csv")) QCOMPARE(analysisFingerprint(*all), analysisFingerprint(*whole));
}

#include "excerpt_test.moc"
