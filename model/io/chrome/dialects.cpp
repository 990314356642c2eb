#include "model/io/chrome/dialects.h"

#include "model/core/text.h"

#include <algorithm>

namespace ks {

bool DialectContext::hasProcess(std::string_view namePart) const {
    return std::ranges::any_of(labels, [&](const TrackLabels& track) { return contains(track.processName, namePart); });
}

void applyDialect(ChromeEvents& events, const Progress& progress) {
    DialectContext context{events, progress};
    for (const auto apply : {applyAscend, applyJax, applyKineto}) {
        if (apply(context)) return;
    }
    events.raw.origin = {"Chrome"};
}

} // namespace ks
