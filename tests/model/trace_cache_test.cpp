#include "model/cache/column_archive.h"
#include "model/cache/trace_cache.h"
#include "model/core/nearby_search.h"
#include "model/core/system/locations.h"
#include "model/documents/groundwork_cache.h"
#include "model/documents/job_loader.h"
#include "model/io/loading.h"
#include "model/report/render/render.h"
#include "model/report/summary_report.h"
#include "tests/support/fixtures.h"
#include "tests/support/trace_fingerprint.h"

#include <QScopeGuard>

#include <fcntl.h>
#include <fstream>
#include <random>
#include <sys/file.h>

using namespace ks;
using namespace ks::testing;
namespace fs = std::filesystem;

class TraceCache : public QObject {
    Q_OBJECT

private slots:
    void aTraceComesBackWhole();
    void itsGroundworkComesBackWholeForTheSameRules();
    void aChangedFileOrADamagedEntryIsNotUsed();
    void aWindowOutlivesAChangeToItsEntry();
    void columnsOfAnotherLayoutAreRefused();
    void anEntryThatIsBeingWrittenIsAwaited();
    void whatADeadWriterLeftIsReplaced();
    void theOldestEntryMakesRoom();
    void manyTracesOpenedTogetherAreAllKept();
    void aCommandLeavesItsEntryBehindAndNeedsNoCache();
    void columnsPastTheLimitLieOnDisk();
    void aNearbySearchAgreesWithABinaryOne();
};

namespace {

const bool isTraceCacheRegistered = registerSuite<TraceCache>();

Trace parsed(const Path& file) {
    Input input(file);
    return std::move(const_cast<Trace&>(*loadTrace(input)));
}

void keep(ColumnCache& cache, const Path& file) {
    CachedTrace(&cache, file).store(parsed(file));
    cache.flush();
}

Path largeTrace(const std::string& name) {
    std::string text = R"([{"ph":"X","cat":"kernel","name":"k","pid":0,"tid":7,"ts":1,"dur":2},)";
    for (std::size_t i = 0; i < CachedTrace::kFewestEvents; ++i) text += fmt::format(R"({{"ph":"i","ts":{}}},)", i);
    return scratchFile(name, text + "{}]");
}

Path copyOfSample(const char* name, const char* copy) { return scratchFile(copy, readFile(sampleFile(name))); }

void overwrite(const Path& file, std::streamoff offset, char byte) {
    std::fstream(file, std::ios::in | std::ios::out | std::ios::binary).seekp(offset).put(byte);
}

} // namespace

void TraceCache::aTraceComesBackWhole() {
    for (const auto owner : {ColumnCache::Owner::Command, ColumnCache::Owner::Window}) {
        ColumnCache cache(owner);
        for (const char* name :
             {"resnet18_stacks_memory.json.gz", "train_step_counters.json.gz", "gpt2_train_inductor.json.gz"}) {
            const Path file = copyOfSample(name, name);
            const auto read = loadTrace(file, {}, &cache);
            QVERIFY(!read->mapping);
            keep(cache, file);
            const auto mapped = loadTrace(file, {}, &cache);
            QVERIFY(mapped->mapping);
            QCOMPARE(fileFingerprint(*mapped), fileFingerprint(*read));
            QCOMPARE(mapped->rows<Allocation>().size(), read->rows<Allocation>().size());
            QCOMPARE(rendered(traceReport(analyse(Interpretation(mapped))), kJson),
                     rendered(traceReport(analyse(Interpretation(read))), kJson));
            fs::remove(CachedTrace(&cache, file).entry());
        }
    }
}

void TraceCache::itsGroundworkComesBackWholeForTheSameRules() {
    const auto reportOf = [](const Interpretation& meaning) { return rendered(traceReport(analyse(meaning)), kJson); };
    const auto rules = std::make_shared<const CategoryRules>(std::vector<Path>{
        scratchFile("own_categories.json",
                    R"({"format":"kernelscope-categories","version":1,"rules":[{"category":"other","kernel":"."}]})"),
        resourceDirectory() / "categories.json"});
    ColumnCache cache(ColumnCache::Owner::Window);
    for (const Path& original : {sampleFile("gpt2_train_inductor.json.gz"), sampleFile("train_step_counters.json.gz"),
                                 sampleFile("four_streams.json.gz"), sampleFile("simulated_job/rank1.json.gz")}) {
        const Path file = scratchFile("grounded_" + original.filename().string(), readFile(original));
        keep(cache, file);
        const auto trace = loadTrace(file, {}, &cache);
        const std::string fresh = reportOf(interpretWithCache(&cache, trace));
        cache.flush();
        const Interpretation again = interpretWithCache(&cache, trace);
        QVERIFY(again.dependencies().previous.get_allocator() != FlatAllocator<GpuIndex>()); // It is the entry's.
        QCOMPARE(reportOf(again), fresh);
        for (const Assumptions& other : {Assumptions{.steps = StepRule::parse("markers")}, {.categories = rules}})
            QCOMPARE(reportOf(interpretWithCache(&cache, trace, other)), reportOf(Interpretation(trace, other)));
    }
}

void TraceCache::aChangedFileOrADamagedEntryIsNotUsed() {
    for (const auto owner : {ColumnCache::Owner::Command, ColumnCache::Owner::Window}) {
        ColumnCache cache(owner);
        // The edit lies between the blocks that are sampled.
        const std::string spaces(10'000, ' ');
        const Path file =
            scratchFile("changing.json", '[' + spaces + R"({"ph":"X","name":"a","pid":1,"tid":1,"ts":1,"dur":2})" +
                                             std::string(1'000'000, ' ') + ']');
        keep(cache, file);
        const auto written = fs::last_write_time(file);
        // Until the file system's clock has moved on.
        QTRY_VERIFY(fs::last_write_time(scratchFile("clock", "")) > written);
        overwrite(file, std::ssize(spaces) + 19, 'b'); // With its size, its time and its inode as they were.
        fs::last_write_time(file, written);
        QCOMPARE(std::string(loadTrace(file, {}, &cache)->nameOf(0)), "b");

        const CachedTrace cached(&cache, file);
        for (const std::streamoff offset : {3, 20, 24, 40, 520}) { // The mark, the hash, the count, a size, a column.
            keep(cache, file);
            QVERIFY(cached.find());
            overwrite(cached.entry(), offset, static_cast<char>(readFile(cached.entry())[offset] ^ 1));
            QVERIFY(!cached.find());
        }
        keep(cache, file);
        fs::resize_file(cached.entry(), fs::file_size(cached.entry()) / 2);
        QVERIFY(!cached.find());
    }
}

void TraceCache::aWindowOutlivesAChangeToItsEntry() {
    ColumnCache cache(ColumnCache::Owner::Window);
    const Path file = copyOfSample("gpt2_train_inductor.json.gz", "outlived.json.gz");
    keep(cache, file);
    const auto open = loadTrace(file, {}, &cache);
    QVERIFY(open->mapping);
    fs::resize_file(CachedTrace(&cache, file).entry(), 0);
    const auto again = loadTrace(file, {}, &cache);
    QVERIFY(!again->mapping);
    QCOMPARE(fileFingerprint(*open), fileFingerprint(*again));
}

void TraceCache::columnsOfAnotherLayoutAreRefused() {
    const Flat<Flow> flows{{1, 2}};
    const Flat<EventOperands> alikeInSize{{1, 2}};
    ColumnWriter writer, other;
    writer(flows);
    other(alikeInSize);
    QVERIFY(writer.layoutHash() != other.layoutHash());

    const std::vector<std::string_view> columns = writer.columns();
    Flat<CounterSample> wider;
    Flat<Flow> first, second;
    int small = 0;
    QVERIFY_THROWS_EXCEPTION(std::out_of_range, ColumnReader{columns}(wider));
    QVERIFY_THROWS_EXCEPTION(std::out_of_range, ColumnReader{columns}(first, second));
    QVERIFY_THROWS_EXCEPTION(std::out_of_range, ColumnReader{columns}(small));
    QVERIFY_THROWS_EXCEPTION(std::out_of_range, ColumnReader{columns}.finish());
    QCOMPARE(first.at(0).to, 2U);
}

void TraceCache::anEntryThatIsBeingWrittenIsAwaited() {
    ColumnCache cache(ColumnCache::Owner::Command);
    const Path file = copyOfSample("four_streams.json.gz", "awaited.json.gz");
    keep(cache, file);
    const CachedTrace cached(&cache, file);
    const Path partial = cached.entry().string() + ".partial";
    Descriptor writer(open(cached.entry().c_str(), O_RDONLY | O_CLOEXEC));
    QCOMPARE(flock(writer.get(), LOCK_EX), 0);
    fs::rename(cached.entry(), partial);
    // The writer finishes only once the reader has begun to wait.
    QVERIFY(cached.find({.onFraction = [&](double) {
        fs::rename(partial, cached.entry());
        writer.close();
    }}));
}

void TraceCache::whatADeadWriterLeftIsReplaced() {
    ColumnCache cache(ColumnCache::Owner::Window);
    const Path file = copyOfSample("four_streams.json.gz", "left_over.json.gz");
    keep(cache, file);
    const Path entry = CachedTrace(&cache, file).entry(), partial = entry.string() + ".partial";
    const std::uintmax_t bytes = fs::file_size(entry);
    fs::rename(entry, partial);
    fs::resize_file(partial, 2 * bytes);
    keep(cache, file);
    QCOMPARE(fs::file_size(entry), bytes);
    QVERIFY(CachedTrace(&cache, file).find({}));
}

void TraceCache::theOldestEntryMakesRoom() {
    std::vector<Path> files;
    for (const char* name : {"first.gz", "second.gz", "third.gz"})
        files.push_back(copyOfSample("four_streams.json.gz", name));
    ColumnCache roomy(ColumnCache::Owner::Window, scratchPath("crowded"));
    keep(roomy, files[0]);
    keep(roomy, files[1]);
    const Path second = CachedTrace(&roomy, files[1]).entry();
    fs::last_write_time(second, fs::last_write_time(second) - std::chrono::hours(1));
    ColumnCache cache(ColumnCache::Owner::Window, scratchPath("crowded"), 5 * fs::file_size(second) / 2);
    keep(cache, files[2]);
    QVERIFY(CachedTrace(&cache, files[0]).find() && CachedTrace(&cache, files[2]).find() && !fs::exists(second));
}

void TraceCache::manyTracesOpenedTogetherAreAllKept() {
    constexpr std::ptrdiff_t kRanks = 6;
    fs::create_directories(scratchPath("many"));
    for (std::ptrdiff_t rank = 0; rank < kRanks; ++rank) largeTrace(fmt::format("many/rank{}.json", rank));
    for (const auto owner : {ColumnCache::Owner::Command, ColumnCache::Owner::Window}) {
        const Path directory = scratchPath("of_many");
        fs::remove_all(directory);
        ColumnCache cache(owner, directory);
        QCOMPARE(std::ssize(loadJob(scratchPath("many"), {}, {}, {}, &cache).ranks), kRanks);
        cache.flush();
        QCOMPARE(std::distance(fs::directory_iterator(directory), {}), 2 * kRanks);
        for (const Path& rank : tracesIn(scratchPath("many"))) QVERIFY(loadTrace(rank, {}, &cache)->mapping);
    }
}

void TraceCache::aCommandLeavesItsEntryBehindAndNeedsNoCache() {
    const Path file = largeTrace("large.json");
    ColumnCache unwritable(ColumnCache::Owner::Window, "/proc/absent");
    QCOMPARE(loadTrace(file, {}, &unwritable)->events.size(), CachedTrace::kFewestEvents + 1);

    QCOMPARE(runKernelscope({"summary", file}).exitCode, 0);
    ColumnCache cache(ColumnCache::Owner::Window);
    QTRY_VERIFY_WITH_TIMEOUT(CachedTrace(&cache, file).find(), 60'000);
}

void TraceCache::columnsPastTheLimitLieOnDisk() {
    qputenv("KERNELSCOPE_MEMORY_MB", "10");
    const auto restore = qScopeGuard([] { qunsetenv("KERNELSCOPE_MEMORY_MB"); });
    {
        Flat<char> column;
        column.reserve(20'000'000);
        column.push_back('x');
        QCOMPARE(flat::bytesOnDisk(), 20'000'000U);
        QCOMPARE(column.front(), 'x');
    }
    QCOMPARE(flat::bytesOnDisk(), 0U);
}

void TraceCache::aNearbySearchAgreesWithABinaryOne() {
    std::mt19937 random(4);
    NearbySearch search;
    for (int round = 0; round < 3000; ++round) {
        std::vector<unsigned> items(random() % 70);
        std::ranges::generate(items, [&] { return random() % 40; });
        std::ranges::sort(items);
        const unsigned wanted = random() % 42;
        QCOMPARE(search(items, [&](unsigned item) { return item < wanted; }),
                 static_cast<std::size_t>(std::ranges::lower_bound(items, wanted) - items.begin()));
    }
}

#include "trace_cache_test.moc"
