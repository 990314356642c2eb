#include "model/analysis/summary.h"

#include "model/core/text.h"

#include <algorithm>

namespace ks {
namespace {

/// The length of the union of intervals on each device. They must come by start time.
class BusyTime {
public:
    explicit BusyTime(std::size_t devices) : m_coveredUntilNs(devices, INT64_MIN) {}

    void add(std::size_t device, TimeRange range) {
        std::int64_t& untilNs = m_coveredUntilNs[device];
        m_totalNs += std::max<std::int64_t>(0, range.endNs - std::max(range.beginNs, untilNs));
        untilNs = std::max(untilNs, range.endNs);
    }

    std::int64_t totalNs() const { return m_totalNs; }
    std::size_t activeDevices() const {
        return m_coveredUntilNs.size() - std::ranges::count(m_coveredUntilNs, INT64_MIN);
    }

private:
    std::vector<std::int64_t> m_coveredUntilNs;
    std::int64_t m_totalNs = 0;
};

std::optional<double> busyPercentInWindow(const Interpretation& meaning, Filter filter, const Progress& progress) {
    const Trace& trace = meaning.trace();
    const TimeRange window = windowOf(meaning, filter);
    filter.range = window;
    filter.step.reset();
    BusyTime busy(trace.devices.size());
    forEachGpuEvent(meaning, filter, progress, [&](const GpuEvent& gpu) {
        const TimeRange range = trace.events.range(gpu.event);
        busy.add(gpu.device, {std::max(range.beginNs, window.beginNs), std::min(range.endNs, window.endNs)});
    });
    if (trace.devices.empty() || window.lengthNs() <= 0 || trace.hasRoundedTimes) return std::nullopt;
    return percentOf(busy.totalNs(), window.lengthNs()) / static_cast<double>(filter.device ? 1 : trace.devices.size());
}

} // namespace

Summary summarise(const Interpretation& meaning, const Filter& filter, const Progress& progress) {
    const Trace& trace = meaning.trace();
    Summary summary{.wallNs = windowOf(meaning, filter).lengthNs(),
                    .hasTimeline = !trace.hasRoundedTimes,
                    .busyPercent = busyPercentInWindow(meaning, filter, progress)};
    std::vector<GpuTotal> byCategory(meaning.categories().size());
    std::vector<GpuTotal> byStep(meaning.steps().size());
    GpuTotal outsideSteps;
    BusyTime busy(trace.devices.size());
    forEachGpuEvent(meaning, filter, progress, [&](const GpuEvent& gpu) {
        TimeRange range = trace.events.range(gpu.event);
        summary.gpu.add(range.lengthNs());
        byCategory[meaning.categoryIdOf(gpu)].add(range.lengthNs());
        (meaning.stepOf(gpu) == kOutsideSteps ? outsideSteps : byStep[meaning.stepOf(gpu)]).add(range.lengthNs());
        if (filter.range)
            range = {std::max(range.beginNs, filter.range->beginNs), std::min(range.endNs, filter.range->endNs)};
        busy.add(gpu.device, range);
    });
    summary.busyNs = busy.totalNs();

    for (std::size_t id = 0; id < byCategory.size(); ++id) {
        if (byCategory[id].count == 0) continue;
        summary.categories.push_back({byCategory[id], static_cast<CategoryId>(id), meaning.categories()[id],
                                      percentOf(byCategory[id].timeNs, summary.gpu.timeNs)});
    }
    std::ranges::stable_sort(summary.categories, std::greater(), &CategoryTotal::timeNs);
    for (std::size_t index = 0; index < byStep.size(); ++index) {
        const Step& step = meaning.steps()[index];
        const bool inRange =
            !filter.range || byStep[index].count > 0 || filter.range->overlaps(step.range.beginNs, step.range.endNs);
        if (inRange && filter.step.value_or(index) == index)
            summary.steps.push_back({byStep[index], step.name, index,
                                     summary.hasTimeline ? std::optional(step.range.lengthNs()) : std::nullopt});
    }
    if (outsideSteps.count > 0) summary.steps.push_back({outsideSteps, "outside steps"});
    return summary;
}

std::optional<double> busyPercentOfStep(const Interpretation& meaning, const Filter& filter, double unprofiledNs) {
    const Trace& trace = meaning.trace();
    BusyTime busy(trace.devices.size());
    forEachGpuEvent(meaning, filter, {}, [&](const GpuEvent& gpu) {
        if (meaning.stepOf(gpu) != kOutsideSteps) busy.add(gpu.device, trace.events.range(gpu.event));
    });
    if (busy.activeDevices() == 0 || trace.hasRoundedTimes) return std::nullopt;
    const std::size_t shares = busy.activeDevices() * (filter.step ? 1 : meaning.steps().size());
    return 100 * static_cast<double>(busy.totalNs()) / static_cast<double>(shares) / unprofiledNs;
}

std::string describeSource(const Trace& trace) {
    std::map<std::string, int> models;
    for (const Device& device : trace.devices) ++models[device.name.empty() ? "unnamed device" : device.name];

    std::string text = fmt::format("{} trace, {}", trace.origin.shownAs, counted(trace.eventsInFile, "event"));
    for (const auto& [name, count] : models) text += count == 1 ? ", " + name : fmt::format(", {} × {}", count, name);
    return text;
}

} // namespace ks
