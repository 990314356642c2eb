#include "model/io/nsight/ncu_csv.h"

#include "model/core/pattern.h"
#include "model/core/text.h"
#include "model/io/csv_reader.h"

#include <algorithm>
#include <cmath>
#include <map>

namespace ks {
namespace {

enum Metric { kDuration, kRead, kWritten, kTotal, kRate, kDramPercent, kOccupancy, kRegisters, kShared, kMetricCount };
using Metrics = std::array<std::optional<double>, kMetricCount>;

/// By the raw page's name or the details page's, in lower case and without spaces.
std::optional<Metric> metricNamed(std::string name, std::string_view unit) {
    static const std::map<std::string, Metric> metrics = {
        {"gpu__time_duration.sum", kDuration},
        {"duration", kDuration},
        {"dram__bytes_read.sum", kRead},
        {"dram__bytes_write.sum", kWritten},
        {"dram__bytes.sum", kTotal},
        {"dram__bytes.sum.per_second", kRate},
        {"memorythroughput", kRate},
        {"gpu__dram_throughput.avg.pct_of_peak_sustained_elapsed", kDramPercent},
        {"dram__throughput.avg.pct_of_peak_sustained_elapsed", kDramPercent},
        {"dramthroughput", kDramPercent},
        {"sm__warps_active.avg.pct_of_peak_sustained_active", kOccupancy},
        {"achievedoccupancy", kOccupancy},
        {"launch__registers_per_thread", kRegisters},
        {"registersperthread", kRegisters},
        {"launch__shared_mem_per_block_dynamic", kShared},
        {"dynamicsharedmemoryperblock", kShared}};
    std::erase(name, ' ');
    const auto found = metrics.find(lowercase(name));
    // "Memory Throughput" is a rate in one section and a percentage in another.
    if (found == metrics.end() || (found->second == kRate && !contains(unit, "/"))) return std::nullopt;
    return found->second;
}

/// To nanoseconds, bytes, or bytes in a nanosecond. Nothing for a unit that does not suit the metric.
std::optional<double> scaleOf(Metric metric, std::string_view unit) {
    static const std::map<std::string, double> times = {{"ns", 1},        {"nsecond", 1}, {"us", 1e3},
                                                        {"usecond", 1e3}, {"µs", 1e3},    {"ms", 1e6},
                                                        {"msecond", 1e6}, {"s", 1e9},     {"second", 1e9}};
    static const std::map<std::string, double> sizes = {{"byte", 1},     {"b", 1},    {"kbyte", 1e3}, {"kb", 1e3},
                                                        {"mbyte", 1e6},  {"mb", 1e6}, {"gbyte", 1e9}, {"gb", 1e9},
                                                        {"tbyte", 1e12}, {"tb", 1e12}};
    const auto lookUp = [](const auto& table, std::string_view name) {
        const auto found = table.find(lowercase(name));
        return found != table.end() ? std::optional(found->second) : std::nullopt;
    };
    if (metric == kDuration) return lookUp(times, unit);
    if (metric == kDramPercent || metric == kOccupancy || metric == kRegisters) return 1;
    const std::vector<std::string_view> parts = split(unit, '/');
    const auto size = lookUp(sizes, parts.front());
    if (metric != kRate) return size;
    const auto time = lookUp(times, parts.back());
    return size && time ? std::optional(*size / *time) : std::nullopt;
}

void readMetric(const CsvReader& csv, const std::string& name, std::string_view unit, std::size_t column,
                Metrics& metrics) {
    const auto metric = metricNamed(name, unit);
    if (!metric || csv.text(column).empty()) return;
    const auto scale = scaleOf(*metric, unit);
    if (!scale)
        throw Error("line {}: {} is in '{}', a unit that Kernelscope does not know", csv.line() + 1, name, unit);
    // ncu gives two decimals, or none; so three digits after a mark are thousands.
    static const Pattern thousands(R"(\d{1,3}([.,]\d{3})+)");
    const auto value = parseNumber(csv.number(column, thousands.matchesWhole(csv.text(column)) && *scale == 1));
    if (value >= 0 && *value * *scale < 1e17) metrics[*metric] = *value * *scale;
}

/// "(256, 1, 1)".
std::array<std::int32_t, 3> readExtents(std::string_view text) {
    std::array<std::int32_t, 3> extents{};
    if (text.size() < 2) return extents;
    const auto parts = split(text.substr(1, text.size() - 2), ',');
    for (std::size_t axis = 0; axis < std::min(parts.size(), extents.size()); ++axis)
        extents[axis] =
            static_cast<std::int32_t>(std::clamp<double>(parseNumber(trimmed(parts[axis])).value_or(0), 0, INT32_MAX));
    return extents;
}

void applyMetrics(const Metrics& metrics, CountedLaunch& launch) {
    const auto small = [&](Metric metric) {
        return static_cast<std::int32_t>(std::min(metrics[metric].value_or(-1), 1e9));
    };
    launch.durationNs = metrics[kDuration];
    launch.geometry.registers = small(kRegisters);
    launch.geometry.sharedBytes = small(kShared);
    launch.counters = {metrics[kTotal], metrics[kDramPercent], metrics[kOccupancy]};
    std::optional<double>& bytes = launch.counters.dramBytes;
    if (metrics[kRead] && metrics[kWritten]) bytes = *metrics[kRead] + *metrics[kWritten];
    if (!bytes && metrics[kRate] && metrics[kDuration]) bytes = std::min(*metrics[kRate] * *metrics[kDuration], 1e17);
    if (bytes) bytes = std::round(*bytes);
}

} // namespace

std::optional<NcuExport> readNcuCsv(ByteSource& source, const Progress& progress) {
    auto csv = CsvReader::open(source, [](const CsvReader::Row& names) {
        return std::ranges::count(names, "kernelname") > 0 && std::ranges::count(names, "id") > 0 &&
               std::ranges::count(names, "processid") > 0;
    });
    if (!csv) return std::nullopt;
    const auto id = csv->column("id"), kernel = csv->column("kernelname"), metricName = csv->column("metricname"),
               unit = csv->column("metricunit"), value = csv->column("metricvalue");
    NcuExport result;
    std::vector<Metrics> metrics;
    std::map<std::string, std::size_t> indexOfId;
    CsvReader::Row units; // The raw page's second row.
    while (csv->next()) {
        progress.report(source.fractionRead());
        if (csv->text(kernel).empty()) {
            if (units.empty() && csv->row().size() > csv->names().size() / 2) units = csv->row();
            continue;
        }
        if (csv->rowIsCut()) break;
        const auto [entry, isNew] = indexOfId.try_emplace(std::string(csv->text(id)), result.launches.size());
        if (isNew) {
            metrics.emplace_back();
            result.launches.push_back(
                {std::string(csv->text(kernel)),
                 {readExtents(csv->text(csv->column("gridsize"))), readExtents(csv->text(csv->column("blocksize")))},
                 static_cast<int>(std::clamp(parseNumber(csv->text(csv->column("device"))).value_or(0), 0.0, 1e4))});
            if (const auto name = csv->text(csv->column("device__attribute_display_name")); !name.empty())
                result.deviceName = name;
        }
        if (metricName && value) {
            readMetric(*csv, std::string(csv->text(metricName)), csv->text(unit), *value, metrics[entry->second]);
            continue;
        }
        for (std::size_t column = 0; column < csv->names().size(); ++column)
            readMetric(*csv, csv->names()[column], column < units.size() ? trimmed(units[column]) : "", column,
                       metrics[entry->second]);
    }
    for (std::size_t i = 0; i < metrics.size(); ++i) applyMetrics(metrics[i], result.launches[i]);
    return result;
}

Counters combinedCounters(std::span<const CountedLaunch> launches) {
    const auto total = [&](std::optional<double> Counters::* member, bool weighted) -> std::optional<double> {
        double sum = 0, weights = 0;
        for (const CountedLaunch& launch : launches) {
            if (!(launch.counters.*member)) return std::nullopt;
            const double weight = weighted ? launch.durationNs.value_or(1) : 1;
            sum += weight * *(launch.counters.*member);
            weights += weight;
        }
        return weights > 0 ? std::optional(weighted ? sum / weights : sum) : std::nullopt;
    };
    return {total(&Counters::dramBytes, false), total(&Counters::dramPercent, true),
            total(&Counters::occupancyPercent, true)};
}

} // namespace ks
