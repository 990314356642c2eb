#pragma once

#include "model/analysis/runs/comparison.h"

namespace ks {

/// One case's configs, from every run, as levels on a few axes: small integers, so that brushing is a scan of them.
struct ParameterSpace {
    struct Point {
        const Case* benchCase = nullptr;
        const Ranking* ranking = nullptr;
        const Config* config = nullptr;
        const Standing* standing = nullptr;
        std::size_t run = 0;
        std::optional<double> slowdown; ///< Against the best of all runs.
        bool isNearBest = false;        ///< Within 2% of the winner, or the samples cannot tell them apart.
    };
    struct Axis {
        std::string name;
        std::vector<std::string> labels;  ///< For each level.
        std::vector<std::uint8_t> levels; ///< For each point.
        std::optional<double> importance; ///< The share of the variance of log time that this parameter explains alone.
        std::vector<std::pair<double, std::string>> ticks; ///< For the time: round values, and their places in levels.
    };
    /// The levels kept on an axis, inclusive.
    using Brush = std::optional<std::pair<int, int>>;

    std::shared_ptr<const Comparison> comparison;
    std::vector<Point> points;           ///< Fastest first; failures last.
    std::vector<Axis> axes;              ///< The run if there are several, the parameters that vary, and last the time.
    std::optional<std::uint32_t> winner; ///< The fastest point that ran to the end of its race.

    /// The points within every brush, in order.
    std::vector<std::uint32_t> brushed(const std::vector<Brush>& brushes) const;
    /// The axes of the parameters, with the one that matters most first.
    std::vector<std::size_t> parametersByImportance() const;
    /// Of those points, the fastest for each combination of these axes' levels. The last axis varies first.
    /// The winner comes before a config that was dropped with a luckier time.
    std::vector<std::optional<std::uint32_t>> fastestByLevels(const std::vector<std::uint32_t>& kept,
                                                              const std::vector<std::size_t>& chosen) const;
};

/// For colours: 1 for the best time, and 0 from twice that.
double strengthOfSlowdown(double slowdown);

ParameterSpace parameterSpace(const std::shared_ptr<const Comparison>& comparison, std::size_t row);
} // namespace ks
