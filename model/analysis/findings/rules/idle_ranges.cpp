// The GPU idles while the host is in a range of the user's, or in a data loader.

#include "model/analysis/findings/rules.h"
#include "model/core/text/units.h"

namespace ks {

std::vector<Finding> findIdleRanges(const Situation& situation) {
    const Remedy forLoader{
        .pytorch =
            "Give the DataLoader num_workers, persistent_workers=True and pin_memory=True, or prepare the data ahead.",
        .other = "Load the data on other threads, a few steps ahead."};
    std::vector<Finding> findings;
    for (const IdleOwner& owner : situation.steps.owners) {
        if (!situation.blames(owner)) continue;
        const bool loads = owner.kind == Kind::LoadsData;
        const double ns = situation.idleNs(owner);
        const std::string name = situation.named(owner.name);
        findings.push_back(
            {.kind = loads ? "data_loading" : "host_bound",
             .message = fmt::format("The GPU is idle for {} while the host is in {}.", situation.shareOfStep(ns),
                                    loads ? "the data loader" : name),
             .evidence =
                 fmt::format("{} launches nothing for {}, and the GPU has no work queued.", name, formatTime(ns)),
             .action = loads ? forLoader.in(situation.meaning)
                             : "Do that work on another thread or a step ahead, so that it overlaps the GPU's.",
             .recoverableNs = ns,
             .event = owner.event,
             .idle = owner.longest,
             .change = {.removedRanges = {Pattern::withAnyNumbers(situation.meaning.trace().nameOf(owner.event))}}});
    }
    return findings;
}

} // namespace ks
