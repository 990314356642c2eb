#pragma once

#include "model/analysis/steps/step_breakdown.h"
#include "model/core/nearby_search.h"

namespace ks {

struct IdlePiece {
    TimeRange range;
    IdleCause cause = IdleCause::Unknown;
    EventId owner = kNoEvent; ///< On the host.
    bool isRange = false;
    bool isQueued = false; ///< Work was waiting, so the host has no part in it.
};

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
    void explainLateHost(TimeRange window, TrackId thread, EventId launch);
    void explainQueued(TimeRange wait, const GpuEvent* before, const GpuEvent& after);
    void explainHost(TimeRange window, TrackId thread, EventId launch);
    void addPiece(TimeRange range, EventId owner, bool isRange);
    bool isUsersRange(EventId event) const;
    /// Such a range holds everything, so it explains nothing.
    bool marksStep(EventId event) const;

    const Trace& m_trace;
    const Dependencies& m_dependencies;
    const Steps& m_steps;
    Enclosing m_rangeRound{m_trace, Role::Annotation};
    std::vector<std::pair<std::int64_t, EventId>> m_synchronisations; ///< By the time that they returned.
    EventId m_synchronisation = kNoEvent;                             ///< The one that began the present gap.
    std::vector<std::int64_t> m_lostNs; ///< When the calls were made whose kernels are missing.
    std::vector<IdlePiece> m_pieces;
    NearbySearch m_waitSearch, m_hostSearch;
};

} // namespace ks
