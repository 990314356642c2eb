#pragma once

#include "widgets/timeline/timeline_scene.h"

namespace ks {

/// One frame of the timeline.
void paintTimeline(QPainter& painter, const TimelineScene& scene, LanePainter& lanes);

} // namespace ks
