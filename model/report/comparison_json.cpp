#include "model/report/comparison_json.h"

#include "model/analysis/runs/config_lists.h"
#include "model/io/runs/run_json.h"
#include "model/report/tables/comparison_tables.h"
#include "model/report/trace_json.h"

#include <cmath>
#include <set>
#include <utility>

namespace ks {
namespace {

Json entryAsJson(const Comparison::Entry& entry) {
    const auto& judgement = entry.judgement;
    return {{"best", entry.best != nullptr ? Json(entry.best->params) : Json()},
            {"median_us", entry.standing.medianUs},
            {"speedup", entry.speedup},
            {"interval", judgement ? Json(judgement->interval) : Json()},
            {"verdict", judgement ? Json(nameOf(judgement->verdict)) : Json()},
            {"reason", judgement ? Json(judgement->reason) : Json()},
            {"drift", judgement ? Json(judgement->drift) : Json()},
            {"changed", entry.changes}};
}

Json listsAsJson(const Comparison& comparison, double percent) {
    Json kernels = Json::array();
    std::set<std::string> seen;
    for (const Comparison::Row& row : comparison.rows) {
        if (!seen.insert(row.kernel).second) continue;
        const ConfigMatrix matrix = configMatrix(comparison, row.kernel);
        Json lists = Json::array(), never = Json::array(), smallest = Json::array();
        for (const ListStanding& list : standingsOfLists(matrix))
            lists.push_back({{"name", list.name},
                             {"configs", list.configs},
                             {"wins", list.wins},
                             {"losses", list.losses},
                             {"worst_slowdown", list.worstSlowdown}});
        for (const ConfigMatrix::Entry& entry : matrix.configs) {
            if (entry.wins == 0) never.push_back(entry.config->params);
        }
        for (const Config* config : smallestList(matrix, percent).configs) smallest.push_back(config->params);
        kernels.push_back({{"kernel", row.kernel},
                           {"lists", std::move(lists)},
                           {"never_win", std::move(never)},
                           {"smallest", std::move(smallest)}});
    }
    return kernels;
}

Json changeAsJson(const Change& change) {
    return {{"before_us", microsecondsJson(change.beforeNs)},
            {"after_us", microsecondsJson(change.afterNs)},
            {"delta_us", microsecondsJson(change.deltaNs())},
            {"margin_us", microsecondsJson(change.marginNs)},
            {"percent", change.percent()},
            {"status", nameOf(change.verdict)}};
}

} // namespace

Json comparisonAsJson(const Comparison& comparison, std::optional<double> listsWithin) {
    Json runs = Json::array(), cases = Json::array(), speedups = Json::array(), intervals = Json::array(),
         verdicts = Json::array();
    for (std::size_t run = 0; run < comparison.runs.size(); ++run) {
        runs.push_back(runAsJson(*comparison.runs[run]));
        speedups.push_back(comparison.totals[run].speedup);
        intervals.push_back(comparison.totals[run].interval);
        verdicts.push_back(run == comparison.baseline ? Json() : Json(nameOf(comparison.totals[run].verdict)));
    }
    for (const Comparison::Row& row : comparison.rows) {
        Json entries = Json::array();
        for (const auto& entry : row.entries) entries.push_back(entry ? entryAsJson(*entry) : Json());
        cases.push_back({{"kernel", row.kernel}, {"shape", row.shape}, {"runs", std::move(entries)}});
    }
    Json json = {{"runs", std::move(runs)},
                 {"comparison",
                  {{"baseline", comparison.baseline},
                   {"verdicts", std::move(verdicts)},
                   {"geomean_speedups", std::move(speedups)},
                   {"geomean_intervals", std::move(intervals)},
                   {"cases", std::move(cases)},
                   {"unpaired", describeUnpaired(comparison)}}},
                 {"warnings", comparison.warnings}};
    if (listsWithin) json["lists"] = listsAsJson(comparison, *listsWithin);
    return json;
}

Json diffAsJson(const TraceDiff& diff) {
    Json kernels = Json::array(), waterfall = Json::array();
    for (const PieceChange& piece : diff.pieces) {
        kernels.push_back({{"before", piece.before != nullptr ? Json(piece.before->name) : Json()},
                           {"after", piece.after != nullptr ? Json(piece.after->name) : Json()},
                           {"operator", piece.either().operatorName},
                           {"shapes", piece.either().shapes},
                           {"category", piece.either().category.name},
                           {"explanation", piece.explanation}});
        kernels.back().update(changeAsJson(piece));
    }
    // The running total is what is rounded, so that the terms add up to the nanosecond.
    double totalNs = diff.wall.beforeNs;
    for (const TraceDiff::Term& term : diff.waterfall) {
        const double fromNs = std::exchange(totalNs, totalNs + term.deltaNs);
        waterfall.push_back(
            {{"part", term.key}, {"delta_us", microsecondsJson(std::round(totalNs) - std::round(fromNs))}});
    }
    return {{"verdict", nameOf(diff.gpu.verdict)}, {"gpu", changeAsJson(diff.gpu)},
            {"wall", changeAsJson(diff.wall)},     {"steps", {diff.before->steps.size(), diff.after->steps.size()}},
            {"summary", diff.sentences},           {"waterfall", std::move(waterfall)},
            {"kernels", std::move(kernels)},       {"warnings", diff.warnings}};
}

} // namespace ks
