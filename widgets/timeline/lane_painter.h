#pragma once

#include "model/analysis/event_details.h"
#include "model/qt/trace_document.h"
#include "widgets/timeline/label_cache.h"
#include "widgets/timeline/lane_shapes.h"
#include "widgets/timeline/time_window.h"

namespace ks {

/// What decides the slices' colours, beyond the document.
struct SliceColouring {
    bool byBandwidth = false;
    std::optional<MetricId> metric;             ///< In place of the percent of peak.
    double brightest = 100;                     ///< Of that metric.
    std::shared_ptr<const SearchResult> search; ///< All else is dimmed.
    std::optional<StringId> hoveredName;
};

/// Draws lanes and counters. A lane becomes one line of pixels, which is then repeated to its height.
class LanePainter {
public:
    LanePainter(const TraceDocument& document, const TimeWindow& window, const SliceColouring& colouring)
        : m_document(document), m_window(window), m_colouring(colouring), m_labels(document.trace()),
          m_shapes(document.sharedZoom(), window) {}

    void beginFrame(const QFont& font, double pixelRatio);
    void drawLane(QPainter& painter, const Lane& lane, int top, int height, QRgb background);
    void drawCounter(QPainter& painter, TrackId track, int top, int height) const;
    /// All of the trace: how busy it is, in the colours of its longest kernels.
    void drawOverview(QPainter& painter, QRect area);

    bool needsAnotherFrame() const { return m_labels.isBehind(); }
    const LaneShapes& shapes() const { return m_shapes; }

private:
    QRgb colourOf(const Lane& lane, std::uint32_t position, StringId name, QRgb background) const;
    QRgb baseColourOf(const Lane& lane, std::uint32_t position, StringId name, bool& isFilteredOut) const;
    void roundCorners(const LaneShape& shape, int height, QRgb background);

    void drawCounts(QPainter& painter, const LaneShape& shape, int top, int height) const;

    const TraceDocument& m_document;
    const TimeWindow& m_window;
    const SliceColouring& m_colouring;
    LabelCache m_labels;
    LaneShapes m_shapes;
    QImage m_image;
    QImage m_overview;
    bool m_isDark = false;
    mutable std::vector<std::optional<std::pair<Role, Kind>>> m_roleOfName; ///< Found as names are drawn.
    std::shared_ptr<const TraceAnalysis> m_analysis;
    std::vector<bool> m_passesFilter; ///< By StringId, for kernels; empty while no text filters them.
};

} // namespace ks
