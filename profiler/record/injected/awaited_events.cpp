#include "profiler/record/injected/awaited_events.h"

namespace ks {

void AwaitedEvents::note(const Cupti& cupti, CUpti_CallbackId id, const CUpti_CallbackData& call) noexcept try {
    // Only a call that succeeded shows that its stream is one.
    if (call.callbackSite != CUPTI_API_EXIT || *static_cast<const CUresult*>(call.functionReturnValue) != CUDA_SUCCESS)
        return;
    const auto numberOf = [&](CUstream stream) -> std::optional<std::uint32_t> {
        const bool isPerThread =
            std::string_view(call.functionName).ends_with("_ptsz") || stream == CU_STREAM_PER_THREAD;
        std::uint32_t number = 0;
        if (cupti.streamId(call.context, stream, isPerThread ? 1 : 0, &number) != CUPTI_SUCCESS) return std::nullopt;
        return number;
    };
    // The variants of a call have the same first parameters.
    if (id == CUPTI_DRIVER_TRACE_CBID_cuStreamWaitEvent || id == CUPTI_DRIVER_TRACE_CBID_cuStreamWaitEvent_ptsz) {
        const auto& wait = *static_cast<const cuStreamWaitEvent_params*>(call.functionParams);
        if (const auto stream = numberOf(wait.hStream)) addWait(wait.hEvent, stream, call.correlationId);
    } else if (id == CUPTI_DRIVER_TRACE_CBID_cuEventSynchronize) {
        addWait(static_cast<const cuEventSynchronize_params*>(call.functionParams)->hEvent, std::nullopt,
                call.correlationId);
    } else if (id == CUPTI_DRIVER_TRACE_CBID_cuEventDestroy_v2) {
        const std::lock_guard lock(m_mutex);
        m_recordings.erase(static_cast<const cuEventDestroy_v2_params*>(call.functionParams)->hEvent);
    } else {
        const auto& record = *static_cast<const cuEventRecord_params*>(call.functionParams);
        const std::optional<std::uint32_t> stream = numberOf(record.hStream);
        const std::lock_guard lock(m_mutex);
        if (stream)
            m_recordings[record.hEvent] = {.stream = *stream, .call = call.correlationId};
        else
            m_recordings.erase(record.hEvent);
    }
} catch (const std::exception&) { // NOLINT(bugprone-empty-catch): the wait is then only not named.
}

void AwaitedEvents::addWait(CUevent event, std::optional<std::uint32_t> stream, std::uint32_t call) {
    constexpr std::size_t kMostUntaken = 100'000; // Calls that are not being recorded are never taken.
    const std::lock_guard lock(m_mutex);
    const auto recording = m_recordings.find(event);
    if (recording == m_recordings.end()) return;
    m_waits[call] = {.stream = stream, .recording = recording->second};
    if (m_waits.size() > kMostUntaken) m_waits.erase(m_waits.begin());
}

std::optional<AwaitedEvents::Wait> AwaitedEvents::take(std::uint32_t call) {
    const std::lock_guard lock(m_mutex);
    const auto wait = m_waits.extract(call);
    return wait ? std::optional(wait.mapped()) : std::nullopt;
}

} // namespace ks
