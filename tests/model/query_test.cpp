#include "model/documents/catalogue_loader.h"
#include "model/documents/job_loader.h"
#include "model/io/loading.h"
#include "model/query/examples.h"
#include "model/query/query_session.h"
#include "model/query/tables/tables.h"
#include "tests/support/fixtures.h"
#include "tests/support/program.h"
#include "tests/support/trace_fingerprint.h"

#include <fmt/core.h>
#include <sqlite3.h>

#include <random>
#include <thread>

using namespace ks;
using namespace ks::testing;

class Queries : public QObject {
    Q_OBJECT
private slots:
    void theExamplesAnswerTheirQuestions();
    void theManualHasTheExamples();
    void functionsGiveKnownValues();
    void totalsEqualTheSummaryOfEverySharedTrace();
    void anIndexChangesNoAnswer();
    void filtersReadFewRows();
    void ranksShareTablesAndNoIds();
    void runsAndSnapshotsHaveTables();
    void aBadQuerySaysWhere();
    void aQueryOnlyReads();
    void aRunawayQueryIsStopped();
    void theCommandPrintsAndSaves();
};
const bool isQueriesRegistered = registerSuite<Queries>();

namespace {

/// "1,a;2,b". NULL is empty.
std::string answerTo(QuerySession& session, const std::string& query) {
    std::vector<std::string> lines;
    for (const std::vector<SqlValue>& row : session.run(query).rows) {
        std::vector<std::string> fields;
        for (const SqlValue& value : row) {
            const auto* whole = std::get_if<std::int64_t>(&value);
            const auto* real = std::get_if<double>(&value);
            fields.push_back(whole != nullptr  ? std::to_string(*whole)
                             : real != nullptr ? fmt::format("{:.10g}", *real)
                                               : std::string(textIn(value).value_or("")));
        }
        lines.push_back(joined(fields, ","));
    }
    return joined(lines, ";");
}

/// Each of three steps has products of 100, 200 and 300 µs in "forward", and then waits. The second begins with a
/// pause.
Catalogue smallProgram() {
    Program program;
    program.steps(3, [&] {
        if (program.step() == 1) program.range("load", [&] { program.pause(5); });
        if (program.step() == 1) program.pause(9000);
        program.range("forward", [&] {
            for (const double us : {100, 200, 300}) program.launch("gemm", us);
        });
        program.launch("relu", 50);
        program.synchronise();
    });
    return catalogueOf(program.meaning());
}

Catalogue catalogueAt(const Path& path) {
    std::vector<Note> notes;
    return loadCatalogue(path, {}, notes);
}

} // namespace

void Queries::theExamplesAnswerTheirQuestions() {
    QuerySession session(smallProgram());
    const auto answer = [&](std::size_t example, const char* columns) {
        return answerTo(session, fmt::format("SELECT {} FROM ({})", columns, kQueryExamples[example].query));
    };
    QCOMPARE(answer(0, "*"), "0,298000;1,298000;2,298000");
    VERIFY_CONTAINS('^' + answer(1, "cause, step, duration_ns / 100000"), "^host_late,1,90;");
    QCOMPARE(answer(2, "*"), "gemm,3,600000");
    QCOMPARE(answer(3, "name"), "cudaDeviceSynchronize");
    QuerySession grids(catalogueOf(Interpretation(traceFrom(R"([
        {"ph":"X","cat":"kernel","name":"add","pid":0,"tid":7,"ts":10,"dur":2,"args":{"device":0,"grid":[4,1,1]}},
        {"ph":"X","cat":"kernel","name":"add","pid":0,"tid":7,"ts":20,"dur":9,"args":{"device":0,"grid":[8,2,1]}},
        {"ph":"X","cat":"kernel","name":"add","pid":0,"tid":7,"ts":30,"dur":4,"args":{"device":0,"grid":[4,1,1]}}])"))));
    QCOMPARE(answerTo(grids, kQueryExamples[4].query), "add,8,2,1,1,9000,9000;add,4,1,1,2,3000,6000");
    QCOMPARE(answerTo(grids, "SELECT start_ns, stream, args ->> '$.grid[0]' FROM launches"),
             "0,7,4;10000,7,8;20000,7,4");
    QCOMPARE(answerTo(grids, "SELECT start_ns, duration_ns, next_launch FROM gaps"), "2000,8000,1;19000,1000,2");
}

void Queries::theManualHasTheExamples() {
    const std::string manual = readFile(sourceFile("docs/sql.md"));
    for (const QueryExample& example : kQueryExamples) QVERIFY2(contains(manual, example.query), example.title);
}

void Queries::functionsGiveKnownValues() {
    QuerySession session(smallProgram());
    QCOMPARE(answerTo(session, "SELECT percentile(value, 25), median(value) FROM json_each('[9, null, 1, 3, 5]')"),
             "2.5,4");
    QCOMPARE(answerTo(session, "SELECT union_length(column1, column2) FROM (VALUES (8, 4), (0, 10), (2, 1), (20, 5))"),
             "17");
    QCOMPARE(answerTo(session, "SELECT median(id), union_length(id, id) FROM steps WHERE 0"), ",0");
    QCOMPARE(
        answerTo(session,
                 "SELECT slices.kind, count(*) FROM slices JOIN launches ON is_within(slice, slices.id) GROUP BY 1"),
        "call,12;range,9;step,12");
    VERIFY_CONTAINS(errorOf([&] { session.run("SELECT percentile(id, 101) FROM steps"); }), "from 0 to 100");
    VERIFY_CONTAINS(errorOf([&] { session.run("SELECT median(name) FROM steps"); }), "take numbers");
}

void Queries::totalsEqualTheSummaryOfEverySharedTrace() {
    SKIP_WITHOUT(sharedFile("clinic"));
    std::size_t checked = 0;
    for (const auto& entry : std::filesystem::recursive_directory_iterator(sharedFile(""))) {
        std::shared_ptr<const Trace> trace;
        if (!entry.is_regular_file() || !errorOf([&] { trace = loadTrace(entry.path()); }).empty()) continue;
        const Interpretation meaning(trace);
        QuerySession session(catalogueOf(meaning));
        const Summary summary = summarise(meaning, {});
        const std::string file = entry.path().filename().string() + ": ";
        QCOMPARE(file + answerTo(session, "SELECT count(*), ifnull(sum(duration_ns), 0) FROM launches"),
                 file + fmt::format("{},{}", summary.gpu.count, summary.gpu.timeNs));
        std::map<std::string, std::string> byName;
        for (const KernelRow& row : rankKernels(meaning, {}))
            byName[row.name] = fmt::format("{},{}", row.count, row.timeNs);
        std::vector<std::string> totals;
        totals.reserve(byName.size());
        for (const auto& [name, total] : byName) totals.push_back(total);
        QCOMPARE(file + answerTo(session, "SELECT count(*), sum(duration_ns) FROM launches GROUP BY name"),
                 file + joined(totals, ";"));
        // Every column of every table can be read.
        for (const Relation& relation : session.catalogue().relations)
            QCOMPARE(session.run("SELECT * FROM " + relation.name, 50).columns.size(), relation.fields.size());
        ++checked;
    }
    QVERIFY(checked > 200);
}

/// A unary plus keeps SQLite from using an index.
void Queries::anIndexChangesNoAnswer() {
    std::mt19937 random(1);
    for (const char* sample : {"block_after.json.gz", "simulated_job"}) {
        QuerySession session(catalogueAt(sampleFile(sample)));
        for (const Relation& relation : session.catalogue().relations) {
            const std::size_t size = relation.prepare({});
            for (const SqlField& field : relation.fields) {
                if (field.index == SqlField::Index::None || size == 0) continue;
                const std::string value = answerTo(session, fmt::format("SELECT quote({}) FROM {} LIMIT 1 OFFSET {}",
                                                                        field.name, relation.name, random() % size));
                for (const char* form :
                     {"SELECT count(*), sum(rowid) FROM {0} WHERE {1} = {2}",
                      "SELECT count(*) FROM {0} WHERE {1} > {2}",
                      "SELECT count(*) FROM {0} WHERE {1} <= {2} AND {1} > 1.5",
                      "SELECT count(*) FROM {0} WHERE {1} IN ({2}, 1) OR {1} IS NULL",
                      "SELECT {1}, count(*) FROM {0} GROUP BY {1}", "SELECT {1} FROM {0} ORDER BY {1} DESC"}) {
                    if (field.type == SqlType::Text && contains(form, "1.5"))
                        continue; // The plus also drops its affinity.
                    const std::string query = fmt::format(fmt::runtime(form), relation.name, field.name, value);
                    QVERIFY2(
                        answerTo(session, query) ==
                            answerTo(session, fmt::format(fmt::runtime(form), relation.name, '+' + field.name, value)),
                        query.c_str());
                }
            }
        }
    }
}

void Queries::filtersReadFewRows() {
    Program program;
    program.steps(2000, [&] {
        for (const char* name : {"gemm", "relu", "add"}) program.launch(name, 10);
    });
    Catalogue catalogue = catalogueOf(program.meaning());
    std::size_t reads = 0;
    for (SqlField& field : catalogue.relations.front().fields) {
        field.read = [&reads, read = field.read](std::size_t row) {
            ++reads;
            return read(row);
        };
    }
    QuerySession session(std::move(catalogue));
    QCOMPARE(answerTo(session, "SELECT count(*) FROM launches WHERE step = 5"), "3"); // It makes the index.
    for (const char* filter :
         {"step = 1234", "id BETWEEN 4000 AND 4002", "start_ns >= (SELECT start_ns FROM launches WHERE id = 5997)"}) {
        reads = 0;
        QCOMPARE(answerTo(session, fmt::format("SELECT sum(duration_ns) FROM launches WHERE {}", filter)), "30000");
        QVERIFY2(reads < 100, filter);
    }
}

void Queries::ranksShareTablesAndNoIds() {
    QuerySession session(catalogueAt(sampleFile("simulated_job")));
    const JobAnalysis job = loadJob(sampleFile("simulated_job"));
    const Summary total = summedOverRanks(job);
    QCOMPARE(answerTo(session, "SELECT count(DISTINCT id), sum(duration_ns), count(DISTINCT rank) FROM launches"),
             fmt::format("{},{},{}", total.gpu.count, total.gpu.timeNs, job.ranks.size()));
    QCOMPARE(
        answerTo(
            session,
            "SELECT count(*) FROM launches JOIN slices ON slices.id = slice JOIN steps ON steps.id = launches.step "
            "WHERE slices.rank = launches.rank AND steps.rank = launches.rank AND slices.start_ns = called_ns"),
        std::to_string(total.gpu.count));
    const std::string straggler = std::to_string(job.straggler.value_or(-1));
    QCOMPARE(answerTo(session, "SELECT rank FROM collectives GROUP BY rank ORDER BY sum(wait_ns) LIMIT 1"), straggler);
    QCOMPARE(answerTo(session, "SELECT rank FROM delays GROUP BY rank ORDER BY sum(delay_ns) DESC LIMIT 1"), straggler);
    QCOMPARE(answerTo(session, "SELECT kind FROM findings LIMIT 1"), job.findings.at(0).kind);
}

void Queries::runsAndSnapshotsHaveTables() {
    QuerySession run(catalogueAt(scratchFile("timings.csv", "BLOCK,time_ms\n64,0.002\n128,0.001\n")));
    QCOMPARE(answerTo(run, "SELECT params ->> 'BLOCK', status, median_ns, is_best FROM configs"),
             "128,ok,1000,1;64,ok,2000,0");
    SKIP_WITHOUT(sharedFile("traces"));
    const Path file = sharedFile("traces/gpt2_train.memory_snapshot.pickle");
    QuerySession snapshot(catalogueAt(file));
    QCOMPARE(answerTo(snapshot, "SELECT max(allocated_bytes) FROM allocations"),
             fmt::format("{:.0f}", runKernelscope({"memory", file, "--json"})
                                       .json()
                                       .itemsOf("devices")
                                       .at(0)["peak_allocated_bytes"]
                                       .number()));
}

void Queries::aBadQuerySaysWhere() {
    QuerySession session(smallProgram());
    QCOMPARE(errorOf([&] { session.run("SELECT 'é',\n  'é', nme FROM launches"); }),
             "no such column: nme, at line 2, column 8");
    VERIFY_CONTAINS(errorOf([&] { session.run("SELECT \"nme\" FROM launches"); }), "no such column");
    VERIFY_CONTAINS(errorOf([&] { session.run("SELECT 1; SELECT 2"); }), "expected one query");
    VERIFY_CONTAINS(errorOf([&] { session.run(" -- nothing"); }), "expected a query");
    QCOMPARE(answerTo(session, "SELECT 1; -- and a comment"), "1");
}

void Queries::aQueryOnlyReads() {
    QuerySession session(smallProgram());
    const std::string file = scratchPath("elsewhere.sqlite");
    for (const std::string& query :
         std::vector<std::string>{"ATTACH '" + file + "' AS other", "VACUUM INTO '" + file + "'", "DROP TABLE launches",
                                  "DELETE FROM launches", "CREATE TEMP TABLE copy AS SELECT 1",
                                  "PRAGMA temp_store = FILE", "SELECT load_extension('" + file + "')"})
        QVERIFY2(!errorOf([&] { session.run(query); }).empty(), query.c_str());
    QVERIFY(!std::filesystem::exists(file));
    QCOMPARE(answerTo(session, "SELECT count(*) FROM launches"), "12");
}

void Queries::aRunawayQueryIsStopped() {
    const std::string endless = "WITH RECURSIVE numbers(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM numbers) ";
    QuerySession session(smallProgram());
    std::stop_source stop;
    const std::jthread stopper([&] {
        std::this_thread::sleep_for(std::chrono::milliseconds(20));
        stop.request_stop();
    });
    QVERIFY_THROWS_EXCEPTION(Cancelled,
                             session.run(endless + "SELECT count(*) FROM numbers", SIZE_MAX, {stop.get_token()}));
    QVERIFY(session.run(endless + "SELECT n FROM numbers", 3).isTruncated);

    qputenv("KERNELSCOPE_MEMORY_MB", "40");
    const auto restore = qScopeGuard([] { qunsetenv("KERNELSCOPE_MEMORY_MB"); });
    for (const char* query : {"SELECT n FROM numbers", "SELECT median(n) FROM numbers",
                              "SELECT zeroblob(1000), n FROM numbers ORDER BY -n"}) {
        const ProgramResult result = runKernelscope({"sql", dataFile("quirks/two_devices.json"), endless + query});
        QCOMPARE(result.exitCode, 2);
        VERIFY_CONTAINS(result.errors, "memory limit of 40 MB");
    }
}

void Queries::theCommandPrintsAndSaves() {
    const std::string trace = dataFile("quirks/categories_2021.json");
    const std::string query =
        "SELECT duration_ns, '=1' AS text, NULL AS empty, 1 << 60 AS large FROM launches ORDER BY 1 DESC";
    const JsonNode json = runKernelscope({"sql", trace, query, "--json", "--limit", "4"}).json();
    QCOMPARE(joined(json["columns"].texts(), " "), "duration_ns text empty large");
    QCOMPARE(json["rows"].items().at(0).items().at(3).integer(), std::int64_t{1} << 60);
    QVERIFY(!json["truncated"].boolean());
    QVERIFY(runKernelscope({"sql", trace, query, "--json", "--limit", "3"}).json()["truncated"].boolean());
    VERIFY_CONTAINS(runKernelscope({"sql", trace, query, "--csv"}).output, "\n42000,'=1,,1152921504606846976\n");
    VERIFY_CONTAINS(runKernelscope({"sql", trace, "--schema", "--csv"}).output,
                    "\nlaunches,duration_ns,INTEGER,Nanoseconds.\n");

    const std::string saved = scratchPath("tables.sqlite"),
                      precious = scratchFile("precious.sqlite", "SQLite format 3");
    for (int time = 0; time < 2; ++time) QCOMPARE(runKernelscope({"sql", trace, "-o", saved}).exitCode, 0);
    sqlite3* connection = nullptr;
    sqlite3_open(saved.c_str(), &connection);
    std::string total;
    const auto keep = [](void* text, int, char** values, char**) {
        *static_cast<std::string*>(text) = values[0];
        return 0;
    };
    sqlite3_exec(connection, "SELECT sum(duration_ns) FROM launches", keep, &total, nullptr);
    sqlite3_close(connection);
    QCOMPARE(total, "141000");
    QCOMPARE(runKernelscope({"sql", trace, "-o", precious}).exitCode, 2);
    QCOMPARE(readFile(precious), "SQLite format 3");
}

#include "query_test.moc"
