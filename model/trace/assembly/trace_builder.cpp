#include "model/trace/assembly/trace_builder.h"

#include "model/trace/assembly/assembly.h"

#include <utility>

namespace ks {

/// A block of arguments this small is decompressed in well under a millisecond.
constexpr std::size_t kBlockEvents = 1024, kBlockBytes = 1 << 20;

TrackId TraceBuilder::track(std::string_view process, std::string_view thread) {
    return m_raw.tracks.intern({m_raw.strings.intern(process), m_raw.strings.intern(thread)});
}

TrackId TraceBuilder::counterTrack(std::string_view process, std::string_view name) {
    return m_raw.tracks.intern({m_raw.strings.intern(process), m_raw.strings.intern(name), TrackKind::Counter});
}

void TraceBuilder::setScope(std::string_view process, std::string_view launcher, std::string_view host) {
    const StringId id = m_raw.strings.intern(process);
    m_raw.scopes[id] = {m_raw.strings.intern(launcher), m_raw.strings.intern(host)};
}

EventId TraceBuilder::addGpuWork(Role role, const Slice& slice, const GpuWork& work) {
    const EventId event = add(slice, role);
    m_raw.deviceArguments.push_back({work.bytes.value_or(-1), event,
                                     work.geometry != Geometry() ? m_raw.geometries.intern(work.geometry) : 0,
                                     work.device});
    if (work.launchId) m_raw.launchIds.push_back({*work.launchId, event});
    for (const Reading& reading : work.metrics) m_raw.readings.push_back({event, reading});
    return event;
}

EventId TraceBuilder::addCall(const Slice& slice, std::optional<std::int64_t> launchId) {
    const EventId event = add(slice, Role::Launch);
    if (launchId) m_raw.launchIds.push_back({*launchId, event});
    return event;
}

EventId TraceBuilder::addOperator(const Slice& slice, Operands operands) {
    const EventId event = add(slice, Role::Operator);
    m_raw.eventOperands.push_back({event, m_raw.operands.intern(std::move(operands))});
    return event;
}

void TraceBuilder::addSample(TrackId counter, CounterSample sample) {
    m_raw.counterPoints.push_back({sample.timeNs, sample.value, counter});
    if (m_raw.counterPoints.size() % kBlockEvents == 0) m_raw.checkLimits(m_memoryLimit);
}

EventId TraceBuilder::add(const Slice& slice, Role role) {
    const EventId event = m_raw.addEvent(slice.range.beginNs, slice.range.lengthNs(), m_raw.strings.intern(slice.name),
                                         kEmptyString, slice.track, role);
    (m_arguments += slice.arguments) += '\0';
    if (m_raw.events.size() - m_firstUnstored == kBlockEvents || m_arguments.size() > kBlockBytes) storeArguments();
    return event;
}

void TraceBuilder::storeArguments() {
    m_raw.arguments.addBlock(std::exchange(m_firstUnstored, m_raw.events.size()), m_arguments);
    m_arguments.clear();
    m_raw.checkLimits(m_memoryLimit);
}

Trace TraceBuilder::finish(const Progress& progress) && {
    storeArguments();
    return assembleTrace(std::move(m_raw), progress);
}

} // namespace ks
