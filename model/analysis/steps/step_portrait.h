#pragma once

#include "model/analysis/trace_analysis.h"

namespace ks {

/// One phase at a glance: how long its step takes, and where that time goes.
struct StepPortrait {
    struct Part {
        CategoryId category = 0;
        double timeNs =
            0; ///< In a typical step, on one device. Streams may overlap, so these can exceed the busy time.
    };
    struct Pass {
        double wallNs = 0;
        bool isUsual = true;
    };

    PhaseSummary phase;
    std::vector<Part> parts;  ///< Most time first.
    std::vector<Pass> passes; ///< In order.
};

/// Prefill before decode. Work between steps has a portrait only where there is no other.
std::vector<StepPortrait> portraitsOf(const TraceAnalysis& analysis, const Progress& progress = {});

/// Beyond this TraceAnalysis::shareOutsideSteps, totals over the whole trace mislead.
constexpr double kNoticeableShareOutside = 0.2;

} // namespace ks
