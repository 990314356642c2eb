#include "model/core/text/json.h"
#include "model/core/text/text.h"
#include "model/io/loading.h"
#include "model/trace/stacks.h"
#include "profiler/record/code_description.h"
#include "profiler/record/native_symbols.h"
#include "tests/support/fixtures.h"

using namespace ks;
using namespace ks::testing;
namespace fs = std::filesystem;

class CodeDescription : public QObject {
    Q_OBJECT
private slots:
    void aTraceHoldsOnlyTheSourceThatIsAllowed();
    void aNativeAddressGetsItsInlinedLines();
    void nativeSamplesHaveTheLineOfTheirCall();
};

namespace {

const bool isCodeDescriptionRegistered = registerSuite<CodeDescription>();

/// Of one process with these frames, whose only kernel was launched from frame 1.
std::shared_ptr<const Trace> recordingOf(const std::string& frames, HeldSource held, fs::file_time_type started) {
    const Path parts = scratchPath("described.parts"), trace = scratchPath("described.json");
    fs::create_directories(parts);
    writeAtomically(parts / "frames-0.json", frames);
    writeAtomically(parts / "part-0.json",
                    R"({"ph":"X","cat":"kernel","name":"k","pid":0,"tid":7,"ts":1,"dur":1,"args":{"stack":1}})");
    describeCode(parts, held, started);
    mergeParts(parts, trace, {{"program"}});
    return loadTrace(trace);
}

} // namespace

void CodeDescription::aTraceHoldsOnlyTheSourceThatIsAllowed() {
    const Path file = scratchFile("private.py", "KEY = 'secret'\nrun()\n");
    const std::string frames = fmt::format("[1,0,\"{}\",\"<module>\",2]\n[2,1,\"cut sho", file.string());
    const auto linesOf = [&](HeldSource held, fs::file_time_type started) {
        const auto trace = recordingOf(frames, held, started);
        std::string text = fmt::format("{} hash;", trace->rows<SourceFile>().size());
        for (const SourceLine& row : trace->rows<SourceLine>()) text += fmt::format("{};", trace->strings[row.text]);
        return text;
    };
    const fs::file_time_type written = fs::last_write_time(file);
    QCOMPARE(linesOf(HeldSource::None, written), "1 hash;");
    QCOMPARE(linesOf(HeldSource::Lines, written), "1 hash;run();");
    QCOMPARE(linesOf(HeldSource::Files, written), "1 hash;KEY = 'secret';run();");
    QCOMPARE(linesOf(HeldSource::Files, written - std::chrono::seconds(1)), "0 hash;"); // It was edited meanwhile.
}

void CodeDescription::aNativeAddressGetsItsInlinedLines() {
    const Path source = scratchFile("native.cpp", R"(#include <cstdio>
extern char __executable_start;
[[gnu::noinline]] void launch() { std::printf("%#lx", (char*)__builtin_return_address(0) - 1 - &__executable_start); }
[[gnu::always_inline]] inline void step() {
    launch();
}
int main() {
    step();
}
)");
    const std::string program = scratchPath("native");
    QCOMPARE(runProgram("/usr/bin/g++", {"-O2", "-g", "-pie", "-fPIE", source, "-o", program}).exitCode, 0);
    const auto trace = recordingOf(fmt::format(R"([1,0,"{}","{}",0])", program, runProgram(program, {}).output),
                                   HeldSource::Lines, fs::last_write_time(source));
    const Stacks stacks(*trace);
    std::string text;
    for (FrameIndex frame = stacks.of(trace->gpuEvents.at(0)); frame != 0; frame = stacks.frames[frame].caller) {
        const ProgramLine& line = stacks.usersLineOf(frame);
        text += fmt::format("{} {}{};", line.place(), line.function, line.text);
    }
    QCOMPARE(text, "native.cpp:5 step    launch();;native.cpp:8 main    step();;");
}

void CodeDescription::nativeSamplesHaveTheLineOfTheirCall() {
    const Path source = sourceFile("tests/stacks/native_phases.cpp");
    const std::string text = readFile(source), program = scratchPath("phases");
    const auto lineMarked = [&](const std::string& mark) {
        return 1 + static_cast<int>(std::ranges::count(text.substr(0, text.find("// " + mark)), '\n'));
    };
    for (const char* level : {"-O0", "-O2"}) {
        QCOMPARE(runProgram("/usr/bin/g++", {level, "-g", source, STACK_PROBE, "-o", program}).errors, "");
        NativeSymbols symbols;
        std::map<int, int> lineOfFrame{{0, 0}};
        std::vector<int> found;
        for (const std::string output = runProgram(program, {}).output;
             const std::string_view phase : split(trimmed(output), '\n')) {
            const Json taken = Json::parse(phase);
            for (const Json& frame : taken["frames"]) {
                int line = lineOfFrame.at(frame[1]);
                for (const CodePlace& place :
                     symbols.placesAt(frame[2], std::stoull(frame[3].get<std::string>(), nullptr, 16)))
                    line = place.file == source ? place.line : line;
                lineOfFrame[frame[0]] = line;
            }
            std::map<int, double> nsByLine;
            for (const Json& sample : taken["samples"]) {
                if (sample[3] != kWaitingForCore) nsByLine[lineOfFrame.at(sample[2])] += sample[0].get<double>();
            }
            QVERIFY(!nsByLine.empty());
            found.push_back(
                std::ranges::max_element(nsByLine, {}, [](const auto& entry) { return entry.second; })->first);
        }
        // A function that computes by itself is not taken to be in the call that it made last.
        QCOMPARE(found, (std::vector{lineMarked("Sleeps"), lineMarked("Sorts"), lineMarked("Reads"), 0}));
    }
}

#include "code_description_test.moc"
