#pragma once

#include "model/trace/watch_history.h"
#include "widgets/charts/xy_plot.h"

namespace ks {

/// Of the first process. A long run has one point for each group of steps: its highest, so that no spike is lost.
/// A time that was not traced is left empty, if it is longer than such a group.
XyPlot::Line lineOfSteps(const QString& name, const QColor& colour, const std::vector<WatchedStep>& steps,
                         std::int64_t WatchedStep::* member);

} // namespace ks
