// Turns the samples of a device's counters into rates, and lays them above its streams.

#include "model/core/statistics.h"
#include "model/trace/assembly/assembly.h"

#include <algorithm>
#include <cmath>

namespace ks {
namespace {

/// A sample this many times longer than the usual one spans time that was not sampled.
constexpr std::int64_t kLongestSample = 20;

std::int64_t usualIntervalNs(std::span<const CounterSample> samples) {
    constexpr std::size_t kMostLookedAt = 1001;
    std::vector<double> intervalsNs;
    for (std::size_t i = 1; i < samples.size(); i += samples.size() / kMostLookedAt + 1) {
        if (samples[i - 1].value >= 0)
            intervalsNs.push_back(static_cast<double>(samples[i].timeNs - samples[i - 1].timeNs));
    }
    return intervalsNs.empty() ? 0 : std::llround(median(std::move(intervalsNs)));
}

/// A negative value marks where sampling stopped. Where a file has no such mark, one is added.
void appendAsRates(std::span<const CounterSample> samples, const RawTrace::SampledCounter& counter,
                   Flat<CounterSample>& all) {
    const std::int64_t usualNs = usualIntervalNs(samples);
    for (std::size_t i = 0; i < samples.size(); ++i) {
        const auto [timeNs, value] = samples[i];
        const bool isLast = i + 1 == samples.size() || samples[i + 1].timeNs - timeNs > kLongestSample * usualNs;
        const std::int64_t lengthNs = isLast ? usualNs : samples[i + 1].timeNs - timeNs;
        if (lengthNs == 0) continue;
        all.push_back(
            {timeNs, value < 0 ? NAN : value * counter.scale / (counter.isTotal ? static_cast<double>(lengthNs) : 1)});
        if (isLast && value >= 0) all.push_back({timeNs + lengthNs, NAN});
    }
}

void convertSamples(Assembly& assembly) {
    Trace& trace = assembly.trace;
    std::vector<const RawTrace::SampledCounter*> counterOf(trace.tracks.size());
    for (const RawTrace::SampledCounter& counter : assembly.raw.sampledCounters) counterOf[counter.track] = &counter;
    Flat<CounterSample> all;
    all.reserve(trace.samples.size() + trace.tracks.size());
    std::vector<std::size_t> firsts{0};
    for (TrackId id = 0; id < trace.tracks.size(); ++id) {
        const Track& track = trace.tracks[id];
        assembly.progress.checkCancel();
        if (track.sampling)
            appendAsRates(track.samples, *counterOf[id], all);
        else
            all.insert(all.end(), track.samples.begin(), track.samples.end());
        firsts.push_back(all.size());
    }
    trace.samples = std::move(all);
    for (TrackId id = 0; id < trace.tracks.size(); ++id)
        trace.tracks[id].samples = std::span(trace.samples).subspan(firsts[id], firsts[id + 1] - firsts[id]);
}

std::string titleOf(const Metric& metric, MetricId id) {
    const std::string title = id == kReadBytes ? "DRAM read" : id == kWriteBytes ? "DRAM written" : metric.title;
    return title + (metric.unit == Format::Bytes ? ", GB/s" : metric.unit == Format::Percent ? ", %" : "");
}

} // namespace

void placeSampledCounters(Assembly& assembly) {
    Trace& trace = assembly.trace;
    if (assembly.raw.sampledCounters.empty()) return;
    std::map<int, std::pair<std::uint16_t, TrackId>> devices; // By id: its index, and one of its streams.
    for (const GpuEvent& gpu : trace.gpuEvents)
        devices.try_emplace(trace.devices[gpu.device].id, gpu.device, trace.events.track[gpu.event]);
    std::map<std::string, std::vector<TrackId>> byHeading;
    for (const RawTrace::SampledCounter& counter : assembly.raw.sampledCounters) {
        Track& track = trace.tracks[counter.track];
        const auto device = devices.find(counter.device);
        if (device == devices.end() || track.samples.empty()) continue;
        track.sampling = {device->second.first, counter.metric};
        track.process = trace.tracks[device->second.second].process;
        if (counter.metric) track.name = titleOf(allMetrics()[*counter.metric], *counter.metric);
        byHeading[track.process].push_back(counter.track);
    }
    convertSamples(assembly);

    std::vector<TrackId> order;
    for (const TrackId id : trace.trackOrder) {
        if (trace.tracks[id].sampling) continue;
        if (auto above = byHeading.extract(trace.tracks[id].process)) {
            // Traffic first, then the rest as the metrics are listed.
            std::ranges::stable_sort(above.mapped(), {}, [&](TrackId one) {
                return static_cast<MetricId>(trace.tracks[one].sampling->metric.value_or(0) - kReadBytes);
            });
            std::ranges::copy(above.mapped(), std::back_inserter(order));
        }
        order.push_back(id);
    }
    trace.trackOrder = std::move(order);
}

} // namespace ks
