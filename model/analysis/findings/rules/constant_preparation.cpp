// Code is compiled, loaded or captured in most steps, so that it is part of the typical one.

#include "model/analysis/findings/rules.h"
#include "model/analysis/steps/interruption_words.h"
#include "model/core/text/text.h"

#include <cmath>
#include <set>
#include <utility>

namespace ks {

Remedy remedyForCompiling() {
    return {.pytorch = "Find what changes with TORCH_LOGS=recompiles; then mark that size dynamic, pad it, or warm it "
                       "up before the loop.",
            .jax = "Find what changes with jax_explain_cache_misses; then pad inputs to a few shapes, and make each "
                   "jitted function once.",
            .cupy = "Make each kernel once, outside the loop, and pass what changes as an argument.",
            .other = "Compile and load each kernel once, before the loop, and pass what changes as an argument."};
}

Remedy remedyForCapturing() { return {.other = "Capture every size before the loop, or pad inputs to a few sizes."}; }

std::vector<Finding> findConstantPreparation(const Situation& situation) {
    const Trace& trace = situation.meaning.trace();
    const std::vector<Step>& steps = situation.meaning.steps();
    std::set<std::size_t> preparing;
    EventId longest = kNoEvent;
    bool compiles = false, captures = false;
    std::int64_t capturingNs = 0, capturesFromNs = INT64_MAX;
    for (const EventId id :
         trace.events.idsOf({Kind::Compiles, Kind::LoadsCode, Kind::BeginsCapture, Kind::EndsCapture})) {
        const Kind kind = trace.events.kind[id];
        const auto step = std::ranges::upper_bound(steps, trace.events.startNs[id], {},
                                                   [](const Step& one) { return one.range.endNs; });
        const auto index = static_cast<std::size_t>(step - steps.begin());
        if (index == 0 || step == steps.end() || step->phase != situation.steps.phase ||
            !situation.steps.isTypical[index])
            continue;
        preparing.insert(index);
        if (kind == Kind::BeginsCapture) capturesFromNs = trace.events.startNs[id];
        const std::int64_t fromNs = kind == Kind::EndsCapture ? std::exchange(capturesFromNs, INT64_MAX) : INT64_MAX;
        if (kind != Kind::BeginsCapture)
            capturingNs += trace.events.endNs(id) - std::min(fromNs, trace.events.startNs[id]);
        compiles = compiles || kind == Kind::Compiles;
        captures = captures || kind == Kind::BeginsCapture;
        if (longest == kNoEvent || trace.events.durationNs[id] > trace.events.durationNs[longest]) longest = id;
    }
    if (2 * preparing.size() <= situation.steps.stepCount) return {};
    const bool onlyCaptures = captures && !compiles;
    // Samples that show it have its time and its line more exactly.
    const double sampledNs = situation.host.nsOf(onlyCaptures ? HostActivity::Capturing : HostActivity::Compiling);
    if (sampledNs >= kLeastShare * situation.stepNs()) return {};
    // A compiler may work unseen before it loads its code, but all of a capture shows.
    const double shownNs = static_cast<double>(capturingNs) / static_cast<double>(preparing.size());
    return {
        {.kind = onlyCaptures ? "graph_capture" : "recompilation",
         .message = fmt::format("{} in {} of {}.", onlyCaptures ? "A graph is captured" : "Code is compiled or loaded",
                                preparing.size(), counted(situation.steps.stepCount, "step")),
         .evidence = fmt::format("The longest call is `{}`{}.", elided(trace.nameOf(longest), 70),
                                 sourceLineOf(situation.meaning, longest)),
         .action = (onlyCaptures ? remedyForCapturing() : remedyForCompiling()).in(situation.meaning),
         .recoverableNs = std::min(situation.hostNs(), onlyCaptures ? shownNs : HUGE_VAL),
         .event = longest,
         .line = usersLineOf(situation.meaning, longest)}};
}

} // namespace ks
