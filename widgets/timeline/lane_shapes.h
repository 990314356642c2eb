#pragma once

#include "model/qt/job.h"
#include "model/trace/index/zoom_index.h"
#include "widgets/timeline/time_window.h"

#include <unordered_map>

namespace ks {

/// Where a lane's events fall among a row of pixels.
struct LaneShape {
    /// The events too short to fill a pixel that start in it.
    struct Pixel {
        float busyNs = 0, longestNs = 0;
        std::uint32_t longest = 0, count = 0;
        StringId name = kEmptyString;
    };
    struct WideSlice {
        int left, right;
        std::uint32_t position;
        StringId name;
    };

    std::vector<Pixel> pixels;   ///< Empty where there is no short event.
    std::vector<WideSlice> wide; ///< In order.
};

/// The shapes of the lanes in view. While the view pans, another thread prepares them for a screen to each side, and
/// frames are cut from that. A frame that it does not cover is worked out at once, so none is ever blank.
class LaneShapes {
public:
    LaneShapes(std::shared_ptr<const ZoomIndex> zoom, const TimeWindow& window)
        : m_zoom(std::move(zoom)), m_window(window) {}

    void beginFrame();
    /// Lasts until the next call.
    const LaneShape& of(const Lane& lane);
    /// Of the last frame's lanes, how many were cut from prepared ones.
    std::size_t reused() const { return m_reused; }

private:
    /// `timeNs` lies at `x`.
    struct Grid {
        std::int64_t timeNs = 0;
        double x = 0, pixelNs = 0;
        int width = 0;
    };
    struct Prepared {
        Grid grid;
        std::unordered_map<const Lane*, LaneShape> shapes;
    };

    static void gather(const Lane& lane, const Grid& grid, LaneShape& shape);
    void prepare();

    std::shared_ptr<const ZoomIndex> m_zoom;
    const TimeWindow& m_window;
    Grid m_grid;
    Prepared m_prepared;
    std::optional<int> m_offset; ///< Of this frame in the prepared shapes, if they cover it.
    std::vector<const Lane*> m_drawn;
    std::size_t m_reused = 0;
    LaneShape m_shape;
    Job m_preparing;
};

} // namespace ks
