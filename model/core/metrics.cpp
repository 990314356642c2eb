#include "model/core/metrics.h"

#include <algorithm>

namespace ks {
namespace {

using enum Metric::Summing;

constexpr Metric kMetrics[] = {
    {"dram_bytes", "DRAM", "DRAM bytes", Format::Bytes, Total,
     "Read and written. Writes still in L2 at a launch's end are not counted", "dram__bytes.sum"},
    {"dram_percent", "DRAM %", "DRAM throughput %", Format::Percent, MeanOverTime, "DRAM throughput against its peak",
     "gpu__dram_throughput.avg.pct_of_peak_sustained_elapsed|dram__throughput.avg.pct_of_peak_sustained_elapsed|"
     "dramthroughput"},
    {"achieved_occupancy_percent", "Occupancy", "achieved occupancy %", Format::Percent, MeanOverTime,
     "Achieved occupancy", "sm__warps_active.avg.pct_of_peak_sustained_active|achievedoccupancy"},
};

} // namespace

std::span<const Metric> allMetrics() { return kMetrics; }

const char* nameOf(MetricSource source) {
    constexpr const char* kNames[] = {"Nsight Compute"};
    return kNames[static_cast<std::size_t>(source)];
}

void Metrics::set(const Reading& reading) {
    const auto at = std::ranges::lower_bound(m_readings, reading.metric, {}, &Reading::metric);
    if (at != m_readings.end() && at->metric == reading.metric)
        *at = reading;
    else
        m_readings.insert(at, reading);
}

const Reading* Metrics::find(MetricId metric) const {
    const auto found = std::ranges::find(m_readings, metric, &Reading::metric);
    return found != m_readings.end() ? &*found : nullptr;
}

std::optional<double> Metrics::value(MetricId metric) const {
    const Reading* reading = find(metric);
    return reading != nullptr ? std::optional(reading->value) : std::nullopt;
}

void MetricSum::add(const Metrics& metrics, double durationNs) {
    const double weight = std::max(1.0, durationNs); // A launch of no length still has its bytes.
    m_allNs += weight;
    for (const Reading& reading : metrics) {
        m_parts.resize(std::size(kMetrics));
        Part& part = m_parts[reading.metric];
        part.sum += reading.value * (kMetrics[reading.metric].summing == Total ? 1 : weight * reading.coverage);
        part.measuredNs += weight * reading.coverage;
        part.source = reading.source;
    }
}

Metrics MetricSum::result() const {
    Metrics metrics;
    for (std::size_t id = 0; id < m_parts.size(); ++id) {
        const Part& part = m_parts[id];
        if (part.measuredNs == 0) continue;
        metrics.set({static_cast<MetricId>(id), kMetrics[id].summing == Total ? part.sum : part.sum / part.measuredNs,
                     part.source, part.measuredNs / m_allNs});
    }
    return metrics;
}

} // namespace ks
