#pragma once

#include "model/analysis/steps/step_breakdown.h"

namespace ks {

struct IdlePiece {
    TimeRange range;
    IdleCause cause = IdleCause::Unknown;
    EventId owner = kNoEvent; ///< On the host.
    bool isRange = false;
};

/// Says why a device was idle, from what the host was doing.
class IdleExplainer {
public:
    IdleExplainer(const Trace& trace, const Progress& progress);
    /// Pieces that cover `gap` exactly, valid until the next call. `before` and `after` are the work on each side of
    /// it; either may be null.
    const std::vector<IdlePiece>& explain(TimeRange gap, const GpuEvent* before, const GpuEvent* after);

private:
    void explainHost(TimeRange window, TrackId thread, EventId launch);
    void addPiece(TimeRange range, EventId owner, bool isRange);
    bool isUsersRange(EventId event) const;
    EventId outermostOperator(EventId event) const;

    const Trace& m_trace;
    Enclosing m_rangeRound{m_trace, Role::Annotation};
    std::vector<std::pair<std::int64_t, EventId>> m_synchronisations; ///< By the time that they returned.
    EventId m_synchronisation = kNoEvent;                             ///< The one that began the present gap.
    std::vector<IdlePiece> m_pieces;
};

} // namespace ks
