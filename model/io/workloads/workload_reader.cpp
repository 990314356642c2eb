#include "model/io/workloads/workload_reader.h"

#include "model/core/error.h"
#include "model/core/system/byte_source.h"
#include "model/core/system/locations.h"
#include "model/core/text/text.h"
#include "model/io/workloads/workload_configs.h"
#include "model/io/workloads/workload_exports.h"
#include "model/io/workloads/workload_sources.h"
#include "model/run/params_json.h"

#include <algorithm>

namespace ks {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kLargestWorkload = 64'000'000;
constexpr std::string_view kFormat = "kernelscope-workload";

std::string readBackend(const JsonNode& root) {
    root.requireFormat(kFormat, kWorkloadFormatVersion);
    root["backend"].oneOf({"cuda", "cpu"});
    return root["backend"].text();
}

DataType readType(const JsonNode& node) { return static_cast<DataType>(node.oneOf(dataTypeNames())); }

template <class Spec>
std::size_t indexOfName(const JsonNode& name, const std::vector<Spec>& specs,
                        std::string Spec::* member = &Spec::name) {
    if (const auto found = std::ranges::find(specs, name.text(), member); found != specs.end())
        return found - specs.begin();
    std::vector<std::string> names;
    names.reserve(specs.size());
    for (const Spec& spec : specs) names.push_back(spec.*member);
    return name.oneOf(names); // Throws, with the choices.
}

class WorkloadReader {
public:
    WorkloadReader(WorkloadFiles files, std::optional<Path> directory)
        : m_workload{.files = std::move(files)}, m_sources(m_workload.files, std::move(directory)) {}

    Workload read() {
        const JsonNode root = JsonNode::parse(m_workload.files.text, m_workload.files.origin);
        m_workload.backend = readBackend(root);
        root.allowOnly(
            {"format", "version", "name", "about", "backend", "shapes", "buffers", "kernels", "order", "exported"});
        if (const auto exported = root.find("exported")) m_workload.exported = readExportedProgram(*exported);
        m_workload.name = root.textOr("name", Path(m_workload.files.origin).stem().string());
        m_workload.about = root.textOr("about");
        readShapes(root);
        for (const auto& [name, node] : root["buffers"].members()) readBuffer(name, node);
        for (const JsonNode& node : root["kernels"].items()) readKernel(node);
        if (m_workload.kernels.empty()) root["kernels"].expected("at least one kernel");
        for (const JsonNode& name : root.itemsOf("order"))
            m_workload.order.push_back(indexOfName(name, m_workload.kernels, &KernelSpec::id));
        if (m_workload.order.empty()) {
            for (std::size_t i = 0; i < m_workload.kernels.size(); ++i) m_workload.order.push_back(i);
        }
        return std::move(m_workload);
    }

private:
    void readShapes(const JsonNode& root) {
        for (const auto& limit : DeviceLimits().variables()) m_shapeNames.insert(limit.first);
        for (const JsonNode& node : root.itemsOf("shapes")) {
            const Params& shape = m_workload.shapes.emplace_back(readParams(node));
            const Params& first = m_workload.shapes.front();
            for (const auto& [name, value] : node.members()) {
                requireIdentifier(value, name);
                value.number();
                if (first.find(name) == nullptr)
                    value.fail("the first shape has no such dimension; expected the same in all");
                m_shapeNames.insert(name);
            }
            if (shape.size() != first.size()) node.expected("the same dimensions as the first shape");
        }
        if (m_workload.shapes.empty()) m_workload.shapes.emplace_back();
    }

    void readBuffer(const std::string& name, const JsonNode& node) {
        node.allowOnly({"type", "size", "fill"});
        const NameScope scope(m_shapeNames, m_bufferDimensions.emplace_back());
        BufferSpec buffer{.name = name, .type = readType(node["type"]), .shape = scope.expressions(node["size"])};
        buffer.low = Expression(isFloating(buffer.type) ? -1 : 0);
        buffer.high = Expression(isFloating(buffer.type) ? 1 : 100);
        if (const auto fill = node.find("fill")) readFill(*fill, scope, buffer);
        m_workload.buffers.push_back(std::move(buffer));
    }

    void readFill(const JsonNode& node, const NameScope& scope, BufferSpec& buffer) {
        using Fill = BufferSpec::Fill;
        if (node.isNumber()) {
            buffer.fill = Fill::Constant;
            buffer.low = Expression(node.number());
        } else if (!node.isObject()) {
            buffer.fill =
                std::array{Fill::Uniform, Fill::Constant, Fill::Iota}[node.oneOf({"random", "zeros", "iota"})];
            if (buffer.fill == Fill::Constant) buffer.low = Expression(0);
        } else if (const auto file = node.find("file")) {
            node.allowOnly({"file"});
            buffer.fill = Fill::File;
            buffer.file = m_sources.requireData(*file);
        } else {
            node.allowOnly({"uniform", "file"});
            const auto bounds = scope.expressions(node["uniform"]);
            if (bounds.size() != 2) node["uniform"].expected("[low, high]");
            buffer.low = bounds[0];
            buffer.high = bounds[1];
        }
    }

    ArgumentSpec readArgument(const JsonNode& node, const NameScope& scope) const {
        ArgumentSpec argument;
        if (!node.find("buffer")) {
            node.allowOnly({"type", "value", "bits", "buffer"});
            argument.type = readType(node["type"]);
            if (const auto bits = node.find("bits"))
                argument.bits = readBits(*bits);
            else
                argument.value = scope.expression(node["value"]);
            return argument;
        }
        node.allowOnly({"buffer", "access", "offset", "shape", "strides", "tensor_map", "nan_padding"});
        argument.buffer = indexOfName(node["buffer"], m_workload.buffers);
        argument.type = m_workload.buffers[*argument.buffer].type;
        argument.access = static_cast<Access>(node["access"].oneOf({"in", "out", "inout", "accumulate", "scratch"}));
        argument.offset = scope.expressionIf(node, "offset").value_or(Expression(0, [node] { return node.place(); }));
        if (const auto shape = node.find("shape")) argument.shape = scope.expressions(*shape);
        if (const auto strides = node.find("strides")) {
            argument.strides = scope.expressions(*strides);
            if (argument.strides.size() != argument.shape.size())
                strides->expected("one stride for each extent of \"shape\"");
        }
        if (const auto map = node.find("tensor_map")) {
            argument.tensorMap = readTensorMap(*map);
            argument.padsWithNan = node.flagOr("nan_padding");
            if (argument.tensorMap->box.size() != argument.shape.size())
                (*map)["box"].expected("one extent for each of \"shape\"");
        }
        return argument;
    }

    /// What `node` leaves out comes from `launch`.
    LaunchSpec readLaunch(const JsonNode& node, LaunchSpec launch, const NameScope& scope) const {
        launch.entry = node.textOr("entry", launch.entry);
        for (const auto& [key, extents] : {std::pair{"grid", &launch.grid}, {"block", &launch.block}}) {
            const auto given = node.find(key);
            if (!given) continue;
            const auto values = scope.expressions(*given);
            if (values.empty() || values.size() > 3) given->expected("one to three extents");
            extents->fill(Expression(1));
            std::ranges::copy(values, extents->begin());
        }
        launch.sharedBytes = scope.expressionIf(node, "shared").value_or(launch.sharedBytes);
        if (const auto arguments = node.find("args")) {
            launch.arguments.clear();
            for (const JsonNode& item : arguments->items()) launch.arguments.push_back(readArgument(item, scope));
        }
        return launch;
    }

    /// What `node` leaves out comes from `program` and `defaults`.
    ProgramSpec readProgram(const JsonNode& node, ProgramSpec program, const LaunchSpec& defaults,
                            const NameScope& scope) {
        if (const auto options = node.find("options")) program.options = options->texts();
        for (const JsonNode& directory : node.itemsOf("include_dirs"))
            program.includeDirectories.push_back(SourceCollector::keyOf(directory.text()));
        if (program.source.empty() || node.find("source")) program.source = m_sources.require(node["source"], true);
        program.headers = m_sources.headersOf(program.source, program.includeDirectories);
        if (const auto defines = node.find("defines")) {
            program.defines.clear();
            for (const auto& [name, value] : defines->members()) {
                requireIdentifier(value, name);
                program.defines.emplace_back(name, scope.expression(value));
            }
        }
        const LaunchSpec common = readLaunch(node, defaults, scope);
        program.launches.clear();
        for (const JsonNode& item : node.itemsOf("launches")) {
            item.allowOnly({"entry", "grid", "block", "shared", "args", "when", "bytes"});
            LaunchSpec& launch = program.launches.emplace_back(readLaunch(item, common, scope));
            launch.when = scope.expressionIf(item, "when");
            launch.bytes = scope.expressionIf(item, "bytes");
            if (launch.entry.empty()) item.fail(R"(expected a member "entry")");
        }
        if (program.launches.empty()) {
            if (common.entry.empty()) node.fail(R"(expected a member "entry")");
            if (m_workload.backend == "cuda" && !(node.find("grid") && node.find("block")))
                node.fail(R"(expected members "grid" and "block")");
            program.launches.push_back(common);
        }
        return program;
    }

    static void readTolerances(const JsonNode& node, KernelSpec& kernel) {
        const auto readPair = [](const JsonNode& pair, DataType type) {
            pair.allowOnly({"rtol", "atol"});
            const Tolerance usual = defaultTolerance(type);
            const Tolerance tolerance{pair.numberIf("rtol").value_or(usual.rtol),
                                      pair.numberIf("atol").value_or(usual.atol)};
            if (tolerance.rtol < 0 || tolerance.atol < 0) pair.expected("tolerances of 0 or more");
            return tolerance;
        };
        if (node.find("rtol") || node.find("atol")) {
            for (const DataType type : {DataType::F64, DataType::F32, DataType::F16, DataType::Bf16})
                kernel.tolerances[type] = readPair(node, type);
            return;
        }
        for (const auto& [name, pair] : node.members()) {
            const auto found = std::ranges::find(dataTypeNames(), name);
            if (found == dataTypeNames().end())
                pair.fail("expected rtol, atol or one of " + joined(dataTypeNames(), ", "));
            const auto type = static_cast<DataType>(found - dataTypeNames().begin());
            kernel.tolerances[type] = readPair(pair, type);
        }
    }

    GemmBaseline readBaseline(const JsonNode& node, const NameScope& scope) const {
        node.allowOnly({"library", "a", "b", "c", "m", "n", "k"});
        node["library"].oneOf({"cublas"});
        if (m_workload.backend != "cuda") node.fail("expected no cuBLAS baseline in a CPU workload");
        const auto buffer = [&](std::string_view key) { return indexOfName(node[key], m_workload.buffers); };
        return {buffer("a"),
                buffer("b"),
                buffer("c"),
                scope.expression(node["m"]),
                scope.expression(node["n"]),
                scope.expression(node["k"])};
    }

    void readBinaries(const JsonNode& node, KernelSpec& kernel, const NameScope& scope) {
        const LaunchSpec common = readLaunch(node, {.entry = kernel.name}, scope);
        kernel.lists = readPrebuiltLists(node["binaries"]);
        for (const JsonNode& item : node["binaries"].items()) {
            item.allowOnly(
                {"config", "lists", "chosen", "failure", "file", "entry", "grid", "block", "shared", "args"});
            PrebuiltConfig& config = kernel.prebuilt.emplace_back(PrebuiltConfig{.config = readParams(item["config"]),
                                                                                 .failure = item.textOr("failure"),
                                                                                 .chosen = item.flagOr("chosen")});
            if (!config.failure.empty()) continue;
            config.program = {.source = m_sources.require(item["file"], false),
                              .launches = {readLaunch(item, common, scope)},
                              .isBinary = true};
            if (kernel.program.source.empty()) kernel.program = config.program;
        }
        if (kernel.program.source.empty()) node["binaries"].expected("at least one with a \"file\"");
    }

    const ArgumentSpec& viewOf(const KernelSpec& kernel, const std::string& buffer, const JsonNode& place) const {
        const auto views = viewsOf(kernel);
        const auto view = std::ranges::find(
            views, buffer, [&](const ArgumentSpec* one) { return m_workload.buffers[*one->buffer].name; });
        if (view == views.end()) place.fail("expected the name of a buffer that the kernel takes");
        return **view;
    }

    std::vector<EarlierAccess> readEarlierLaunch(const JsonNode& node, const KernelSpec& kernel) const {
        const auto size = [](const JsonNode& number) {
            if (number.integer() < 0) number.expected("0 or more");
            return static_cast<std::size_t>(number.integer());
        };
        std::vector<EarlierAccess> accesses;
        for (const JsonNode& item : node.items()) {
            item.allowOnly({"buffer", "offset", "bytes", "written"});
            const auto name = item.find("buffer");
            accesses.push_back({name ? viewOf(kernel, name->text(), *name).buffer : std::nullopt, size(item["offset"]),
                                size(item["bytes"]), item.flagOr("written")});
        }
        return accesses;
    }

    RecordedOutputs readRecorded(const JsonNode& node, const KernelSpec& kernel) {
        node.allowOnly({"from", "buffers"});
        RecordedOutputs recorded{node["from"].text()};
        for (const auto& [name, item] : node["buffers"].members()) {
            item.allowOnly({"file", "rtol", "atol"});
            const ArgumentSpec& view = viewOf(kernel, name, item);
            const Tolerance usual = kernel.toleranceFor(view.type);
            recorded.outputs.push_back(
                {*view.buffer,
                 m_sources.requireData(item["file"]),
                 {item.numberIf("rtol").value_or(usual.rtol), item.numberIf("atol").value_or(usual.atol)}});
        }
        if (recorded.outputs.empty()) node["buffers"].expected("at least one buffer");
        return recorded;
    }

    void readKernel(const JsonNode& node) {
        node.allowOnly({"name",       "kind",      "about",     "source",   "include_dirs", "options",
                        "defines",    "entry",     "grid",      "block",    "shared",       "args",
                        "launches",   "configs",   "lists",     "where",    "max_spills",   "bytes",
                        "flops",      "reference", "tolerance", "baseline", "id",           "hash",
                        "dimensions", "listing",   "binaries",  "expected", "preceded_by"});
        KernelSpec kernel{.name = node["name"].text(), .kind = node.textOr("kind"), .hash = node.textOr("hash")};
        kernel.id = node.textOr("id", kernel.name);
        if (const auto dimensions = node.find("dimensions")) kernel.fixedShape = readParams(*dimensions);
        if (std::ranges::count(m_workload.kernels, kernel.id, &KernelSpec::id) > 0)
            node["name"].expected("a name that no other kernel has");
        const NameScope shapeScope(m_shapeNames, kernel.dimensions);
        kernel.lists = readConfigLists(node, shapeScope);
        const NameScope scope = shapeScope.with(kernel.lists);
        if (node.find("binaries"))
            readBinaries(node, kernel, scope);
        else
            kernel.program = readProgram(node, {}, {.entry = kernel.name}, scope);
        if (const auto listing = node.find("listing")) kernel.listing = m_sources.require(*listing, true);
        if (kernel.listing.empty() && kernel.prebuilt.empty()) kernel.listing = kernel.program.source;
        if (const auto reference = node.find("reference")) {
            if (!kernel.prebuilt.empty() || node.find("expected"))
                reference->fail(R"(expected none beside "binaries" or "expected")");
            reference->allowOnly({"source", "include_dirs", "options", "defines", "entry", "grid", "block", "shared",
                                  "args", "launches"});
            const LaunchSpec defaults{.arguments = readLaunch(node, {}, scope).arguments};
            ProgramSpec inherited = kernel.program;
            if (reference->find("source")) inherited.defines.clear();
            kernel.reference = readProgram(*reference, inherited, defaults, scope);
        }
        if (const auto where = node.find("where")) kernel.restrictions = scope.expressions(*where);
        if (const auto limit = node.integerIf("max_spills")) kernel.maxSpills = static_cast<int>(*limit);
        kernel.bytes = scope.expressionIf(node, "bytes");
        kernel.flops = scope.expressionIf(node, "flops");
        if (const auto tolerance = node.find("tolerance")) readTolerances(*tolerance, kernel);
        if (const auto expected = node.find("expected")) kernel.recorded = readRecorded(*expected, kernel);
        for (const JsonNode& launch : node.itemsOf("preceded_by"))
            kernel.precededBy.push_back(readEarlierLaunch(launch, kernel));
        if (const auto baseline = node.find("baseline")) kernel.baseline = readBaseline(*baseline, shapeScope);

        bool hasOutput = false;
        for (const ArgumentSpec* view : viewsOf(kernel)) {
            kernel.dimensions.insert(m_bufferDimensions[*view->buffer].begin(),
                                     m_bufferDimensions[*view->buffer].end());
            hasOutput = hasOutput || isChecked(view->access);
        }
        if (kernel.reference && !hasOutput)
            node["reference"].fail(
                R"(there is nothing to check; expected an argument with "access": "out", "inout" or "accumulate")");
        m_workload.kernels.push_back(std::move(kernel));
    }

    Workload m_workload;
    SourceCollector m_sources;
    std::set<std::string> m_shapeNames;
    std::vector<std::set<std::string>> m_bufferDimensions;
};

} // namespace

std::vector<std::string> builtInWorkloads() {
    std::vector<std::string> names;
    for (const auto& entry : fs::directory_iterator(resourceDirectory() / "workloads"))
        names.push_back(entry.path().filename());
    std::ranges::sort(names, std::greater());
    return names;
}

std::map<std::string, Path> locateWorkload(const std::string& name) {
    const auto filesIn = [](const Path& directory) {
        std::vector<Path> files;
        std::error_code ignored;
        for (const char* file : kWorkloadFileNames) {
            if (fs::is_regular_file(directory / file, ignored)) files.push_back(directory / file);
        }
        return files;
    };
    std::error_code ignored;
    std::vector<Path> files = filesIn(name);
    const auto builtIn = builtInWorkloads();
    if (files.empty() && std::ranges::count(builtIn, name) > 0)
        files = filesIn(resourceDirectory() / "workloads" / name);
    if (files.empty() && fs::is_directory(name, ignored))
        throw Error("{}: expected workload.json, cuda.json or cpu.json in this directory", name);
    if (files.empty() && !fs::exists(name, ignored))
        throw Error("{}: no such file, and not a built-in workload ({})", name, joined(builtIn, ", "));
    if (files.empty()) files.emplace_back(name);
    std::map<std::string, Path> byBackend;
    for (const Path& file : files)
        byBackend.try_emplace(readBackend(JsonNode::parse(readText(file, kLargestWorkload), file)), file);
    return byBackend;
}

std::shared_ptr<const Workload> loadWorkload(const Path& path) {
    return std::make_shared<const Workload>(
        WorkloadReader({path, readText(path, kLargestWorkload)}, path.parent_path()).read());
}

std::shared_ptr<const Workload> loadWorkload(WorkloadFiles files) {
    return std::make_shared<const Workload>(WorkloadReader(std::move(files), std::nullopt).read());
}

} // namespace ks
