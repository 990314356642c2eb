#include "profiler/record/window_schedule.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace ks {
namespace {

constexpr double kMillisecond = 1e6;
/// Autotuning repeats each config for about a tenth of a second, so each window that it spoils doubles this.
constexpr double kLeastQuietNs = 10 * kMillisecond;
constexpr int kMostDoublings = 5;
/// With no regular kernel to tell the loop's length, this long without a new one will do.
constexpr double kQuietWithoutLoopNs = 200 * kMillisecond;
/// Each pause is four times the last, so that an hour has about eight windows.
constexpr double kFirstPauseNs = 100 * kMillisecond;

} // namespace

void WindowSchedule::addKernel(std::uint64_t name, std::uint64_t variant, std::int64_t startNs) {
    m_latestNs = std::max(m_latestNs, startNs);
    if (m_variants.insert(variant).second) {
        m_noveltyNs = m_latestNs;
        if (std::exchange(m_windowsSinceNovelty, 0) > 0) ++m_falseStarts;
    }
    Recurrence& seen = m_byName.try_emplace(name, Recurrence{startNs}).first->second;
    if (startNs > seen.lastNs) seen = {startNs, startNs - seen.lastNs, seen.gapNs};
}

/// The rarest kernel that comes at a regular distance runs once in each pass.
std::int64_t WindowSchedule::periodNs() const {
    std::int64_t longestNs = 0;
    for (const auto& [name, seen] : m_byName) {
        const bool isRegular = 3 * std::abs(seen.gapNs - seen.earlierGapNs) < seen.gapNs;
        if (isRegular && m_latestNs - seen.lastNs < 2 * seen.gapNs) longestNs = std::max(longestNs, seen.gapNs);
    }
    return longestNs;
}

std::optional<std::int64_t> WindowSchedule::due(std::int64_t nowNs) const {
    // The second term bounds the windows of a program that never stops meeting new kernels.
    const double pauseNs =
        std::max(kFirstPauseNs * std::pow(4, m_windowsSinceNovelty - 1), kLeastQuietNs * std::pow(2, m_windows / 2.0));
    if (m_windows > 0 && (m_latestNs < m_windowEndNs || static_cast<double>(nowNs - m_windowEndNs) < pauseNs))
        return std::nullopt;
    const std::int64_t loopNs = periodNs();
    const double quietNs = std::max(loopNs > 0 ? static_cast<double>(loopNs) : kQuietWithoutLoopNs,
                                    std::ldexp(kLeastQuietNs, std::min(m_falseStarts, kMostDoublings)));
    return static_cast<double>(m_latestNs - m_noveltyNs) >= quietNs ? std::optional(loopNs) : std::nullopt;
}

void WindowSchedule::noteWindow(std::int64_t endNs) {
    m_windowEndNs = endNs;
    ++m_windows;
    ++m_windowsSinceNovelty;
}

} // namespace ks
