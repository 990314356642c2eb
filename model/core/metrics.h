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
    /// How the values of several launches make one. A level is a mean too, but no launch causes it.
    enum class Summing : std::uint8_t { Total, MeanOverTime, Level };

    const char* key; ///< In JSON, CSV and run files.
    const char* title;
    const char* argument; ///< Its name among an event's arguments.
    Format unit;
    Summing summing;
    const char* help;
    /// Nsight Compute's names for it, in lower case and without spaces, with "|" between.
    const char* counterNames;
    /// CUPTI's names for it as a sampled counter, with "|" between; `record` asks for the first.
    const char* sampledNames = "";
    double sampledScale = 1; ///< Turns that counter's unit into this one's.
};

/// An index into allMetrics().
using MetricId = std::uint8_t;
/// Those that bounds and findings follow from.
enum KnownMetric : MetricId {
    kDramBytes,
    kDramPercent,
    kOccupancyPercent,
    kReadBytes,
    kWriteBytes,
    kTensorPercent,
    kSmPercent,
    kIssuePercent,
    kClockMhz,
    kSharedPercent
};

std::span<const Metric> allMetrics();

std::optional<MetricId> metricSampledAs(std::string_view counterName);
/// Empty for one that is not sampled.
std::string_view sampledNameOf(const Metric& metric);

enum class MetricSource : std::uint8_t { NsightCompute, Sampling };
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
