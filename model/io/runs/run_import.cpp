#include "model/io/runs/run_import.h"

#include "model/core/byte_source.h"
#include "model/core/pattern.h"
#include "model/core/text.h"
#include "model/io/runs/run_file.h"
#include "model/io/runs/run_importers.h"

#include <algorithm>
#include <utility>

namespace ks {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kHeadBytes = 1 << 18;
constexpr std::size_t kLargestFile = 2'000'000'000;

struct Importer {
    Pattern mark;
    bool isLog; ///< Its mark may be anywhere; a JSON file's is near the start.
    Run (*read)(const ImportInput&);
};

const Importer* importerFor(std::string_view text) {
    static const Importer importers[] = {
        {Pattern(R"re("configs_timings"\s*:)re"), false, importTritonCache},
        {Pattern(R"re("tune_params_keys"\s*:)re"), false, importKernelTuner},
        {Pattern(R"re((?s)"results"\s*:.*"configuration"\s*:)re"), false, importT4},
        {Pattern(R"re((?s)"benchmarks"\s*:.*"(states|axes)"\s*:)re"), false, importNvbench},
        {Pattern(R"re("configs_hash"\s*:)re"), false, importInductorBestConfig},
        {Pattern(R"re(^\s*\[\s*\{\s*"(invoke|\(\d[^"]*)"\s*:)re"), false, importInductorProducts},
        {Pattern(R"(AUTOTUNE [\w.:]+\()"), true, importInductorLog},
        {Pattern(R"(Triton autotuning for function)"), true, importTritonLog},
        {Pattern(R"((\d|inf)ms\s+[\d.]+ GB\s+[\d.]+GB/s)"), true, importInductorKernels}};
    const std::string_view head = text.substr(0, kHeadBytes), start = trimmed(head).substr(0, 1);
    const auto* found = std::ranges::find_if(importers, [&](const Importer& importer) {
        return importer.isLog ? importer.mark.foundIn(text)
                              : (start == "{" || start == "[") && importer.mark.foundIn(head);
    });
    return found != std::end(importers) ? found : nullptr;
}

bool isOurs(std::string_view head) {
    return contains(head, "\"kernelscope-run\"") || contains(head, "\"tied_with_best\"");
}

Run importFile(const Path& path, const ImportChoices& choices) {
    const std::string text = readText(path, kLargestFile);
    if (trimmed(text).empty()) throw Error("{}: the file is empty", path.string());
    if (auto run = importRunText(text, path, choices)) return std::move(*run);
    throw Error("{}: not a benchmark run. Expected what `kernelscope bench -o` writes, the output of Triton, Inductor, "
                "Kernel Tuner "
                "or NVBench, or a CSV whose header names a time column, such as time_ms",
                path.string());
}

Run importDirectory(const Path& directory, const ImportChoices& choices) {
    Run all;
    std::vector<std::string> failures;
    for (const Path& file : runFilesIn(directory)) {
        try {
            Run part = importFile(file, choices);
            std::vector<Case> cases = std::exchange(part.cases, {});
            if (all.cases.empty()) all = part;
            for (const auto member : {&Run::tool, &Run::device, &Run::timing}) {
                if (!contains(all.*member, part.*member))
                    all.*member += ((all.*member).empty() ? "" : " and ") + part.*member;
            }
            for (const std::string& warning : part.warnings) {
                if (std::ranges::count(all.warnings, warning) == 0) all.warnings.push_back(warning);
            }
            std::ranges::move(cases, std::back_inserter(all.cases));
        } catch (const Ambiguity&) {
            throw;
        } catch (const Error& error) {
            failures.emplace_back(error.what());
        }
    }
    if (all.cases.empty())
        throw Error("{}", failures.empty() ? directory.string() +
                                                 ": this directory has no *.autotune.json, *.best_config or run file"
                                           : failures.front());
    for (const std::string& failure : failures) all.warnings.push_back("Left out: " + failure);
    return all;
}

} // namespace

std::optional<Run> importRunText(const std::string& text, const Path& name, const ImportChoices& choices) {
    const std::string_view head = std::string_view(text).substr(0, kHeadBytes);
    if (isOurs(head)) return readRunDocument(JsonNode::parse(text, name));
    const Importer* importer = importerFor(text);
    if (importer == nullptr && !isTimingCsv(head)) return std::nullopt;
    Run run = (importer != nullptr ? importer->read : importTimingCsv)({text, name, choices});
    std::erase_if(run.cases, [](const Case& benchCase) { return benchCase.configs.empty(); });
    if (run.cases.empty()) throw Error("{}: has no results (read as {})", name.string(), run.tool);
    return run;
}

Run importRun(const Path& path, const ImportChoices& choices) {
    std::error_code ignored;
    Run run = fs::is_directory(path, ignored) ? importDirectory(path, choices) : importFile(path, choices);
    run.source = path.has_filename() ? path : path.parent_path();
    return run;
}

bool isRunFile(const Path& path) try {
    constexpr std::size_t kMostSearchedBytes = 64'000'000;
    static const Pattern startsAsJson(R"(^\s*(\{\s*"|\[\s*\{))"),
        isProfile(R"re((?i)"traceEvents"|"ph"\s*:|strm|accelerator core|"?Process ID)re");
    const auto source = textSource(fileSource(path));
    const std::string head(source->peek(kHeadBytes));
    if (isOurs(head) || importerFor(head) != nullptr) return !contains(head, "\"traceEvents\"");
    if (isProfile.foundIn(head.substr(0, 1 << 14)) || startsAsJson.foundIn(head)) return false;
    return isTimingCsv(head) || importerFor(source->peek(kMostSearchedBytes)) != nullptr;
} catch (const Error&) {
    return false;
}

std::vector<Path> runFilesIn(const Path& directory) {
    std::vector<Path> cached, direct;
    std::error_code error;
    for (fs::recursive_directory_iterator at(directory, fs::directory_options::skip_permission_denied, error), end;
         at != end; at.increment(error)) {
        const std::string name = at->path().filename();
        if (!at->is_regular_file(error)) continue;
        if (name.ends_with(".autotune.json") || name.ends_with(".best_config"))
            cached.push_back(at->path());
        else if (at.depth() == 0)
            direct.push_back(at->path());
    }
    if (cached.empty()) std::ranges::copy_if(direct, std::back_inserter(cached), isRunFile);
    std::ranges::sort(cached);
    return cached;
}

} // namespace ks
