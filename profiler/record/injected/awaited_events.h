#pragma once

#include "profiler/cuda/cupti_api.h"

#include <map>
#include <mutex>
#include <unordered_map>

namespace ks {

/// Which event each of the program's waits is for. CUPTI has records of that too, but to make them it adds work to the
/// program's streams.
class AwaitedEvents {
public:
    struct Recording {
        std::uint32_t stream = 0, call = 0;
    };
    struct Wait {
        std::optional<std::uint32_t> stream; ///< None where the host waits.
        Recording recording;
    };

    static constexpr CUpti_CallbackId kCalls[] = {
        CUPTI_DRIVER_TRACE_CBID_cuEventRecord,          CUPTI_DRIVER_TRACE_CBID_cuEventRecord_ptsz,
        CUPTI_DRIVER_TRACE_CBID_cuEventRecordWithFlags, CUPTI_DRIVER_TRACE_CBID_cuEventRecordWithFlags_ptsz,
        CUPTI_DRIVER_TRACE_CBID_cuStreamWaitEvent,      CUPTI_DRIVER_TRACE_CBID_cuStreamWaitEvent_ptsz,
        CUPTI_DRIVER_TRACE_CBID_cuEventSynchronize,     CUPTI_DRIVER_TRACE_CBID_cuEventDestroy_v2};
    static bool follows(CUpti_CallbackId id) { return std::ranges::count(kCalls, id) > 0; }

    /// For the program's threads, inside those calls.
    void note(const Cupti& cupti, CUpti_CallbackId id, const CUpti_CallbackData& call) noexcept;
    /// For the writer, by the call's correlation id.
    std::optional<Wait> take(std::uint32_t call);

private:
    void addWait(CUevent event, std::optional<std::uint32_t> stream, std::uint32_t call);

    std::mutex m_mutex;
    std::unordered_map<CUevent, Recording> m_recordings;
    std::map<std::uint32_t, Wait> m_waits;
};

} // namespace ks
