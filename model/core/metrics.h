#pragma once

#include "model/core/table.h"

#include <optional>
#include <span>
#include <string_view>
#include <vector>

namespace ks {

/// Something that can be measured of a kernel's launch. Tables, run files and readers go by this list, so a new
/// metric is one entry in metrics.cpp.
struct Metric {
    /// How the values of several launches make one.
    enum class Summing : std::uint8_t { Total, MeanOverTime };

    const char* key; ///< In JSON, CSV and run files.
    const char* title;
    const char* argument; ///< Its name among an event's arguments.
    Format unit;
    Summing summing;
    const char* help;
    /// Nsight Compute's names for it, in lower case and without spaces, with "|" between.
    const char* counterNames;
};

/// An index into allMetrics().
using MetricId = std::uint8_t;
/// The one metric that the code knows by name, since bandwidth follows from it.
constexpr MetricId kDramBytes = 0;

std::span<const Metric> allMetrics();

enum class MetricSource : std::uint8_t { NsightCompute };
const char* nameOf(MetricSource source);

struct Reading {
    MetricId metric = 0;
    double value = 0;
    MetricSource source = MetricSource::NsightCompute;
    double coverage = 1; ///< The share of the launches' time that it was measured for.

    bool operator==(const Reading&) const = default;
};

/// At most one reading of each metric.
class Metrics {
public:
    void set(const Reading& reading);
    const Reading* find(MetricId metric) const;
    std::optional<double> value(MetricId metric) const;

    auto begin() const { return m_readings.begin(); }
    auto end() const { return m_readings.end(); }
    bool empty() const { return m_readings.empty(); }
    bool operator==(const Metrics&) const = default;

private:
    std::vector<Reading> m_readings; ///< By metric.
};

/// Makes one reading of each metric from those of many launches, some of which may lack it.
class MetricSum {
public:
    void add(const Metrics& metrics, double durationNs);
    Metrics result() const;

private:
    struct Part {
        double sum = 0, measuredNs = 0;
        MetricSource source = MetricSource::NsightCompute;
    };
    std::vector<Part> m_parts; ///< By metric; empty until there is a reading.
    double m_allNs = 0;
};

} // namespace ks
