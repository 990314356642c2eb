#include "model/interpretation/classification.h"

#include <unordered_map>

namespace ks {

Classification classify(const Trace& trace, const GraphReplays& graphs, const CategoryRules& rules,
                        const Progress& progress) {
    Classification result{rules.categories(), {}, std::vector<std::optional<CategoryId>>(trace.strings.size())};
    result.ofGpuEvent.reserve(trace.gpuEvents.size());
    const CategoryId copy = rules.idOf("memcpy"), set = rules.idOf("memset");
    std::unordered_map<std::uint64_t, CategoryId> known;
    std::vector<std::int64_t> longestNs(trace.strings.size());
    for (const GpuEvent& gpu : trace.gpuEvents) {
        progress.checkCancel();
        const StringId name = trace.events.name[gpu.event];
        const StringId launcher = gpu.launcher != kNoEvent ? trace.events.name[gpu.launcher] : kEmptyString;
        CategoryId category = trace.events.role[gpu.event] == Role::Memcpy ? copy : set;
        if (trace.events.role[gpu.event] == Role::Kernel) {
            const std::uint32_t node = graphs.nodeOf.empty() ? 0 : graphs.nodeOf[trace.indexOf(gpu)];
            const auto [entry, isNew] = known.try_emplace(node != 0 ? node : std::uint64_t{name + 1} << 32 | launcher);
            if (isNew) entry->second = rules.classify(trace.strings[name], graphs.siteOf(trace, gpu).operatorName());
            category = entry->second;
        }
        result.ofGpuEvent.push_back(category);
        if (launcher == kEmptyString || trace.events.durationNs[gpu.event] < longestNs[launcher]) continue;
        longestNs[launcher] = trace.events.durationNs[gpu.event];
        result.ofOperatorName[launcher] = category;
    }
    return result;
}

} // namespace ks
