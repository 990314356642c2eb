#include "model/core/system/locations.h"
#include "model/core/text/json.h"
#include "model/core/text/pattern.h"
#include "tests/support/fixtures.h"

#include <QRegularExpression>

#include <set>

using namespace ks;
using namespace ks::testing;

class Shipping : public QObject {
    Q_OBJECT
private slots:
    void everyCommandHasHelpAnExampleAndAManual();
    void bashCompletesCommandsFlagsAndChoices();
    void controlBytesNeverReachTheTerminal();
    void aTerminalGetsColourUnlessItIsRefused();
    void aReportIsOneFileInWhichNamesStayText();
    void aReportHasATimelineAndTheSendersNote();
    void jsonSaysWhatWasCut();
    void theDoctorSaysWhatToMend();
    void cutRefusesWhatWouldLoseData();
    void theManualsCommandsRun();
    void anInstallationRunsWhereverItIsMoved();
    void aBundleBuildsWhatItLacks();
};

const bool isShippingRegistered = registerSuite<Shipping>();

namespace {

const std::string& kernelscope() {
    static const std::string path = programDirectory() / "kernelscope";
    return path;
}

std::vector<std::string> commandNames() {
    const std::string help = runKernelscope({"--help"}).output;
    std::vector<std::string> names;
    for (const std::string_view line : split(std::string_view(help).substr(help.find("Subcommands:")), '\n')) {
        const std::string name = Pattern(R"(^  ([a-z]+)  )").capture(line);
        if (!name.empty()) names.push_back(name);
    }
    return names;
}

/// With `name`, as JSON text, wherever a trace can name something.
Path traceNamed(const Path& file, const std::string& name) {
    std::string text = R"({"deviceProperties":[{"id":0,"name":"NAME"}],"traceEvents":[
        {"ph":"M","name":"process_name","pid":1,"args":{"name":"NAME"}},
        {"ph":"X","cat":"user_annotation","name":"ProfilerStep#1NAME","pid":1,"tid":1,"ts":0,"dur":1000},
        {"ph":"X","cat":"user_annotation","name":"NAME","pid":1,"tid":1,"ts":1,"dur":800},
        {"ph":"X","cat":"cpu_op","name":"NAME","pid":1,"tid":1,"ts":810,"dur":30},
        {"ph":"i","name":"[memory]","pid":1,"tid":1,"ts":812,"args":{"Device Type":1,"Device Id":0,"Addr":8,"Bytes":64,"Total Allocated":64}},
        {"ph":"X","cat":"cuda_runtime","name":"cudaLaunchKernel","pid":1,"tid":1,"ts":820,"dur":5,"args":{"correlation":1}},
        {"ph":"X","cat":"kernel","name":"NAME","pid":0,"tid":7,"ts":830,"dur":50,"args":{"correlation":1,"device":0}},
        {"ph":"E","name":"NAME","pid":1,"tid":2,"ts":5}]})";
    while (contains(text, "NAME")) text = replaced(text, "NAME", name);
    return scratchFile(file, text);
}

bool hasControlBytes(const std::string& text) {
    return QString::fromStdString(text).contains(QRegularExpression("[\\x00-\\x09\\x0b-\\x1f\\x7f-\\x9f]"));
}

} // namespace

void Shipping::everyCommandHasHelpAnExampleAndAManual() {
    QVERIFY(commandNames().size() >= 18);
    const std::string manual = runKernelscope({"manual"}).output;
    for (const std::string& name : commandNames()) {
        const ProgramResult help = runKernelscope({name, "--help"});
        QCOMPARE(help.exitCode, 0);
        VERIFY_CONTAINS(help.output.substr(help.output.find("Example:")), "kernelscope " + name);
        VERIFY_CONTAINS(manual, ".SS \\&" + name);
        if (name != "engine") VERIFY_CONTAINS(readFile(sourceFile("docs/commands.md")), "| `" + name);
    }
    for (const std::string program : {"kernelscope", "kernelscope-ui"})
        QCOMPARE(runProgram(program, {"--version"}).output, program + " " KERNELSCOPE_VERSION "\n");
}

void Shipping::bashCompletesCommandsFlagsAndChoices() {
    const auto complete = [](const std::string& line) {
        const std::string script = R"(source <("$0" completion bash); COMP_WORDS=(kernelscope )" + line +
                                   R"(); COMP_CWORD=$((${#COMP_WORDS[@]} - 1)); _kernelscope; echo -n ${COMPREPLY[*]})";
        return runProgram("/bin/bash", {"-c", script, kernelscope()}).output;
    };
    QCOMPARE(complete("re"), "report record");
    QCOMPARE(complete("diff --fa"), "--fail-above");
    QCOMPARE(complete("diff a b --gate ''"), "gpu wall");
    QCOMPARE(complete("tune ge"), "gemm");
    QCOMPARE(complete("tune gemm -o ge"), ""); // Left to the shell, which offers files.
}

void Shipping::controlBytesNeverReachTheTerminal() {
    const std::string hostile = R"(a\u001b]0;x\u0007\r\u009b2J)";
    const std::string trace = traceNamed("escapes/0\x1b[2J.json", hostile),
                      other = traceNamed("escapes/1.json", hostile + 'b');
    const std::string run =
        scratchFile("escapes.csv", "kernel,B\x1b[1m,time (us)\nk\x1b[2J,x\a,3\nk\x1b[2J,y,fail\x1b[H\n");
    const std::vector<std::string> commands[] = {{"summary", trace},
                                                 {"summary", trace, "--csv"},
                                                 {"summary", scratchPath("escapes")},
                                                 {"summary", trace, "--inductor", "--runs", "1", "--wall-ms", "1"},
                                                 {"summary", trace, "--step", "9"},
                                                 {"kernels", trace},
                                                 {"kernels", trace, "--csv"},
                                                 {"kernels", trace, "--group-by", "operator"},
                                                 {"slices", trace},
                                                 {"operators", trace},
                                                 {"memory", trace},
                                                 {"diff", trace, other},
                                                 {"diff", trace, other, "--markdown"},
                                                 {"compare", run},
                                                 {"compare", run, run, "--lists", "2"},
                                                 {"compare", run, run, "--markdown"}};
    for (const auto& command : commands) {
        const ProgramResult result = runKernelscope(command);
        QVERIFY2(result.exitCode == (command.back() == "9" ? 2 : 0), result.errors.c_str());
        QVERIFY2(!hasControlBytes(result.output + result.errors),
                 printable(result.output + result.errors, "\n").c_str());
    }
}

void Shipping::aTerminalGetsColourUnlessItIsRefused() {
    const auto onTerminal = [](const char* setting) {
        const std::string command =
            fmt::format("'{}' kernels '{}' 2>/dev/null", kernelscope(), sampleFile("block_before.json.gz").string());
        return runProgram("/usr/bin/env", {"TERM=xterm", setting, "script", "-qec", command, "/dev/null"}).output;
    };
    QVERIFY(contains(onTerminal("NO_COLOR="), "\x1b["));
    const std::string plain = onTerminal("NO_COLOR=1");
    QVERIFY(contains(plain, "% of peak") && !contains(plain, "\x1b["));
}

void Shipping::aReportIsOneFileInWhichNamesStayText() {
    const std::string markup = R"(<img src=x>\"><script>`<img src=y>`)", output = scratchPath("report.html");
    const std::string trace = traceNamed("markup/<img src=z>.json", markup),
                      other = traceNamed("markup/1.json", markup + 'b');
    const std::string run = scratchFile("<img src=r>.csv", "kernel,<img src=p>,time (us)\n<img src=k>,<img src=v>,3\n");
    const std::vector<std::string> inputs[] = {{trace}, {trace, other}, {scratchPath("markup")}, {run}, {run, run}};
    for (std::vector<std::string> arguments : inputs) {
        arguments.insert(arguments.begin(), {"report", "-o", output});
        QCOMPARE(runKernelscope(arguments).errors, "");
        const std::string html = readFile(output);
        QVERIFY(html.ends_with("</html>\n") && contains(html, "&#60;img src="));
        QCOMPARE(Pattern(R"((<img|<script|<link|<iframe|href=|url\(|@import))").capture(html), "");
    }
    runKernelscope({"report", dataFile("quirks/categories_2021.json"), "-o", output});
    VERIFY_CONTAINS(readFile(output), "GPU time</span><b>141 µs</b>");
    QCOMPARE(runKernelscope({"report", trace, "-o", trace}).exitCode, 2);
    QCOMPARE(runKernelscope({"report", dataFile("quirks/empty.json"), "-o", output}).exitCode, 2);
    VERIFY_CONTAINS(readFile(output), "141 µs");
}

void Shipping::aReportHasATimelineAndTheSendersNote() {
    // The GPU works for the first quarter of a millisecond, and again for the last.
    const Path trace = scratchFile("halves.json", R"([
        {"ph":"X","cat":"kernel","name":"sgemm","pid":0,"tid":7,"ts":0,"dur":250},
        {"ph":"X","cat":"kernel","name":"softmax","pid":0,"tid":7,"ts":750,"dur":250}])");
    QCOMPARE(
        runKernelscope({"report", trace, "-o", scratchPath("noted.html"), "--note", "Look <here>\nand there"}).errors,
        "");
    const std::string html = readFile(scratchPath("noted.html"));
    VERIFY_CONTAINS(html, "<p>Look &#60;here&#62;</p>\n<p>and there</p>");
    VERIFY_CONTAINS(html,
                    R"(width:25.000%;background:#4c8dff" title="Matrix product"></span><span style="width:50.000%" )");
    QVERIFY(html.find("<h2>Kernels") < html.find("<h2>Steps"));
}

void Shipping::jsonSaysWhatWasCut() {
    const std::string trace = sampleFile("four_streams.json.gz");
    const auto cutOf = [](const std::vector<std::string>& arguments) {
        const Json json = Json::parse(runKernelscope(arguments).output);
        return fmt::format("{} {}", json["truncated"].dump(), json["cut"].dump());
    };
    QCOMPARE(cutOf({"kernels", trace, "--json"}), "false []");
    const std::size_t kernels = runKernelscope({"kernels", trace, "--json"}).json()["kernels"].items().size();
    for (const char* option : {"--top", "--max-items"}) {
        QCOMPARE(runKernelscope({"kernels", trace, "--json", option, "2"}).json()["kernels"].items().size(), 2U);
        QCOMPARE(cutOf({"kernels", trace, "--json", option, "2"}),
                 fmt::format(R"(true [{{"path":"kernels","shown":2,"total":{}}}])", kernels));
    }
    const std::string query = "SELECT 1, 2, 3, 4, 5, 6, 7, 8, 9, printf('%.1200c', 'x') FROM launches";
    QCOMPARE(cutOf({"sql", trace, query, "--json", "--limit", "3"}),
             R"(true [{"path":"rows","shown":3,"total":null}])");
    QCOMPARE(cutOf({"sql", trace, query, "--json", "--max-items", "1"}),
             R"-(true [{"path":"rows","shown":1,"total":324},{"path":"rows (text)","shown":1000,"total":1200}])-");
    const JsonNode bounded = runKernelscope({"sql", trace, query, "--json", "--max-items", "1"}).json();
    QCOMPARE(bounded["columns"].items().size() + bounded["rows"].items().at(0).items().size(), 20U);
    VERIFY_CONTAINS(cutOf({"compare", sampleFile("gemm_new.json"), "--json", "--max-items", "1"}),
                    R"("path":"runs.cases","shown":1,"total":6)");
    QCOMPARE(runKernelscope({"kernels", trace, "--max-items", "2"}).exitCode, 2);
}

void Shipping::theDoctorSaysWhatToMend() {
    const auto checkOf = [](const char* name, const std::string& python) {
        const ProgramResult result = runProgram(
            "/usr/bin/env", {"CUDA_VISIBLE_DEVICES=-1", kernelscope(), "doctor", "--json", "--python", python});
        for (const JsonNode& check : result.json()["checks"].items()) {
            if (check["name"].text() == name)
                return fmt::format("{}: {}; {}", check["works"].boolean(), check["found"].text(),
                                   check.textOr("remedy"));
        }
        return result.errors;
    };
    VERIFY_CONTAINS(checkOf("Python", "python3"), "true: 3.");
    VERIFY_CONTAINS(checkOf("Driver", "python3"), "--launcher");
    VERIFY_CONTAINS(checkOf("Counters", "python3"), "Mend the driver first.");
    VERIFY_CONTAINS(checkOf("Python", "no-such-python"), "false: no-such-python");
    const Path old = scratchFile("old/python", "#!/bin/sh\nprintf '\\0/opt\\0%s' '3.9.18 (main)'");
    std::filesystem::permissions(old, std::filesystem::perms::owner_all);
    VERIFY_CONTAINS(checkOf("Python", old), "false: the stacks of Python 3.9.18 cannot be read; Use the usual build");
}

void Shipping::theManualsCommandsRun() {
    std::size_t count = 0;
    std::set<std::string> outputs;
    for (const auto& page : std::filesystem::recursive_directory_iterator(sourceFile("docs"))) {
        const std::string text = page.path().extension() == ".md" ? readFile(page.path()) : "";
        for (const std::string_view line : split(text, '\n')) {
            if (!line.starts_with("kernelscope ") || !contains(line, " resources/samples/")) continue;
            std::vector<std::string> words = splitWords(line.substr(line.find(' ')));
            for (std::size_t i = 1; i < words.size(); ++i) {
                if (words[i].starts_with("resources/")) words[i] = sourceFile(words[i]);
                if (words[i - 1] == "-o") outputs.insert(words[i]);
                if (outputs.contains(words[i])) words[i] = scratchPath(words[i]);
            }
            QVERIFY2(runKernelscope(words).exitCode == 0, std::string(line).c_str());
            ++count;
        }
    }
    QVERIFY(count >= 15);
}

void Shipping::cutRefusesWhatWouldLoseData() {
    const std::string original = readFile(dataFile("quirks/categories_2021.json"));
    const std::string trace = scratchFile("whole.json", original), part = scratchPath("part.json.zst");
    VERIFY_CONTAINS(runKernelscope({"cut", trace, "-o", trace, "--to-ms", "0.1"}).errors, "is an input");
    VERIFY_CONTAINS(runKernelscope({"cut", trace, "-o", part, "--from-ms", "9000"}).errors,
                    "has no event in that range");
    QCOMPARE(readFile(trace), original);
    QCOMPARE(runKernelscope({"cut", trace, "-o", part, "--from-ms", "0"}).exitCode, 0);
    QCOMPARE(runKernelscope({"summary", part, "--json"}).json()["gpu"]["time_us"].number(), 141);
}

void Shipping::anInstallationRunsWhereverItIsMoved() {
    const Path first = scratchPath("prefix"), moved = scratchPath("moved here");
    for (const char* component : {"command", "window", "runtime"}) {
        QCOMPARE(runProgram("/usr/bin/env", {"cmake", "--install", programDirectory().parent_path(), "--prefix", first,
                                             "--component", component})
                     .exitCode,
                 0);
    }
    std::filesystem::rename(first, moved);
    const Path program = moved / "bin/kernelscope", sample = moved / "share/kernelscope/samples/four_streams.json.gz";
    QCOMPARE(runProgram(program, {"summary", sample, "--json"}).json()["gpu"]["events"].integer(), 324);
    QCOMPARE(runProgram(program, {"tune", "gemm", "--backend", "cpu", "--configs", "new"}).exitCode, 0);
    QCOMPARE(runProgram(moved / "bin/kernelscope-ui", {sample, "--screenshot", scratchPath("installed.png")}).exitCode,
             0);
    const std::string libraries = runProgram("/usr/bin/ldd", {program}).output;
    VERIFY_CONTAINS(libraries, "moved here/bin/../lib/kernelscope/libre2");
    QVERIFY(!contains(libraries, "libQt"));
    for (const char* file : {"applications/kernelscope.desktop", "icons/hicolor/scalable/apps/kernelscope.svg",
                             "man/man1/kernelscope.1.gz", "kernelscope/python/startup/sitecustomize.py",
                             "bash-completion/completions/kernelscope"})
        QVERIFY2(std::filesystem::exists(moved / "share" / file), file);
}

void Shipping::aBundleBuildsWhatItLacks() {
    // A stand-in for CMake, which can install the manual only once it has been told to build it.
    const Path cmake = scratchFile("bundling/cmake", R"(#!/bin/sh
        case "$*" in *--build*manual_and_completions*) touch "$0.manual";; --install*) test -e "$0.manual";; esac)");
    std::filesystem::permissions(cmake, std::filesystem::perms::owner_all);
    const std::string path = "PATH=" + cmake.parent_path().string() + ':' + environment("PATH");
    QCOMPARE(runProgram("/usr/bin/env", {path, sourceFile("scripts/bundle"), scratchPath("bundle")}).exitCode, 0);
}

#include "shipping_test.moc"
