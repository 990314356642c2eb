#include "model/analysis/inside/one_launch.h"

#include "model/core/text/pattern.h"

namespace ks {
namespace {

std::string functionNameOf(std::string_view name) {
    static const Pattern anonymous(R"(\(anonymous namespace\))"), last(R"((\w+)$)");
    std::string outside;
    int depth = 0;
    for (const char letter : anonymous.replaced(name, "")) {
        if (letter == '(' && depth == 0) break;
        depth += letter == '<' ? 1 : 0;
        if (depth == 0) outside += letter;
        depth -= letter == '>' && depth > 0 ? 1 : 0;
    }
    return last.capture(outside);
}

} // namespace

std::vector<std::string> OneLaunch::ncuOptions() const {
    return {"--set=full",
            "--import-source=yes",
            "--clock-control=none",
            "--kernel-name=" + function,
            "--launch-skip=" + std::to_string(skipped),
            "--launch-count=1"};
}

OneLaunch steadyLaunchOf(const Interpretation& meaning, StringId name) {
    const Trace& trace = meaning.trace();
    OneLaunch launch{functionNameOf(trace.strings[name])};
    std::map<StringId, bool> isNamesake;
    std::size_t seen = 0;
    std::optional<std::int32_t> chosenStep;
    std::int64_t longestNs = -1;
    for (const GpuEvent& gpu : trace.gpuEvents) {
        const StringId own = trace.events.name[gpu.event];
        const auto [entry, isNew] = isNamesake.try_emplace(own);
        if (isNew) entry->second = functionNameOf(trace.strings[own]) == launch.function;
        if (!entry->second) continue;
        const std::int32_t step = meaning.stepOf(gpu);
        if (own == name && !chosenStep && step >= 0 && meaning.steps()[step].mark == StepMark::Usual)
            std::tie(chosenStep, longestNs) = std::pair(step, -1);
        if (own == name && step == chosenStep.value_or(step) && trace.events.durationNs[gpu.event] > longestNs)
            std::tie(launch.skipped, longestNs) = std::pair(seen, trace.events.durationNs[gpu.event]);
        ++seen;
    }
    return launch;
}

} // namespace ks
