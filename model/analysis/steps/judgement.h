#pragma once

#include "model/analysis/steps/step_breakdown.h"

namespace ks {

/// `takesUnprofiled` where the step's time that the user gave is of this phase; `asksReplay` where all of the phase is
/// in view.
PhaseVerdict judge(const Interpretation& meaning, const PhaseSummary& phase, bool takesUnprofiled, bool asksReplay);

/// By what share the typical step would shorten if all its kernels took half as long, and what would limit it then.
/// Nothing where the replay cannot say.
std::optional<std::pair<double, Limit>> gainOfFasterKernels(const Interpretation& meaning, Phase phase);
/// Under this share, they gain nothing.
constexpr double kLeastGainShare = 0.02;

} // namespace ks
