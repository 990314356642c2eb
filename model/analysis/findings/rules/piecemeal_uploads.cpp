// Most of a step's calls each upload a few bytes, and wait for that.

#include "model/analysis/findings/rules.h"
#include "model/core/text/units.h"

#include <cmath>

namespace ks {

std::vector<Finding> findPiecemealUploads(const Situation& situation) {
    const CallPattern& calls = situation.calls;
    if (!calls.uploadsPiecemeal()) return {};
    const double ns = situation.inCallingNs();
    const Remedy remedy{.pytorch = "Stack them on the host, and upload the batch with one .to() from pinned memory.",
                        .other = "Gather them in one pinned buffer on the host, and upload that with one copy."};
    const std::optional<ProgramLine> line = situation.lineOfWaits(calls.lastUpload);
    return {{.kind = "blocking_copy",
             .message = fmt::format("The host makes {} small uploads{}, and waits for each.",
                                    formatCount(std::llround(calls.blockingUploads)),
                                    situation.meaning.hasSteps() ? " a step" : ""),
             .evidence =
                 fmt::format("They are made{}, and the GPU idles for {} meanwhile.",
                             line ? fmt::format(" at `{}`", line->place()) : " one by one", situation.shareOfStep(ns)),
             .action = remedy.in(situation.meaning),
             .recoverableNs = ns,
             .event = calls.lastUpload,
             .line = line}};
}

} // namespace ks
