#pragma once

#include "model/trace/stacks.h"
#include "profiler/watch/step_judge.h"

namespace ks {

/// What a process's host was doing for most of a time.
struct HostDoing {
    HostActivity activity = HostActivity::OwnWork;
    std::optional<ProgramLine> line;
    bool isKnown = false; ///< There were samples.
    bool isWaitingForGpu = false;
};
HostDoing hostDoingIn(const Trace& trace, const Stacks& stacks, const std::string& processId, TimeRange range);

/// The time in a slow step whose samples say why it was slow.
TimeRange tellingTimeOf(const SlowSteps& slow);

// Each gives an event its kind, its sentence and its line.
WatchEvent explainSlowSteps(const SlowSteps& slow, const HostDoing& doing);
WatchEvent explainHang(std::int64_t lastStep, std::int64_t idleNs, const HostDoing& doing);
WatchEvent explainOutOfMemory(const Trace& trace, StackId stack, std::int64_t lastStep, std::int64_t memoryBytes);
WatchEvent explainDeath(const Trace& trace, const std::string& ending, std::int64_t lastStep);

} // namespace ks
