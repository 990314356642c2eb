#include "model/report/runs/space_words.h"

#include "model/analysis/runs/run_table.h"
#include "model/core/text/text.h"
#include "model/core/text/units.h"
#include "model/report/tables/comparison_tables.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <set>

namespace ks {
namespace {

/// Of the timed configs, which come first, the middle one's time over the best.
double middleSlowdownOf(const ParameterSpace& space) {
    std::vector<double> slowdowns;
    for (const ParameterSpace::Point& point : space.points) {
        if (point.slowdown) slowdowns.push_back(*point.slowdown);
    }
    return median(std::move(slowdowns));
}

std::optional<double> slowdownInUseOf(const ParameterSpace& space) {
    const auto used = std::ranges::find_if(space.points, [](const auto& point) { return point.config->chosen; });
    return used != space.points.end() ? used->slowdown : std::nullopt;
}

ComparisonHeadline headlineOfOneRun(const std::shared_ptr<const Comparison>& comparison) {
    std::set<std::string> winners;
    std::size_t cases = 0, configs = 0, casesInUse = 0;
    double logOfMiddle = 0, logInUse = 0;
    for (std::size_t row = 0; row < comparison->rows.size(); ++row) {
        const ParameterSpace space = parameterSpace(comparison, row);
        if (!space.winner) continue;
        const ParameterSpace::Point& best = space.points[*space.winner];
        if (comparison->rows.size() == 1)
            return {fmt::format("The best of {} takes {}.", counted(space.points.size(), "config"),
                                formatTime(*best.standing->medianUs * 1e3)),
                    "It is " + labelledName(*best.config, varyingParameters(comparison->runs[0]->cases[0])) + '.'};
        winners.insert(comparison->rows[row].kernel + ' ' + identityOf(*best.config));
        ++cases;
        configs += space.points.size();
        logOfMiddle += std::log(middleSlowdownOf(space));
        if (const std::optional<double> inUse = slowdownInUseOf(space)) {
            ++casesInUse;
            logInUse += std::log(*inUse);
        }
    }
    if (cases == 0) return {"No config of this run has a time."};
    if (configs == cases) return {fmt::format("This run times {}, with one config each.", counted(cases, "case"))};
    const bool isInUse = casesInUse == cases;
    return {fmt::format("Over {}, the {} takes {:.2f}× the time of the best.", counted(cases, "case"),
                        isInUse ? "config in use" : "middle config",
                        std::exp((isInUse ? logInUse : logOfMiddle) / static_cast<double>(cases))),
            fmt::format("That is a geometric mean. The cases have {}.", counted(winners.size(), "different winner"))};
}

} // namespace

std::string describeSpace(const ParameterSpace& space) {
    if (!space.winner) return "No config has a time.";
    const std::size_t near = std::ranges::count_if(space.points, &ParameterSpace::Point::isNearBest) - 1;
    const std::string best = "The best takes " + formatTime(*space.points[*space.winner].standing->medianUs * 1e3);
    if (space.points.size() == 1) return best + '.';
    return fmt::format("{}, {}, and the middle config takes {:.2f}× as long.", best,
                       near == 0   ? "no other comes near"
                       : near == 1 ? "one other comes near"
                                   : formatCount(static_cast<std::int64_t>(near)) + " others come near",
                       middleSlowdownOf(space));
}

ComparisonHeadline headlineOf(const std::shared_ptr<const Comparison>& comparison) {
    constexpr std::size_t kMostSentences = 3;
    const std::vector<std::string> sentences = describeSpeedups(*comparison);
    if (sentences.empty()) return headlineOfOneRun(comparison);
    if (sentences.size() > kMostSentences) return {"Each run's mean speed-up is under Runs."};
    const std::size_t other = 1 - std::min<std::size_t>(1, comparison->baseline);
    const Comparison::Total& total = comparison->totals[other];
    if (sentences.size() > 1 || total.sharedCases == 0) return {joined(sentences, "\n")};
    const auto countOf = [&](Verdict verdict) { return total.counts[static_cast<std::size_t>(verdict)]; };
    const std::string &label = comparison->labels[other], &base = comparison->labels[comparison->baseline];
    // A mean of changes that point both ways, or that may be noise, must not stand as the answer.
    if (countOf(Verdict::Faster) > 0 && countOf(Verdict::Slower) > 0)
        return {fmt::format("{} is faster than {} in {}, and slower in {}.", label, base,
                            counted(countOf(Verdict::Faster), "case"), countOf(Verdict::Slower)),
                sentences[0]};
    if (total.verdict == Verdict::Same || total.verdict == Verdict::Unclear)
        return {fmt::format("As a whole, {} is not clearly faster or slower than {}.", label, base), sentences[0]};
    const std::size_t cut = sentences[0].rfind(" (geometric");
    std::string grounds = "The " + sentences[0].substr(cut + 2);
    std::erase(grounds, ')');
    return {sentences[0].substr(0, cut) + '.', grounds};
}

} // namespace ks
