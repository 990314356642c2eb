#include "model/interpretation/sampled_work.h"

#include "model/core/nearby_search.h"

#include <algorithm>
#include <map>
#include <numeric>

namespace ks {
namespace {

/// Launches of one kernel on one grid are taken to do the same work where their times agree this well.
constexpr double kLikeFactor = 1.25, kLikeNs = 1000;
/// A neighbour with less of a sample than this hardly changes it.
constexpr double kSliver = 0.05;

/// The first sample that reaches into a range, and the one after the last; equal if any of it was not sampled.
class Coverage {
public:
    explicit Coverage(std::span<const CounterSample> samples) : m_samples(samples) {
        for (std::size_t i = 0; i < samples.size(); ++i) {
            if (std::isnan(samples[i].value)) m_holes.push_back(i);
        }
    }

    std::pair<std::size_t, std::size_t> samplesOf(TimeRange range) {
        const std::size_t after = m_search(m_samples, [&](const auto& one) { return one.timeNs <= range.beginNs; });
        if (after == 0 || after == m_samples.size()) return {};
        return {after - 1, m_search(m_samples, [&](const auto& one) { return one.timeNs < range.endNs; })};
    }

    bool isWhole(std::size_t first, std::size_t end) const {
        const auto hole = std::ranges::lower_bound(m_holes, first);
        return first < end && hole != m_holes.end() && *hole >= end;
    }

private:
    std::span<const CounterSample> m_samples;
    std::vector<std::size_t> m_holes;
    NearbySearch m_search;
};

/// A value for each sample, and its sum over time from the first, so that a launch of any length costs the same.
class Integral {
public:
    template <class RateOf>
    Integral(std::span<const CounterSample> samples, RateOf rateOf) : m_samples(samples), m_sums(1) {
        m_rates.reserve(samples.size());
        m_sums.reserve(samples.size());
        for (std::size_t i = 0; i + 1 < samples.size(); ++i) {
            m_rates.push_back(std::isnan(samples[i].value) ? 0 : rateOf(i));
            m_sums.push_back(m_sums.back() +
                             m_rates.back() * static_cast<double>(samples[i + 1].timeNs - samples[i].timeNs));
        }
    }

    double over(TimeRange range, std::size_t first, std::size_t end) const {
        return std::max(0.0, m_sums[end] - m_sums[first] -
                                 m_rates[first] * static_cast<double>(range.beginNs - m_samples[first].timeNs) -
                                 m_rates[end - 1] * static_cast<double>(m_samples[end].timeNs - range.endNs));
    }

private:
    std::span<const CounterSample> m_samples;
    std::vector<double> m_rates, m_sums;
};

} // namespace

SampledWork::SampledWork(const Trace& trace, const Progress& progress) : m_topClocksMhz(trace.devices.size()) {
    std::vector<Launches> byDevice;
    for (const Track& track : trace.tracks) {
        if (!track.sampling || !track.sampling->metric) continue;
        if (byDevice.empty()) {
            m_rowOf.assign(trace.gpuEvents.size(), kNoRow);
            byDevice.resize(trace.devices.size());
            for (const GpuEvent& gpu : trace.gpuEvents) {
                if (trace.events.durationNs[gpu.event] > 0)
                    byDevice[gpu.device].emplace_back(trace.events.range(gpu.event), trace.indexOf(gpu));
            }
        }
        progress.checkCancel();
        attribute(track.samples, *track.sampling->metric, byDevice[track.sampling->device], progress);
    }
    for (std::size_t i = 0; i < m_rowOf.size(); ++i) {
        progress.checkCancelAt(i);
        m_isMeasured.push_back(m_rowOf[i] != kNoRow);
        if (!m_isMeasured.back()) continue;
        float* values = valuesOf(i);
        values[kDramBytes] = values[kReadBytes] + values[kWriteBytes];
        double& topMhz = m_topClocksMhz[trace.gpuEvents[i].device];
        topMhz = std::fmax(topMhz, values[kClockMhz]);
    }
    if (!empty()) lendToUnsampled(trace, progress);
}

float* SampledWork::valuesOf(std::uint32_t gpuIndex) {
    const std::size_t width = allMetrics().size();
    if (m_rowOf[gpuIndex] == kNoRow) {
        m_rowOf[gpuIndex] = m_values.size() / width;
        m_values.resize(m_values.size() + width, NAN);
    }
    return &m_values[m_rowOf[gpuIndex] * width];
}

void SampledWork::attribute(std::span<const CounterSample> samples, MetricId metric, const Launches& launches,
                            const Progress& progress) {
    Coverage coverage(samples);
    const auto lengthOf = [&](std::size_t i) { return static_cast<double>(samples[i + 1].timeNs - samples[i].timeNs); };
    const auto overlapOf = [&](TimeRange range, std::size_t i) {
        return static_cast<double>(std::min(range.endNs, samples[i + 1].timeNs) -
                                   std::max(range.beginNs, samples[i].timeNs));
    };
    // For each sample: all launches' time in it, and the longest one's.
    std::vector<double> claimedNs(samples.size()), longestNs(samples.size());
    std::vector<int> spanning(samples.size() + 1);
    for (const auto& [whole, index] : launches) {
        progress.checkCancel();
        if (samples.size() < 2) return;
        const TimeRange range{std::max(whole.beginNs, samples.front().timeNs),
                              std::min(whole.endNs, samples.back().timeNs)};
        const auto [first, end] =
            range.lengthNs() > 0 ? coverage.samplesOf(range) : std::pair<std::size_t, std::size_t>();
        for (std::size_t i = first; i < end; i = std::max(i + 1, end - 1)) {
            claimedNs[i] += overlapOf(range, i);
            longestNs[i] = std::max(longestNs[i], overlapOf(range, i));
        }
        if (end <= first + 2) continue;
        ++spanning[first + 1];
        --spanning[end - 1];
    }
    std::partial_sum(spanning.begin(), spanning.end(), spanning.begin());
    for (std::size_t i = 0; i + 1 < samples.size(); ++i) {
        claimedNs[i] += spanning[i] * lengthOf(i);
        if (spanning[i] > 0) longestNs[i] = lengthOf(i);
    }

    const Metric& about = allMetrics()[metric];
    const Integral amounts(samples, [&](std::size_t i) {
        return samples[i].value *
               (about.summing == Metric::Summing::Level ? 1 : lengthOf(i) / std::max(1.0, claimedNs[i]));
    });
    const Integral shared(samples,
                          [&](std::size_t i) { return longestNs[i] < (1 - kSliver) * claimedNs[i] ? 100.0 : 0; });
    for (const auto& [range, index] : launches) {
        progress.checkCancel();
        const auto [first, end] = coverage.samplesOf(range);
        if (!coverage.isWhole(first, end)) continue;
        const auto ns = static_cast<double>(range.lengthNs());
        const double amount = amounts.over(range, first, end) / (about.summing == Metric::Summing::Total ? 1 : ns);
        float* values = valuesOf(index);
        values[metric] = static_cast<float>(about.unit == Format::Percent ? std::min(100.0, amount) : amount);
        values[kSharedPercent] = static_cast<float>(shared.over(range, first, end) / ns);
    }
}

void SampledWork::lendToUnsampled(const Trace& trace, const Progress& progress) {
    using Key = std::tuple<StringId, std::uint32_t, std::uint16_t>;
    const auto keyOf = [&](const GpuEvent& gpu) { return Key(trace.events.name[gpu.event], gpu.geometry, gpu.device); };
    std::map<Key, std::map<std::int64_t, std::uint32_t>> rowsByDuration;
    for (const GpuEvent& gpu : trace.gpuEvents) {
        progress.checkCancelAt(trace.indexOf(gpu));
        if (m_isMeasured[trace.indexOf(gpu)])
            rowsByDuration[keyOf(gpu)].emplace(trace.events.durationNs[gpu.event], m_rowOf[trace.indexOf(gpu)]);
    }
    for (const GpuEvent& gpu : trace.gpuEvents) {
        progress.checkCancelAt(trace.indexOf(gpu));
        const auto like = rowsByDuration.find(keyOf(gpu));
        if (m_isMeasured[trace.indexOf(gpu)] || like == rowsByDuration.end()) continue;
        const std::int64_t ns = trace.events.durationNs[gpu.event];
        auto nearest = like->second.lower_bound(ns);
        if (nearest == like->second.end() ||
            (nearest != like->second.begin() && ns - std::prev(nearest)->first < nearest->first - ns))
            --nearest;
        const auto [shorterNs, longerNs] = std::minmax({static_cast<double>(ns), static_cast<double>(nearest->first)});
        if (longerNs <= kLikeFactor * shorterNs + kLikeNs) m_rowOf[trace.indexOf(gpu)] = nearest->second;
    }
}

} // namespace ks
