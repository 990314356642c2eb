#pragma once

#include "model/analysis/steps/step_breakdown.h"
#include "model/core/nearby_search.h"

namespace ks {

struct IdlePiece {
    TimeRange range;
    IdleCause cause = IdleCause::Unknown;
    EventId owner = kNoEvent; ///< On the host.
    bool isRange = false;
    bool isOwnWork = false;   ///< A range of the user's, or a long stretch, in which the host launches nothing.
    bool followsWait = false; ///< A wait emptied the queue first, but is not to blame.
    bool isQueued = false;    ///< Work was waiting, so the host has no part in it.
};

/// Empty where nothing on the host is to blame.
std::string_view ownerNameOf(const Trace& trace, const IdlePiece& piece);

/// Says why a device was idle, from what the host was doing.
class IdleExplainer {
public:
    explicit IdleExplainer(const Interpretation& meaning);
    /// Pieces that cover `gap` exactly, valid until the next call. `before` and `after` are the work on each side of
    /// it; either may be null.
    const std::vector<IdlePiece>& explain(TimeRange gap, const GpuEvent* before, const GpuEvent* after);

    /// Who had the host's time in `window`, before `launch` if there is one. Valid until the next call.
    const std::vector<IdlePiece>& ownersOf(TimeRange window, TrackId thread, EventId launch);
    EventId outermostOperator(EventId event) const;

private:
    void explainGap(TimeRange gap, const GpuEvent* before, const GpuEvent* after);
    void setAsideProfilersPauses();
    void explainLateHost(TimeRange window, TrackId thread, EventId launch);
    void explainQueued(TimeRange wait, const GpuEvent* before, const GpuEvent& after);
    void explainHost(TimeRange window, TrackId thread, EventId launch);
    void addPiece(TimeRange range, EventId owner, bool isRange, bool launchesNothing);
    bool isUsersRange(EventId event) const;
    /// Such a range holds everything, so it explains nothing.
    bool marksStep(EventId event) const;

    const Trace& m_trace;
    const Dependencies& m_dependencies;
    const Steps& m_steps;
    Enclosing m_rangeRound{m_trace, Role::Annotation};
    struct Synchronisation {
        TimeRange range;
        EventId call = kNoEvent;
    };
    std::vector<Synchronisation> m_synchronisations; ///< By the time that they returned.
    EventId m_synchronisation = kNoEvent;            ///< The one that began the present gap.
    std::int64_t m_blockedNs = 0;                    ///< In that one.
    std::int64_t m_ownWorkNs = 0; ///< A longer stretch with no call is more than the cost of making the next.
    std::vector<TimeRange> m_profilersPauses; ///< In order, and apart.
    std::vector<std::int64_t> m_lostNs;       ///< When the calls were made whose kernels are missing.
    std::vector<IdlePiece> m_pieces;
    NearbySearch m_waitSearch, m_hostSearch;
};

} // namespace ks
