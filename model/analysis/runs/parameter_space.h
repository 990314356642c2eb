#pragma once

#include "model/analysis/runs/comparison.h"

namespace ks {

/// One case's configs, from every run, as levels on a few axes: small integers, so that brushing is a scan of them.
struct ParameterSpace {
    struct Point {
        const Config* config = nullptr;
        const Standing* standing = nullptr;
        std::size_t run = 0;
        std::optional<double> slowdown; ///< Against the best of all runs.
    };
    struct Axis {
        std::string name;
        std::vector<std::string> labels;  ///< For each level.
        std::vector<std::uint8_t> levels; ///< For each point.
        std::optional<double> importance; ///< The share of the variance of log time that this parameter explains alone.
    };
    /// The levels kept on an axis, inclusive.
    using Brush = std::optional<std::pair<int, int>>;

    std::shared_ptr<const Comparison> comparison;
    std::vector<Point> points; ///< Fastest first; failures last.
    std::vector<Axis> axes;    ///< The run if there are several, the parameters that vary, and last the time.

    /// The points within every brush, in order.
    std::vector<std::uint32_t> brushed(const std::vector<Brush>& brushes) const;
};

ParameterSpace parameterSpace(const std::shared_ptr<const Comparison>& comparison, std::size_t row);
} // namespace ks
