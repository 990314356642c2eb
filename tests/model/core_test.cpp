#include "model/core/block_sort.h"
#include "model/core/statistics.h"
#include "model/core/system/subprocess.h"
#include "model/report/render/render.h"
#include "model/workload/data_type.h"
#include "tests/support/fixtures.h"

#include <sys/resource.h>

#include <csignal>
#include <numeric>
#include <random>

using namespace ks;
using namespace ks::testing;

class Core : public QObject {
    Q_OBJECT
private slots:
    void aChildRunsInItsDirectory();
    void timesAreParsedWithoutADouble();
    void unitsRoundUpIntoTheNext();
    void medianIntervalUsesTheBinomialRanks();
    void blockSortIsAStableSort();
    void halfPrecisionMatchesIeee();
    void textFromFilesStaysText();
    void aFailedWriteLeavesTheEarlierFile();
};

const bool isCoreRegistered = registerSuite<Core>();

void Core::timesAreParsedWithoutADouble() {
    QCOMPARE(parseScaled("1731400123456006.611", 3), 1731400123456006611);
    QCOMPARE(parseScaled("-1.5e3", 3), -1500000);
    QCOMPARE(parseScaled("12E-1", 3), 1200);
    QCOMPARE(parseScaled("53.7415", 3), 53742);
    QCOMPARE(parseScaled("1e-900", 3), 0);
    for (const char* bad : {"", "-", "1,5", "1e", "inf", "18446744073709549.568", "1e900"})
        QVERIFY2(!parseScaled(bad, 3), bad);
}

void Core::unitsRoundUpIntoTheNext() {
    QCOMPARE(formatTime(999), "999 ns");
    QCOMPARE(formatTime(999'600), "1.00 ms");
    QCOMPARE(formatTime(12'345), "12.3 µs");
    QCOMPARE(formatNumber(9.996), "10.0");
    QCOMPARE(formatCount(-1234567), "-1,234,567");
}

// The ranks are those of the usual tables for a 95% interval of the median.
void Core::medianIntervalUsesTheBinomialRanks() {
    for (const auto& [count, low, high] : {std::array{6, 1, 6}, {10, 2, 9}, {30, 10, 21}, {100, 40, 61}}) {
        std::vector<double> samples(count);
        std::iota(samples.rbegin(), samples.rend(), 1);
        QCOMPARE(describe(samples).low, low);
        QCOMPARE(describe(samples).high, high);
        QCOMPARE(describe(samples).median, (count + 1) / 2.0);
    }
    QCOMPARE(describe({1, 2, 4, 8}).p25, 1.75);
}

void Core::blockSortIsAStableSort() {
    std::mt19937 random(1);
    for (const int count : {0, 1, 63, 64, 65, 1000, 5000}) {
        std::vector<std::pair<int, int>> items(count);
        for (int i = 0; i < count; ++i) items[i] = {static_cast<int>(random() % 50), i};
        auto expected = items;
        std::ranges::sort(expected);
        blockSort(items, [](const auto& a, const auto& b) { return a.first < b.first; }, {});
        QVERIFY(items == expected);
    }
}

void Core::halfPrecisionMatchesIeee() {
    const auto bits = [](DataType type, double value) {
        std::uint16_t stored = 0;
        storeElement(type, value, &stored);
        return stored;
    };
    QCOMPARE(bits(DataType::F16, 1), 0x3C00);
    QCOMPARE(bits(DataType::F16, -65504), 0xFBFF);
    QCOMPARE(bits(DataType::F16, 65520), 0x7C00);
    QCOMPARE(bits(DataType::F16, 0x1p-24), 1);
    QCOMPARE(bits(DataType::F16, 1 + 0x1p-11), 0x3C00);
    QCOMPARE(bits(DataType::Bf16, 3.140625), 0x4049);
    for (std::uint16_t pattern = 0; pattern <= 0x7C00; ++pattern)
        QCOMPARE(bits(DataType::F16, loadElement(DataType::F16, &pattern)), pattern);
}

void Core::textFromFilesStaysText() {
    const Table table(std::vector<std::string>{"=1+1", "a,\"b\"", "\x1b[31m\xC2\x9B"},
                      {{{"Name", "name"}, [](const std::string& row) { return row; }}});
    QCOMPARE(rendered(table, kCsv), "name\n'=1+1\n\"a,\"\"b\"\"\"\n\\x1b[31m\\x9b\n");
    QVERIFY(!contains(rendered(table, kText), "\x1b"));
}

void Core::aFailedWriteLeavesTheEarlierFile() {
    const Path file = scratchFile("atomic/run.json", "earlier");
    rlimit limit = {};
    getrlimit(RLIMIT_FSIZE, &limit);
    const rlimit small{100, limit.rlim_max};
    std::signal(SIGXFSZ, SIG_IGN);
    setrlimit(RLIMIT_FSIZE, &small);
    const std::string error = errorOf([&] { writeAtomically(file, std::string(1000, 'x')); });
    setrlimit(RLIMIT_FSIZE, &limit);
    VERIFY_CONTAINS(error, "run.json: cannot write");
    QCOMPARE(readFile(file), "earlier");
    QCOMPARE(std::distance(std::filesystem::directory_iterator(file.parent_path()), {}), 1);
}

void Core::aChildRunsInItsDirectory() {
    const Path script = scratchFile("work/lr=0.1/run", "#!/bin/sh\necho $$ $(nice) $1 >ran");
    std::filesystem::permissions(script, std::filesystem::perms::owner_all);
    Subprocess child({"lr=0.1/run", "-x"}, {.directory = scratchPath("work")});
    QCOMPARE(child.wait(60), 0);
    QCOMPARE(readFile(scratchPath("work/ran")), fmt::format("{} {} -x\n", child.id(), getpriority(PRIO_PROCESS, 0)));
    VERIFY_CONTAINS(errorOf([] { Subprocess({"true"}, {.directory = scratchPath("none")}); }), "there is no directory");
}

#include "core_test.moc"
