// Gives each GPU event its device, launch, operator, step, category and stated work.
#include "model/core/block_sort.h"
#include "model/trace/assembly/assembly.h"

#include <unordered_map>

namespace ks {
namespace {

using Tag = RawTrace::Tag;

/// The entry for `event` in a side table that is in event order, or null.
template <class T>
const T* entryFor(const std::vector<T>& table, EventId event) {
    const auto found = std::ranges::lower_bound(table, event, {}, &T::event);
    return found != table.end() && found->event == event ? &*found : nullptr;
}

/// Finds the host event of one role that carries an id.
class HostIndex {
public:
    HostIndex(const Assembly& assembly, const std::vector<Tag>& tags, Role role) : m_events(assembly.trace.events) {
        const auto hasRole = [&](const Tag& tag) { return m_events.role[tag.event] == role; };
        m_tags.reserve(std::ranges::count_if(tags, hasRole));
        std::ranges::copy_if(tags, std::back_inserter(m_tags), hasRole);
        blockSort(m_tags, [&](const Tag& a, const Tag& b) { return order(a) < order(b); }, assembly.progress);
    }

    /// Merged recordings repeat ids; then the last to start by `timeNs` is taken, or failing that the first.
    EventId find(const Tag* tag, std::int64_t timeNs) const {
        if (tag == nullptr) return kNoEvent;
        const auto after = std::ranges::upper_bound(m_tags, std::pair(tag->value, timeNs), {}, [&](const Tag& other) {
            return std::pair(other.value, other.value == tag->value ? m_events.startNs[other.event] : 0);
        });
        if (after != m_tags.begin() && (after - 1)->value == tag->value) return (after - 1)->event;
        return after != m_tags.end() && after->value == tag->value ? after->event : kNoEvent;
    }

private:
    std::pair<std::int64_t, std::int64_t> order(const Tag& tag) const {
        return {tag.value, m_events.startNs[tag.event]};
    }

    const EventColumns& m_events;
    std::vector<Tag> m_tags;
};

void collectEvents(Assembly& assembly) {
    Trace& trace = assembly.trace;
    const Pattern trailingNumber(R"((\d{1,9})\D*$)");
    std::map<int, std::uint16_t> indexOfDevice;
    trace.gpuEvents.reserve(std::ranges::count_if(trace.events.role, isGpuWork));
    for (EventId id = 0; id < trace.events.size(); ++id) {
        assembly.progress.checkCancelAt(id);
        if (!isGpuWork(trace.events.role[id])) continue;
        const auto* found = entryFor(assembly.raw.deviceArguments, id);
        const RawTrace::DeviceArguments stated = found != nullptr ? *found : RawTrace::DeviceArguments();
        std::optional<int>& ofTrack = assembly.device[trace.events.track[id]];
        if (stated.device < 0 && !ofTrack) {
            const StringId process = assembly.raw.tracks[trace.events.track[id]].process;
            ofTrack = std::stoi("0" + trailingNumber.capture(trace.strings[process]));
        }
        const auto entry =
            indexOfDevice.try_emplace(stated.device >= 0 ? stated.device : *ofTrack, indexOfDevice.size());
        if (indexOfDevice.size() > UINT16_MAX) throw Error("has more than 65,535 devices, the limit");
        trace.gpuEvents.push_back(
            {.bytes = stated.bytes, .event = id, .geometry = stated.geometry, .device = entry.first->second});
    }
    std::vector<std::uint16_t> sortedIndex(indexOfDevice.size());
    for (const auto& [id, index] : indexOfDevice) {
        sortedIndex[index] = trace.devices.size();
        trace.devices.push_back({id, assembly.raw.deviceNames[id]});
    }
    for (GpuEvent& gpu : trace.gpuEvents) gpu.device = sortedIndex[gpu.device];
    assembly.raw.deviceArguments = std::vector<RawTrace::DeviceArguments>();
}

void linkLaunches(Assembly& assembly) {
    Trace& trace = assembly.trace;
    const HostIndex launches(assembly, assembly.raw.correlations, Role::Launch);
    for (GpuEvent& gpu : trace.gpuEvents) {
        assembly.progress.checkCancel();
        gpu.launch = launches.find(entryFor(assembly.raw.correlations, gpu.event), trace.events.startNs[gpu.event]);
    }
}

void linkOperators(Assembly& assembly) {
    Trace& trace = assembly.trace;
    const EventColumns& events = trace.events;
    const HostIndex operators(assembly, assembly.raw.externalIds, Role::Operator);
    for (GpuEvent& gpu : trace.gpuEvents) {
        assembly.progress.checkCancel();
        const EventId anchor = gpu.launch != kNoEvent ? gpu.launch : gpu.event;
        const EventId stated = operators.find(entryFor(assembly.raw.externalIds, gpu.event), events.startNs[anchor]);
        // Some versions number launches and operators apart, and an equal id is then chance. The slack allows for
        // the two being timed by different clocks.
        constexpr std::int64_t kSlackNs = 50'000;
        const bool plausible = stated != kNoEvent && (gpu.launch == kNoEvent ||
                                                      events.range(stated).overlaps(events.startNs[anchor] - kSlackNs,
                                                                                    events.endNs(anchor) + kSlackNs));
        gpu.launcher = plausible ? stated : trace.enclosing(gpu.launch, Role::Operator);
    }
    assembly.raw.externalIds = std::vector<Tag>();
}

/// Some dialects link by flows alone.
void linkByFlows(Trace& trace, const Progress& progress) {
    const auto unlinked = [](const GpuEvent& gpu) { return gpu.launch == kNoEvent || gpu.launcher == kNoEvent; };
    std::vector<GpuEvent*> pending;
    for (GpuEvent& gpu : trace.gpuEvents) {
        if (unlinked(gpu)) pending.push_back(&gpu);
    }
    if (pending.empty()) return;
    for (const Flow& flow : trace.flows) {
        progress.checkCancel();
        if (!isGpuWork(trace.events.role[flow.to])) continue;
        const auto found = std::ranges::lower_bound(pending, flow.to, {}, &GpuEvent::event);
        if (found == pending.end() || (*found)->event != flow.to) continue;
        GpuEvent& gpu = **found;
        if (gpu.launch == kNoEvent && trace.events.role[flow.from] == Role::Launch) gpu.launch = flow.from;
        if (gpu.launcher == kNoEvent) gpu.launcher = trace.enclosing(flow.from, Role::Operator);
    }
}

/// An operator's stated work belongs to the kernel of its name, or to its only kernel.
void creditStatedWork(Assembly& assembly) {
    Trace& trace = assembly.trace;
    const auto& stated = assembly.raw.statedWork;
    if (stated.empty()) return;
    std::vector<std::uint32_t> kernelCounts(stated.size());
    for (const GpuEvent& gpu : trace.gpuEvents) {
        const auto* work = entryFor(stated, gpu.launcher);
        if (work != nullptr && trace.events.role[gpu.event] == Role::Kernel) ++kernelCounts[work - stated.data()];
    }
    for (GpuEvent& gpu : trace.gpuEvents) {
        assembly.progress.checkCancel();
        if (trace.events.role[gpu.event] != Role::Kernel) continue;
        const auto* work = entryFor(stated, gpu.event);
        if (work == nullptr) work = entryFor(stated, gpu.launcher);
        if (work == nullptr) continue;
        if (trace.events.name[work->event] != trace.events.name[gpu.event] && kernelCounts[work - stated.data()] > 1)
            continue;
        gpu.bytes = work->bytes;
        gpu.flops = work->flops;
    }
}

void assignSteps(Assembly& assembly) {
    Trace& trace = assembly.trace;
    for (GpuEvent& gpu : trace.gpuEvents) {
        assembly.progress.checkCancel();
        if (!trace.marksSteps) {
            gpu.step = 0;
            continue;
        }
        const EventId anchor = assembly.raw.stepsOnDevice ? gpu.event
                               : gpu.launch != kNoEvent   ? gpu.launch
                                                          : gpu.launcher;
        if (anchor == kNoEvent) continue;
        const std::int64_t timeNs = trace.events.startNs[anchor];
        const auto after =
            std::ranges::upper_bound(trace.steps, timeNs, {}, [](const Step& step) { return step.range.beginNs; });
        if (after != trace.steps.begin() && timeNs <= (after - 1)->range.endNs)
            gpu.step = after - trace.steps.begin() - 1;
    }
}

void assignCategories(Trace& trace, const CategoryRules& rules, const Progress& progress) {
    const CategoryId copy = rules.idOf("memcpy");
    const CategoryId set = rules.idOf("memset");
    std::unordered_map<std::uint64_t, CategoryId> known;
    for (GpuEvent& gpu : trace.gpuEvents) {
        progress.checkCancel();
        if (const Role role = trace.events.role[gpu.event]; role != Role::Kernel) {
            gpu.category = role == Role::Memcpy ? copy : set;
            continue;
        }
        const StringId name = trace.events.name[gpu.event];
        const StringId launcher = gpu.launcher != kNoEvent ? trace.events.name[gpu.launcher] : kEmptyString;
        const auto [entry, isNew] = known.try_emplace(std::uint64_t{name} << 32 | launcher);
        if (isNew) entry->second = rules.classify(trace.strings[name], trace.strings[launcher]);
        gpu.category = entry->second;
    }
}

} // namespace

void linkGpuEvents(Assembly& assembly, const CategoryRules& rules) {
    Trace& trace = assembly.trace;
    collectEvents(assembly);
    linkLaunches(assembly);
    linkOperators(assembly);
    linkByFlows(trace, assembly.progress);
    creditStatedWork(assembly);
    assignSteps(assembly);
    assignCategories(trace, rules, assembly.progress);
    const auto& startNs = trace.events.startNs;
    blockSort(
        trace.gpuEvents, [&](const GpuEvent& a, const GpuEvent& b) { return startNs[a.event] < startNs[b.event]; },
        assembly.progress);
}

} // namespace ks
