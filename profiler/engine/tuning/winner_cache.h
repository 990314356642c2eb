#pragma once

#include "profiler/engine/disk_cache.h"
#include "profiler/engine/tuning/benchmark.h"

namespace ks {

/// Whether each config has a result, or a failure that it would have again.
bool isSettled(const Case& tuned);

/// One case's place in the cache of winners, named by all that its result depends on.
class WinnerCacheEntry {
public:
    /// `untuned` has the listed configs, and none of those that refining adds.
    WinnerCacheEntry(const Workload& workload, const KernelSpec& kernel, const Case& untuned, const DeviceInfo& device,
                     const BenchmarkOptions& options);

    std::optional<Case> find() const;
    void store(const Case& tuned) const;

private:
    DiskCache m_cache{"winners"};
    std::string m_key;
};

} // namespace ks
