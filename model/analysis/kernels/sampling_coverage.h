#pragma once

#include "model/analysis/filter.h"

namespace ks {

/// How much of a phase its sampled counters saw.
struct SamplingCoverage {
    double percent = 0;         ///< Of its GPU time.
    double bestStepPercent = 0; ///< Of that of the step which they saw most of.
    double judgedPercent = 0;   ///< With the launches that are judged by their likes.
    std::string bestStep;
};

/// Nothing for a trace with no samples.
std::optional<SamplingCoverage> samplingCoverageOf(const Interpretation& meaning, Phase phase);

} // namespace ks
