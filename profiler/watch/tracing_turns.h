#pragma once

#include <algorithm>

namespace ks {

/// Takes turns between tracing a program and leaving it alone, so that a share of its time is traced.
class TracingTurns {
public:
    explicit TracingTurns(double share) : m_share(share) {}

    /// Whether tracing should now be paused. A pause ends early, or does not begin, while tracing `isNeeded`.
    bool update(double nowSeconds, double stepSeconds, bool isNeeded) {
        constexpr double kShortestTurnSeconds = 2, kFewestSteps = 30;
        const double turnSeconds = std::max(kShortestTurnSeconds, kFewestSteps * stepSeconds);
        const double sinceSeconds = nowSeconds - m_changedSeconds;
        const bool changes = m_isPaused ? isNeeded || sinceSeconds >= turnSeconds * (1 / m_share - 1)
                                        : !isNeeded && m_share < 1 && sinceSeconds >= turnSeconds;
        if (changes) {
            m_isPaused = !m_isPaused;
            m_changedSeconds = nowSeconds;
        }
        return m_isPaused;
    }

    bool isPaused() const { return m_isPaused; }
    bool tracesAll() const { return m_share >= 1; }

private:
    double m_share, m_changedSeconds = 0;
    bool m_isPaused = false;
};

} // namespace ks
