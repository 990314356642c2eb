#include "model/analysis/memory/memory_profile.h"

#include "model/core/block_sort.h"
#include "model/core/text.h"
#include "model/core/units.h"
#include "model/io/chrome/event_decoder.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <unordered_map>

namespace ks {
namespace {

std::vector<MemoryProfile::Point> thinned(const std::vector<MemoryChange>& changes) {
    constexpr std::size_t kMostBuckets = 3000;
    const std::size_t width = changes.size() / kMostBuckets + 1;
    std::vector<MemoryProfile::Point> points;
    for (std::size_t first = 0; first < changes.size(); first += width) {
        const std::span bucket(changes.begin() + static_cast<std::ptrdiff_t>(first),
                               std::min(width, changes.size() - first));
        const auto [low, high] = std::ranges::minmax_element(
            bucket, {}, [](const MemoryChange& change) { return change.after.allocatedBytes; });
        points.push_back(std::min(low, high)->after);
        if (low != high) points.push_back(std::max(low, high)->after);
    }
    return points;
}

/// The operator as the user called it, inside the range or module that called it.
MemoryProfile::Owner ownerInTrace(const Trace& trace, EventId allocation) {
    MemoryProfile::Owner owner;
    std::string_view place;
    for (EventId id = trace.eventAt(trace.events.track[allocation], trace.events.startNs[allocation]); id != kNoEvent;
         id = trace.parents[id]) {
        const Role role = trace.events.role[id];
        const std::string_view name = trace.nameOf(id);
        if (role == Role::Operator && (owner.event == kNoEvent || name.starts_with("aten::"))) owner.event = id;
        if (role == Role::Annotation && place.empty()) place = name;
        if (role == Role::Operator || role == Role::Annotation || name.starts_with("nn.Module"))
            owner.stack += elided(name, 100) + '\n';
    }
    owner.name = owner.event != kNoEvent ? std::string(trace.nameOf(owner.event)) : "(outside operators)";
    if (!place.empty()) owner.name += fmt::format(" in {}", place);
    if (owner.event == kNoEvent) owner.event = allocation;
    return owner;
}

} // namespace

MemoryProfile profileMemory(std::string device, const std::vector<MemoryChange>& changes,
                            const std::function<MemoryProfile::Owner(std::size_t)>& describe) {
    const auto peak =
        std::ranges::max_element(changes, {}, [](const MemoryChange& change) { return change.after.allocatedBytes; });
    MemoryProfile profile{.device = std::move(device), .points = thinned(changes), .peak = peak->after};
    for (const MemoryChange& change : changes)
        profile.peakReservedBytes = std::max(profile.peakReservedBytes, change.after.reservedBytes);

    std::unordered_map<std::uint64_t, const MemoryChange*> live;
    for (const MemoryChange& change : std::span(changes.begin(), peak + 1)) {
        if (change.bytes > 0 && change.address != 0) live[change.address] = &change;
        if (change.bytes < 0) live.erase(change.address);
    }
    std::vector<const MemoryChange*> blocks;
    blocks.reserve(live.size());
    for (const auto& entry : live) blocks.push_back(entry.second);
    std::ranges::sort(blocks, {}, [](const MemoryChange* block) { return std::pair(-block->bytes, block); });
    std::map<std::string, MemoryProfile::Owner> owners;
    double unownedBytes = profile.peak.allocatedBytes;
    for (const MemoryChange* block : blocks) {
        const MemoryProfile::Owner described = describe(block->origin);
        MemoryProfile::Owner& owner =
            owners.try_emplace(described.event == kNoEvent ? described.stack : described.name, described).first->second;
        owner.bytes += block->bytes;
        ++owner.blocks;
        unownedBytes -= block->bytes;
    }
    for (auto& entry : owners) profile.owners.push_back(std::move(entry.second));
    if (unownedBytes > 0)
        profile.owners.push_back({.name = peak->address == 0 && peak->bytes != 0 ? "(the trace has no addresses)"
                                                                                 : "(allocated before the recording)",
                                  .bytes = unownedBytes});
    for (MemoryProfile::Owner& owner : profile.owners)
        owner.percent = 100 * owner.bytes / std::max(1.0, profile.peak.allocatedBytes);
    std::ranges::stable_sort(profile.owners, std::greater(), &MemoryProfile::Owner::bytes);
    return profile;
}

std::vector<MemoryProfile> memoryOfTrace(const Trace& trace, const Progress& progress) {
    std::vector<EventId> events;
    for (EventId id = 0; id < trace.events.size(); ++id) {
        progress.checkCancelAt(id);
        if (trace.events.role[id] == Role::Instant && trace.nameOf(id) == "[memory]") events.push_back(id);
    }
    std::map<std::pair<bool, int>, std::vector<MemoryChange>> byDevice; // By whether it is the host, and id.
    trace.arguments.forEach(events, [&](EventId id, std::string_view json) {
        progress.checkCancel();
        MemoryChange change{
            {static_cast<double>(trace.events.startNs[id] - trace.extent.beginNs), std::nan("")}, 0, 0, id};
        std::pair<bool, int> device{true, 0};
        for (const auto& [key, text] : flattenArguments(json)) {
            const double value = std::clamp(parseNumber(text).value_or(0), -9e18, 9e18);
            if (key == "Bytes") change.bytes = value;
            if (key == "Addr") change.address = static_cast<std::uint64_t>(std::abs(value));
            if (key == "Total Allocated") change.after.allocatedBytes = value;
            if (key == "Total Reserved" && value > 0) change.after.reservedBytes = value;
            if (key == "Device Type") device.first = value == 0;
            if (key == "Device Id") device.second = static_cast<int>(std::clamp(value, 0.0, 1e6));
        }
        byDevice[device].push_back(change);
    });
    std::vector<MemoryProfile> profiles;
    for (auto& [device, changes] : byDevice) {
        blockSort(
            changes, [](const MemoryChange& a, const MemoryChange& b) { return a.after.timeNs < b.after.timeNs; },
            progress);
        double runningBytes = 0; // Traces of 2021 give only the change.
        for (MemoryChange& change : changes) {
            runningBytes = std::max(0.0, runningBytes + change.bytes);
            if (std::isnan(change.after.allocatedBytes)) change.after.allocatedBytes = runningBytes;
        }
        profiles.push_back(
            profileMemory(device.first ? "Host" : fmt::format("GPU {}", device.second), changes,
                          [&](std::size_t origin) { return ownerInTrace(trace, static_cast<EventId>(origin)); }));
    }
    return profiles;
}

const std::vector<Column<MemoryProfile::Owner>>& memoryOwnerColumns() {
    using Owner = MemoryProfile::Owner;
    static const std::vector<Column<Owner>> columns = {
        {{"Live at the peak, allocated by", "owner", Format::Text, "Hover over one for its stack"}, &Owner::name},
        {{"Size", "bytes", Format::Bytes, "The sum of its blocks"}, &Owner::bytes},
        {{"% of peak", "percent", Format::Percent, "Of the memory allocated at the peak"}, &Owner::percent},
        {{"Blocks", "blocks", Format::Count, "Allocations"},
         [](const Owner& owner) { return owner.blocks > 0 ? Cell(owner.blocks) : Cell(); }},
        {{"", "stack"}, &Owner::stack}};
    return columns;
}

std::string describePeak(const MemoryProfile& profile) {
    return fmt::format(
        "{}: a peak of {} allocated{}{}.", profile.device, formatBytes(profile.peak.allocatedBytes),
        profile.hasTimes ? fmt::format(", {} in", formatTime(profile.peak.timeNs)) : "",
        profile.peakReservedBytes ? fmt::format("; at most {} reserved", formatBytes(*profile.peakReservedBytes)) : "");
}

} // namespace ks
