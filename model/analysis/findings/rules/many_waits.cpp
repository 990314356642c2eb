// The host waits for the GPU many times in a step, so that it can never run ahead.

#include "model/analysis/findings/rules.h"
#include "model/core/text/units.h"

namespace ks {

std::vector<Finding> findManyWaits(const Situation& situation) {
    const CallPattern& calls = situation.calls;
    if (!calls.hasManyWaits() || calls.uploadsPiecemeal()) return {};
    const Trace& trace = situation.meaning.trace();
    const std::vector<IdleOwner>& owners = situation.steps.owners;
    const auto owner = std::ranges::find(owners, IdleCause::Synchronisation, &IdleOwner::cause);
    const EventId worst = owner != owners.end() ? owner->event : calls.longestInnerWait;
    const double ns = calls.readsPiecemeal() ? situation.inCallingNs() : situation.afterWaitsNs();
    const Remedy remedy{
        .pytorch = "Ask once for all that the host needs. nonzero(), a boolean mask as an index, .item() and an `if` "
                   "on a tensor each wait; sort or use torch.where instead.",
        .jax = "Keep the decisions on the GPU, with lax.cond, lax.while_loop or jnp.where under one jax.jit.",
        .cupy = "Keep scalars on the GPU, since float(), .get() and an `if` on an array each wait.",
        .other = "Keep the decisions on the GPU, or gather what the host needs and read it back once."};
    const std::string chiefly =
        worst != kNoEvent ? fmt::format(", chiefly in {}{}", situation.named(std::string(trace.nameOf(worst))),
                                        situation.placeOfWaits(worst))
                          : "";
    return {
        {.kind = "synchronisation",
         .message = fmt::format("The host waits for the GPU {:.0f} times{}.", calls.innerWaits,
                                situation.meaning.hasSteps() ? " a step" : ""),
         .evidence = fmt::format("It is blocked for {}{}. Each wait empties the queue, and the GPU then idles for {}.",
                                 formatTime(calls.innerWaitNs), chiefly, situation.shareOfStep(ns)),
         .action = remedy.in(situation.meaning),
         .recoverableNs = ns,
         .event = worst,
         .change = {.dropsWaits = !calls.readsPiecemeal()}, // A replay would keep the launches.
         .isAlwaysShown = true,
         .line = situation.lineOfWaits(worst)}};
}

} // namespace ks
