#pragma once

#include "model/analysis/replay/critical_path.h"
#include "model/analysis/steps/step_breakdown.h"

namespace ks {

/// A share of a step's wall time, as every chart of steps names and colours it.
struct StepPart {
    std::string label;
    std::uint32_t rgb;
    std::function<double(const TimeSplit&)> ns;
};

/// Those that `mean` has any of. Communication and copies keep their categories' colours.
std::vector<StepPart> stepParts(const Interpretation& meaning, const TimeSplit& mean);

std::uint32_t rgbOf(PathKind kind);

std::uint32_t rgbOf(IdleCause cause);

} // namespace ks
