#pragma once

#include "model/analysis/filter.h"
#include "model/analysis/replay/step_model.h"

namespace ks {

/// One step's critical path, and that step as it would be after some changes, both on the trace's clock.
struct Outlook {
    struct Span {
        TimeRange range;
        PathKind kind = PathKind::Gpu;
        EventId event = kNoEvent;
    };
    using Lane = std::vector<Span>; ///< By start.

    Prediction unchanged, changed;
    bool hasChanges = false;
    TimeRange step, changedStep;
    Lane path;
    std::vector<Lane> changedStreams; ///< The busiest few.
};

/// Of the filter's step, or else of the median one of its phase.
Outlook outlookOf(const Interpretation& meaning, const Filter& filter, const Changes& changes);

} // namespace ks
