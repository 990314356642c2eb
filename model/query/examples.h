#pragma once

#include "model/query/relation.h"

#include <algorithm>

namespace ks {

struct QueryExample {
    const char* title;
    const char* query;
    const char* table = "launches"; ///< It works on any file that has this.
};

/// docs/sql.md has the same.
constexpr QueryExample kQueryExamples[] = {
    {"The top kernel's p99 in each step",
     "SELECT step, percentile(duration_ns, 99) AS p99_ns\n"
     "FROM launches\n"
     "WHERE step IS NOT NULL\n"
     "  AND name = (SELECT name FROM launches GROUP BY name ORDER BY sum(duration_ns) DESC LIMIT 1)\n"
     "GROUP BY step"},
    {"The ten longest gaps", "SELECT cause, owner, step, start_ns, duration_ns, rank\n"
                             "FROM gaps\n"
                             "WHERE step IS NOT NULL\n"
                             "ORDER BY duration_ns DESC LIMIT 10"},
    {"What the longest range launched",
     "WITH chosen AS (SELECT * FROM slices WHERE kind = 'range' ORDER BY duration_ns DESC LIMIT 1)\n"
     "SELECT short_name, count(*) AS launches, sum(launches.duration_ns) AS time_ns\n"
     "FROM chosen JOIN launches\n"
     "  ON called_ns >= chosen.start_ns AND called_ns < chosen.end_ns AND launches.rank IS chosen.rank\n"
     "GROUP BY short_name ORDER BY time_ns DESC"},
    {"The waits in the last step", "SELECT name, start_ns, duration_ns\n"
                                   "FROM slices\n"
                                   "WHERE waits AND step = (SELECT max(id) FROM steps WHERE phase != 'other')\n"
                                   "ORDER BY start_ns"},
    {"Each kernel's time by grid", "SELECT short_name, grid, count(*) AS launches,\n"
                                   "  median(duration_ns) AS median_ns, sum(duration_ns) AS time_ns\n"
                                   "FROM launches\n"
                                   "WHERE grid IS NOT NULL\n"
                                   "GROUP BY short_name, grid ORDER BY time_ns DESC"},
    {"Who allocates most",
     "SELECT owner, count(*) AS blocks, sum(bytes) AS bytes\n"
     "FROM allocations\n"
     "WHERE bytes > 0\n"
     "GROUP BY owner ORDER BY bytes DESC",
     "allocations"}};

inline std::vector<QueryExample> examplesFor(const Catalogue& catalogue) {
    std::vector<QueryExample> examples;
    std::ranges::copy_if(kQueryExamples, std::back_inserter(examples), [&](const QueryExample& example) {
        return std::ranges::count(catalogue.relations, example.table, &Relation::name) > 0;
    });
    return examples;
}

} // namespace ks
