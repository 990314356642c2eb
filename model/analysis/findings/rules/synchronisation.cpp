// The host waits for the GPU, and so has nothing queued when that is done.

#include "model/analysis/findings/rules.h"
#include "model/core/text/units.h"

namespace ks {

std::vector<Finding> findSynchronisation(const Situation& situation) {
    const std::vector<IdleOwner>& owners = situation.steps.owners;
    const auto wait = std::ranges::find(owners, IdleCause::Synchronisation, &IdleOwner::cause);
    if (wait == owners.end() || wait->nsPerStep == 0 || situation.calls.hasManyWaits() ||
        situation.calls.uploadsPiecemeal())
        return {};
    const double ns = situation.afterWaitsNs();
    const Remedy remedy{
        .pytorch = "Move .item(), .cpu(), print and synchronize() out of the loop, or do them every few steps.",
        .jax = "Move block_until_ready(), float() and print out of the loop, or do them every few steps.",
        .cupy = "Move .get(), float() and synchronize() out of the loop, or do them every few steps.",
        .other = "Wait and read results back only every few steps, or queue the next step's work first."};
    return {{.kind = "synchronisation",
             .message = fmt::format("Synchronisations leave the GPU idle for {}.", situation.shareOfStep(ns)),
             .evidence = fmt::format("The host waits for the GPU, chiefly in {}{}, and then has nothing queued for {}.",
                                     situation.named(wait->name), situation.placeOfWaits(wait->event), formatTime(ns)),
             .action = remedy.in(situation.meaning),
             .recoverableNs = ns,
             .event = wait->event,
             .change = {.dropsWaits = true},
             .line = situation.lineOfWaits(wait->event)}};
}

} // namespace ks
