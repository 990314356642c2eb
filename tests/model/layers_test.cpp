#include "model/core/text/pattern.h"
#include "tests/support/fixtures.h"

using namespace ks;
using namespace ks::testing;

class Layers : public QObject {
    Q_OBJECT
private slots:
    void noFileIncludesALayerAboveIt();
    void aWrongIncludeIsCaught();
    void noTwoTypesShareAName();
    void analysisKnowsNoProfilersWords();
};

const bool isLayersRegistered = registerSuite<Layers>();

namespace {

/// docs/architecture.md, as what each directory may include beside itself, model/core and model/columns.
const std::map<std::string, std::string>& allowed() {
    static const std::string data = "model/(kernel|trace|run|workload)/",
                             understood = data + "|model/(interpretation|analysis)",
                             model = understood + "|model/(cache|io|query|report|documents)";
    static const std::map<std::string, std::string> layers = {
        {"model/core", ""},
        {"model/columns", ""},
        {"model/kernel", ""},
        {"model/trace", "model/kernel"},
        {"model/cache", "model/trace"},
        {"model/run", "model/kernel"},
        {"model/workload", "model/run"},
        {"model/io", data + "|model/cache"},
        {"model/interpretation", data},
        {"model/analysis", understood},
        {"model/query", understood},
        {"model/report", understood + "|model/query|model/io/runs/run_json"},
        {"model/documents", understood + "|model/(cache|io|query)"},
        {"model/qt", model + "|Q"},
        {"profiler/engine", model},
        {"profiler/cpu", model + "|profiler/engine|profiler/process/subprocess"},
        {"profiler/cuda", model + "|profiler/engine|cuda|cupti|nvrtc|nvml|cublas"},
        {"profiler/process", model + "|profiler/"},
        {"profiler/record", model + "|profiler/|cuda|cupti"},
        {"profiler/stacks", "model/trace/tables"},
        {"profiler/watch", model + "|profiler/"},
        {"profiler/export", model + "|profiler/"},
        {"profiler/optimize", model + "|profiler/"},
        {"widgets/common", "model/|Q"},
        {"widgets/tables", "model/|Q|widgets/common"},
        {"widgets/charts", "model/|Q|widgets/common|qcustomplot"},
        {"widgets/timeline", "model/|Q|widgets/common"},
        {"widgets/pages", "model/|Q|widgets/"},
        {"app/cli", model + "|profiler/(engine|process|record|watch|export|optimize)|CLI"},
        {"app/gui", "model/|Q|widgets/|profiler/(engine|process|record|watch|optimize)"}};
    return layers;
}

std::string wrongIncludes(const std::string& file, std::string_view text) {
    static const Pattern layerOf("^([a-z]+/[a-z]+)/"), includeOf(R"(^\s*#\s*include\s*["<]([^">]+))"),
        governed(R"(^(model/|profiler/|widgets/|app/|tests/|\.\.|Q|qcustomplot|CLI|cuda|cupti|nvrtc|nvml|cublas))");
    const std::string layer = layerOf.capture(file);
    if (!allowed().contains(layer)) return file + " is in no layer\n";
    const std::string& others = allowed().at(layer);
    const Pattern permitted("^(model/core|model/columns|" + layer + (others.empty() ? "" : '|' + others) + ')');
    std::string wrong;
    for (const std::string_view line : split(text, '\n')) {
        const std::string header = includeOf.capture(line);
        if (governed.foundIn(header) && !permitted.foundIn(header))
            wrong += fmt::format("{} includes {}\n", file, header);
    }
    return wrong;
}

/// By their paths from the repository's root.
std::map<std::string, std::string> sources() {
    std::map<std::string, std::string> texts;
    for (const char* top : {"model", "profiler", "widgets", "app"}) {
        for (const auto& entry : std::filesystem::recursive_directory_iterator(sourceFile(top))) {
            if (entry.path().extension() == ".cpp" || entry.path().extension() == ".h")
                texts[top / entry.path().lexically_relative(sourceFile(top))] = readFile(entry.path());
        }
    }
    return texts;
}

} // namespace

void Layers::noFileIncludesALayerAboveIt() {
    std::string wrong;
    const auto files = sources();
    for (const auto& [file, text] : files) wrong += wrongIncludes(file, text);
    QVERIFY(files.size() > 300);
    QVERIFY2(wrong.empty(), wrong.c_str());
}

void Layers::aWrongIncludeIsCaught() {
    QCOMPARE(wrongIncludes("model/io/a.cpp", "#include <vector>\n#include <QString>"),
             "model/io/a.cpp includes QString\n");
    QVERIFY(!wrongIncludes("widgets/pages/a.h", "#include \"profiler/engine/engine.h\"").empty());
    QVERIFY(!wrongIncludes("profiler/engine/a.h", "#include \"profiler/cuda/driver.h\"").empty());
    QVERIFY(!wrongIncludes("model/trace/a.h", "#include \"../qt/job.h\"").empty());
    QVERIFY(!wrongIncludes("model/new/a.h", "").empty());
    QVERIFY(!wrongIncludes("model/io/a.h", "#include \"model/analysis/filter.h\"").empty());
    QVERIFY(!wrongIncludes("model/analysis/a.h", "#include \"model/io/registry.h\"").empty());
}

// The linker would give both the same constructor, and say nothing.
void Layers::noTwoTypesShareAName() {
    const Pattern definition(R"(^(?:struct|class|enum class) (\w+)(?: final)?(?: : [^;{]*)? \{)");
    std::map<std::string, std::string> fileOf;
    for (const auto& [file, text] : sources()) {
        if (!file.ends_with(".h")) continue;
        for (const std::string_view line : split(text, '\n')) {
            const std::string type = definition.capture(line);
            QVERIFY2(type.empty() || fileOf.try_emplace(type, file).second,
                     fmt::format("{} and {} define {}", fileOf[type], file, type).c_str());
        }
    }
    QCOMPARE(fileOf.at("Trace"), "model/trace/trace.h");
}

void Layers::analysisKnowsNoProfilersWords() {
    const Pattern word(
        R"re("[^"\n]*(ProfilerStep|aten::|autograd::|nn\.Module|## Call|\[memory|Input Dims|cuda[A-Z]|hip[A-Z]|GraphLaunch|[HD]to[HD]|enumerate\()[^"\n]*"|(origin\.name ==))re");
    for (const char* folder : {"model/analysis", "model/report"}) {
        for (const auto& entry : std::filesystem::recursive_directory_iterator(sourceFile(folder))) {
            if (entry.is_regular_file()) QVERIFY2(!word.foundIn(readFile(entry.path())), entry.path().c_str());
        }
    }
    QVERIFY(word.foundIn(readFile(sourceFile("model/trace/vocabulary.cpp"))));
}

#include "layers_test.moc"
