#include "model/report/timeline_picture.h"

#include "model/core/text/units.h"
#include "model/report/palette.h"

#include <map>
#include <ranges>
#include <set>

namespace ks {
namespace {

using ColourKey = std::pair<std::string, std::uint32_t>;

/// One row, as columns about two pixels wide.
class PictureRow {
public:
    explicit PictureRow(TimeRange range) : m_range(range) {}

    void add(TimeRange work, const ColourKey& key) {
        const double from = columnOf(work.beginNs), to = columnOf(work.endNs);
        m_busyColumns += to - from;
        for (auto column = static_cast<std::size_t>(from); static_cast<double>(column) < to; ++column) {
            const auto left = static_cast<double>(column);
            m_columns[column][key] += std::min(to, left + 1) - std::max(from, left);
        }
    }

    double busyNs() const { return m_busyColumns / kColumns * static_cast<double>(m_range.lengthNs()); }

    /// A column is split between what fills most of it and its idle time.
    Report::Bars::Bar bar(std::string name, std::set<ColourKey>& legend) const {
        Report::Bars::Bar bar{std::move(name), {}, formatTime(busyNs())};
        const auto extend = [&](double width, std::optional<std::uint32_t> rgb, const std::string& hover) {
            if (!bar.segments.empty() && bar.segments.back().hover == hover)
                bar.segments.back().value += width;
            else if (width > 0)
                bar.segments.push_back({width, rgb, hover});
        };
        for (const std::map<ColourKey, double>& column : m_columns) {
            double busy = 0;
            for (const auto& entry : column) busy = std::min(1.0, busy + entry.second);
            if (busy > kNearlyFull) busy = 1;
            if (busy > 0) {
                const ColourKey& most =
                    std::ranges::max_element(column, {}, [](const auto& one) { return one.second; })->first;
                extend(busy, most.second, legend.insert(most).first->first);
            }
            extend(1 - busy, std::nullopt, "");
        }
        return bar;
    }

private:
    static constexpr std::size_t kColumns = 500;
    static constexpr double kNearlyFull = 0.9;

    double columnOf(std::int64_t timeNs) const {
        const auto share = static_cast<double>(timeNs - m_range.beginNs) / static_cast<double>(m_range.lengthNs());
        return kColumns * std::clamp(share, 0.0, 1.0);
    }

    TimeRange m_range;
    std::vector<std::map<ColourKey, double>> m_columns{kColumns};
    double m_busyColumns = 0;
};

std::pair<std::string, TimeRange> picturedTime(const Interpretation& meaning, const Filter& filter) {
    if (filter.range) return {"the chosen range", *filter.range};
    if (filter.step) return {meaning.steps()[*filter.step].name, meaning.steps()[*filter.step].period};
    const Phase phase = judgedPhase(meaning, filter);
    std::vector<const Step*> typical;
    for (const Step& step : meaning.steps()) {
        if (step.phase == phase && step.isTypical()) typical.push_back(&step);
    }
    if (!meaning.hasSteps() || typical.empty()) return {"the whole trace", meaning.trace().activity};
    std::ranges::stable_sort(typical, {}, [](const Step* step) { return step->period.lengthNs(); });
    const Step& median = *typical[typical.size() / 2];
    return {median.name + ", the median step", median.period};
}

} // namespace

Report timelinePicture(const Interpretation& meaning, const Filter& filter) {
    constexpr std::size_t kMostStreams = 8;
    const Trace& trace = meaning.trace();
    const auto [name, range] = picturedTime(meaning, filter);
    Report report;
    if (trace.origin.hasNoTimes || range.lengthNs() <= 0) return report;
    std::map<std::pair<std::size_t, TrackId>, PictureRow> streams;
    forEachGpuEvent(meaning, {.range = range, .device = filter.device}, {}, [&, within = range](const GpuEvent& gpu) {
        const Category& category = meaning.categoryOf(gpu);
        streams.try_emplace({gpu.device, trace.events.track[gpu.event]}, within)
            .first->second.add(trace.events.range(gpu.event), {category.label, category.rgb});
    });
    if (streams.empty()) return report;
    PictureRow host(range);
    for (const EventId wait : trace.events.idsOf({Kind::Waits, Kind::WaitsForDevice, Kind::CopiesAndWaits})) {
        if (trace.isPlaced(wait)) host.add(trace.events.range(wait), {"The host waits for the GPU", kHostRgb});
    }

    Report::Bars chart{.isTimeline = true};
    std::set<ColourKey> legend;
    if (host.busyNs() > 0) chart.bars.push_back(host.bar("Host", legend));
    std::multimap<double, decltype(streams)::const_pointer, std::greater<>> busiest;
    for (const auto& stream : streams) busiest.emplace(stream.second.busyNs(), &stream);
    for (const auto* stream : busiest | std::views::values | std::views::take(kMostStreams)) {
        const auto [device, track] = stream->first;
        chart.bars.push_back(
            stream->second.bar(fmt::format("GPU {}, {}", trace.devices[device].id, trace.tracks[track].name), legend));
    }
    chart.legend.assign(legend.begin(), legend.end());
    report.addTitle(fmt::format("Timeline of {}: {}", name, formatTime(static_cast<double>(range.lengthNs()))));
    report.addBars(std::move(chart));
    if (streams.size() > kMostStreams)
        report.addSentence(fmt::format("These are the busiest {} of {} streams.", kMostStreams, streams.size()))
            .only(kHtml);
    return report;
}

} // namespace ks
