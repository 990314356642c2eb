// PyTorch's profiler, on CUDA and ROCm.

#include "model/core/parallel.h"
#include "model/core/text/pattern.h"
#include "model/io/chrome/chrome_trace_writer.h"
#include "model/io/chrome/dialects.h"
#include "model/io/chrome/kineto_operands.h"
#include "model/trace/vocabulary.h"

#include <algorithm>
#include <set>

namespace ks {
namespace {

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

void translateOperands(DialectContext& context) {
    const ChromeEvents& chrome = context.chrome;
    std::vector<OperandsId> ids(chrome.texts.size(), kNoOperands);
    context.raw.stated.of<EventOperands>().reserve(chrome.facts.size());
    for (const auto& [event, text] : chrome.facts) {
        context.progress.checkCancelAt(context.raw.stated.of<EventOperands>().size());
        if (ids[text] == kNoOperands) ids[text] = context.raw.operands.intern(readKinetoOperands(chrome.texts[text]));
        context.raw.stated.of<EventOperands>().push_back({event, ids[text]});
    }
}

/// A GPU row's process id ends with its device's.
void numberDevices(RawTrace& raw) {
    const Pattern trailingNumber(R"((\d{1,9})\D*$)");
    for (TrackId id = 1; id < raw.tracks.size(); ++id)
        raw.deviceOfTrack[id] = std::stoi("0" + trailingNumber.capture(raw.strings[raw.tracks[id].process]));
}

} // namespace

bool applyKineto(DialectContext& context) {
    RawTrace& raw = context.raw;
    std::vector<std::optional<Role>> byCategory(raw.strings.size());
    std::set<Role> seen;
    context.assignRoles([&](EventId id) {
        std::optional<Role>& role = byCategory[raw.events.category[id]];
        if (!role) seen.insert(role.emplace(kinetoRole(raw.strings[raw.events.category[id]])));
        if (*role == Role::Kernel) return roleOfFiledKernel(context.nameOf(id));
        const bool onHost = *role == Role::Annotation || *role == Role::Operator;
        return onHost && context.nameOf(id).starts_with("ProfilerStep#") ? Role::Step : *role;
    });
    seen.erase(Role::Slice);
    if (seen.empty()) return false;
    // `record` writes in this dialect too, whatever the program.
    const bool isOnlyGpu = !seen.contains(Role::Operator) && std::ranges::any_of(seen, isGpuWork);
    raw.origin = {"PyTorch", isOnlyGpu ? "GPU" : "PyTorch", "give torch.profiler.profile record_shapes=True"};
    raw.origin.isOurRecording = context.hasProcess(kRecorderProcess);
    if (raw.origin.isOurRecording) raw.numbersDevicesOnce = true;
    numberDevices(raw);
    sideBySide([&] { translateOperands(context); }, [&] { scopeMergedRanks(raw, context.progress); });
    return true;
}

} // namespace ks
