#pragma once

#include "model/analysis/ranks/ranks.h"

namespace ks {

/// Gives the ranks' steps the first rank's numbers where their profilers counted differently, and marks the calls of
/// the steps that all ranks have. It adds a note on either.
void alignSteps(JobAnalysis& job);

/// Fills in the job's meetings, its ranks' clocks and each call's wait; or else its obstacle.
void pairCalls(JobAnalysis& job);

/// Fills in the job's table of collectives.
void tabulateCollectives(JobAnalysis& job);

/// A send or a receive, which has one partner.
bool isDirected(const Collective& collective);
/// Whether two stages of a pipeline meet there.
bool isPointToPoint(const JobAnalysis& job, const Meeting& meeting);

} // namespace ks
