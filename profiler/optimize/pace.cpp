#include "profiler/optimize/pace.h"

#include "model/core/statistics.h"
#include "profiler/record/step_watch.h"

#include <algorithm>

namespace ks {

Pace paceOf(const Interpretation& meaning, const std::set<std::string>& kernels) {
    constexpr double kLeastShareAlike = 0.8;
    const Trace& trace = meaning.trace();
    std::vector<std::size_t> steps = steadyStepsOf(meaning);
    if (steps.empty()) steps = mainStepsOf(meaning);
    if (steps.empty()) return {};

    Pace pace{.stepSeconds = static_cast<double>(spanNsOf(meaning, steps)) / 1e9 / static_cast<double>(steps.size())};
    std::vector<std::string> inOrder;
    std::map<std::string, std::vector<double>> counts; // For each step.
    for (const GpuEvent& gpu : trace.gpuEvents) {
        const auto [step, pastIt] = std::ranges::equal_range(steps, static_cast<std::size_t>(meaning.stepOf(gpu)));
        const std::string name(trace.nameOf(gpu.event));
        if (step == pastIt || !kernels.contains(name)) continue;
        const auto [entry, isNew] = counts.try_emplace(name, steps.size());
        if (isNew) inOrder.push_back(name);
        ++entry->second[step - steps.begin()];
        pace.isReplayed |= gpu.launch != kNoEvent && trace.events.kind[gpu.launch] == Kind::LaunchesGraph;
    }
    for (const std::string& name : inOrder) {
        const double usual = median(counts[name]);
        if (usual < 1) continue;
        pace.launches[name] = static_cast<std::size_t>(usual);
        const auto alike = static_cast<double>(std::ranges::count(counts[name], usual));
        const bool isRegular = alike >= kLeastShareAlike * static_cast<double>(steps.size());
        if (isRegular && (pace.anchor.empty() || pace.launches[name] < pace.anchorLaunches())) pace.anchor = name;
    }
    return pace;
}

} // namespace ks
