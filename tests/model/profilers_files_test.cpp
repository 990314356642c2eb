// What other profilers' files say of their devices, their losses and their own schemas.
#include "model/analysis/trace_analysis.h"
#include "model/core/system/locations.h"
#include "model/core/system/subprocess.h"
#include "model/documents/job_loader.h"
#include "tests/support/built_files.h"
#include "tests/support/trace_fingerprint.h"

#include <QScopeGuard>

using namespace ks;
using namespace ks::testing;
namespace fs = std::filesystem;

class ProfilersFiles : public QObject {
    Q_OBJECT
private slots:
    void nsightsOrdinalsAreMappedToGpus();
    void twoRecordedRanksOnOneGpuShowOne();
    void nsightsDiagnosticsAreNotes();
    void nsightSaysWhichEventAStreamWaitsFor();
    void nsightsPythonSamplesGiveLines();
    void aDatabaseWithoutItsStringsSaysSo();
    void xspacesErrorsAndWarningsAreNotes();
    void perfettosLostPacketsAreANote();
    void perfettosCountersAreScaledAndSummed();
    void pytorchsPerfettoTraceHasItsKernels();
    void rpdOfSchema3KeepsItsMarkers();
    void rocpdOfSchema4IsRead();
    void rocprofsKernelTraceIsRead();
    void nsysIsAskedForJsonAndKeepsAJobsExports();
    void aDatabaseOpensByAnyPath();
};
const bool areProfilersFilesRegistered = registerSuite<ProfilersFiles>();

namespace {

std::string notesOf(const Trace& trace, std::string_view kind) {
    std::vector<std::string> texts;
    for (const Note& note : trace.notes) {
        if (note.kind == kind) texts.push_back(fmt::format("{} x{}", note.message, note.count));
    }
    return joined(texts, "\n");
}

/// Each piece of GPU work, with its nanoseconds and its device.
std::string workOf(const Trace& trace) {
    std::vector<std::string> texts;
    for (const GpuEvent& gpu : trace.gpuEvents)
        texts.push_back(fmt::format("{} {} on {}", trace.nameOf(gpu.event), trace.events.durationNs[gpu.event],
                                    trace.devices[gpu.device].id));
    return joined(texts, ", ");
}

std::string packet(const std::string& fields) { return nested(1, number(10, 2) + fields); }

std::string perfettoSlice(std::uint64_t timeNs) {
    return packet(number(8, timeNs) + nested(11, number(9, 1) + number(11, 5) + nested(23, "work"))) +
           packet(number(8, timeNs + 5) + nested(11, number(9, 2) + number(11, 5)));
}

} // namespace

void ProfilersFiles::nsightsOrdinalsAreMappedToGpus() {
    // Processes 1 and 2 each see one GPU, and call it 0. A global id has the process above 24 bits of thread.
    const std::string common =
        "CREATE TABLE StringIds(id, value); INSERT INTO StringIds VALUES (1, 'first'), (2, 'second');"
        "CREATE TABLE TARGET_INFO_GPU(id, name, uuid); INSERT INTO TARGET_INFO_GPU VALUES"
        " (0, 'Tesla T4', 'aa-00'), (2, 'NVIDIA H100 80GB HBM3', 'aa-02'), (3, 'NVIDIA H200', 'aa-03');"
        "CREATE TABLE CUPTI_ACTIVITY_KIND_KERNEL(start, end, globalPid, deviceId, shortName);"
        "INSERT INTO CUPTI_ACTIVITY_KIND_KERNEL VALUES (10, 40, 1 << 24, 0, 1), (20, 70, 2 << 24, 0, 2);"
        "CREATE TABLE TARGET_INFO_CUDA_DEVICE(pid, cudaId, gpuId, uuid); INSERT INTO TARGET_INFO_CUDA_DEVICE VALUES ";
    for (const char* rows : {"(1, 0, 2, NULL), (2, 0, 3, NULL)", "(1, 0, NULL, 'aa-02'), (2, 0, NULL, 'aa-03')"}) {
        fs::remove(scratchPath("ordinals.sqlite"));
        const auto trace = loadTrace(databaseOf("ordinals.sqlite", common + rows));
        QCOMPARE(workOf(*trace), "first 30 on 2, second 50 on 3");
        QCOMPARE(trace->devices.at(0).name, "NVIDIA H100 80GB HBM3");
        QCOMPARE(trace->devices.at(1).uuid, "GPU-aa-03");
    }
}

void ProfilersFiles::twoRecordedRanksOnOneGpuShowOne() {
    SKIP_WITHOUT(sharedFile("clinic/two_ranks_one_gpu.json.zst"));
    QCOMPARE(loadTrace(sharedFile("clinic/two_ranks_one_gpu.json.zst"))->devices.size(), 1U);
}

void ProfilersFiles::nsightsDiagnosticsAreNotes() {
    const auto trace = loadTrace(databaseOf(
        "diagnosed.sqlite",
        std::string(kOneKernel) +
            "CREATE TABLE DIAGNOSTIC_EVENT(severity, text); INSERT INTO DIAGNOSTIC_EVENT VALUES (1, 'Started.'),"
            "(2, 'No NVTX events collected.'), (2, 'Events were dropped.'), (3, 'Events were dropped.');"));
    QCOMPARE(notesOf(*trace, "reported_loss"), "Nsight Systems says of this recording: Events were dropped. x2");
}

void ProfilersFiles::nsightSaysWhichEventAStreamWaitsFor() {
    const auto trace = loadTrace(
        databaseOf("events.sqlite",
                   "CREATE TABLE StringIds(id, value); INSERT INTO StringIds VALUES (1, 'cudaEventRecord_v3020'),"
                   "(2, 'cudaStreamWaitEvent_v3020');"
                   "CREATE TABLE CUPTI_ACTIVITY_KIND_RUNTIME(start, end, globalTid, correlationId, nameId);"
                   "INSERT INTO CUPTI_ACTIVITY_KIND_RUNTIME VALUES (10, 11, 1 << 24, 5, 1), (20, 21, 1 << 24, 6, 1),"
                   "(30, 31, 1 << 24, 7, 2), (40, 41, 1 << 24, 8, 1);"
                   "CREATE TABLE CUPTI_ACTIVITY_KIND_CUDA_EVENT(globalPid, eventId, correlationId, streamId);"
                   "INSERT INTO CUPTI_ACTIVITY_KIND_CUDA_EVENT VALUES (1 << 24, 1, 5, 20), (1 << 24, 2, 6, 28), (1 << "
                   "24, 1, 8, 28);"
                   "CREATE TABLE CUPTI_ACTIVITY_KIND_SYNCHRONIZATION(start, end, globalPid, eventId, correlationId, "
                   "streamId, syncType);"
                   "INSERT INTO CUPTI_ACTIVITY_KIND_SYNCHRONIZATION VALUES (30, 31, 1 << 24, 1, 7, 24, 2);"));
    QCOMPARE(trace->statedWaits.size(), 1U);
    const StatedWait wait = trace->statedWaits[0];
    QCOMPARE(trace->events.startNs[wait.record], 10);
    QVERIFY(wait.stream == 24 && wait.awaitedStream == 20);
}

void ProfilersFiles::nsightsPythonSamplesGiveLines() {
    // Each of 20 steps of 30 ms spends 20 ms on line 4, which line 9 calls, and then 10 ms in a kernel.
    const std::string database = R"(
        CREATE TABLE StringIds(id, value); INSERT INTO StringIds VALUES (1, 'cudaLaunchKernel'), (2, 'k'),
            (3, 'cudaDeviceSynchronize'), (4, '/a/train.py'), (5, 'load'), (6, '<module>');
        CREATE TABLE ms AS WITH RECURSIVE n(i) AS (SELECT 0 UNION ALL SELECT i + 1 FROM n WHERE i < 599)
            SELECT i, i * 1000000 AS ns FROM n;
        CREATE TABLE CUPTI_ACTIVITY_KIND_RUNTIME AS
            SELECT ns AS start, ns + 5000 AS "end", 1 << 24 AS globalTid, i AS correlationId, 1 AS nameId
            FROM ms WHERE i % 30 = 20
            UNION ALL SELECT ns + 6000, ns + 10000000, 1 << 24, i + 1, 3 FROM ms WHERE i % 30 = 20;
        CREATE TABLE CUPTI_ACTIVITY_KIND_KERNEL AS SELECT ns + 5000 AS start, ns + 9999000 AS "end",
            1 << 24 AS globalPid, i AS correlationId, 2 AS shortName FROM ms WHERE i % 30 = 20;
        CREATE TABLE NVTX_EVENTS(start, eventType, globalTid, domainId, text, jsonText);
        INSERT INTO NVTX_EVENTS VALUES (0, 75, 1 << 24, 1, 'Python Periodic Sampling', NULL);
        INSERT INTO NVTX_EVENTS SELECT ns + 999999, 34, 1 << 24, 1, NULL, '{"Python Periodic Sampling":{"Frames":[' ||
            iif(i % 30 < 20, '{"Function":5,"File":4,"Line":4},{"Function":6,"File":4,"Line":9}',
                '{"Function":6,"File":4,"Line":10}') || ']}}' FROM ms;)";
    const Finding first =
        analyse(Interpretation(loadTrace(databaseOf("sampled.sqlite", database)))).diagnosis.findings.at(0);
    QCOMPARE(first.line.value().place(), "train.py:4");
    QCOMPARE(first.line.value().function, "load");
    QCOMPARE(std::round(first.stepSavingNs.value() / 1e6), 19); // The first step's loading is start-up.

    const auto bare = loadTrace(databaseOf("bare.sqlite", database + "UPDATE NVTX_EVENTS SET jsonText = NULL;"));
    VERIFY_CONTAINS(notesOf(*bare, "no_stacks"), "--include-json=true. x600");
}

void ProfilersFiles::aDatabaseWithoutItsStringsSaysSo() {
    const std::string kernels = "CREATE TABLE CUPTI_ACTIVITY_KIND_KERNEL(start, end, shortName);"
                                "INSERT INTO CUPTI_ACTIVITY_KIND_KERNEL VALUES (1, 2, 7), (3, 4, 7);";
    VERIFY_CONTAINS(notesOf(*loadTrace(databaseOf("nameless.sqlite", kernels)), "missing_names"), "of 2 events");
    const std::string strings = "CREATE TABLE StringIds(id, value); INSERT INTO StringIds VALUES (7, 'k');";
    QVERIFY(loadTrace(databaseOf("named.sqlite", kernels + strings))->notes.empty());
}

void ProfilersFiles::xspacesErrorsAndWarningsAreNotes() {
    const std::string whole = readFile(dataFile("protobuf/seed.xplane.pb"));
    QCOMPARE(notesOf(*traceFrom(whole), "reported_loss"), "");
    QCOMPARE(notesOf(*traceFrom(whole + nested(2, "CUPTI failed") + nested(3, "Dropped 9 events")), "reported_loss"),
             "XLA's profiler says of this recording: CUPTI failed x1\n"
             "XLA's profiler says of this recording: Dropped 9 events x1");
}

void ProfilersFiles::perfettosLostPacketsAreANote() {
    // Perfetto marks the first packet of every sequence, lost or not.
    const std::string dropped = packet(number(42, 1)), whole = dropped + perfettoSlice(10) + perfettoSlice(20);
    QCOMPARE(notesOf(*traceFrom(whole), "reported_loss"), "");
    VERIFY_CONTAINS(notesOf(*traceFrom(whole + dropped + perfettoSlice(30)), "reported_loss"), "lost in 1 place,");
    const std::string overwritten = packet(nested(35, nested(1, number(3, 4))));
    VERIFY_CONTAINS(notesOf(*traceFrom(whole + overwritten + overwritten), "reported_loss"), "lost in 4 places");
}

void ProfilersFiles::perfettosCountersAreScaledAndSummed() {
    for (const bool isIncremental : {false, true}) {
        std::string file = packet(
            nested(60, number(1, 8) + nested(2, "memory") + nested(8, number(4, 1024) + number(5, isIncremental))));
        for (const int value : {3, 5})
            file += packet(number(8, value) + nested(11, number(9, 4) + number(11, 8) + number(30, value)));
        const auto trace = traceFrom(file + perfettoSlice(1));
        const auto& samples = trace->samples;
        QCOMPARE(samples[0].value, 3072.0);
        QCOMPARE(samples[1].value, isIncremental ? 8192.0 : 5120.0);
    }
}

void ProfilersFiles::pytorchsPerfettoTraceHasItsKernels() {
    // PyTorch 2.16's own encoder wrote it, from made-up records with these values.
    const Interpretation meaning(loadTrace(dataFile("protobuf/torch_2_16.pftrace")));
    const Trace& trace = meaning.trace();
    QCOMPARE(workOf(trace), "sgemm_128x64 50000 on 1, vectorized_elementwise_kernel 7000 on 1, Memcpy 4000 on 1");
    QCOMPARE(meaning.steps().at(0).name, "ProfilerStep#3");
    const GpuEvent& product = trace.gpuEvents.at(0);
    QCOMPARE(std::string(meaning.siteOf(product).operatorName()), "aten::mm");
    QCOMPARE(meaning.creditOf(product).bytes, 4 * (1024 * 512 + 512 * 1024 + 1024 * 1024));
    QCOMPARE(meaning.rateOf(trace.gpuEvents.at(2)).gbps.value_or(0), 10);
}

void ProfilersFiles::rpdOfSchema3KeepsItsMarkers() {
    const auto trace = loadTrace(databaseOf(
        "schema3.rpd",
        "CREATE TABLE rocpd_string(id, string); INSERT INTO rocpd_string VALUES (1, 'UserMarker'), (2, 'hipMalloc');"
        "CREATE TABLE rocpd_ustring(id, string); INSERT INTO rocpd_ustring VALUES (2, 'forward');"
        "CREATE TABLE rocpd_op(id, start, end);"
        "CREATE TABLE rocpd_api(id, pid, tid, start, end, apiName_id, args_id);"
        "INSERT INTO rocpd_api VALUES (1, 4, 4, 100, 900, 1, 2);"));
    QCOMPARE(std::string(trace->nameOf(0)), "forward");
}

void ProfilersFiles::rocpdOfSchema4IsRead() {
    const auto trace = loadTrace(databaseOf(
        "schema4.db",
        "CREATE TABLE rocpd_string(id, string); INSERT INTO rocpd_string VALUES (1, 'hipLaunchKernel');"
        "CREATE TABLE rocpd_info_agent(id, type, type_index); INSERT INTO rocpd_info_agent VALUES (5, 'GPU', 3);"
        "CREATE TABLE rocpd_info_kernel_symbol(id, kernel_name, display_name);"
        "INSERT INTO rocpd_info_kernel_symbol VALUES (6, 'saxpy', 'saxpy');"
        "CREATE TABLE rocpd_timestamp(id, value); INSERT INTO rocpd_timestamp VALUES (1, 100), (2, 150), (3, 200), "
        "(4, 800);"
        "CREATE TABLE rocpd_track(id, pid, tid, agent_id, stream_id);"
        "INSERT INTO rocpd_track VALUES (1, 4, 4, NULL, NULL), (2, 4, 4, 5, 1);"
        "CREATE TABLE rocpd_event(id, stack_id, correlation_id); INSERT INTO rocpd_event VALUES (1, 9, 0), (2, 9, 0);"
        "CREATE TABLE rocpd_region(track_id, start_id, end_id, name_id, event_id);"
        "INSERT INTO rocpd_region VALUES (1, 1, 2, 1, 1);"
        "CREATE TABLE rocpd_kernel_dispatch(track_id, start_id, end_id, kernel_id, event_id);"
        "INSERT INTO rocpd_kernel_dispatch VALUES (2, 3, 4, 6, 2);"));
    QCOMPARE(workOf(*trace), "saxpy 600 on 3");
    QVERIFY(trace->events.range(trace->gpuEvents.at(0).launch) == TimeRange(100, 150));
}

void ProfilersFiles::rocprofsKernelTraceIsRead() {
    const auto trace =
        traceFrom("\"Kind\",\"Agent_Id\",\"Queue_Id\",\"Kernel_Name\",\"Start_Timestamp\",\"End_Timestamp\"\n"
                  "\"KERNEL_DISPATCH\",\"Agent 2\",1,\"add(float*, int)\",8819330200067564,8819330200116308\n"
                  "\"KERNEL_DISPATCH\",4,1,\"scale(float*)\",8819330200118678,8819330200219573\n");
    QCOMPARE(workOf(*trace), "add(float*, int) 48744 on 2, scale(float*) 100895 on 4");
}

void ProfilersFiles::nsysIsAskedForJsonAndKeepsAJobsExports() {
    const Path calls = scratchPath("nsys/calls");
    const auto install = [&](const char* refusal) {
        const std::string script = fmt::format("#!/bin/sh\necho \"$*\" >> '{}'\n{}\n"
                                               "while [ \"$1\" != --output ]; do shift; done; cp '{}' \"$2\"",
                                               calls.string(), refusal, scratchPath("exported.db").string());
        fs::permissions(scratchFile("nsys/nsys", script), fs::perms::owner_all);
    };
    databaseOf("exported.db", kOneKernel);
    const QByteArray path = qgetenv("PATH");
    const auto restore = qScopeGuard([&] { qputenv("PATH", path); });
    qputenv("PATH", QByteArray(scratchPath("nsys").c_str()) + ':' + path);

    install("");
    std::vector<Path> ranks(8);
    for (std::size_t rank = 0; rank < ranks.size(); ++rank)
        ranks[rank] = scratchFile(fmt::format("job/{}.nsys-rep", rank), "NVIDIA Tegra Profiler Report\n");
    for (int pass = 0; pass < 2; ++pass) {
        for (const Path& rank : ranks) loadTrace(rank);
    }
    QCOMPARE(std::ranges::count(readFile(calls), '\n'), 8);
    VERIFY_CONTAINS(readFile(calls), "--include-json=true");

    install("case \"$*\" in *include-json*) echo 'unrecognised option --include-json'; exit 1;; esac");
    QCOMPARE(loadTrace(scratchFile("early.nsys-rep", "NVIDIA Tegra Profiler Report\n"))->gpuEvents.size(), 1U);
}

void ProfilersFiles::aDatabaseOpensByAnyPath() {
    const Path database = databaseOf("paths/plain.db", kOneKernel), link = scratchPath("elsewhere/link.db");
    QCOMPARE(loadTrace('/' + database.string())->gpuEvents.size(), 1U);

    QCOMPARE(runCommand({"gzip", "--keep", database}).waitStatus, 0);
    const QByteArray cache = qgetenv("KERNELSCOPE_CACHE");
    const auto restore = qScopeGuard([&] { qputenv("KERNELSCOPE_CACHE", cache); });
    qputenv("KERNELSCOPE_CACHE", "/proc/absent");
    QCOMPARE(loadTrace(database.string() + ".gz")->gpuEvents.size(), 1U);

    scratchFile("paths/plain.db-wal", "later events");
    fs::create_symlink(database, link);
    VERIFY_CONTAINS(notesOf(*loadTrace(link), "unread_log"), "-wal file");
}

#include "profilers_files_test.moc"
