#pragma once

#include "model/core/metrics.h"
#include "model/core/progress.h"
#include "model/trace/trace.h"

#include <cmath>
#include <vector>

namespace ks {

/// What a device's sampled counters say of each launch. A sample goes to the launches that overlap it, in proportion
/// to their time in it.
class SampledWork {
public:
    SampledWork(const Trace& trace, const Progress& progress);

    /// What one launch did, or is taken to have done.
    struct Launch {
        const float* values = nullptr; ///< By metric; NaN for one that was not sampled.
        bool isMeasured = false;       ///< Otherwise the values are those of its like in a sampled step.

        explicit operator bool() const { return values != nullptr; }
        std::optional<double> operator[](MetricId metric) const {
            return values != nullptr && !std::isnan(values[metric]) ? std::optional<double>(values[metric])
                                                                    : std::nullopt;
        }
    };
    Launch of(std::size_t gpuIndex) const {
        if (m_rowOf.empty() || m_rowOf[gpuIndex] == kNoRow) return {};
        return {&m_values[m_rowOf[gpuIndex] * allMetrics().size()], m_isMeasured[gpuIndex]};
    }
    bool empty() const { return m_values.empty(); }
    /// The highest that a device's clock held under load; 0 where it was not sampled.
    double topClockMhz(std::size_t device) const { return m_topClocksMhz[device]; }

private:
    static constexpr std::uint32_t kNoRow = UINT32_MAX;
    using Launches = std::vector<std::pair<TimeRange, std::uint32_t>>;
    void attribute(std::span<const CounterSample> samples, MetricId metric, const Launches& launches,
                   const Progress& progress);
    float* valuesOf(std::uint32_t gpuIndex);
    void lendToUnsampled(const Trace& trace, const Progress& progress);

    std::vector<std::uint32_t> m_rowOf; ///< By GPU event.
    std::vector<bool> m_isMeasured;
    std::vector<float> m_values;
    std::vector<double> m_topClocksMhz;
};

} // namespace ks
