#include "profiler/export/exporting.h"

#include "model/analysis/kernels/kernel_ranking.h"
#include "model/core/system/locations.h"
#include "model/core/system/output_guard.h"
#include "model/core/text/text.h"
#include "model/core/text/units.h"
#include "model/io/loading.h"
#include "model/io/runs/run_file.h"
#include "model/io/runs/run_json.h"
#include "model/io/workloads/workload_reader.h"
#include "profiler/export/exported_files.h"
#include "profiler/record/python_hooks.h"

#include <algorithm>
#include <set>

namespace ks {
namespace {

namespace fs = std::filesystem;

Path requireDestination(const Path& directory) {
    createDirectories(directory);
    if (holdsExport(directory)) return directory;
    for (const char* entry : {"kernels", "data", "workload.json"}) {
        if (fs::exists(directory / entry))
            throw Error("{}: already has a {} that no export wrote; choose another directory", directory.string(),
                        entry);
    }
    return directory;
}

/// The last whole pass of the order: from just after one of its last launches to the next.
std::optional<TimeRange> lastPass(const Trace& trace, const std::set<std::string, std::less<>>& exported,
                                  std::size_t launches) {
    std::vector<std::int64_t> endsNs;
    for (const GpuEvent& gpu : trace.gpuEvents) {
        if (exported.contains(trace.nameOf(gpu.event))) endsNs.push_back(trace.events.endNs(gpu.event));
    }
    if (launches == 0 || endsNs.size() < 2 * launches) return std::nullopt;
    return TimeRange{endsNs[endsNs.size() - 1 - launches], endsNs.back()};
}

} // namespace

Json readExtraConfigs(const Path& path) {
    const JsonNode root = JsonNode::read(path);
    const auto fields = root.isObject() ? root.find("config_fields") : std::nullopt;
    std::vector<std::pair<std::string, JsonNode>> lists;
    if (root.isObject())
        lists = root.members();
    else
        lists.emplace_back(path.stem(), root);
    Json configs = Json::array();
    for (const auto& [name, list] : lists) {
        if (!list.isArray() || name.starts_with("shape") || name.ends_with("_fields")) continue;
        for (const JsonNode& item : list.items()) {
            Params config = item.isArray() && fields ? Params() : readParams(item);
            if (item.isArray()) {
                const std::vector<std::string> names = fields->texts();
                const std::vector<JsonNode> values = item.items();
                if (values.size() != names.size()) item.expected("a value for each of " + joined(names, ", "));
                for (std::size_t i = 0; i < names.size(); ++i) config.set(names[i], readValue(values[i]));
            }
            configs.push_back({{"list", name}, {"config", config}});
        }
    }
    if (configs.empty()) root.expected(R"(a list of configs such as [{"XBLOCK": 512, "num_warps": 4}])");
    return configs;
}

Export::Export(ExportRequest request)
    : m_request(std::move(request)), m_staging(requireDestination(m_request.directory)) {
    OutputGuard guard;
    guard.protect(m_request.configFiles);
    guard.protectNamedIn(m_request.command);
    guard.check(m_request.directory / "workload.json");
    if (m_request.memorySnapshot) guard.check(m_request.directory / "memory_snapshot.pickle");
    Json configs = Json::array();
    for (const Path& file : m_request.configFiles) {
        const Json listed = readExtraConfigs(file);
        configs.insert(configs.end(), listed.begin(), listed.end());
    }
    writeAtomically(m_staging.path() / "extra_configs.json", dumpJson(configs), Durability::SurvivesKill);
    if (m_request.searched)
        writeAtomically(m_staging.path() / "searched.json", dumpJson(*m_request.searched), Durability::SurvivesKill);
    if (!m_request.listsOtherKernels) return;
    createDirectories(partsDirectory());
    try {
        m_recording = recordingEnvironment({.recordsStacks = false}, partsDirectory());
    } catch (const DeviceError&) {
        m_request.listsOtherKernels = false; // The workload then says that they are unknown.
    }
}

std::string Export::settings() const {
    return dumpJson({{"directory", fs::absolute(m_staging.path()).string()},
                     {"name", fs::canonical(m_request.directory).filename().string()},
                     {"most_bytes", m_request.mostGb * kBytesPerGb},
                     {"memory_snapshot", m_request.memorySnapshot},
                     {"references", m_request.references},
                     {"products", m_request.products.empty() ? "" : fs::absolute(m_request.products).string()}});
}

std::vector<std::string> Export::environment() const {
    std::vector<std::string> variables = m_recording;
    variables.push_back("KERNELSCOPE_EXPORT=" + settings());
    variables.push_back("PYTHONPATH=" + pythonPathWithHooks());
    variables.push_back(markingTriton(m_staging.path() / "triton"));
    return variables;
}

Json Export::otherKernels(const Json& workload) const {
    const Path file = m_staging.path() / "trace.json.zst";
    if (!m_request.listsOtherKernels || mergeParts(partsDirectory(), file, {m_request.command}).gpuEvents == 0)
        return {};
    const auto trace = loadTrace(file);
    std::set<std::string, std::less<>> exported;
    for (const Json& kernel : workload.at("kernels")) exported.insert(kernel.at("name").get<std::string>());
    const Filter filter{.range = lastPass(*trace, exported, workload.at("order").size())};
    Json others = Json::array();
    for (const KernelRow& row : rankKernels(Interpretation(trace), filter)) {
        if (exported.contains(row.name) || trace->events.role[row.longestEvent] != Role::Kernel) continue;
        others.push_back({{"name", row.name}, {"count", row.count}, {"time_us", toMicroseconds(row.timeNs)}});
    }
    return others;
}

Export::Result Export::finish() {
    const Path& staging = m_staging.path();
    Result result;
    const std::string problems = fs::exists(staging / "problems.txt") ? readFile(staging / "problems.txt") : "";
    for (const std::string_view line : split(problems, '\n')) {
        if (!line.empty() && std::ranges::count(result.problems, line) == 0) result.problems.emplace_back(line);
    }
    Json workload =
        fs::exists(staging / "workload.json") ? Json::parse(readFile(staging / "workload.json")) : Json::object();
    if (workload["kernels"].empty()) {
        for (const Json& skipped : workload["exported"]["skipped"])
            result.problems.push_back(fmt::format("{}: {}", skipped.value("name", ""), skipped.value("reason", "")));
        std::vector<std::string> complaints = result.problems;
        if (!m_request.searched && !fs::exists(staging / "triton"))
            complaints.push_back(fmt::format("If the program uses Triton, {}.", kWhyHooksAreMissed));
        if (result.problems.empty()) {
            result.problems.emplace_back(
                "The command launched no Triton kernel. Eager PyTorch runs none: use torch.compile or @triton.jit.");
            result.problems.insert(result.problems.end(), complaints.begin(), complaints.end());
        }
        if (fs::exists(staging / "memory_snapshot.pickle")) {
            fs::remove(staging / "workload.json");
            installExport(staging, m_request.directory);
            result.problems.push_back("The memory snapshot is in " + m_request.directory.string());
        }
        throw NothingExported("nothing was exported.\n" + joined(result.problems, "\n"), std::move(complaints));
    }
    for (const auto& reference : m_request.references) {
        if (std::ranges::none_of(workload["kernels"],
                                 [&](const Json& kernel) { return kernel.at("name") == reference.first; }))
            result.problems.push_back(
                fmt::format("--reference names {}, which is not among the exported kernels.", reference.first));
    }
    try {
        workload["exported"]["other_kernels"] = otherKernels(workload);
    } catch (const Error& error) {
        result.problems.push_back(fmt::format("The program's other kernels are unknown: {}", error.what()));
    }
    writeAtomically(staging / "workload.json", dumpJson(workload, 1) + '\n');
    installExport(staging, m_request.directory);
    result.workload = loadWorkload(m_request.directory / "workload.json");
    return result;
}

} // namespace ks
