#include "model/analysis/inside/kernel_inside.h"
#include "model/analysis/inside/kernel_lines.h"
#include "model/io/cubin/cubin.h"
#include "model/io/loading.h"
#include "model/kernel/sass.h"
#include "model/trace/profile_rows.h"
#include "profiler/cuda/cuda_backend.h"
#include "profiler/record/code_description.h"
#include "profiler/record/part_format.h"
#include "tests/support/fixtures.h"

using namespace ks;
using namespace ks::testing;

class Stalls : public QObject {
    Q_OBJECT
private slots:
    void initTestCase();
    void aBinaryTellsItsSpillsAndItsDoubles();
    void aSubroutineLeadsToTheLineThatCalledIt();
    void aRecordingKeepsItsSteadyRound();
};
const bool isStallsRegistered = registerSuite<Stalls>();

namespace {

constexpr const char* kArchitectures[] = {"sm_75", "sm_80", "sm_89", "sm_90"};

std::string cubinFor(const char* architecture) {
    return compileCuda({.source = R"(#line 1 "/home/a/mine.cu"
        extern "C" __global__ void other(float* out) { out[0] = 1; }
        extern "C" __global__ void mine(float* out, int* at) {
            float table[64];
            for (int i = 0; i < 64; ++i) table[at[i]] = 0;
            const float x = table[at[64]];
            out[0] = pow(x + 0.0, 2.2);
            atomicAdd(at, at[1]);
        })",
                        .options = {"-lineinfo"}},
                       architecture);
}

KernelProfile profileFor(const char* architecture) {
    KernelProfile profile;
    Cubin(cubinFor(architecture)).describe("mine", profile);
    return profile;
}

} // namespace

void Stalls::initTestCase() {
    const std::string unavailable = errorOf([] { cubinFor("sm_90"); });
    if (contains(unavailable, "toolkit")) QSKIP(unavailable.c_str());
    QCOMPARE(unavailable, "");
}

void Stalls::aBinaryTellsItsSpillsAndItsDoubles() {
    for (const char* architecture : kArchitectures) {
        const KernelProfile profile = profileFor(architecture);
        QCOMPARE(fmt::format("sm_{}", profile.architecture), architecture);
        std::string causes;
        for (const KernelCause& cause : findKernelCauses(profile)) {
            causes += fmt::format("{} {}; ", nameOf(cause.kind), cause.place.text());
            QVERIFY(!cause.share);
        }
        QCOMPARE(causes, "local_memory mine.cu:4; fp64 mine.cu:6; ");
    }
}

void Stalls::aSubroutineLeadsToTheLineThatCalledIt() {
    for (const char* architecture : kArchitectures) {
        const KernelProfile profile = profileFor(architecture);
        const std::vector<SampledLine> rows = sampleInstructions(profile);
        std::set<int> ofRoutines, ofAtomics;
        for (std::size_t i = 0; i < rows.size(); ++i) {
            if (contains(profile.ownerOf(i * kInstructionBytes).routine, "pow")) ofRoutines.insert(rows[i].place.line);
            if (rows[i].text == "RED") ofAtomics.insert(rows[i].place.line);
        }
        QCOMPARE(ofRoutines, std::set{6});
        QCOMPARE(ofAtomics, std::set{7});
    }
}

void Stalls::aRecordingKeepsItsSteadyRound() {
    const Path parts = scratchPath("stalls.parts"), trace = scratchPath("stalls.json");
    std::filesystem::create_directories(parts);
    writeAtomically(parts / part::binaryFile(11), cubinFor("sm_80"));
    writeAtomically(parts / part::binaryFile(22), cubinFor("sm_90"));
    // Binary 11 was tried for long while the program started. The last line was cut short by a kill.
    writeAtomically(parts / "stalls-1.tsv", "other\nmine\n"
                                            "mine\t0\t11\t0\tsmsp__pcsamp_warps_issue_stalled_wait\t90000\n"
                                            "mine\t1\t22\t16\tsmsp__pcsamp_warps_issue_stalled_wait\t5000\n"
                                            "mine\t1\t22\t16\tsmsp__pcsamp_warps_issue_stalled_wait_not_issued\t4000\n"
                                            "mine\t1\t22\t32\tsmsp__pcsamp_warps_issue_stalled_wait\t7");
    writeAtomically(parts / "part-0.json", R"({"ph":"X","cat":"kernel","name":"mine","pid":0,"tid":7,"ts":1,"dur":1})");
    describeCode(parts, HeldSource::Lines, {});
    mergeParts(parts, trace, {{"program"}});
    const std::vector<KernelProfile> profiles = profilesIn(*loadTrace(trace));
    QCOMPARE(profiles.size(), 2U);
    QCOMPARE(profiles[0].architecture, 90);
    QCOMPARE(profiles[0].sampleCount(), 5000);
    QCOMPARE(profiles[0].idleSamples, 4000);
    QCOMPARE(profiles[0].code, profileFor("sm_90").code);
    QCOMPARE(profiles[1].source, "its binary");
}

#include "stalls_test.moc"

#include <set>
