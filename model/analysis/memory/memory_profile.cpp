#include "model/analysis/memory/memory_profile.h"

#include "model/core/block_sort.h"
#include "model/core/text/text.h"
#include "model/core/text/units.h"
#include "model/trace/stacks.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>
#include <unordered_map>

namespace ks {
namespace {

using MemoryChange = MemoryHistory::Change;

std::vector<const MemoryChange*> thinned(const std::vector<MemoryChange>& changes) {
    constexpr std::size_t kMostBuckets = 3000; // More than a chart has pixels.
    const std::size_t width = changes.size() / kMostBuckets + 1;
    std::vector<const MemoryChange*> points;
    for (std::size_t first = 0; first < changes.size(); first += width) {
        const std::span bucket(changes.begin() + static_cast<std::ptrdiff_t>(first),
                               std::min(width, changes.size() - first));
        const auto [low, high] = std::ranges::minmax_element(
            bucket, {}, [](const MemoryChange& change) { return change.after.allocatedBytes; });
        points.push_back(&*std::min(low, high));
        if (low != high) points.push_back(&*std::max(low, high));
    }
    return points;
}

/// The operator as the user called it, inside the range or module that called it.
MemoryHistory::Allocator allocatorInTrace(const Trace& trace, EventId allocation) {
    MemoryHistory::Allocator owner;
    std::string_view place;
    std::size_t framesLeft = 500; // Deeper than any model's; it bounds the cost of a malformed trace.
    for (EventId id = trace.eventAt(trace.events.track[allocation], trace.events.startNs[allocation]);
         id != kNoEvent && framesLeft-- > 0; id = trace.parents[id]) {
        const Role role = trace.events.role[id];
        const std::string_view name = trace.nameOf(id);
        if (role == Role::Operator && (owner.event == kNoEvent || trace.events.kind[id] == Kind::Primitive))
            owner.event = id;
        if (role == Role::Annotation && place.empty()) place = name;
        if (role == Role::Operator || role == Role::Annotation || trace.events.kind[id] == Kind::Module)
            owner.stack += elided(name, 100) + '\n';
    }
    owner.name = owner.event != kNoEvent ? std::string(trace.nameOf(owner.event)) : "(outside operators)";
    if (!place.empty()) owner.name += fmt::format(" in {}", place);
    if (owner.event == kNoEvent) owner.event = allocation;
    return owner;
}

/// Nothing where its stack has no line of the user's.
std::optional<MemoryHistory::Allocator> allocatorByLine(const Stacks& stacks, EventId allocation) {
    constexpr std::size_t kMostFrames = 20;
    const ProgramLine& own = stacks.usersLineOf(stacks.of(allocation));
    if (own.number == 0) return std::nullopt;
    MemoryHistory::Allocator owner;
    owner.name = fmt::format("{}  {}", own.place(), own.text.empty() ? own.function : elided(trimmed(own.text), 60));
    owner.event = allocation;
    std::size_t count = 0;
    for (FrameIndex frame = stacks.of(allocation); frame != 0 && count < kMostFrames;
         frame = stacks.frames[frame].caller) {
        const ProgramLine& line = stacks.lines[stacks.frames[frame].line];
        if (line.origin == CodeOrigin::Platform) continue;
        owner.stack += fmt::format("{} {}\n", line.place(), line.function);
        ++count;
    }
    return owner;
}

/// Asks only for the owners of blocks that are live at one of the points.
void addBands(const MemoryHistory& history, const std::vector<const MemoryChange*>& points, std::size_t count,
              MemoryProfile& profile) {
    struct Block {
        const MemoryChange* made;
        std::optional<std::size_t> band;
    };
    const std::span owners(profile.owners.data(), std::min(count, profile.owners.size()));
    const auto bandOf = [&](auto matches) {
        return static_cast<std::size_t>(std::ranges::find_if(owners, matches) - owners.begin());
    };
    const std::size_t unowned = bandOf([](const MemoryProfile::Owner& owner) { return owner.blocks == 0; });
    std::unordered_map<std::uint64_t, Block> live;
    std::vector<double> held(owners.size() + 1); // The last is everybody else's.
    profile.bands.resize(owners.size());
    const MemoryChange* change = history.changes.data();
    for (const MemoryChange* point : points) {
        std::vector<std::uint64_t> fresh;
        for (; change <= point; ++change) {
            if (const auto old = live.extract(change->address); old && old.mapped().band)
                held[*old.mapped().band] -= old.mapped().made->bytes;
            if (change->bytes <= 0 || change->address == 0) continue;
            live[change->address] = {change};
            fresh.push_back(change->address);
        }
        for (const std::uint64_t address : fresh) {
            const auto found = live.find(address);
            if (found == live.end() || found->second.band) continue;
            const MemoryHistory::Allocator allocator = history.allocatorOf(found->second.made->origin);
            found->second.band =
                bandOf([&](const MemoryProfile::Owner& owner) { return identityOf(owner) == identityOf(allocator); });
            held[*found->second.band] += found->second.made->bytes;
        }
        const double unownedBytes = std::max(0.0, point->after.allocatedBytes - std::reduce(held.begin(), held.end()));
        for (std::size_t band = 0; band < owners.size(); ++band)
            profile.bands[band].push_back(band == unowned ? unownedBytes : held[band]);
    }
}

MemoryProfile profileOf(const std::shared_ptr<const MemoryHistory>& history, std::size_t bands) {
    const std::vector<MemoryChange>& changes = history->changes;
    const auto peak =
        std::ranges::max_element(changes, {}, [](const MemoryChange& change) { return change.after.allocatedBytes; });
    MemoryProfile profile{.device = history->device,
                          .hasTimes = history->hasTimes,
                          .peak = peak->after,
                          .peakChange = static_cast<std::size_t>(peak - changes.begin()),
                          .history = history};
    const std::vector<const MemoryChange*> points = thinned(changes);
    for (const MemoryChange* point : points) profile.points.push_back(point->after);
    for (const MemoryChange& change : changes)
        profile.peakReservedBytes = std::max(profile.peakReservedBytes, change.after.reservedBytes);
    profile.owners = momentOf(*history, profile.peakChange).owners;
    if (bands > 0) addBands(*history, points, bands, profile);
    return profile;
}

} // namespace

std::vector<MemoryProfile> profileMemory(std::vector<MemoryHistory> histories, std::size_t bands) {
    std::vector<MemoryProfile> profiles;
    profiles.reserve(histories.size());
    for (MemoryHistory& history : histories)
        profiles.push_back(profileOf(std::make_shared<const MemoryHistory>(std::move(history)), bands));
    return profiles;
}

std::vector<MemoryHistory> historiesOf(const Trace& trace, const Progress& progress) {
    std::map<std::pair<bool, int>, std::vector<MemoryChange>> byDevice; // By whether it is the host, and id.
    std::map<std::pair<bool, int>, std::size_t> counts;
    for (const Allocation& made : trace.rows<Allocation>()) ++counts[{made.isOnHost, made.device}];
    for (const Allocation& made : trace.rows<Allocation>()) {
        progress.checkCancel();
        if (trace.events.role[made.event] == Role::Hidden) continue;
        const auto timeNs = static_cast<double>(trace.events.startNs[made.event] - trace.extent.beginNs);
        std::vector<MemoryChange>& changes = byDevice[{made.isOnHost, made.device}];
        if (changes.empty()) changes.reserve(counts[{made.isOnHost, made.device}]);
        changes.push_back(
            {{timeNs, made.allocatedBytes, made.reservedBytes > 0 ? std::optional(made.reservedBytes) : std::nullopt},
             made.address,
             made.bytes,
             made.event});
    }
    std::vector<MemoryHistory> histories;
    const auto stacks = trace.rows<StackFrame>().empty() ? nullptr : std::make_shared<const Stacks>(trace, progress);
    for (auto& [device, changes] : byDevice) {
        blockSort(
            changes, [](const MemoryChange& a, const MemoryChange& b) { return a.after.timeNs < b.after.timeNs; },
            progress);
        double runningBytes = 0; // Traces of 2021 give only the change.
        for (MemoryChange& change : changes) {
            runningBytes = std::max(0.0, runningBytes + change.bytes);
            if (std::isnan(change.after.allocatedBytes)) change.after.allocatedBytes = runningBytes;
        }
        histories.push_back({device.first ? "Host" : fmt::format("GPU {}", device.second), true, std::move(changes),
                             [&trace, stacks](std::size_t origin) {
                                 const auto event = static_cast<EventId>(origin);
                                 const auto byLine = stacks ? allocatorByLine(*stacks, event) : std::nullopt;
                                 return byLine ? *byLine : allocatorInTrace(trace, event);
                             }});
    }
    return histories;
}

std::vector<MemoryProfile> memoryOfTrace(const Trace& trace, const Progress& progress, std::size_t bands) {
    return profileMemory(historiesOf(trace, progress), bands);
}

} // namespace ks
