#pragma once

#include "model/analysis/filter.h"

namespace ks {

struct GpuTotal {
    std::size_t count = 0;
    std::int64_t timeNs = 0;

    void add(std::int64_t durationNs) {
        ++count;
        timeNs += durationNs;
    }
};

struct CategoryTotal : GpuTotal {
    CategoryId id = 0;
    Category category;
    double percent = 0; ///< Of GPU time.
};

/// The GPU events that a step launched.
struct StepTotal : GpuTotal {
    std::string name;
    std::optional<std::size_t> index;   ///< Nothing for the "outside steps" row.
    std::optional<std::int64_t> wallNs; ///< Its period; likewise.
};

struct Summary {
    GpuTotal gpu;
    std::int64_t busyNs = 0; ///< The union on each device, summed over devices.
    std::int64_t wallNs = 0;
    bool hasTimeline = true; ///< If not, those two are unknown.

    /// Of the wall time on each device that did any work. For a step or a range, whatever ran in its window counts.
    std::optional<double> busyPercent;
    std::vector<CategoryTotal> categories; ///< Most time first.
    std::vector<StepTotal> steps;

    std::size_t stepCount() const { return steps.size() - (!steps.empty() && !steps.back().index ? 1 : 0); }
};

Summary summarise(const Interpretation& meaning, const Filter& filter, const Progress& progress = {});

/// "PyTorch trace, 6,416 events, NVIDIA H200".
std::string describeSource(const Trace& trace);

inline double percentOf(std::int64_t part, std::int64_t whole) {
    return whole > 0 ? 100.0 * static_cast<double>(part) / static_cast<double>(whole) : 0;
}

} // namespace ks
