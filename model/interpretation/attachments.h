#pragma once

#include "model/core/progress.h"
#include "model/interpretation/work/work.h"
#include "model/run/run.h"
#include "model/trace/counted_launches.h"
#include "model/trace/trace.h"
#include "model/workload/workload.h"

#include <map>
#include <memory>

namespace ks {

class Interpretation;

/// Files that say more of a trace's kernels.
struct Attachments {
    std::vector<std::shared_ptr<const Workload>> workloads;
    std::vector<std::shared_ptr<const Run>> runs; ///< A later one wins.
    std::vector<std::shared_ptr<const CountedLaunches>> counters;

    std::vector<std::shared_ptr<const Trace>> captures; ///< Of the graphs that the trace replays.
    bool operator==(const Attachments&) const = default;
};

/// What those say of the launches of one kernel on one shape.
struct AttachedKernel {
    std::optional<double> bytes, flops;
    WorkSource source = WorkSource::None;
    std::shared_ptr<const Workload> workload;
    const KernelSpec* spec = nullptr;
    /// Timed alone: with the config that the trace ran, and with the best.
    std::optional<double> aloneNs, bestNs;
    std::string bestConfig;
    Metrics metrics; ///< Of one launch.
};

class AttachedWork {
public:
    AttachedWork(const Interpretation& meaning, const Attachments& attachments, const Progress& progress = {});
    /// Null if nothing is known of it.
    const AttachedKernel* find(const Interpretation& meaning, const GpuEvent& gpu) const;

    /// For each file, how many of the trace's kernels it matched.
    std::vector<std::string> report;

private:
    /// Name, work and geometry.
    using Key = std::array<std::uint32_t, 3>;
    void attachCounters(const Interpretation& meaning, const CountedLaunches& counted);

    std::map<Key, AttachedKernel> m_kernels;
};

} // namespace ks
