#pragma once

#include <cstdint>
#include <optional>
#include <unordered_map>
#include <unordered_set>

namespace ks {

/// Decides when one device's counters are worth sampling: once its kernels repeat, and ever more seldom after that.
class WindowSchedule {
public:
    /// `name` tells kernels apart, and `variant` also their configs; neither depends on the size of the work.
    void addKernel(std::uint64_t name, std::uint64_t variant, std::int64_t startNs);
    /// If a window is due: the length of the program's loop, or 0 where that is unclear.
    std::optional<std::int64_t> due(std::int64_t nowNs) const;
    void noteWindow(std::int64_t endNs);

private:
    std::int64_t periodNs() const;

    struct Recurrence {
        std::int64_t lastNs = 0, gapNs = 0, earlierGapNs = 0;
    };
    std::unordered_map<std::uint64_t, Recurrence> m_byName;
    std::unordered_set<std::uint64_t> m_variants;
    std::int64_t m_latestNs = 0, m_noveltyNs = 0, m_windowEndNs = 0;
    int m_windows = 0, m_windowsSinceNovelty = 0, m_falseStarts = 0;
};

} // namespace ks
