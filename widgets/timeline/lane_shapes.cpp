#include "widgets/timeline/lane_shapes.h"

namespace ks {
namespace {

/// Three screens of a damaged trace's centuries may not fit in a time.
std::int64_t saturatedSum(std::int64_t timeNs, double moreNs) {
    constexpr double kFarthestNs = 4e18;
    return timeNs + std::llround(std::clamp(moreNs, -kFarthestNs, kFarthestNs));
}

} // namespace

void LaneShapes::beginFrame() {
    const std::int64_t beginNs = m_window.range().beginNs;
    const Grid last = std::exchange(
        m_grid, {beginNs, m_window.xOf(beginNs) - m_window.left(), m_window.nsPerPixel(), m_window.width()});
    const Grid& ready = m_prepared.grid;
    const double offset = ready.x + static_cast<double>(beginNs - ready.timeNs) / m_grid.pixelNs - m_grid.x;
    constexpr double kOnTheGrid = 0.01;
    const bool covers = ready.pixelNs == m_grid.pixelNs && offset >= 0 && offset + m_grid.width <= ready.width &&
                        std::abs(offset - std::round(offset)) < kOnTheGrid;
    m_offset = covers ? std::optional(static_cast<int>(std::lround(offset))) : std::nullopt;

    const bool pans = last.pixelNs == m_grid.pixelNs && last.timeNs != beginNs;
    const bool isWellInside =
        covers && std::abs(offset - m_grid.width) < m_grid.width / 2.0 && m_reused == m_drawn.size();
    if (pans && !isWellInside && !m_preparing.isRunning()) prepare();
    m_drawn.clear();
    m_reused = 0;
}

void LaneShapes::prepare() {
    const Grid grid{m_grid.timeNs, m_grid.x + m_grid.width, m_grid.pixelNs, 3 * m_grid.width};
    m_preparing.start(
        [zoom = m_zoom, lanes = m_drawn, grid](const Progress& progress) {
            Prepared prepared{grid};
            for (const Lane* lane : lanes) {
                progress.checkCancel();
                gather(*lane, grid, prepared.shapes[lane]);
            }
            return prepared;
        },
        [this](Prepared prepared) { m_prepared = std::move(prepared); });
}

const LaneShape& LaneShapes::of(const Lane& lane) {
    m_drawn.push_back(&lane);
    const auto found = m_prepared.shapes.find(&lane);
    if (!m_offset || found == m_prepared.shapes.end()) {
        gather(lane, m_grid, m_shape);
        return m_shape;
    }

    ++m_reused;
    const auto& [pixels, wide] = found->second;
    m_shape.pixels.clear();
    if (!pixels.empty()) m_shape.pixels.assign(pixels.begin() + *m_offset, pixels.begin() + *m_offset + m_grid.width);
    m_shape.wide.clear();
    for (const LaneShape::WideSlice& slice : wide) {
        const int left = std::max(slice.left - *m_offset, 0), right = std::min(slice.right - *m_offset, m_grid.width);
        if (left < right) m_shape.wide.push_back({left, right, slice.position, slice.name});
    }
    return m_shape;
}

void LaneShapes::gather(const Lane& lane, const Grid& grid, LaneShape& shape) {
    shape.pixels.clear();
    shape.wide.clear();
    const double pixelsPerNs = 1 / grid.pixelNs;
    const auto pixelAt = [&](std::int64_t timeNs) {
        return static_cast<int>(std::clamp(grid.x + static_cast<double>(timeNs - grid.timeNs) * pixelsPerNs, 0.0,
                                           static_cast<double>(grid.width)));
    };
    const auto add = [&](const Lane::Block& block, std::size_t count) {
        const int left = pixelAt(block.beginNs), right = pixelAt(block.endNs);
        if (left == grid.width) return;
        if (block.longestNs > grid.pixelNs)
            return shape.wide.push_back({left, std::max(right, left + 1), block.longest, block.name});

        if (shape.pixels.empty()) shape.pixels.resize(grid.width);
        const auto covered = static_cast<std::uint32_t>(count == 1 ? 1 : std::min(right, grid.width - 1) - left + 1);
        const float busyNs = block.busyNs / static_cast<float>(covered);
        const std::uint32_t each = static_cast<std::uint32_t>(count) / covered;
        shape.pixels[left].count += count - each * covered;
        for (LaneShape::Pixel& pixel : std::span(shape.pixels).subspan(left, covered)) {
            if (block.longestNs >= pixel.longestNs)
                pixel = {pixel.busyNs, block.longestNs, block.longest, pixel.count, block.name};
            pixel.busyNs += busyNs;
            pixel.count += each;
        }
    };
    const auto timeAt = [&](int x) { return saturatedSum(grid.timeNs, (x - grid.x) * grid.pixelNs); };
    // Blocks of up to two pixels halve the work of a dense lane, and still put no event over a pixel or two off.
    lane.forEachBlock({timeAt(0), timeAt(grid.width)}, static_cast<std::int64_t>(2 * grid.pixelNs), add);
}

} // namespace ks
