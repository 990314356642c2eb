#pragma once

#include "model/trace/events.h"

#include <algorithm>
#include <cmath>

namespace ks {

/// The stretch of a trace that is on screen, and its mapping to pixels. Offsets from the trace's start are doubles,
/// which hold nanoseconds exactly for a hundred days.
class TimeWindow {
public:
    explicit TimeWindow(TimeRange extent) : m_extent(extent) { show(extent); }

    void setPixels(int left, int width) {
        m_left = left;
        m_width = std::max(width, 1);
    }
    int left() const { return m_left; }
    int width() const { return m_width; }
    double nsPerPixel() const { return m_lengthNs / m_width; }

    double xOf(std::int64_t timeNs) const {
        return m_left + (static_cast<double>(timeNs - m_extent.beginNs) - m_offsetNs) / nsPerPixel();
    }
    std::int64_t timeAt(double x) const {
        return m_extent.beginNs + std::llround(m_offsetNs + (x - m_left) * nsPerPixel());
    }
    TimeRange range() const { return {timeAt(m_left), timeAt(m_left + m_width)}; }

    /// With `margin` of its length to spare on each side.
    void show(TimeRange range, double margin = 0.01) {
        const double lengthNs = std::max(static_cast<double>(range.lengthNs()) * (1 + 2 * margin), kShortestNs);
        set(static_cast<double>(range.beginNs - m_extent.beginNs) +
                (static_cast<double>(range.lengthNs()) - lengthNs) / 2,
            lengthNs);
    }

    /// The time under `x` stays there.
    void zoom(double factor, double x) {
        const double share = std::clamp((x - m_left) / m_width, 0.0, 1.0);
        const double lengthNs = std::clamp(m_lengthNs / factor, kShortestNs, longestNs());
        set(m_offsetNs + share * (m_lengthNs - lengthNs), lengthNs);
    }

    /// Lets it show time past the trace's end, as it must to keep the scale of another timeline.
    void extendTo(std::int64_t endNs) { m_extent.endNs = std::max(m_extent.endNs, endNs); }

    /// By whole pixels, so that what was drawn still fits.
    void pan(double pixels) { set(m_offsetNs + std::round(pixels) * nsPerPixel(), m_lengthNs); }

private:
    static constexpr double kShortestNs = 20;
    double longestNs() const { return std::max(static_cast<double>(m_extent.lengthNs()) * 1.02, kShortestNs); }

    void set(double offsetNs, double lengthNs) {
        m_lengthNs = std::min(lengthNs, longestNs());
        const double marginNs = (longestNs() - static_cast<double>(m_extent.lengthNs())) / 2;
        m_offsetNs = std::clamp(offsetNs, -marginNs, std::max(-marginNs, longestNs() - marginNs - m_lengthNs));
    }

    TimeRange m_extent;
    double m_offsetNs = 0, m_lengthNs = 1;
    int m_left = 0, m_width = 1;
};

} // namespace ks
