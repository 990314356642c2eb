// Small hand-made traces, one feature or fault each.
#include "model/analysis/event_details.h"
#include "model/analysis/host/slice_ranking.h"
#include "model/io/loading.h"
#include "model/trace/index/zoom_index.h"
#include "tests/support/fixtures.h"
#include "tests/support/trace_fingerprint.h"

using namespace ks;
using namespace ks::testing;

class TraceFormats : public QObject {
    Q_OBJECT
private slots:
    void oneBadEventCostsOnlyItself_data();
    void oneBadEventCostsOnlyItself();
    void aFileCutAnywhereGivesItsWholeEvents();
    void everyKindOfEventIsKept();
    void gpuWorkBelongsToTheStepThatLaunchedIt();
    void idsMayBeWrittenAsReals();
    void doubtfulRecordingsAreNoted();
    void nsightCsvAsSpreadsheetsSaveIt();
    void limitsAreRefusedByName();
    void knownForeignFilesAreNamed();
    void cancellingStopsALoad();
};

const bool isTraceFormatsRegistered = registerSuite<TraceFormats>();

namespace {

std::string slice(const char* category, const std::string& name, double ts, double dur,
                  const std::string& arguments = "") {
    const bool onGpu = std::string_view(category) == "kernel";
    return fmt::format(R"({{"ph":"X","cat":"{}","name":"{}","pid":{},"tid":7,"ts":{:.3f},"dur":{},"args":{{{}}}}})",
                       category, name, onGpu ? 0 : 1, ts, dur, arguments);
}

std::string fileOf(const std::vector<std::string>& events) {
    return "{\"traceEvents\":[\n" + joined(events, ",\n") + "\n]}";
}

std::string noteKinds(const Trace& trace) {
    std::vector<std::string> kinds;
    std::ranges::transform(trace.notes, std::back_inserter(kinds), &Note::kind);
    return joined(kinds, " ");
}

} // namespace

void TraceFormats::oneBadEventCostsOnlyItself_data() {
    QTest::addColumn<QByteArray>("bad");
    QTest::addColumn<QString>("kinds");
    QTest::addColumn<QString>("name"); // If it is kept.
    const auto named = [](const char* name) { return QByteArray::fromStdString(slice("cpu_op", name, 5, 1)); };
    QTest::newRow("quotes") << named(R"(f({"a": "b", "c": "d"}))") << "bare_quote" << R"(f({"a": "b", "c": "d"}))";
    QTest::newRow("quoted comma") << named(R"(join(", "))") << "bare_quote" << R"(join(", "))";
    QTest::newRow("path") << named(R"(C:\src\train.py)") << "lone_backslash" << R"(C:\src\train.py)";
    QTest::newRow("path ending in a backslash") << named(R"(C:\)") << "lone_backslash" << R"(C:\)";
    QTest::newRow("half a surrogate") << named(R"(a\ud83db)") << "invalid_utf8" << "a\uFFFDb";
    QTest::newRow("latin-1") << named("caf\xE9") << "invalid_utf8" << "caf\uFFFD";
    QTest::newRow("missing comma") << QByteArray(R"({"ph":"X" "name":"n","ts":5,"dur":1})") << "missing_comma"
                                   << "n";
    QTest::newRow("python words") << QByteArray(R"({"ph":"X","name":"n","ts":5,"dur":1,"args":{"a":[None,-Infinity]}})")
                                  << "bare_word" << "n";
    QTest::newRow("cut in a string") << QByteArray(R"({"ph":"X","name":"unfini)") << "unreadable" << "";
    QTest::newRow("cut in a list") << QByteArray(R"({"ph":"X","ts":5,"args":{"grid":[1)") << "unreadable" << "";
    QTest::newRow("no closing brace") << QByteArray(R"({"ph":"X","name":"n","ts":5,"dur":1,"args":{})") << "unreadable"
                                      << "";
    QTest::newRow("log line") << QByteArray("[W] profiler: overflow ]") << "unreadable" << "";
    QTest::newRow("zero bytes") << QByteArray(300, '\0') << "unreadable" << "";
    QTest::newRow("not an object") << QByteArray("null") << "unreadable" << "";
    QTest::newRow("no time") << QByteArray(R"({"ph":"X","name":"n","ts":null,"dur":1})") << "bad_timestamp" << "";
    QTest::newRow("no phase") << QByteArray(R"({"name":"n","ts":5})") << "unknown_phase" << "";
}

void TraceFormats::oneBadEventCostsOnlyItself() {
    QFETCH(QByteArray, bad);
    QFETCH(QString, kinds);
    QFETCH(QString, name);
    const std::string text = fileOf(
        {slice("kernel", "k", 1, 2), bad.toStdString(), slice("kernel", "k", 10, 3), slice("kernel", "k", 20, 4)});
    const auto trace = traceFrom(text);
    QCOMPARE(summarise(Interpretation(trace), {}).gpu.timeNs, 9000);
    QCOMPARE(qs(noteKinds(*trace)), kinds);
    QCOMPARE(trace->notes.front().first, "event 2, line 3");
    QCOMPARE(trace->events.size() == 4 ? qs(trace->nameOf(1)) : QString(), name);
    for (std::size_t chunk = 1; chunk < 120; ++chunk)
        QCOMPARE(fileFingerprint(*traceFrom(text, chunk)), fileFingerprint(*trace));
}

void TraceFormats::aFileCutAnywhereGivesItsWholeEvents() {
    const std::string event = slice("kernel", "k", 1, 2, R"("grid":[1,2,3],"s":"x")");
    const std::string text = fileOf({event, event, event});
    for (std::size_t length = text.find(event) + event.size(); length < text.size(); ++length) {
        const auto trace = traceFrom(text.substr(0, length));
        QCOMPARE(trace->gpuEvents.size(), (length - text.find(event) + 2) / (event.size() + 2));
        QCOMPARE(noteKinds(*trace), "cut_short");
    }
}

void TraceFormats::everyKindOfEventIsKept() {
    const auto trace = traceFrom(R"([
        {"ph":"M","name":"thread_name","pid":"p","tid":"t","args":{"name":"main"}},
        {"ph":"E","pid":"p","tid":"t","ts":10,"args":{"result":18446744073709551617}},
        {"ph":"B","name":"outer","pid":"p","tid":"t","ts":0,"args":{"deep":{"list":[1,"two"]}}},
        {"ph":"X","name":"outer","pid":"p","tid":"t","ts":2,"dur":5},
        {"ph":"X","name":"inner","pid":"p","tid":"t","ts":3,"dur":1},
        {"ph":"X","name":"other","pid":"p","tid":"u","ts":20,"dur":1},
        {"ph":"i","name":"mark","pid":"p","tid":"t","ts":8},
        {"ph":"s","cat":"c","id":"0xa","pid":"p","tid":"t","ts":3.5}, {"ph":"f","cat":"c","id":"0xa","pid":"p","tid":"u","ts":15},
        {"ph":"b","cat":"io","name":"read","id":1,"pid":"p","ts":1}, {"ph":"b","cat":"io","name":"read","id":2,"pid":"p","ts":2},
        {"ph":"e","cat":"io","name":"read","id":1,"pid":"p","ts":4}, {"ph":"e","cat":"io","name":"read","id":2,"pid":"p","ts":9},
        {"ph":"C","name":"heap","pid":"p","ts":6,"args":{"used":7}}, {"ph":"C","name":"heap","pid":"p","ts":1,"args":{"used":3}},)");
    QCOMPARE(noteKinds(*trace), "");
    QCOMPARE(trace->eventsInFile, 15U);
    const auto slices = rankSlices(Interpretation(trace), {});
    QCOMPARE(fmt::format("{} {} {} {}", slices[0].name, slices[0].count, slices[0].selfNs, slices[0].totalNs),
             "outer 2 9000 10000");
    QVERIFY(argumentsOf(*trace, 1) == (std::vector<std::pair<std::string, std::string>>{
                                          {"deep.list", R"([1, "two"])"}, {"result", "18446744073709551617"}}));
    QCOMPARE(fmt::format("{} {}", trace->nameOf(trace->flows.at(0).from), trace->nameOf(trace->flows.at(0).to)),
             "inner other");

    const ZoomIndex zoom(*trace, {});
    std::string tracks;
    for (const TrackId id : trace->trackOrder)
        tracks += fmt::format("{}={} ", trace->tracks[id].name, zoom.tracks[id].lanes.size());
    QCOMPARE(tracks, "main=3 u=1 io (async)=2 heap: used=0 ");
    QCOMPARE(trace->events.durationNs[trace->tracks[trace->trackOrder[2]].events[1]], 7000);
    QCOMPARE(trace->tracks[trace->trackOrder[3]].samples.front().value, 3);
}

void TraceFormats::gpuWorkBelongsToTheStepThatLaunchedIt() {
    const auto trace = traceFrom(fileOf(
        {slice("user_annotation", "ProfilerStep#1", 0, 100), slice("user_annotation", "ProfilerStep#2", 100, 100),
         slice("cpu_op", "aten::mm", 80, 15), slice("cuda_runtime", "cudaLaunchKernel", 90, 2, R"("correlation":5)"),
         slice("kernel", "late", 150, 30, R"("correlation":5)"), slice("kernel", "orphan", 10, 20)}));
    const Summary all = summarise(Interpretation(trace), {});
    QCOMPARE(
        fmt::format("{} {} {} {}", all.steps[0].timeNs, all.steps[1].timeNs, all.steps[2].name, all.steps[2].timeNs),
        "30000 0 outside steps 20000");
    QCOMPARE(summarise(Interpretation(trace), {.step = 1}).busyPercent, 30);
    QCOMPARE(summarise(Interpretation(trace), {.range = TimeRange{20'000, 160'000}}).busyNs, 20'000);
    QCOMPARE(ZoomIndex(*trace, {}).arrowsThrough(4, 10).size(), 2U);
}

void TraceFormats::idsMayBeWrittenAsReals() {
    const auto trace =
        traceFrom(fileOf({slice("cuda_runtime", "cudaLaunchKernel", 0, 1, R"("correlation":5)"),
                          slice("kernel", "k", 2, 4, R"("device":0.0,"correlation":5.0)"),
                          replaced(slice("kernel", "k", 2, 4, R"("device":1.0)"), R"("tid":7)", R"("tid":7.0)")}));
    QCOMPARE(summarise(Interpretation(trace), {}).busyNs, 8000);
    QCOMPARE(trace->gpuEvents[0].launch, 0U);
    QCOMPARE(trace->events.track[1], trace->events.track[2]);
}

void TraceFormats::doubtfulRecordingsAreNoted() {
    const double epoch = 1.7e12;
    const std::string sound = slice("kernel", "k", epoch, 5);
    QCOMPARE(noteKinds(*traceFrom(
                 fileOf({sound, slice("cuda_runtime", "cudaLaunchKernel", epoch, 1, R"("correlation":1)")}))),
             "launch_without_kernel");
    QCOMPARE(noteKinds(*traceFrom(fileOf({slice("kernel", "stuck", epoch - 1, 9000), sound}))), "kernel_overrun");
    const auto zeros =
        traceFrom(fileOf({sound, slice("kernel", "k", 0, 2), slice("kernel", "k", 0, 3), slice("kernel", "k", 0, 4)}));
    QCOMPARE(noteKinds(*zeros), "events_at_zero");
    QCOMPARE(summarise(Interpretation(zeros), {}).gpu.timeNs, 14'000);
    QCOMPARE(zeros->extent.lengthNs(), 5000);
    QCOMPARE(noteKinds(*traceFrom(fileOf({slice("kernel", "k", 0, 2), slice("kernel", "k", 9, 2)}))), "");
}

void TraceFormats::nsightCsvAsSpreadsheetsSaveIt() {
    const std::string nsightCsv = readFile(dataFile("csv/nsight.csv"));
    const auto trace = traceFrom(nsightCsv);
    QCOMPARE(summarise(Interpretation(trace), {}).busyNs, 3200);
    QCOMPARE(Interpretation(trace).creditOf(trace->gpuEvents[0]).bytes, 4'194'000);
    QVERIFY(trace->geometries[trace->gpuEvents[1].geometry] == (Geometry{{64, 2, 1}, {128, 1, 1}, 32, 3000}));
    QCOMPARE(trace->devices.at(0).id, 1);
    const std::string european = replaced(replaced(replaced(nsightCsv, ",", ";"), ".", ","), "*; int", "*, int");
    for (const std::string& variant :
         {"\xEF\xBB\xBF" + replaced(nsightCsv, "\n", "\r\n"), "Processing [a.sqlite]...\n\n" + nsightCsv + ",,,\n",
          european, replaced(nsightCsv, "1000,2500", "\"1,000\",\"2,500\"")}) {
        QCOMPARE(analysisFingerprint(*traceFrom(variant)), analysisFingerprint(*trace));
    }
    QCOMPARE(noteKinds(*traceFrom(nsightCsv + "5000,12")), "cut_short");
}

void TraceFormats::limitsAreRefusedByName() {
    const auto refusal = [](const std::string& text) { return errorOf([&] { traceFrom(text); }); };
    const std::string event = slice("kernel", "k", 1, 2);
    VERIFY_CONTAINS(refusal(fileOf({slice("c", "n", 1, 1, "\"a\":" + std::string(100'000, '['))})),
                    "nested more than 200");
    VERIFY_CONTAINS(refusal("[" + event + "," + std::string(70'000'000, ' ')), "more than 64.0 MB");
    std::vector<std::string> threads;
    for (int tid = 0; tid <= 100'000; ++tid) threads.push_back(fmt::format(R"({{"ph":"i","ts":1,"tid":{}}})", tid));
    VERIFY_CONTAINS(refusal(fileOf(threads)), "more than 100,000 tracks");
    qputenv("KERNELSCOPE_MEMORY_MB", "1");
    const std::string tooLarge = refusal(fileOf(std::vector(50'000, event)));
    qunsetenv("KERNELSCOPE_MEMORY_MB");
    VERIFY_CONTAINS(tooLarge, "test.json: needs more than 1.00 MB");
}

void TraceFormats::knownForeignFilesAreNamed() {
    for (const auto& [name, advice] : {std::pair{"a.ncu-rep", "does not begin as a report of Nsight Compute"},
                                       {"a.pftrace", "Perfetto trace is cut short or damaged"},
                                       {"a.xplane.pb", "XSpace profile is cut short or damaged"},
                                       {"a.png", "not a trace"}}) {
        const Path file = scratchFile(name, "\n\x9f\x01\x02");
        VERIFY_CONTAINS(errorOf([&] { loadTrace(file); }), advice);
    }
    VERIFY_CONTAINS(errorOf([] { loadTrace("absent.json"); }), "absent.json: cannot open");
}

void TraceFormats::cancellingStopsALoad() {
    const std::stop_source source;
    const Progress progress{source.get_token(), [&](double) { source.request_stop(); }};
    QVERIFY_THROWS_EXCEPTION(Cancelled, loadTrace(sampleFile("gpt2_train_inductor.json.gz"), progress));
}

#include "trace_formats_test.moc"
