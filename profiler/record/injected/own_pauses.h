#pragma once

#include "profiler/cuda/cupti_api.h"

#include <mutex>
#include <utility>

namespace ks {

/// The times for which the recorder holds a thread of the program, so that the program is not blamed for them.
class OwnPauses {
public:
    /// For the program's threads.
    template <class Work>
    void timing(const Cupti& cupti, const Work& work) noexcept try {
        constexpr std::uint64_t kShortestNs = 200'000;
        constexpr std::size_t kMostUntaken = 10'000;
        std::uint64_t beginNs = 0, endNs = 0;
        cupti.timestamp(&beginNs);
        work();
        cupti.timestamp(&endNs);
        if (endNs < beginNs + kShortestNs) return;
        const std::scoped_lock lock(m_mutex);
        if (m_pauses.size() < kMostUntaken)
            m_pauses.push_back({static_cast<std::int64_t>(beginNs), static_cast<std::int64_t>(endNs)});
    } catch (const std::exception&) { // NOLINT(bugprone-empty-catch): with no memory left, that one goes unmarked.
    }

    /// For the writer. They are by CUPTI's clock.
    std::vector<TimeRange> take() {
        const std::scoped_lock lock(m_mutex);
        return std::exchange(m_pauses, {});
    }

private:
    std::mutex m_mutex;
    std::vector<TimeRange> m_pauses;
};

} // namespace ks
