// Each dialect says which events are GPU work, launches, operators and steps.
#include "model/core/text.h"
#include "model/trace/assembly/assembly.h"

#include <algorithm>

namespace ks {
namespace {

/// Calls `roleOf` for each plain slice on a thread.
template <class RoleOf>
void assignRoles(Assembly& assembly, RoleOf roleOf) {
    std::vector<char> isThread(assembly.raw.tracks.size());
    for (TrackId id = 1; id < isThread.size(); ++id) isThread[id] = assembly.raw.tracks[id].kind == TrackKind::Thread;
    EventColumns& events = assembly.trace.events;
    for (EventId id = 0; id < events.size(); ++id) {
        assembly.progress.checkCancelAt(id);
        if (events.role[id] == Role::Slice && isThread[events.track[id]]) events.role[id] = roleOf(id);
    }
}

bool hasProcess(const Assembly& assembly, std::string_view namePart) {
    return std::ranges::any_of(assembly.labels,
                               [&](const TrackLabels& labels) { return contains(labels.processName, namePart); });
}

Role kinetoRole(std::string_view category) {
    // The capitalised names are those of 2021.
    static const std::map<std::string_view, Role> roles = {
        {"kernel", Role::Kernel},
        {"Kernel", Role::Kernel},
        {"gpu_memcpy", Role::Memcpy},
        {"Memcpy", Role::Memcpy},
        {"gpu_memset", Role::Memset},
        {"Memset", Role::Memset},
        {"cuda_runtime", Role::Launch},
        {"Runtime", Role::Launch},
        {"cuda_driver", Role::Launch},
        {"xpu_runtime", Role::Launch},
        {"cpu_op", Role::Operator},
        {"Operator", Role::Operator},
        {"user_annotation", Role::Annotation},
        {"python_function", Role::Python},
        {"Trace", Role::Overhead},
        {"overhead", Role::Overhead},
    };
    const auto found = roles.find(category);
    return found == roles.end() ? Role::Slice : found->second;
}

/// PyTorch's profiler, on CUDA and ROCm. Also gives the host side of Ascend traces their roles.
bool applyKineto(Assembly& assembly) {
    const Trace& trace = assembly.trace;
    std::vector<std::optional<Role>> byCategory(trace.strings.size());
    bool recognised = false;
    assignRoles(assembly, [&](EventId id) {
        std::optional<Role>& role = byCategory[trace.events.category[id]];
        if (!role) role = kinetoRole(trace.strings[trace.events.category[id]]);
        recognised = recognised || *role != Role::Slice;
        const bool onHost = *role == Role::Annotation || *role == Role::Operator;
        return onHost && trace.nameOf(id).starts_with("ProfilerStep#") ? Role::Step : *role;
    });
    return recognised;
}

bool applyAscend(Assembly& assembly) {
    if (!hasProcess(assembly, "Ascend Hardware")) return false;
    applyKineto(assembly);
    const Trace& trace = assembly.trace;
    const auto hardwareRole = [&](EventId id) {
        const auto& all = assembly.raw.deviceArguments;
        const auto found = std::ranges::lower_bound(all, id, {}, &RawTrace::DeviceArguments::event);
        const std::string_view type = found != all.end() && found->event == id ? trace.strings[found->taskType] : "";
        static const Pattern copy("^(PCIE_DMA_SQE|SDMA_SQE|MEMCPY_ASYNC)$");
        static const Pattern kernel(
            "^(KERNEL_)?(AI_?(VECTOR_|V)?(CORE|CPU)|AI[VC](_SQE)?|MIX_AI[CV]|DSA_SQE|DVPP|Other)$");
        // The rest are markers, and the pieces of collectives that the HCCL rows give whole.
        if (copy.foundIn(type)) return Role::Memcpy;
        return kernel.foundIn(type) && !trace.nameOf(id).starts_with("PROFILING_") ? Role::Kernel : Role::Slice;
    };
    assignRoles(assembly, [&](EventId id) {
        const TrackLabels& labels = assembly.labels[trace.events.track[id]];
        if (labels.processName == "CANN") return Role::Launch;
        if (labels.processName == "Overlap Analysis") return Role::Overhead;
        const bool collectives = labels.processName == "HCCL" || labels.processName == "Communication";
        if (!collectives && !contains(labels.processName, "Ascend Hardware")) return Role::Slice;
        assembly.device[trace.events.track[id]] = 0; // One file holds one device.
        if (collectives) return contains(labels.threadName, "Communication") ? Role::Kernel : Role::Slice;
        return hardwareRole(id);
    });
    assembly.raw.deviceNames.try_emplace(0, "Ascend NPU");
    return true;
}

bool applyJax(Assembly& assembly) {
    if (!hasProcess(assembly, "/device:GPU:") && !hasProcess(assembly, "/host:CPU")) return false;
    Trace& trace = assembly.trace;
    const Pattern deviceNumber(R"(/device:GPU:(\d{1,6}))");
    for (TrackId id = 1; id < assembly.labels.size(); ++id) {
        // A device's other rows ("XLA Ops", "Steps") repeat the streams' work.
        const std::string number = deviceNumber.capture(assembly.labels[id].processName);
        if (!number.empty() && assembly.labels[id].threadName.starts_with("Stream #"))
            assembly.device[id] = std::stoi(number);
    }
    for (const RawTrace::Tag& step : assembly.raw.stepNumbers) {
        const bool onHost = contains(assembly.labels[trace.events.track[step.event]].processName, "/host:");
        if (!onHost || trace.events.role[step.event] != Role::Slice) continue;
        trace.events.role[step.event] = Role::Step;
        trace.events.name[step.event] =
            trace.strings.intern(fmt::format("{}#{}", trace.nameOf(step.event), step.value));
    }
    assignRoles(assembly, [&](EventId id) {
        const std::string_view name = trace.nameOf(id);
        if (assembly.device[trace.events.track[id]]) {
            return name.starts_with("Memcpy") ? Role::Memcpy : name.starts_with("Memset") ? Role::Memset : Role::Kernel;
        }
        if (std::ranges::binary_search(assembly.raw.correlations, id, {}, &RawTrace::Tag::event) &&
            contains(assembly.labels[trace.events.track[id]].processName, "/host:")) {
            return Role::Launch;
        }
        return name.starts_with('$') ? Role::Python : Role::Slice;
    });
    return true;
}

struct Dialect {
    const char* name;
    bool (*apply)(Assembly&); ///< False, with nothing changed, if the trace is not of this dialect.
};

constexpr Dialect kDialects[] = {{"Ascend", applyAscend}, {"JAX", applyJax}, {"PyTorch", applyKineto}};

} // namespace

void applyDialect(Assembly& assembly) {
    assembly.trace.dialect = assembly.raw.dialect;
    if (!assembly.trace.dialect.empty()) return;
    const auto* found =
        std::ranges::find_if(kDialects, [&](const Dialect& dialect) { return dialect.apply(assembly); });
    assembly.trace.dialect = found != std::end(kDialects) ? found->name : "Chrome";
}

} // namespace ks
