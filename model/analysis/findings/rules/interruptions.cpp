// Each group of interruptions that is the program's own doing.

#include "model/analysis/findings/rules.h"
#include "model/analysis/steps/interruption_words.h"

namespace ks {
namespace {

Remedy remedyForInterruption(const InterruptionGroup& group) {
    switch (group.kind) {
    case InterruptionKind::Loading:
        return {.pytorch = "The loader runs dry: give it more num_workers, and persistent_workers=True.",
                .other = "The loader runs dry: give it more threads."};
    case InterruptionKind::Compilation: return remedyForCompiling();
    case InterruptionKind::Capture: return remedyForCapturing();
    case InterruptionKind::OtherWork:
        return {.other = "If that is an evaluation or a checkpoint, do it less often, or in another process."};
    default: break;
    }
    if (group.owner != kNoEvent) return {.other = "Do that less often, or on another thread."};
    return {.pytorch = "To see what the host does then, use `kernelscope record`, which samples its stacks.",
            .other = "To see what the host does then, put NVTX ranges round what the loop does only now and then."};
}

} // namespace

std::vector<Finding> findInterruptions(const Situation& situation) {
    constexpr const char* kKinds[] = {"slow_steps", "data_loading", "recompilation", "graph_capture", "other_work"};
    constexpr double kLeastShareOfOne = 0.15; // Any host stalls once in a while.
    const Interpretation& meaning = situation.meaning;
    std::vector<Finding> findings;
    for (std::size_t i = 0; i < meaning.account().groups.size(); ++i) {
        const InterruptionGroup& group = meaning.account().groups[i];
        const double ns = situation.steps.interruptionsNs[i], share = ns / situation.steps.mean.wallNs;
        if (!group.isProgramsOwn() || ns == 0 || (group.count == 1 && share < kLeastShareOfOne)) continue;
        if (situation.host.stacks && situation.host.explains[i]) continue;
        const std::optional<HostTime::Share> host = mainShareOf(meaning, group.longest);
        findings.push_back(
            {.kind = kKinds[static_cast<std::size_t>(group.kind)],
             .message = fmt::format("The loop is interrupted by {}, for {:.0f}% of its time.", describeGroup(group),
                                    100 * share),
             .evidence =
                 fmt::format("That happens {}. {}", describeFrequency(meaning, group), describeContent(meaning, group)),
             .action = remedyForInterruption(group).in(meaning),
             .recoverableNs = ns,
             .event = group.event,
             .idle = group.longest,
             .happensOnce = !group.isJudged(),
             .line = host ? std::optional(situation.host.stacks->usersLineOf(host->frame)) : std::nullopt});
    }
    return findings;
}

} // namespace ks
