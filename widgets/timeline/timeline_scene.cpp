#include "widgets/timeline/timeline_scene.h"

#include "model/core/text/text.h"
#include "model/core/text/units.h"

#include <QFontMetrics>

namespace ks {
namespace {

std::string describeEvent(const TraceDocument& document, TimelineScene::Hit hit) {
    const Trace& trace = document.trace();
    std::string text = hit.count > 1 ? fmt::format("{} here; the longest:\n", counted(hit.count, "event")) : "";
    text += fmt::format("{}\n{:.3f} µs", elided(trace.nameOf(hit.event), 600),
                        toMicroseconds(trace.events.durationNs[hit.event]));
    if (const GpuEvent* gpu = trace.gpuEventOf(hit.event)) {
        text += ", " + document.meaning().categoryOf(*gpu).label;
        const LaunchRate rate = document.meaning().rateOf(*gpu);
        if (rate.gbps) text += fmt::format(", {} GB/s", formatNumber(*rate.gbps));
        if (rate.gbps && rate.source <= WorkSource::Estimate) text += ", estimated";
        if (rate.isBorrowed) text += ", as measured in another step";
        if (rate.percentOfPeak) text += fmt::format(" ({} of peak)", formatPercent(*rate.percentOfPeak));
    }
    return text;
}

} // namespace

TimelineScene::TimelineScene(const TraceDocument& shown, const QFontMetrics& metrics)
    : document(shown), window(shown.trace().extent), layout(shown.trace(), shown.zoom(), metrics.height() + 5),
      headerWidth(metrics.horizontalAdvance("Occupancy of the SMs 100%")) {}

QRect TimelineScene::pinnedArea() const {
    const int top = pathArea().top() + pathArea().height() + 1;
    return {0, top, size.width(), std::min(TrackLayout::heightOf(layout.pinnedRows()), (size.height() - top) * 2 / 3)};
}

QRect TimelineScene::scrollingArea() const {
    const int top = pinnedArea().top() + pinnedArea().height();
    return {0, top, size.width(), std::max(0, predictionArea().top() - top)};
}

QRect TimelineScene::predictionArea() const {
    const int lanes = outlook ? static_cast<int>(outlook->changedStreams.size()) : 0;
    const int height = lanes > 0 ? (lanes + 1) * layout.laneHeight() + 6 : 0;
    return {headerWidth, size.height() - height, window.width(), height};
}

const Outlook::Span* TimelineScene::spanAt(QPoint point) const {
    const Outlook::Lane* lane = pathArea().contains(point) ? &outlook->path : nullptr;
    const int index = (point.y() - predictionArea().top() - 3) / layout.laneHeight() - 1;
    if (predictionArea().contains(point) && index >= 0 && index < std::ssize(outlook->changedStreams))
        lane = &outlook->changedStreams[index];
    if (lane == nullptr) return nullptr;
    const auto after = std::ranges::upper_bound(*lane, window.timeAt(point.x() + 1), {},
                                                [](const Outlook::Span& span) { return span.range.beginNs; });
    return after != lane->begin() && (after - 1)->range.endNs >= window.timeAt(point.x()) ? &*(after - 1) : nullptr;
}

std::optional<QRectF> TimelineScene::areaOf(EventId event) const {
    const EventColumns& events = document.trace().events;
    const Row* row = layout.rowOf(events.track[event]);
    if (row == nullptr || row->lanes == 0 || !document.trace().isPlaced(event)) return std::nullopt;
    const auto xOf = [&](std::int64_t timeNs) { return std::clamp(window.xOf(timeNs), -1e5, 1e5); };
    const double left = xOf(events.startNs[event]);
    const std::size_t lane = std::min<std::size_t>(document.zoom().laneOf[event], row->lanes - 1);
    return QRectF(left, laneTop(*row, lane), std::max(xOf(events.endNs(event)) - left, 1.0),
                  laneHeight(*row, lane) - 1);
}

const TimelineScene::Row* TimelineScene::rowAt(int y) const {
    if (y < pinnedArea().top() || y >= predictionArea().top()) return nullptr;
    const bool isPinned = y < scrollingArea().top();
    const int offset = y - (isPinned ? pinnedArea().top() : scrollingArea().top() - scroll);
    const auto rows =
        TrackLayout::rowsBetween(isPinned ? layout.pinnedRows() : layout.scrollingRows(), offset, offset + 1);
    return rows.empty() ? nullptr : &rows.front();
}

std::optional<std::size_t> TimelineScene::stepAt(double x) const {
    const std::vector<Step>& steps = document.meaning().steps();
    const auto after =
        std::ranges::upper_bound(steps, window.timeAt(x), {}, [](const Step& step) { return step.period.beginNs; });
    if (after == steps.begin() || (after - 1)->period.endNs < window.timeAt(x)) return std::nullopt;
    return after - steps.begin() - 1;
}

TimelineScene::Hit TimelineScene::hitAt(QPoint point) const {
    if (const Outlook::Span* span = spanAt(point)) return {span->event, 1};
    const Row* row = rowAt(point.y());
    if (row == nullptr || point.x() < headerWidth) return {};
    const std::size_t laneIndex = laneAt(*row, point.y());
    if (laneIndex >= row->lanes) return {};
    const Lane& lane = document.zoom().tracks[row->track].lanes[laneIndex];
    Hit hit;
    // The pixel itself first; then a little to each side, for events too thin to aim at.
    for (const int reach : {0, 3}) {
        float longestNs = -1;
        const TimeRange range{window.timeAt(point.x() - reach), window.timeAt(point.x() + 1 + reach)};
        lane.forEachBlock(range, static_cast<std::int64_t>(window.nsPerPixel() / 4),
                          [&](const Lane::Block& block, std::size_t count) {
                              hit.count += count;
                              if (block.longestNs > longestNs)
                                  std::tie(longestNs, hit.event) =
                                      std::pair(block.longestNs, lane.events[block.longest]);
                          });
        if (hit.count > 0) break;
    }
    return hit;
}

std::optional<TimeRange> TimelineScene::selectedRange() const {
    const FilterChoice& filter = document.filter();
    if (measuring || filter.range) return measuring ? measuring : filter.range;
    return filter.step ? std::optional(document.meaning().steps()[*filter.step].period) : std::nullopt;
}

std::string TimelineScene::toolTipAt(QPoint point) const {
    const Trace& trace = document.trace();
    if (stripArea().contains(point)) return "The whole trace. Click to move there, or drag to zoom to a part.";
    if (rulerArea().contains(point))
        return "Drag here, or with Shift anywhere, to measure a range and filter every page to it.";
    if (const auto step = stepArea().contains(point) ? stepAt(point.x()) : std::nullopt) {
        return fmt::format("{}: {}\nClick to filter every page to it.", document.meaning().steps()[*step].name,
                           formatTime(static_cast<double>(document.meaning().steps()[*step].period.lengthNs())));
    }
    if (const Outlook::Span* span = spanAt(point))
        return fmt::format("{}\n{} {}",
                           span->event != kNoEvent ? elided(trace.nameOf(span->event), 600) : nameOf(span->kind),
                           formatTime(static_cast<double>(span->range.lengthNs())),
                           pathArea().contains(point) ? "on the critical path" : "in the prediction");
    const Row* row = rowAt(point.y());
    if (row == nullptr) return {};
    const Track& track = trace.tracks[row->track];
    if (point.x() < headerWidth) {
        if (row->isHeading) return track.process + "\nClick to collapse or expand; drag to reorder.";
        if (pinButton(*row).contains(point)) return row->isPinned ? "Unpin" : "Pin to the top";
        return fmt::format("{}: {}\nClick to collapse or expand; drag to reorder.", track.process, track.name);
    }
    if (track.kind == TrackKind::Counter && !row->isHeading) {
        const auto after =
            std::ranges::upper_bound(track.samples, window.timeAt(point.x()), {}, &CounterSample::timeNs);
        if (after == track.samples.begin() || std::isnan((after - 1)->value))
            return track.sampling ? "Not sampled here" : "";
        return track.name + '\n' +
               (track.sampling ? formatNumber((after - 1)->value) : fmt::format("{}", (after - 1)->value));
    }
    const Hit hit = hitAt(point);
    return hit.event != kNoEvent ? describeEvent(document, hit) : "";
}

} // namespace ks
