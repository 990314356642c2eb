#include "model/report/memory_report.h"

#include "model/core/text/units.h"

#include <cmath>

namespace ks {

std::vector<Column<MemoryProfile::Owner>> memoryOwnerColumns() {
    using Owner = MemoryProfile::Owner;
    return {{{"Live at the peak, allocated by", "owner", Format::Text, "Hover over one for its stack",
              Heading::Data::OnlyCsv},
             &Owner::name,
             {},
             &Owner::stack},
            {inJson("name"), &Owner::name},
            {{"Size", "bytes", Format::Bytes, "The sum of its blocks"}, &Owner::bytes},
            {{"% of peak", "percent", Format::Percent, "Of the memory allocated at the peak", Heading::Data::OnlyCsv},
             &Owner::percent},
            {{"Blocks", "blocks", Format::Count, "Allocations", Heading::Data::OnlyCsv},
             [](const Owner& owner) { return owner.blocks > 0 ? Cell(owner.blocks) : Cell(); }},
            {inJson("blocks"), &Owner::blocks},
            {{"", "stack"}, &Owner::stack}};
}

std::string describePeak(const MemoryProfile& profile) {
    return fmt::format(
        "{}: a peak of {} allocated{}{}.", profile.device, formatBytes(profile.peak.allocatedBytes),
        profile.hasTimes ? fmt::format(", {} in", formatTime(profile.peak.timeNs)) : "",
        profile.peakReservedBytes ? fmt::format("; at most {} reserved", formatBytes(*profile.peakReservedBytes)) : "");
}

std::string describeMoment(const MemoryHistory::Point& totals, bool hasTimes) {
    const std::string when =
        hasTimes ? "At " + formatTime(totals.timeNs)
                 : fmt::format("After {} allocations and frees", formatCount(std::llround(totals.timeNs)));
    return fmt::format("{}: {} allocated{}.", when, formatBytes(totals.allocatedBytes),
                       totals.reservedBytes ? fmt::format(" of {} reserved", formatBytes(*totals.reservedBytes)) : "");
}

std::string describeFragmentation(const MemoryMoment& moment) {
    if (!moment.segments) {
        const double unusedBytes = moment.totals.reservedBytes.value_or(0) - moment.totals.allocatedBytes;
        return (unusedBytes > 0 ? formatBytes(unusedBytes) + " is reserved and free. " : "") +
               "A trace does not say where the free memory lies. A memory snapshot does: "
               "torch.cuda.memory._dump_snapshot() writes one.";
    }
    const Fragmentation free = fragmentationOf(*moment.segments);
    if (free.freeBytes == 0) return "All that is reserved is in use.";
    return fmt::format("{} is reserved and free, and its largest piece is {}.{}", formatBytes(free.freeBytes),
                       formatBytes(free.largestBytes),
                       free.pinnedBytes > 0
                           ? fmt::format(" {} of it shares a segment with live blocks.", formatBytes(free.pinnedBytes))
                           : "");
}

Report memoryReport(const std::string& source, std::vector<MemoryProfile> profiles, std::size_t printedOwners) {
    Report report{titleOf(source), "Memory at its peak"};
    if (profiles.empty())
        report.addSentence("This trace has no memory events: give PyTorch's profiler profile_memory=True.")
            .named("headline");
    else
        report.addValue("headline", describePeak(profiles.front()));
    const std::size_t count = profiles.size();
    report
        .addParts(count,
                  [all = std::move(profiles), printedOwners](std::size_t i) {
                      const MemoryProfile& profile = all[i];
                      Report device;
                      device.addTitle("Memory of " + profile.device);
                      device.addSentence(describePeak(profile));
                      device.addValue("device", profile.device);
                      device.addValue("peak_allocated_bytes", profile.peak.allocatedBytes);
                      device.addValue("peak_reserved_bytes", profile.peakReservedBytes);
                      device.addValue("peak_at_us", profile.hasTimes ? Cell(profile.peak.timeNs) : Cell(),
                                      Format::Time);
                      device.addRows({profile.owners, memoryOwnerColumns()})
                          .named("live_at_peak")
                          .limit(printedOwners, kShortTable);
                      return device;
                  })
        .named("devices");
    return report;
}

} // namespace ks
