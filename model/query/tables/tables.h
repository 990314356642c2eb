#pragma once

#include "model/analysis/ranks/ranks.h"
#include "model/query/relation.h"
#include "model/run/run.h"
#include "model/trace/memory_history.h"
#include "model/trace/watch_history.h"

namespace ks {

/// What a trace's tables are read from. It must outlive them.
struct QueriedTrace {
    Interpretation meaning;
    std::optional<int> rank;
    std::int64_t originNs = 0; ///< The time that is zero.

    const Trace& trace() const { return meaning.trace(); }
    /// Nothing where the file does not say when that was.
    std::optional<std::int64_t> timeOf(std::int64_t timeNs) const;
    /// The nearest of an event and its ancestors that is a row of `slices`.
    std::optional<EventId> sliceOf(EventId event) const;
    SqlField rankField() const;
    /// Reads events' arguments as JSON, quickly if those near one another are asked for in turn.
    std::function<std::string(EventId)> argumentReader() const;
};

/// Made on its first call.
using JobOnDemand = std::function<const JobAnalysis&(const Progress&)>;

// Each is a file in this directory.
Relation launchesTable(const QueriedTrace& source);
Relation slicesTable(const QueriedTrace& source);
Relation stepsTable(const QueriedTrace& source);
Relation interruptionsTable(const QueriedTrace& source);
Relation gapsTable(const QueriedTrace& source);
Relation countersTable(const QueriedTrace& source);
/// `job` may be empty.
Relation collectivesTable(const QueriedTrace& source, const JobOnDemand& job);
Relation allocationsTable(std::function<std::vector<MemoryHistory>(const Progress&)> histories, std::optional<int> rank,
                          std::int64_t shiftNs);
Relation findingsTable(const std::function<std::vector<Finding>(const Progress&)>& findings);
Relation delaysTable(const JobOnDemand& job);
/// The stated tables that describe themselves.
std::vector<Relation> declaredTables(const QueriedTrace& source);
Relation configsTable(const std::shared_ptr<const Run>& run);

Catalogue catalogueOf(const Interpretation& meaning);
/// `ranks` must not be empty.
Catalogue catalogueOf(const std::vector<Interpretation>& ranks, const JobOnDemand& job);
Catalogue catalogueOf(std::vector<MemoryHistory> snapshot);
Catalogue catalogueOf(const std::shared_ptr<const Run>& run);
Catalogue catalogueOf(const std::shared_ptr<const WatchHistory>& history);

} // namespace ks
