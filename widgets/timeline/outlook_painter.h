#pragma once

#include "widgets/timeline/timeline_scene.h"

namespace ks {

/// The critical path, as a band and as a line under the events on it; and the predicted step.
void paintOutlook(QPainter& painter, const TimelineScene& scene);

} // namespace ks
