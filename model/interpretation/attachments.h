#pragma once

#include "model/io/nsight/ncu_csv.h"
#include "model/trace/trace.h"
#include "model/workload/workload.h"

#include <map>
#include <memory>

namespace ks {

/// Files that say more of a trace's kernels.
struct Attachments {
    struct Counted {
        std::string source;
        std::shared_ptr<const NcuExport> launches;
    };
    std::vector<std::shared_ptr<const Workload>> workloads;
    std::vector<std::shared_ptr<const Run>> runs; ///< A later one wins.
    std::vector<Counted> counters;

    /// A workload, a run, the text of Inductor's -k or -c, or a CSV of Nsight Compute. Throws Error.
    void add(const Path& path);
    bool operator==(const Attachments& other) const {
        return workloads == other.workloads && runs == other.runs && counters.size() == other.counters.size();
    }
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
};

class AttachedWork {
public:
    AttachedWork(const Trace& trace, const Attachments& attachments, const Progress& progress = {});
    /// Null if nothing is known of it.
    const AttachedKernel* find(const Trace& trace, const GpuEvent& gpu) const;

    /// For each file, how many of the trace's kernels it matched.
    std::vector<std::string> report;

private:
    /// Name, work and geometry.
    using Key = std::array<std::uint32_t, 3>;
    void attachCounters(const Trace& trace, const Attachments::Counted& counted);

    std::map<Key, AttachedKernel> m_kernels;
};

} // namespace ks
