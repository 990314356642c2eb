#pragma once

#include "model/trace/events.h"
#include "profiler/cuda/cupti_api.h"

#include <mutex>
#include <vector>

namespace ks {

/// The times at which the program waits by asking, again and again, whether its work has ended. That can be a million
/// calls a second, so only the first and the last two of each run are kept.
class Polls {
public:
    struct Call {
        const char* name = "";
        std::int64_t thread = 0;
        std::uint32_t correlation = 0;
        TimeRange range; ///< By CUPTI's clock.
    };

    static constexpr CUpti_CallbackId kCalls[] = {CUPTI_DRIVER_TRACE_CBID_cuEventQuery,
                                                  CUPTI_DRIVER_TRACE_CBID_cuStreamQuery,
                                                  CUPTI_DRIVER_TRACE_CBID_cuStreamQuery_ptsz};
    static bool follows(CUpti_CallbackId id) { return std::ranges::count(kCalls, id) > 0; }

    /// For the program's threads, inside those calls.
    void note(const Cupti& cupti, CUpti_CallbackId id, const CUpti_CallbackData& call) noexcept;
    /// A thread that launches between its questions, as an allocator's does, is not waiting.
    static void noteLaunch() noexcept;
    /// For the writer.
    std::vector<Call> take();

private:
    std::mutex m_mutex;
    std::vector<Call> m_calls;
};

} // namespace ks
