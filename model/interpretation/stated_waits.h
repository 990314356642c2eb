#pragma once

#include "model/interpretation/dependencies.h"

#include <unordered_map>

namespace ks {

/// Turns the events that a trace says its streams and threads waited for into the work behind those events. It must be
/// told of the calls in their order.
class StatedWaits {
public:
    explicit StatedWaits(const Trace& trace);

    void recordEvent(EventId call);
    /// False if the trace does not say for which event.
    bool makeStreamWait(EventId call);
    /// Returns what the work must wait for on other streams.
    std::vector<GpuIndex> launch(EventId call, GpuIndex work);
    /// For a call that blocks the host. Empty if the trace does not say.
    std::vector<GpuIndex> awaitedBy(EventId call) const;

private:
    struct Stream {
        GpuIndex last = kNoWork;
        std::vector<GpuIndex> awaited; ///< Since that was launched.
    };
    struct Recording {
        std::int64_t stream = -1;
        std::vector<GpuIndex> work;
    };

    /// Each process numbers its own streams.
    Stream& streamOf(EventId call, std::int64_t number);

    const Trace& m_trace;
    std::vector<std::int64_t> m_numberOfTrack;
    std::unordered_map<EventId, StatedWait> m_waits;
    std::unordered_map<EventId, Recording> m_recordings;
    std::map<std::pair<StringId, std::int64_t>, Stream> m_streams;
};

} // namespace ks
