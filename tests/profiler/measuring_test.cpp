// The engine's logic, on simulated times and on a CPU back end that is made to misbehave.
#include "model/core/text/json.h"
#include "model/core/text/text.h"
#include "model/io/workloads/workload_reader.h"
#include "model/run/ranking.h"
#include "profiler/cpu/cpu_backend.h"
#include "profiler/engine/device/local_engine.h"
#include "profiler/engine/device/verification.h"
#include "profiler/engine/tuning/benchmark.h"
#include "profiler/engine/tuning/dump.h"
#include "profiler/engine/tuning/race.h"
#include "tests/support/fixtures.h"

#include <numeric>
#include <random>

using namespace ks;
using namespace ks::testing;

class Measuring : public QObject {
    Q_OBJECT
private slots:
    void theRaceFindsTheBestWithFewSamples();
    void aShortKernelSurvivesTwoLateLaunches();
    void lostRecordsAreMeasuredAgain();
    void generatedConfigsMayNotSpill();
    void aDeviceLostWhileRefiningKeepsTheWinner();
    void aFailedRunLeavesNoListeners();
    void earlierLaunchesAreReplayedAfterTheFlush();
    void eachConfigGetsItsOwnTmaDescriptor();
    void aBadTmaDescriptorIsRefused();
    void comparisonHandlesNanAndInfinity();
    void npyIsAsNumPyDefinesIt();
};

const bool isMeasuringRegistered = registerSuite<Measuring>();

namespace {

/// The CPU back end with a GPU's troubles: lost records, spills and throttling. Each sample reads 7 us.
class TroubledBackend : public Backend {
public:
    const DeviceInfo& device() const override { return m_cpu->device(); }
    Health health() override { return {900, {"its temperature"}, 1}; }
    std::string compile(const CompileJob& job) override { return m_cpu->compile(job); }
    std::string_view binaryExtension() const override { return m_cpu->binaryExtension(); }
    Function load(const std::string& binary, const std::string& entry) override {
        Function function = m_cpu->load(binary, entry);
        function.spills = 17;
        return function;
    }
    std::optional<double> admit(const Launch& launch) override { return m_cpu->admit(launch); }
    Address allocate(std::size_t bytes) override { return m_cpu->allocate(bytes); }
    void release(Region region) noexcept override { m_cpu->release(region); }
    void upload(Address to, const void* from, std::size_t bytes) override { m_cpu->upload(to, from, bytes); }
    void download(void* to, Address from, std::size_t bytes) override { m_cpu->download(to, from, bytes); }
    void copy(Address to, Address from, std::size_t bytes) override { m_cpu->copy(to, from, bytes); }
    void set(Region region, std::uint8_t byte) override { m_cpu->set(region, byte); }
    void launch(const Launch& launch) override { m_cpu->launch(launch); }
    void gemm(const GemmCall& call) override { m_cpu->gemm(call); }
    void flushCache(std::span<const Region> regions) override { m_cpu->flushCache(regions); }
    void synchronize() override {}
    std::vector<Sample> record(std::size_t count, const Step& before, const Step& work) override {
        std::vector<Sample> samples = m_cpu->record(count, before, work);
        for (Sample& sample : samples) {
            for (Activity& activity : *sample) activity.onDevice = {0, 7000};
            if (++m_samples % 3 == 0) sample.reset();
        }
        return samples;
    }

private:
    std::unique_ptr<Backend> m_cpu = openCpuBackend();
    int m_samples = 0;
};

/// Passes for a GPU, and notes what is done to its cache.
class CacheLoggingBackend : public TroubledBackend {
public:
    explicit CacheLoggingBackend(std::string& log) : m_log(log), m_device(TroubledBackend::device()) {
        m_device.backend = "cuda";
    }
    const DeviceInfo& device() const override { return m_device; }
    void flushCache(std::span<const Region> /*regions*/) override { m_log += "flush;"; }
    void touch(std::span<const Touch> touches) override {
        for (const Touch& one : touches) {
            m_log += fmt::format(" {} {}",
                                 !one.writes         ? "read"
                                 : one.keepsContents ? "rewrite"
                                                     : "write",
                                 one.region.bytes);
        }
        m_log += ';';
    }

private:
    std::string& m_log;
    DeviceInfo m_device;
};

/// Can time nothing once it has loaded a second kernel.
class FailingBackend : public TroubledBackend {
public:
    std::vector<Sample> record(std::size_t count, const Step& before, const Step& work) override {
        if (m_loaded > 1) throw DeviceError("the device was lost");
        return TroubledBackend::record(count, before, work);
    }
    Function load(const std::string& binary, const std::string& entry) override {
        ++m_loaded;
        return TroubledBackend::load(binary, entry);
    }

private:
    int m_loaded = 0;
};

/// Runs nothing, and notes the TMA descriptors of each launch.
class DescribingBackend : public TroubledBackend {
public:
    explicit DescribingBackend(std::string& log) : m_log(log) {}
    Function load(const std::string& /*binary*/, const std::string& entry) override {
        return {.name = entry, .parameterSizes = std::vector<std::size_t>{128, 4, 4, 8, 8, 8, 8}};
    }
    std::optional<double> admit(const Launch& /*launch*/) override { return std::nullopt; }
    TensorMap describeTensor(const TensorMapRequest& request) override {
        const TensorMapLayout& layout = request.layout;
        m_log =
            fmt::format("byte {}, {} by {}, {} bytes each, box {}, type {}, swizzle {}, NaN {}", request.address % 256,
                        dumpJson(request.shape), dumpJson(request.strides), request.elementBytes, dumpJson(layout.box),
                        layout.elementType, layout.swizzle, request.padsWithNan);
        return {};
    }
    void launch(const Launch& launch) override {
        for (const auto& entry : launch.tensorMaps) m_log += fmt::format("; argument {}", entry.first);
        if (launch.arguments.at(5) != 0) m_log += "; scratch";
    }

private:
    std::string& m_log;
};

WorkloadFiles describedWorkload() {
    return {"w.json", readFile(dataFile("formats/workload_v3/workload.json")), {{"16.cubin", "16"}}};
}

std::shared_ptr<const Workload> idleWorkload() {
    return loadWorkload(WorkloadFiles{"w.json",
                                      R"({"format": "kernelscope-workload", "version": 1, "backend": "cpu",
        "buffers": {"x": {"type": "i32", "size": 4}},
        "kernels": [{"name": "k", "source": "k.cpp", "args": [{"buffer": "x", "access": "in"}], "configs": [{"SIZE": 4}]}]})",
                                      {{"k.cpp", "void k(int*) {}"}}});
}

Run runTroubled(const std::string& configs, int maxSpills = 16) {
    // The kernel traps if its in-out argument was not restored, or its accumulator not zeroed.
    const auto workload = loadWorkload({"w.json",
                                        R"({"format": "kernelscope-workload", "version": 1, "backend": "cpu",
        "buffers": {"x": {"type": "i32", "size": 4, "fill": 5}, "sum": {"type": "i32", "size": 1, "fill": 9}},
        "kernels": [{"name": "k", "source": "k.cpp", "args": [{"buffer": "x", "access": "inout"}, {"buffer": "sum", "access": "accumulate"}],
                     "launches": [{}, {"entry": "second"}], "configs": )" +
                                            configs + "}]}",
                                        {{"k.cpp", "void k(int* x, int* sum) { if (x[3]++ != 5 || (*sum)++ != 0) "
                                                   "__builtin_trap(); } void second(int*, int*) {}"}}});
    LocalEngine engine([](const OpenRequest&) { return std::make_unique<TroubledBackend>(); });
    return runBenchmark(engine, *workload,
                        {.strategy = BenchmarkOptions::Strategy::Exhaustive, .samples = 12, .maxSpills = maxSpills})
        .run;
}

template <class T>
std::string bytesOf(std::initializer_list<T> values) {
    return {reinterpret_cast<const char*>(values.begin()), values.size() * sizeof(T)};
}

} // namespace

void Measuring::theRaceFindsTheBestWithFewSamples() {
    std::size_t taken = 0, configCount = 0;
    for (unsigned seed = 0; seed < 100; ++seed) {
        std::mt19937 random(seed);
        std::vector<double> trueUs(seed % 2 == 0 ? 35 : 200);
        for (double& us : trueUs) us = 10 * std::exp(std::uniform_real_distribution(0.0, 1.5)(random));
        Case raced{.configs = std::vector<Config>(trueUs.size(), {.status = status::kOk})};
        std::vector<std::size_t> entrants(trueUs.size());
        std::iota(entrants.begin(), entrants.end(), 0);
        configCount += trueUs.size();
        runRace(raced, entrants, [&](const std::vector<std::size_t>& configs, int samples) {
            for (const std::size_t i : configs) {
                for (int n = 0; n < samples; ++n, ++taken) {
                    const double outlier = random() % 50 == 0 ? 1.5 : 1;
                    raced.configs[i].samplesUs.push_back(trueUs[i] * outlier *
                                                         std::normal_distribution(1.0, 0.015)(random));
                }
            }
            return true;
        });
        QVERIFY2(trueUs[*rankConfigs(raced).best] <= 1.02 * std::ranges::min(trueUs), std::to_string(seed).c_str());
    }
    QVERIFY(taken < 10 * configCount); // A third of what `bench -c` takes.
}

void Measuring::aShortKernelSurvivesTwoLateLaunches() {
    const double trueUs[] = {4.5, 4.35, 9};
    Case raced{.configs = std::vector<Config>(3, {.status = status::kOk})};
    runRace(raced, {0, 1, 2}, [&](const std::vector<std::size_t>& configs, int samples) {
        for (const std::size_t i : configs) {
            std::vector<double>& taken = raced.configs[i].samplesUs;
            for (int n = 0; n < samples; ++n) taken.push_back(trueUs[i] + (i == 1 && taken.size() < 2 ? 1.4 : 0));
        }
        return true;
    });
    QVERIFY(rankConfigs(raced).best == 1U);
    QCOMPARE(raced.configs[2].samplesUs.size(), 2U);
}

void Measuring::lostRecordsAreMeasuredAgain() {
    const Run run = runTroubled(R"([{"A": 1}])");
    const Config& config = run.cases[0].configs[0];
    QCOMPARE(config.status, "ok");
    QVERIFY(config.samplesUs == std::vector<double>(12, 14)); // Two launches, timed together; no reset among them.
    QCOMPARE(config.bytes, 2 * 16 + 2 * 4);
    QCOMPARE(run.cases[0].reference, "unverified");
    QCOMPARE(run.cases[0].clockMhz, 900);
    for (const char* warning : {"records were lost", "its temperature", "Another process"})
        VERIFY_CONTAINS(joined(run.warnings, " "), warning);
}

void Measuring::generatedConfigsMayNotSpill() {
    const Run run = runTroubled(R"({"product": {"A": [1]}})");
    QCOMPARE(run.cases[0].configs[0].status, "spills");
    VERIFY_CONTAINS(run.cases[0].message, "every config failed (1 spills): spills 17 registers; the limit is 16");
    QCOMPARE(runTroubled(R"({"product": {"A": [1]}})", 17).cases[0].configs[0].status, "ok");
}

void Measuring::aDeviceLostWhileRefiningKeepsTheWinner() {
    LocalEngine engine([](const OpenRequest&) { return std::make_unique<FailingBackend>(); });
    const BenchmarkResult result = runBenchmark(engine, *idleWorkload(), {.refine = true, .maxSpills = 17});
    QCOMPARE(result.failure, "the device was lost");
    QCOMPARE(result.run.cases.at(0).configs.at(0).status, "ok");
    QVERIFY(rankConfigs(result.run.cases[0]).best == 0U);
}

void Measuring::aFailedRunLeavesNoListeners() {
    LocalEngine engine([](const OpenRequest&) { return std::make_unique<TroubledBackend>(); });
    const BenchmarkObserver failing = [](const Run&, const BenchmarkStatus& status) {
        if (status.activity.starts_with("Compiled")) throw Error("failed while compiling");
    };
    QCOMPARE(errorOf([&] { runBenchmark(engine, *idleWorkload(), {}, failing); }), "failed while compiling");
    QCOMPARE(errorOf([&] { engine.events.onCompiled(1, 1); }), "");
}

void Measuring::earlierLaunchesAreReplayedAfterTheFlush() {
    std::string log;
    const auto run = [&](const std::string& launches, bool warm = false) {
        log.clear();
        const auto workload = loadWorkload({"w.json",
                                            R"({"format": "kernelscope-workload", "version": 2, "backend": "cpu",
            "buffers": {"x": {"type": "i32", "size": 4}, "unused": {"type": "i32", "size": 4}},
            "kernels": [{"name": "k", "source": "k.cpp", "args": [{"buffer": "x", "access": "in"}],
                         "preceded_by": )" + launches +
                                                "}]}",
                                            {{"k.cpp", "void k(int*) {}"}}});
        LocalEngine engine([&](const OpenRequest&) { return std::make_unique<CacheLoggingBackend>(log); });
        return runBenchmark(engine, *workload, {.warmCache = warm}).run;
    };
    const std::string launches = R"([[{"offset": 0, "bytes": 900, "written": true}],
        [{"offset": 8, "bytes": 64}, {"buffer": "x", "offset": 4, "bytes": 12, "written": true}]])";
    QCOMPARE(run(launches).cache, "replayed");
    QVERIFY(log.ends_with("flush; write 900; read 64 rewrite 12;"));
    QCOMPARE(run(launches, true).cache, "warm");
    QVERIFY(!contains(log, "write"));
    QCOMPARE(run("[]").cache, "cold");

    VERIFY_CONTAINS(errorOf([&] { run(R"([[{"offset": -1, "bytes": 4}]])"); }), "0 or more");
    VERIFY_CONTAINS(errorOf([&] { run(R"([[{"buffer": "unused", "offset": 0, "bytes": 4}]])"); }),
                    "a buffer that the kernel takes");
    const Run overlong = run(R"([[{"buffer": "x", "offset": 8, "bytes": 9}]])");
    VERIFY_CONTAINS(overlong.cases.at(0).configs.at(0).message, "reaches byte 17");
}

void Measuring::eachConfigGetsItsOwnTmaDescriptor() {
    std::string log;
    LocalEngine engine([&](const OpenRequest&) { return std::make_unique<DescribingBackend>(log); });
    engine.open({}, describedWorkload());
    const std::string view = "byte 64, [128,32] by [48,1], 4 bytes each, ";
    QCOMPARE(engine.check({{.config = Params::parse("BLOCK=16 num_warps=4")}}).message, "");
    QCOMPARE(log, view + "box [16,32], type 7, swizzle 3, NaN true; argument 0");

    LateBinary late{scratchFile("64.cubin", "64"), {2, 1, 1}, 64};
    VERIFY_CONTAINS(engine.check({{.config = Params::parse("BLOCK=32"), .binary = late}}).message, "fewer TMA");
    late.tensorMaps = {{.box = {64, 16}, .elementType = 7, .swizzle = 2}};
    late.scratchBytes = 128;
    QCOMPARE(engine.check({{.config = Params::parse("BLOCK=64"), .binary = late}}).message, "");
    QCOMPARE(log, view + "box [64,16], type 7, swizzle 2, NaN true; argument 0; scratch");
}

void Measuring::aBadTmaDescriptorIsRefused() {
    const std::array<const char*, 3> mistakes[] = {
        {"[16, 32]", "[16]", "w.json:11: kernels[0].args[0].tensor_map.box: expected one extent for each"},
        {"[16, 32]", "[]", "expected one to five extents"},
        {"[16, 32]", "[512, 32]", "box[0]: expected a number from 0 to 256"},
        {"swizzle", "swivel", "tensor_map.swivel: unknown member"}};
    for (const auto& mistake : mistakes) {
        WorkloadFiles files = describedWorkload();
        files.text = replaced(files.text, mistake[0], mistake[1]);
        VERIFY_CONTAINS(errorOf([&] { loadWorkload(files); }), mistake[2]);
    }
}

void Measuring::comparisonHandlesNanAndInfinity() {
    const float nan = std::nanf(""), inf = HUGE_VALF;
    const Tolerance tolerance{0.01, 0};
    QVERIFY(!compareElements(DataType::F32, bytesOf({nan, inf, 100.9F, 0.0F}), bytesOf({-nan, inf, 100.0F, -0.0F}),
                             tolerance));
    for (const auto& [actual, expected] : {std::pair{nan, 1.0F}, {1.0F, nan}, {inf, -inf}, {3e38F, inf}}) {
        QVERIFY(compareElements(DataType::F32, bytesOf({actual}), bytesOf({expected}), tolerance));
    }
    QCOMPARE(
        compareElements(DataType::F32, bytesOf({1.5F, 2.0F, 7.0F, 4.0F}), bytesOf({1.0F, 2.0F, 3.0F, 4.0F}), tolerance)
            ->describe("c", {2, 2}),
        "2 of 4 elements of c differ; the largest error is 4 at c[1, 0]: 7, expected 3");
    QVERIFY(compareElements(DataType::I64, bytesOf({INT64_MAX}), bytesOf({INT64_MAX - 1}), {}));
    const auto half = [](DataType type, std::uint16_t a, std::uint16_t b) {
        return compareElements(type, bytesOf({a}), bytesOf({b}), defaultTolerance(type)).has_value();
    };
    QVERIFY(!half(DataType::Bf16, 0x4101, 0x4100) && half(DataType::Bf16, 0x4104, 0x4100));
    QVERIFY(!half(DataType::F16, 0x4801, 0x4800) && half(DataType::F16, 0x4804, 0x4800));
}

void Measuring::npyIsAsNumPyDefinesIt() {
    const std::string file = encodeNpy(DataType::Bf16, {1, 2}, bytesOf<std::uint16_t>({0x3F80, 0xC000}));
    QCOMPARE(file.substr(0, 10), std::string("\x93NUMPY\x01\x00\x76\x00", 10));
    VERIFY_CONTAINS(file, "{'descr': '<f4', 'fortran_order': False, 'shape': (1, 2, ), }");
    QCOMPARE(file.substr(127), '\n' + bytesOf({1.0F, -2.0F}));
}

#include "measuring_test.moc"
