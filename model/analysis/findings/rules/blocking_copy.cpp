// Small copies block the host in the middle of a step. One that closes it is how the program gets its result.

#include "model/analysis/findings/rules.h"
#include "model/analysis/steps/interruption_words.h"
#include "model/core/text/text.h"
#include "model/core/text/units.h"

#include <cmath>

namespace ks {

std::vector<Finding> findBlockingCopies(const Situation& situation) {
    constexpr double kLeastShareOfStep = 0.25;
    const CallPattern& calls = situation.calls;
    const double idleNs = situation.afterWaitsNs();
    const bool hasOwnFinding =
        calls.hasManyWaits() || calls.uploadsPiecemeal() || idleNs > kLeastShare * situation.stepNs();
    if (hasOwnFinding || calls.longestCopy == kNoEvent ||
        calls.blockedInCopiesNs < kLeastShareOfStep * situation.steps.typical.wallNs)
        return {};
    const Trace& trace = situation.meaning.trace();
    const Remedy remedy{.pytorch =
                            "Keep that value on the GPU, or copy it through pinned memory with non_blocking=True.",
                        .other = "Keep that value on the GPU, or copy it asynchronously through pinned memory."};
    return {
        {.kind = "blocking_copy",
         .message = fmt::format("The host is blocked for {} a step in {}.", formatTime(calls.blockedInCopiesNs),
                                counted(static_cast<std::size_t>(std::ceil(calls.blockingCopies)), "small copy")),
         .evidence = fmt::format(
             "The longest is `{}`{}. It waits for all the work before it, so the host cannot prepare what comes next.",
             trace.nameOf(calls.longestCopy), sourceLineOf(situation.meaning, calls.longestCopy)),
         .action = remedy.in(situation.meaning),
         .recoverableNs = idleNs,
         .event = calls.longestCopy,
         .change = {.dropsWaits = true},
         .isAlwaysShown = true,
         .line = usersLineOf(situation.meaning, calls.longestCopy)}};
}

} // namespace ks
