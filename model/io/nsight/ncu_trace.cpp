#include "model/io/nsight/ncu_trace.h"

#include "model/core/json.h"
#include "model/core/limits.h"
#include "model/core/text.h"
#include "model/trace/trace.h"

#include <cmath>

namespace ks {

RawTrace traceOfCounters(const NcuExport& counted) {
    RawTrace raw;
    raw.dialect = kCountersDialect;
    std::string arguments;
    std::int64_t timeNs = 0;
    for (const CountedLaunch& launch : counted.launches) {
        const FilePlace place{raw.end.event++, 0};
        if (!launch.durationNs || *launch.durationNs > static_cast<double>(limits::kDurationNs) ||
            timeNs > limits::kDurationNs) {
            raw.faults.add(Fault::BadRow, place);
            continue;
        }
        const TrackId track = raw.tracks.intern(
            {raw.strings.intern(fmt::format("GPU {}", launch.device)), raw.strings.intern("launches, end to end")});
        const EventId event =
            raw.addEvent(timeNs, std::llround(*launch.durationNs), raw.strings.intern(validUtf8(launch.name)),
                         kEmptyString, track, Role::Kernel);
        timeNs = raw.events.endNs(event);
        const Counters& counters = launch.counters;
        raw.deviceArguments.push_back({std::llround(counters.dramBytes.value_or(-1)), event,
                                       raw.geometries.intern(launch.geometry), launch.device});
        raw.deviceNames[launch.device] = validUtf8(counted.deviceName);
        arguments += dumpJson({{"DRAM bytes", counters.dramBytes},
                               {"DRAM throughput %", counters.dramPercent},
                               {"achieved occupancy %", counters.occupancyPercent}}) +
                     '\0';
    }
    if (raw.events.size() == 0)
        throw Error("this Nsight Compute export has no launch with a duration; collect gpu__time_duration.sum, as its "
                    "default set does");
    raw.arguments.addBlock(0, arguments);
    return raw;
}

} // namespace ks
