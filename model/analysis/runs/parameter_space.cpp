#include "model/analysis/runs/parameter_space.h"

#include "model/core/text/units.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>
#include <utility>

namespace ks {
namespace {

using Axis = ParameterSpace::Axis;
using Point = ParameterSpace::Point;

constexpr std::size_t kMostLevels = 48, kMostAxes = 24;

/// Epsilon squared: eta squared, less what that many groups would explain by chance.
std::optional<double> importanceOf(const Axis& axis, const std::vector<Point>& points) {
    std::vector<double> sums(axis.labels.size()), counts(axis.labels.size());
    double sum = 0, squares = 0, count = 0;
    for (std::size_t i = 0; i < points.size() && points[i].slowdown; ++i) {
        const double value = std::log(*points[i].slowdown);
        sums[axis.levels[i]] += value;
        ++counts[axis.levels[i]];
        sum += value;
        squares += value * value;
        ++count;
    }
    double between = -sum * sum / count, groups = 0;
    for (std::size_t level = 0; level < sums.size(); ++level) {
        between += counts[level] > 0 ? sums[level] * sums[level] / counts[level] : 0;
        groups += counts[level] > 0 ? 1 : 0;
    }
    const double total = squares - sum * sum / count;
    if (count <= groups || !(total > 0)) return std::nullopt;
    return std::clamp((between - (groups - 1) * (total - between) / (count - groups)) / total, 0.0, 1.0);
}

/// Nothing for a parameter with one value. Many values share levels, in order.
std::optional<Axis> parameterAxis(const std::string& name, const std::vector<Point>& points) {
    using Key = std::pair<std::optional<double>, std::string>; // Numbers sort as numbers, whatever their type.
    const auto keyOf = [&](const Point& point) {
        const Value* value = point.config->params.find(name);
        return value == nullptr   ? Key()
               : numberOf(*value) ? Key(numberOf(*value), "")
                                  : Key(std::nullopt, textOf(*value));
    };
    std::map<Key, std::uint8_t> levels;
    for (const Point& point : points) levels.try_emplace(keyOf(point));
    if (levels.size() - levels.count(Key()) < 2) return std::nullopt;
    Axis axis{name};
    std::size_t position = 0;
    for (auto& [key, level] : levels) {
        level = static_cast<std::uint8_t>(position++ * std::min(kMostLevels, levels.size()) / levels.size());
        if (level == axis.labels.size())
            axis.labels.push_back(key.first            ? fmt::format("{:g}", *key.first)
                                  : key.second.empty() ? "none"
                                                       : key.second);
    }
    for (const Point& point : points) axis.levels.push_back(levels[keyOf(point)]);
    axis.importance = importanceOf(axis, points);
    return axis;
}

/// Round times between two: evenly apart in a narrow span, and 1, 2 and 5 of each power of ten in a wide one.
std::vector<double> roundTimesBetween(double leastNs, double mostNs) {
    constexpr double kWideRatio = 5, kMostTicks = 8;
    const bool isWide = mostNs > kWideRatio * leastNs;
    const double fromNs = isWide ? leastNs : (mostNs - leastNs) / kMostTicks;
    std::vector<double> times;
    if (!(fromNs > 1e-4 * leastNs) || !std::isfinite(mostNs)) return times;
    for (int power = static_cast<int>(std::floor(std::log10(fromNs))); std::pow(10, power) <= mostNs; ++power) {
        for (const double digit : {1, 2, 5}) {
            const double ns = digit * std::pow(10, power);
            if (ns >= fromNs && ns <= mostNs) times.push_back(ns);
        }
    }
    if (isWide || times.empty()) return times;
    const double stepNs = std::exchange(times, {}).front();
    for (auto steps = std::llround(std::ceil(leastNs / stepNs)); static_cast<double>(steps) * stepNs <= mostNs; ++steps)
        times.push_back(static_cast<double>(steps) * stepNs);
    return times;
}

/// Logarithmic, with a level of its own for configs with no time.
Axis timeAxis(const std::vector<Point>& points) {
    Axis axis{"Time"};
    const double span = std::log(std::ranges::max(points, {}, &Point::slowdown).slowdown.value_or(1)) + 1e-9;
    for (std::size_t level = 0; level < kMostLevels && points.front().slowdown; ++level)
        axis.labels.push_back(formatTime(*points.front().standing->medianUs * 1e3 *
                                         std::exp(span * static_cast<double>(level) / (kMostLevels - 1))));
    for (const Point& point : points)
        axis.levels.push_back(
            static_cast<std::uint8_t>(point.slowdown ? std::lround(std::log(*point.slowdown) / span * (kMostLevels - 1))
                                                     : std::ssize(axis.labels)));
    if (points.front().slowdown) {
        const double bestNs = *points.front().standing->medianUs * 1e3;
        axis.ticks.emplace_back(0, formatTime(bestNs));
        for (const double ns : roundTimesBetween(bestNs, bestNs * std::exp(span)))
            if (ns > bestNs) axis.ticks.emplace_back(std::log(ns / bestNs) / span * (kMostLevels - 1), formatTime(ns));
    }
    if (!points.back().slowdown) {
        axis.ticks.emplace_back(axis.labels.size(), "no time");
        axis.labels.emplace_back("no time");
    }
    return axis;
}

void markWinner(ParameterSpace& space) {
    const auto hasFinished = [](const Point& point) { return point.slowdown && !point.config->droppedInRound; };
    const auto best = std::ranges::find_if(space.points, hasFinished);
    if (best == space.points.end()) return;
    space.winner = static_cast<std::uint32_t>(best - space.points.begin());
    for (Point& point : space.points)
        point.isNearBest = hasFinished(point) && (*point.slowdown <= (1 + kUsualMinimumEffect) * *best->slowdown ||
                                                  areTied(*point.standing, *best->standing));
}

} // namespace

ParameterSpace parameterSpace(const std::shared_ptr<const Comparison>& comparison, std::size_t row) {
    ParameterSpace space{comparison};
    std::vector<std::string> names;
    for (const auto& entry : comparison->rows[row].entries) {
        for (std::size_t i = 0; entry && i < entry->ranking.standings.size(); ++i) {
            const Case& benchCase = comparison->caseOf(*entry);
            const Config& config = benchCase.configs[i];
            if (!config.baseline)
                space.points.push_back(
                    {&benchCase, &entry->ranking, &config, &entry->ranking.standings[i], entry->run});
            for (const auto& item : config.params) {
                if (names.size() < 4 * kMostAxes && std::ranges::count(names, item.first) == 0)
                    names.push_back(item.first);
            }
        }
    }
    if (space.points.empty()) return space;
    const auto timeOf = [](const Point& point) {
        return point.standing->medianUs > 0 ? *point.standing->medianUs : HUGE_VAL;
    };
    std::ranges::stable_sort(space.points, {}, timeOf);
    for (Point& point : space.points)
        point.slowdown =
            std::isfinite(timeOf(point)) ? std::optional(timeOf(point) / timeOf(space.points.front())) : std::nullopt;
    markWinner(space);

    if (comparison->runs.size() > 1 && comparison->runs.size() <= UINT8_MAX) {
        Axis& runs = space.axes.emplace_back(Axis{"Run", comparison->labels});
        for (const Point& point : space.points) runs.levels.push_back(static_cast<std::uint8_t>(point.run));
    }
    for (const std::string& name : names) {
        if (auto axis = parameterAxis(name, space.points); axis && space.axes.size() < kMostAxes)
            space.axes.push_back(std::move(*axis));
    }
    space.axes.push_back(timeAxis(space.points));
    return space;
}

std::vector<std::uint32_t> ParameterSpace::brushed(const std::vector<Brush>& brushes) const {
    std::vector<std::uint32_t> kept(points.size());
    std::iota(kept.begin(), kept.end(), 0);
    for (std::size_t axis = 0; axis < brushes.size(); ++axis) {
        if (!brushes[axis]) continue;
        std::erase_if(kept, [&](std::uint32_t point) {
            return axes[axis].levels[point] < brushes[axis]->first || axes[axis].levels[point] > brushes[axis]->second;
        });
    }
    return kept;
}

std::vector<std::size_t> ParameterSpace::parametersByImportance() const {
    const bool hasRunAxis = comparison->runs.size() > 1 && comparison->runs.size() <= UINT8_MAX;
    std::vector<std::size_t> indices;
    for (std::size_t axis = hasRunAxis ? 1 : 0; axis + 1 < axes.size(); ++axis) indices.push_back(axis);
    std::ranges::stable_sort(indices, std::greater(), [&](std::size_t axis) { return axes[axis].importance; });
    return indices;
}

std::vector<std::optional<std::uint32_t>>
ParameterSpace::fastestByLevels(const std::vector<std::uint32_t>& kept, const std::vector<std::size_t>& chosen) const {
    std::size_t count = 1;
    for (const std::size_t axis : chosen) count *= axes[axis].labels.size();
    std::vector<std::optional<std::uint32_t>> fastest(count);
    for (const std::uint32_t point : kept) {
        std::size_t cell = 0;
        for (const std::size_t axis : chosen) cell = cell * axes[axis].labels.size() + axes[axis].levels[point];
        if (!fastest[cell] || point == winner) fastest[cell] = point;
    }
    return fastest;
}

double strengthOfSlowdown(double slowdown) { return std::max(0.0, 1 - std::log2(slowdown)); }

} // namespace ks
