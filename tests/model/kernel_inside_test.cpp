#include "model/analysis/inside/kernel_inside.h"
#include "model/analysis/inside/kernel_lines.h"
#include "model/analysis/inside/one_launch.h"
#include "model/analysis/trace_analysis.h"
#include "model/core/text/pattern.h"
#include "model/documents/attachment_loader.h"
#include "model/io/loading.h"
#include "model/io/runs/run_file.h"
#include "model/io/runs/run_import.h"
#include "model/kernel/occupancy.h"
#include "model/trace/profile_rows.h"
#include "tests/support/fixtures.h"

#include <random>

using namespace ks;
using namespace ks::testing;

class KernelInsideTest : public QObject {
    Q_OBJECT
private slots:
    void aReportAgreesWithItsOwnPrint();
    void eachKernelGetsItsMarkedCause();
    void samplesAloneGiveThoseToo();
    void anAttachedReportGivesFindingsWithGains();
    void aKernelNearItsRoofHasNoCause();
    void aDamagedReportGivesWhatItHas();
    void profilesSurviveACutAndARun();
    void occupancyFollowsTheGuide();
    void aLaunchAloneTellsItsTailWave();
    void oneSteadyLaunchIsPickedOut();
};
const bool isKernelInsideTestRegistered = registerSuite<KernelInsideTest>();

namespace {

constexpr std::size_t kLargestFile = 100'000'000;
Path clinicsReport() { return sharedFile("clinic/kernels.ncu-rep.zst"); }
std::string nameBeforeTemplate(const std::string& name) { return Pattern(R"((\w+)<)").capture(name); }

/// The lines are those that clinic/kernels.cu marks.
constexpr const char* kMarkedCauses =
    "falloff fp64 38; histogram atomics 30; rowSums bank_conflicts 21; scale uncoalesced 12";

std::string firstCausesOf(const std::vector<KernelProfile>& profiles) {
    std::vector<std::string> causes;
    for (const KernelProfile& profile : profiles) {
        const KernelCause cause = findKernelCauses(profile).at(0);
        causes.push_back(
            fmt::format("{} {} {}", nameBeforeTemplate(profile.name), nameOf(cause.kind), cause.place.line));
    }
    std::ranges::sort(causes);
    return joined(causes, "; ");
}

} // namespace

void KernelInsideTest::aReportAgreesWithItsOwnPrint() {
    SKIP_WITHOUT(clinicsReport());
    const auto report = loadTrace(clinicsReport()), printed = loadTrace(sharedFile("clinic/kernels.ncu-raw.csv.gz"));
    QCOMPARE(report->gpuEvents.size(), 4U);
    QCOMPARE(report->devices.at(0).name, "NVIDIA H200");
    for (std::size_t i = 0; i < 4; ++i) {
        const EventId own = report->gpuEvents[i].event, other = printed->gpuEvents[i].event;
        QCOMPARE(report->events.durationNs[own], printed->events.durationNs[other]);
        QCOMPARE(report->metricsOf(own).value(kDramBytes).value(), printed->metricsOf(other).value(kDramBytes).value());
    }

    std::map<std::string, double> expected, found;
    const Pattern heading(R"re(^"(File Path|Function Name)","(.*)")re"),
        row(R"re(^"(\d+)",".*?","-","-","([1-9]\d*)")re");
    std::map<std::string, std::string> under;
    const std::string print = readText(sharedFile("clinic/kernels.ncu-source.csv.gz"), kLargestFile);
    for (const std::string_view line : split(print, '\n')) {
        if (const auto parts = heading.captures(line); !parts.empty()) under[parts[0]] = parts[1];
        if (const auto parts = row.captures(line); !parts.empty())
            expected[nameBeforeTemplate(under["Function Name"]) + under["File Path"] + parts[0]] = std::stod(parts[1]);
    }
    for (const KernelProfile& profile : profilesIn(*report)) {
        for (const SampledLine& line : sampleLines(profile, LinePlacing::AsSampled))
            found[nameBeforeTemplate(profile.name) + line.place.file + std::to_string(line.place.line)] = line.samples;
    }
    QVERIFY(expected.size() > 20);
    QCOMPARE(found, expected);
}

void KernelInsideTest::eachKernelGetsItsMarkedCause() {
    SKIP_WITHOUT(clinicsReport());
    QCOMPARE(firstCausesOf(profilesIn(*loadTrace(clinicsReport()))), kMarkedCauses);
    const JsonNode json = runKernelscope({"lines", clinicsReport(), "--kernel", "rowSums", "--json"}).json();
    VERIFY_CONTAINS(json["causes"].items().at(0)["message"].text(), "32-way bank conflicts");
    const JsonNode hottest = json["lines"].items().at(0);
    VERIFY_CONTAINS(hottest["text"].text(), "sum += tile");
    QCOMPARE(hottest["samples"].integer(), 248782);
    QVERIFY(hottest["stalls"]["short_scoreboard"].integer() > 200'000);
}

void KernelInsideTest::samplesAloneGiveThoseToo() {
    SKIP_WITHOUT(clinicsReport());
    std::vector<KernelProfile> profiles = profilesIn(*loadTrace(clinicsReport()));
    const auto rows =
        readTsv(scratchFile("stalls.tsv", readText(sharedFile("clinic/kernels.stalls.tsv.gz"), kLargestFile)));
    for (KernelProfile& profile : profiles) {
        profile.stalls.clear();
        profile.counts.clear();
        profile.idleSamples = 0;
        profile.launch.memoryPercent = profile.launch.computePercent = std::nullopt;
        for (const auto& row : rows) {
            if (demangled(row.at("function")) == profile.name)
                profile.addSamples(std::stoi(row.at("pc_offset")),
                                   "smsp__pcsamp_warps_issue_stalled_" + row.at("reason"),
                                   std::stod(row.at("samples")));
        }
        QVERIFY(!contains(findKernelCauses(profile).at(0).fault, "-way")); // Samples cannot show that.
    }
    QCOMPARE(firstCausesOf(profiles), kMarkedCauses);
}

void KernelInsideTest::anAttachedReportGivesFindingsWithGains() {
    SKIP_WITHOUT(clinicsReport());
    Assumptions assumed;
    attachFile(clinicsReport(), assumed.attachments);
    const Diagnosis diagnosis =
        analyse(Interpretation(loadTrace(sharedFile("clinic/kernels.json.zst")), assumed)).diagnosis;
    std::string kinds;
    double gainNs = 0;
    for (const Finding& finding : diagnosis.findings) {
        kinds += fmt::format("{} {}; ", finding.kind, finding.line.value().number);
        gainNs += finding.stepSavingNs.value();
    }
    QCOMPARE(kinds, "atomics 30; bank_conflicts 21; uncoalesced 12; fp64 38; ");
    QVERIFY(std::abs(gainNs / (6.74e6 - 0.82e6) - 1) < 0.15); // The step as it is, and mended.
    QVERIFY(diagnosis.violations.empty());
}

void KernelInsideTest::aKernelNearItsRoofHasNoCause() {
    KernelProfile profile = profilesIn(*loadTrace(dataFile("protobuf/seed.ncu-rep"))).at(0);
    // Its samples land on line 3, which uses what line 2 loads.
    QCOMPARE(sampleLines(profile, LinePlacing::AsSampled).at(0).place.line, 3);
    QCOMPARE(findKernelCauses(profile).at(0).place.text(), "seed.cu:2");
    QCOMPARE(profile.advice, std::vector<std::string>{"Rule: See that."});
    profile.launch.computePercent = 75;
    QVERIFY(findKernelCauses(profile).empty());
}

void KernelInsideTest::aDamagedReportGivesWhatItHas() {
    const std::string seed = readFile(dataFile("protobuf/seed.ncu-rep"));
    const auto cut = loadTrace(scratchFile("cut.ncu-rep", seed + seed.substr(10, 100)));
    QCOMPARE(cut->gpuEvents.size(), 1U);
    QCOMPARE(cut->notes.at(0).kind, "cut_short");
    VERIFY_CONTAINS(errorOf([&] { loadTrace(scratchFile("early.ncu-rep", seed.substr(0, 500))); }),
                    "early.ncu-rep: this report of Nsight Compute is cut short or damaged before its first launch");

    std::mt19937 random(7); // NOLINT(cert-msc51-cpp): a property test is seeded.
    int opened = 0;
    for (int round = 0; round < 200; ++round) {
        std::string bytes = seed;
        for (int flip = 0; flip < 8; ++flip) bytes[random() % bytes.size()] = static_cast<char>(random());
        const std::string error =
            errorOf([&] { analyse(Interpretation(loadTrace(scratchFile("flipped.ncu-rep", bytes)))); });
        QVERIFY2(error.empty() || contains(error, "flipped.ncu-rep: "), error.c_str());
        opened += error.empty() ? 1 : 0;
    }
    QVERIFY(opened > 100);
}

void KernelInsideTest::profilesSurviveACutAndARun() {
    const Path report = dataFile("protobuf/seed.ncu-rep"), part = scratchPath("inside.json");
    const std::vector<KernelProfile> profiles = profilesIn(*loadTrace(report));
    VERIFY_CONTAINS(profiles.at(0).text.at({"/src/seed.cu", 2}), "in[threadIdx.x * 32]");
    QCOMPARE(runKernelscope({"cut", report, "--from-ms", "0", "-o", part}).exitCode, 0);
    QVERIFY(profilesIn(*loadTrace(part)) == profiles);
    QCOMPARE(runKernelscope({"cut", report, "--from-ms", "0", "--no-source", "-o", part}).exitCode, 0);
    QVERIFY(!contains(readFile(part), "threadIdx"));

    const Config config{.name = "only", .status = status::kOk, .samplesUs = {9}, .profiles = profiles};
    saveRun({.cases = {{.kernel = "seed", .configs = {config}}}}, scratchPath("sampled_run.json"));
    const Path file = scratchPath("sampled_run.json");
    QVERIFY(importRun(file).cases.at(0).configs.at(0).profiles == profiles);
    VERIFY_CONTAINS(runKernelscope({"lines", file, "--kernel", "seed"}).output, "`seed.cu:2` has uncoalesced");
}

void KernelInsideTest::occupancyFollowsTheGuide() {
    const auto describe = [](int capability, int threads, int registers, int sharedBytes) {
        const Occupancy found =
            occupancyOf(
                {.threads = threads, .registers = registers, .sharedBytes = sharedBytes, .capability = capability})
                .value();
        return fmt::format("{} {:.1f}% {}. {}", found.blocks, found.percent, found.limitName(), found.remedy);
    };
    QCOMPARE(describe(90, 1024, 16, 4096), "2 100.0% warps. ");
    // 65,536 registers hold 16 warps of 128, or 24 of 80.
    QCOMPARE(describe(90, 256, 128, 0),
             "2 25.0% registers. With at most 80 registers a thread, one more block would fit.");
    // Of 100 KiB, each block also needs one for the driver.
    QCOMPARE(describe(86, 128, 32, 60'000),
             "1 8.3% shared memory. With at most 50176 bytes of shared memory a block, one more block would fit.");
    QCOMPARE(describe(80, 32, 16, 0), "32 50.0% blocks. Blocks of at least 64 threads would lift it.");
    QVERIFY(!occupancyOf({.threads = 256, .registers = 32, .capability = 61}));
}

void KernelInsideTest::aLaunchAloneTellsItsTailWave() {
    const auto causesWith = [](std::int64_t blocks) {
        return findKernelCauses({.launch = {.blocks = blocks, .multiprocessors = 132}});
    };
    VERIFY_CONTAINS(causesWith(140).at(0).message(), "last wave fills only 8 of 132");
    QCOMPARE(causesWith(33).at(0).share.value(), 0.75);
    QVERIFY(causesWith(128).empty() && causesWith(1400).empty());
}

void KernelInsideTest::oneSteadyLaunchIsPickedOut() {
    // Each of three marked steps launches f<1> once, and then f<2> twice, of which the second is longer.
    std::string events;
    int timeUs = 0;
    for (int step = 0; step < 3; ++step) {
        events += fmt::format(
            R"({{"ph":"X","cat":"user_annotation","name":"ProfilerStep#{}","pid":1,"tid":1,"ts":{},"dur":300}},)", step,
            timeUs);
        for (const auto& [number, us] : {std::pair{1, 10}, {2, 10}, {2, 50}}) {
            events += fmt::format(
                R"re({{"ph":"X","cat":"cuda_runtime","name":"cudaLaunchKernel","pid":1,"tid":1,"ts":{0},"dur":2,"args":{{"correlation":{0}}}}},
                   {{"ph":"X","cat":"kernel","name":"void a::(anonymous namespace)::f<{1}>(b::c<int>)","pid":0,"tid":7,"ts":{0}.5,"dur":{2},
                     "args":{{"correlation":{0}}}}},)re",
                timeUs + 1, number, us);
            timeUs += 100;
        }
    }
    const Interpretation meaning(loadTrace(scratchFile("namesakes.json", '[' + events + "{}]")));
    const OneLaunch launch = steadyLaunchOf(meaning, meaning.trace().events.name[meaning.trace().gpuEvents[1].event]);
    QCOMPARE(launch.function, "f");
    QCOMPARE(launch.skipped, 2U);
}

#include "kernel_inside_test.moc"
