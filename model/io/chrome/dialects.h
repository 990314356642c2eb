#pragma once

#include "model/core/progress.h"
#include "model/io/chrome/chrome_events.h"

namespace ks {

/// Finds which profiler wrote the trace, and puts what it says in our own words: roles, operands, devices and scopes.
void applyDialect(ChromeEvents& events, const Progress& progress);

/// What a dialect works on.
struct DialectContext {
    ChromeEvents& chrome;
    const Progress& progress;
    RawTrace& raw = chrome.raw;
    std::vector<TrackLabels> labels = raw.trackLabels(); ///< By TrackId.

    std::string_view nameOf(EventId id) const { return raw.strings[raw.events.name[id]]; }
    const TrackLabels& labelsOf(EventId id) const { return labels[raw.events.track[id]]; }
    bool hasProcess(std::string_view namePart) const;

    /// Calls `roleOf` for each plain slice on a thread.
    template <class RoleOf>
    void assignRoles(RoleOf roleOf) {
        std::vector<char> isThread(raw.tracks.size());
        for (TrackId id = 1; id < isThread.size(); ++id) isThread[id] = raw.tracks[id].kind == TrackKind::Thread;
        EventColumns& events = raw.events;
        for (EventId id = 0; id < events.size(); ++id) {
            progress.checkCancelAt(id);
            if (events.role[id] == Role::Slice && isThread[events.track[id]]) events.role[id] = roleOf(id);
        }
    }
};

// Each has a file. It returns false, with nothing changed, if the trace is not of that dialect.
bool applyAscend(DialectContext& context);
bool applyJax(DialectContext& context);
bool applyKineto(DialectContext& context);

/// Where the traces of several ranks were merged into one file, says which GPU rows belong to which process.
void scopeMergedRanks(RawTrace& raw, const Progress& progress);

} // namespace ks
