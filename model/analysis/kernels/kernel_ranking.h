#pragma once

#include "model/analysis/summary.h"
#include "model/interpretation/rate_basis.h"

namespace ks {

/// Every launch of one name, or of one group.
struct KernelRow : GpuTotal {
    StringId nameId = kEmptyString;
    std::string name;
    std::string shortName;
    CategoryId categoryId = 0; ///< That of most of its time.
    Category category;
    double percent = 0; ///< Of GPU time.
    std::int64_t shortestNs = INT64_MAX, longestNs = 0;
    EventId longestEvent = kNoEvent;

    // Of the launches whose bytes are known.
    GpuTotal withBytes;
    std::optional<double> bytes;
    double waitedNs = 0;                  ///< Of their time, for the kernels before them. Rates leave it out.
    WorkSource source = WorkSource::None; ///< The least trusted of theirs.
    /// Of the sampled ones whose shapes are known: the bytes that those need, and their traffic over that.
    std::optional<double> neededBytes, excess;
    std::optional<double> gbps;
    std::optional<double> percentOfBandwidth;
    std::optional<double> percentOfCompute; ///< Of the FLOP rate; with no FLOP count, the activity of its busiest pipe.
    std::optional<double> percentOfPeak;    ///< Of the bandwidth or the FLOP rate, whichever binds each launch.
    Bound bound = Bound::Unknown;           ///< That of most of its time.
    bool isWasteful = false;                ///< As LaunchRate has it, for most of its time.
    std::optional<double> flops, tflops;
    double flopsPercent = 0; ///< Of its time, that of the launches whose FLOPs are known.
    Metrics metrics;

    // For each step.
    std::optional<double> recoverableNs;
    std::optional<double> stepSavingNs; ///< What the step would gain by that, in the replay.
    std::optional<double> pathNs,
        slackNs; ///< In the median step: its time on the critical path, and the least that a launch may grow.

    // From an attached workload or run. Times are means over its launches.
    const AttachedKernel* attached = nullptr; ///< Its longest launch's; the interpretation owns it.
    std::optional<double> aloneNs, bestNs;
    std::optional<double> tuningSavingNs; ///< For each step.

    double meanNs() const { return static_cast<double>(timeNs) / static_cast<double>(count); }
    /// The share of its time that its bytes, and all that follows from them, are known for.
    double coveragePercent() const { return withBytes.count == count ? 100 : percentOf(withBytes.timeNs, timeNs); }
    /// Of a metric that is a sum over the launches that have it.
    std::optional<double> perLaunch(MetricId id) const {
        const Reading* sum = metrics.find(id);
        if (sum == nullptr || sum->coverage <= 0) return std::nullopt;
        return sum->value / (sum->coverage * static_cast<double>(count));
    }
    /// Its data was in the cache, or its work is overstated.
    bool isAbovePeak() const { return percentOfPeak > 100; }
};

enum class GroupBy { Name, Category, Operator, Shapes, Stream, Node };
constexpr const char* kGroupings[] = {"name", "category", "operator", "shapes", "stream", "node"};

/// Most time first, in both.
struct KernelGroups {
    std::vector<KernelRow> groups;
    std::vector<KernelRow> kernels; ///< A name has a row in each group that it is in.
    std::vector<std::size_t> groupOf;
};

/// Most time first.
std::vector<KernelRow> rankKernels(const Interpretation& meaning, const Filter& filter, const Progress& progress = {});
KernelGroups groupKernels(const Interpretation& meaning, const Filter& filter, GroupBy by,
                          const Progress& progress = {});

/// Where a row's bytes, FLOPs and rate came from, or why it has none.
std::string explainWork(const Interpretation& meaning, const KernelRow& kernel);

} // namespace ks
