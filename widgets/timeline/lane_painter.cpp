#include "widgets/timeline/lane_painter.h"

#include "model/qt/strings.h"
#include "widgets/common/theme.h"

#include <QPainter>
#include <numeric>

namespace ks {

constexpr int kNarrowestLabel = 30;

/// Pale, so that the GPU stands out. A wait for the GPU has the host's colour in the charts of steps.
QRgb hostColourOf(Role role, Kind kind) {
    constexpr QRgb kOperatorHue = 0x35b8a6, kPythonHue = 0xb183f5;
    const Theme& theme = Theme::current();
    const auto pale = [&](QRgb hue, unsigned share) { return blend(theme.base.rgb(), hue, share); };
    if (waitsForDevice(kind)) return pale(kHostRgb, 105);
    switch (role) {
    case Role::Step:
    case Role::Annotation: return pale(theme.accent.rgb(), 85);
    case Role::Operator: return pale(kOperatorHue, 62);
    case Role::Overhead: // Sampled stacks.
    case Role::Python: return pale(kPythonHue, 52);
    default: return pale(theme.muted.rgb(), 62);
    }
}

void LanePainter::beginFrame(const QFont& font, double pixelRatio) {
    m_labels.beginFrame(font, pixelRatio);
    m_shapes.beginFrame();

    m_roleOfName.resize(m_document.trace().strings.size());
    if (std::exchange(m_isDark, Theme::current().isDark) != m_isDark) m_overview = {};
    if (std::exchange(m_analysis, m_document.analysis()) == m_analysis) return;
    m_passesFilter.assign(m_document.filter().text.isEmpty() ? 0 : m_document.trace().strings.size(), false);
    if (m_passesFilter.empty()) return;
    for (const KernelRow& kernel : m_analysis->kernels) m_passesFilter[kernel.nameId] = true;
}

QRgb LanePainter::baseColourOf(const Lane& lane, std::uint32_t position, StringId name, bool& isFilteredOut) const {
    const Interpretation& meaning = m_analysis->meaning;
    const Trace& trace = meaning.trace();
    if (lane.gpuIndices.empty()) {
        auto& known = m_roleOfName[name];
        if (!known) known.emplace(trace.events.role[lane.events[position]], trace.events.kind[lane.events[position]]);
        return hostColourOf(known->first, known->second);
    }
    const GpuEvent& gpu = trace.gpuEvents[lane.gpuIndices[position]];
    const FilterChoice& filter = m_document.filter();
    isFilteredOut = (filter.category && filter.category != meaning.categoryIdOf(gpu)) ||
                    filter.device.value_or(gpu.device) != gpu.device ||
                    (filter.phase && !isInPhase(meaning, gpu, *filter.phase)) ||
                    (filter.selection && !filter.selection->members[lane.gpuIndices[position]]) ||
                    (!m_passesFilter.empty() && !m_passesFilter[name]);
    if (!m_colouring.byBandwidth) return 0xFF000000 | meaning.categoryOf(gpu).rgb;
    if (const auto metric = m_colouring.metric) {
        const std::optional<double> value = meaning.sampled().of(lane.gpuIndices[position])[*metric];
        const double perNs = allMetrics()[*metric].summing == Metric::Summing::Total
                                 ? std::max(1.0, static_cast<double>(trace.events.durationNs[gpu.event]))
                                 : 1;
        return value ? Theme::current().ramp(0.1 + 0.9 * *value / perNs / m_colouring.brightest).rgb()
                     : 0xFF000000 | kNeutralRgb;
    }
    const LaunchRate rate = meaning.rateOf(gpu);
    return Theme::current()
        .of(gradeOf(m_document.scale(), static_cast<double>(trace.events.durationNs[gpu.event]), rate.gbps,
                    rate.percentOfPeak > 100 ? std::nullopt : rate.percentOfPeak, rate.isWasteful))
        .rgb();
}

QRgb LanePainter::colourOf(const Lane& lane, std::uint32_t position, StringId name, QRgb background) const {
    bool isFilteredOut = false;
    const QRgb colour = baseColourOf(lane, position, name, isFilteredOut);
    if (m_colouring.search && !m_colouring.search->isMatch[lane.events[position]])
        return blend(background, colour, lane.gpuIndices.empty() ? 170 : 110);
    if (m_colouring.search && lane.gpuIndices.empty()) return Theme::current().accent.rgb();
    if (isFilteredOut && !m_colouring.search) return blend(background, colour, 70);
    return m_colouring.hoveredName == name ? blend(colour, m_isDark ? 0xffffff : 0, 40) : colour;
}

void LanePainter::drawLane(QPainter& painter, const Lane& lane, int top, int height, QRgb background) {
    const LaneShape& shape = m_shapes.of(lane);
    const int width = m_window.width();
    constexpr int kFoot = 2;
    const int body = height - kFoot - 1; // The last line is the gap to the next lane.
    if (m_image.size() != QSize(width, height)) m_image = QImage(width, height, QImage::Format_RGB32);
    const auto lineAt = [&](int y) { return reinterpret_cast<QRgb*>(m_image.scanLine(y)); };
    QRgb* line = lineAt(0);
    QRgb* marks = lineAt(body);
    for (QRgb* cleared : {line, marks, lineAt(height - 1)}) std::fill_n(cleared, width, background);
    const QRgb ink = Theme::current().text.rgb();
    const std::optional<StringId> focused = m_document.focus().name;
    const auto coverage = static_cast<float>(256 / m_window.nsPerPixel());
    const bool onHost = lane.gpuIndices.empty();
    std::optional<StringId> colouredName;
    QRgb colour = 0;
    // Short events are never hidden, but a pixel that is mostly idle is paler. Where several share one, its foot is
    // marked.
    for (int x = 0; x < std::ssize(shape.pixels); ++x) {
        const LaneShape::Pixel& pixel = shape.pixels[x];
        if (pixel.count == 0) continue;
        const auto share =
            static_cast<unsigned>(std::min(256.0F, (pixel.busyNs == 0 ? 256 : 140) + pixel.busyNs * coverage / 2));
        if (!onHost || m_colouring.search ||
            std::exchange(colouredName, pixel.name) != pixel.name) { // A host slice's colour goes by name.
            colour = colourOf(lane, pixel.longest, pixel.name, background);
            // The host's muted tints need more ink to show in a single pixel.
            if (onHost && !m_colouring.search) colour = blend(colour, ink, 48);
        }
        line[x] = blend(background, colour, share);
        marks[x] = pixel.name == focused ? ink : pixel.count > 1 ? blend(line[x], ink, 70) : line[x];
    }
    for (const LaneShape::WideSlice& slice : shape.wide) {
        colour = colourOf(lane, slice.position, slice.name, background);
        const int right = slice.right - (slice.right - slice.left > 3 ? 1 : 0); // A gap tells neighbours apart.
        std::fill(line + slice.left, line + right, colour);
        std::fill(marks + slice.left, marks + right, slice.name == focused ? ink : colour);
    }
    // Copying lines is several times faster than having QPainter stretch one.
    for (int y = 1; y < height - 1; ++y) {
        if (y != body) std::copy_n(y < body ? line : marks, width, lineAt(y));
    }
    roundCorners(shape, height, background);
    painter.drawImage(m_window.left(), top, m_image);
    for (const LaneShape::WideSlice& slice : shape.wide) {
        if (slice.right - slice.left < kNarrowestLabel) continue;
        const QRect area(m_window.left() + slice.left + 5, top, slice.right - slice.left - 8, height - 1);
        m_labels.draw(painter, lane.events[slice.position], area, isBright(line[slice.left + 1]));
    }
    if (!shape.pixels.empty()) drawCounts(painter, shape, top, height - 1);
}

void LanePainter::roundCorners(const LaneShape& shape, int height, QRgb background) {
    constexpr int kNarrowestRounded = 8;
    for (const int y : {0, height - 2}) {
        auto* line = reinterpret_cast<QRgb*>(m_image.scanLine(y));
        for (const LaneShape::WideSlice& slice : shape.wide) {
            if (slice.right - slice.left < kNarrowestRounded) continue;
            for (const auto& [corner, inward] : {std::pair{slice.left, 1}, {slice.right - 2, -1}}) {
                line[corner + inward] = blend(background, line[corner + inward], 190);
                line[corner] = blend(background, line[corner], 50);
            }
        }
    }
}

/// A long stretch of merged events says how many it holds.
void LanePainter::drawCounts(QPainter& painter, const LaneShape& shape, int top, int height) const {
    constexpr int kShortestStretch = 260;
    for (int x = 0; x < m_window.width(); ++x) {
        const int first = x;
        std::size_t count = 0;
        for (; x < m_window.width() && shape.pixels[x].count > 0; ++x) count += shape.pixels[x].count;
        if (x - first < kShortestStretch) continue;
        m_labels.drawCount(painter, count, {m_window.left() + first, top + 1, x - first, height - 3});
    }
}

void LanePainter::drawCounter(QPainter& painter, TrackId track, int top, int height) const {
    std::span<const CounterSample> samples = m_document.trace().tracks[track].samples;
    const CounterIndex& index = m_document.zoom().tracks[track].counter;
    const Theme& theme = Theme::current();
    const std::optional<Sampling>& sampling = m_document.trace().tracks[track].sampling;
    const Theme::Role hue =
        !sampling || sampling->metric == kReadBytes || sampling->metric == kWriteBytes ? &Theme::accent : &Theme::muted;
    const QColor fill = theme.ramp(0.8, hue), spread = theme.ramp(0.35, hue);
    const double span = index.most / 2 - index.least / 2;
    const auto yOf = [&](double value) {
        return top + height - 1 -
               (span > 0 ? static_cast<int>((value / 2 - index.least / 2) / span * (height - 1)) : 0);
    };
    const int right = static_cast<int>(
        std::min<double>(m_window.left() + m_window.width(), m_window.xOf(m_document.trace().extent.endNs) + 1));
    auto next = samples.begin();
    for (int x = m_window.left(); x < right;) {
        // A value holds until the next sample, so a stretch with none is one rectangle.
        const auto first =
            std::ranges::upper_bound(next, samples.end(), m_window.timeAt(x), {}, &CounterSample::timeNs);
        next = std::ranges::lower_bound(first, samples.end(), m_window.timeAt(x + 1), {}, &CounterSample::timeNs);
        const int until = next != first ? x + 1
                          : next == samples.end()
                              ? right
                              : static_cast<int>(std::clamp<double>(m_window.xOf(next->timeNs), x + 1, right));
        if (next != samples.begin()) {
            // Strong up to the pixel's least value, and pale from there to its largest.
            const auto [least, most] = index.between(samples, std::max<std::ptrdiff_t>(first - samples.begin() - 1, 0),
                                                     next - samples.begin() - 1);
            const auto draw = [&](double value, const QColor& colour) {
                painter.fillRect(x, std::min(yOf(value), yOf(0)), until - x, std::abs(yOf(value) - yOf(0)) + 1, colour);
            };
            if (least < most) draw(most, spread);
            if (least <= most) draw(least, fill);
        }
        x = until;
    }
}

void LanePainter::drawOverview(QPainter& painter, QRect area) {
    if (m_overview.size() == area.size()) return painter.drawImage(area.topLeft(), m_overview);
    const Trace& trace = m_document.trace();
    const Theme& theme = Theme::current();
    const double pixelNs = std::max(1.0, static_cast<double>(trace.extent.lengthNs())) / area.width();
    const auto pixelAt = [&](std::int64_t timeNs) {
        return std::clamp(static_cast<int>(static_cast<double>(timeNs - trace.extent.beginNs) / pixelNs), 0,
                          area.width() - 1);
    };
    std::vector<std::pair<float, QRgb>> longest(area.width(), {-1, theme.ramp(0.5).rgb()});
    for (const ZoomIndex::TrackIndex& track : m_document.zoom().tracks) {
        if (track.lanes.empty() || track.lanes.front().gpuIndices.empty()) continue;
        const Lane& lane = track.lanes.front();
        lane.forEachBlock(trace.extent, static_cast<std::int64_t>(pixelNs), [&](const Lane::Block& block, std::size_t) {
            const std::pair candidate(
                block.longestNs, m_analysis->meaning.categoryOf(trace.gpuEvents[lane.gpuIndices[block.longest]]).rgb);
            for (int x = pixelAt(block.beginNs); x <= pixelAt(block.endNs); ++x)
                longest[x] = std::max(longest[x], candidate);
        });
    }

    m_overview = QImage(area.size(), QImage::Format_RGB32);
    m_overview.fill(theme.base);
    QPainter strip(&m_overview);
    const std::vector<float>& activity = m_document.zoom().activity;
    for (int x = 0; x < area.width(); ++x) {
        const std::size_t first = x * activity.size() / area.width();
        const std::size_t last =
            std::clamp<std::size_t>((x + 1) * activity.size() / area.width(), first + 1, activity.size());
        const float share =
            std::accumulate(&activity[first], activity.data() + last, 0.0F) / static_cast<float>(last - first);
        const int height = static_cast<int>(std::ceil(share * static_cast<float>(area.height() - 8)));
        strip.fillRect(x, area.height() - 4 - height, 1, height,
                       QColor(blend(theme.base.rgb(), longest[x].second, 210)));
    }
    strip.end();
    painter.drawImage(area.topLeft(), m_overview);
}

} // namespace ks
