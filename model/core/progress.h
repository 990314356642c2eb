#pragma once

#include "model/core/error.h"

#include <chrono>
#include <functional>
#include <stop_token>

namespace ks {

/// What a long job shares with its owner: a stop request one way, the fraction done the other.
struct Progress {
    std::stop_token stop;
    std::function<void(double)> onFraction; ///< May be called from any of the job's threads.

    void checkCancel() const {
        if (stop.stop_requested()) throw Cancelled();
    }

    /// For tight loops: checks once in 65536 iterations.
    void checkCancelAt(std::size_t iteration) const {
        if ((iteration & 0xFFFF) == 0) checkCancel();
    }

    void report(double fraction) const {
        checkCancel();
        if (onFraction) onFraction(fraction);
    }

    /// For a stage that takes this part of the whole. It refers to this.
    Progress part(double from, double to) const {
        return {stop, [this, from, to](double fraction) { report(from + fraction * (to - from)); }};
    }
};

inline std::int64_t steadyNowNs() {
    return std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count();
}

class Stopwatch {
public:
    double seconds() const { return std::chrono::duration<double>(std::chrono::steady_clock::now() - m_start).count(); }

private:
    std::chrono::steady_clock::time_point m_start = std::chrono::steady_clock::now();
};

} // namespace ks
