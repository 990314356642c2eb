// The GPU idles while the host does work of its own that no large range names.

#include "model/analysis/findings/rules.h"
#include "model/analysis/steps/interruption_words.h"
#include "model/core/text/units.h"

namespace ks {
namespace {

std::string describeHostWork(const Situation& situation, const IdleOwner& largest) {
    std::string evidence =
        fmt::format("The host launches nothing for up to {} at a time, in {}.",
                    formatTime(static_cast<double>(largest.longest.lengthNs())), situation.named(largest.name));
    if (const auto next = usersLineOf(situation.meaning, callAfter(situation.meaning, largest.longest.endNs)))
        evidence += fmt::format(" That is the code before the call at `{}`.", next->place());
    if (2 * largest.beforeUploads > largest.gaps) evidence += " An upload follows, as it does after loading data.";
    if (2 * largest.afterWaits > largest.gaps)
        evidence += " The wait for the GPU just before is not to blame, since that work would take as long without it.";
    return evidence;
}

std::string remedyForHostWork(const Situation& situation, const IdleOwner& largest) {
    if (!situation.meaning.hasSteps())
        return "If those are start-up or compiling, record for longer, so that the program's loop shows.";
    const Remedy toSee{.pytorch = "To see what it is, use `kernelscope record`, which samples its stacks.",
                       .other = "To see what it is, put NVTX ranges round its parts."};
    const Remedy beforeUpload{.pytorch = "If it prepares the input, give the DataLoader num_workers.",
                              .other = "If it prepares the input, do that on other threads, a step ahead."};
    const std::string first = 2 * largest.beforeUploads > largest.gaps
                                  ? beforeUpload.in(situation.meaning)
                                  : "Make that work faster, move it to the GPU, or overlap it with the GPU's.";
    return largest.name.starts_with('(') ? first + ' ' + toSee.in(situation.meaning) : first;
}

} // namespace

std::vector<Finding> findHostWork(const Situation& situation) {
    const double ns = situation.unnamedWorkNs();
    if (ns == 0) return {};
    const IdleOwner& largest = *std::ranges::find_if(
        situation.steps.owners, [&](const IdleOwner& owner) { return owner.isOwnWork && !situation.blames(owner); });
    return {{.kind = "host_bound",
             .message = fmt::format("The GPU waits for {}, mostly in a few long pauses of the host.",
                                    situation.shareOfStep(ns)),
             .evidence = describeHostWork(situation, largest),
             .action = remedyForHostWork(situation, largest),
             .recoverableNs = ns,
             .event = largest.event,
             .idle = largest.longest}};
}

} // namespace ks
