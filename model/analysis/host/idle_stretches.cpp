#include "model/analysis/host/idle_stretches.h"

#include <algorithm>

namespace ks {

std::vector<IdleStretch> listIdleStretches(const Interpretation& meaning, const Progress& progress) {
    const Trace& trace = meaning.trace();
    if (trace.hasRoundedTimes || trace.origin.timesKernelsAlone || trace.origin.hasNoTimes) return {};
    IdleExplainer explainer(meaning);
    std::vector<IdleStretch> stretches;
    std::vector<std::int64_t> busyUntilNs(trace.devices.size(), trace.activity.beginNs);
    std::vector<const GpuEvent*> lastWork(trace.devices.size());
    const auto addUpTo = [&](std::int64_t timeNs, std::uint16_t device, const GpuEvent* next) {
        const TimeRange gap{busyUntilNs[device], timeNs};
        if (gap.lengthNs() <= 0 || !meaning.dependencies().isWorking[device]) return;
        const auto lengthOf = [](const IdlePiece& piece) { return piece.range.lengthNs(); };
        stretches.push_back({gap, std::ranges::max(explainer.explain(gap, lastWork[device], next), {}, lengthOf),
                             next != nullptr ? static_cast<GpuIndex>(trace.indexOf(*next)) : kNoWork, device});
    };
    for (const GpuEvent& gpu : trace.gpuEvents) {
        progress.checkCancelAt(trace.indexOf(gpu));
        if (!trace.isPlaced(gpu.event)) continue;
        const TimeRange range = meaning.dependencies().rangeOf(trace, gpu);
        addUpTo(range.beginNs, gpu.device, &gpu);
        if (range.endNs < busyUntilNs[gpu.device]) continue;
        busyUntilNs[gpu.device] = range.endNs;
        lastWork[gpu.device] = &gpu;
    }
    for (std::size_t device = 0; device < trace.devices.size(); ++device)
        addUpTo(trace.activity.endNs, static_cast<std::uint16_t>(device), nullptr);
    return stretches;
}

} // namespace ks
