#pragma once

#include "model/qt/trace_document.h"

class QMenu;

namespace ks {

class TimelineView;

/// What can be done with one event.
void addSliceActions(QMenu& menu, TimelineView& view, TraceDocument& document, EventId event);

} // namespace ks
