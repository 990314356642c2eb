#pragma once

#include "model/analysis/runs/parameter_space.h"

namespace ks {

/// The winner, what comes near it, and how much slower the middle config is.
std::string describeSpace(const ParameterSpace& space);

/// A sentence to stand large, and its grounds.
struct ComparisonHeadline {
    std::string lead, grounds;
};
ComparisonHeadline headlineOf(const std::shared_ptr<const Comparison>& comparison);

} // namespace ks
