#include "profiler/record/injected/polls.h"

#include "profiler/stacks/thread_id.h"

#include <unistd.h>

#include <utility>

namespace ks {
namespace {

/// One thread's questions that were answered with "not yet".
struct PollingRun {
    std::size_t count = 0;
    Polls::Call first, last;
    std::int64_t enteredNs = 0;
};
thread_local PollingRun pollingRun;

} // namespace

void Polls::note(const Cupti& cupti, CUpti_CallbackId id, const CUpti_CallbackData& call) noexcept try {
    constexpr std::size_t kMostUntaken = 100'000;
    PollingRun& run = pollingRun;
    std::uint64_t nowNs = 0;
    cupti.timestamp(&nowNs);
    if (call.callbackSite == CUPTI_API_ENTER) {
        run.enteredNs = static_cast<std::int64_t>(nowNs);
        return;
    }
    const Call poll{.name = id == CUPTI_DRIVER_TRACE_CBID_cuEventQuery ? "cuEventQuery" : "cuStreamQuery",
                    .correlation = call.correlationId,
                    .range = {run.enteredNs, static_cast<std::int64_t>(nowNs)}};
    if (*static_cast<const CUresult*>(call.functionReturnValue) == CUDA_ERROR_NOT_READY) {
        (run.count++ == 0 ? run.first : run.last) = poll;
        return;
    }
    if (std::exchange(run.count, 0) < 2) return;
    const std::int64_t thread = ownThreadId();
    const std::lock_guard lock(m_mutex);
    if (m_calls.size() > kMostUntaken) return;
    for (const Call& kept : {run.first, run.last, poll}) m_calls.emplace_back(kept).thread = thread;
} catch (const std::exception&) { // NOLINT(bugprone-empty-catch): the wait is then only not recorded.
}

void Polls::noteLaunch() noexcept { pollingRun.count = 0; }

std::vector<Polls::Call> Polls::take() {
    const std::lock_guard lock(m_mutex);
    return std::exchange(m_calls, {});
}

} // namespace ks
