// Who held the others up in each step of a job, and why.

#include "model/analysis/ranks/ranks.h"
#include "model/core/statistics.h"
#include "model/core/text.h"
#include "model/core/units.h"

#include <fmt/core.h>

#include <algorithm>

namespace ks {
namespace {

using Details = RankSummary::StepDetails;

/// Less than this share of a step is the jitter of any cluster.
constexpr double kLeastDelayShare = 0.03;

/// A collective ends on all its members together, which ties each rank's clock to that of one that is already tied.
void alignClocks(JobAnalysis& job) {
    std::vector<bool> isTied(job.ranks.size());
    isTied[0] = true;
    for (bool tiesMore = true; tiesMore;) {
        std::map<std::size_t, std::vector<double>> offsetsNs;
        for (const Meeting& meeting : job.meetings) {
            const auto known = std::ranges::find_if(meeting, [&](const auto& member) { return isTied[member.first]; });
            if (known == meeting.end()) continue;
            const RankSummary& other = job.ranks[known->first];
            for (const auto& [rank, call] : meeting) {
                if (!isTied[rank])
                    offsetsNs[rank].push_back(other.clockNs + static_cast<double>(other.calls[known->second].endNs -
                                                                                  job.ranks[rank].calls[call].endNs));
            }
        }
        tiesMore = !offsetsNs.empty();
        for (auto& [rank, all] : offsetsNs) {
            job.ranks[rank].clockNs = median(std::move(all));
            isTied[rank] = true;
        }
    }
}

/// The entry that most exceeds its median on the other ranks, and the excess of all.
std::pair<std::string, double> excessOf(const Details& late, const std::vector<const Details*>& others,
                                        std::map<std::string, double> Details::* parts) {
    std::pair<double, std::string> largest;
    double totalNs = 0;
    for (const auto& [name, ns] : late.*parts) {
        std::vector<double> theirsNs;
        theirsNs.reserve(others.size());
        for (const Details* other : others)
            theirsNs.push_back((other->*parts).contains(name) ? (other->*parts).at(name) : 0);
        const double excessNs = ns - median(std::move(theirsNs));
        largest = std::max(largest, {excessNs, name});
        totalNs += excessNs;
    }
    return {largest.second, totalNs};
}

double medianOf(const std::vector<const Details*>& steps, const auto& value) {
    std::vector<double> values;
    values.reserve(steps.size());
    for (const Details* step : steps) values.push_back(std::invoke(value, *step));
    return median(std::move(values));
}

void explain(Delay& delay, const Details& late, const std::vector<const Details*>& others) {
    constexpr double kLeastExplained = 0.3, kSameWork = 0.03;
    const auto [category, gpuNs] = excessOf(late, others, &Details::byCategory);
    const double hostNs = late.hostNs - medianOf(others, &Details::hostNs);
    if (std::max(gpuNs, hostNs) < kLeastExplained * std::min(delay.delayNs, late.wallNs)) {
        delay.reason = "its own trace does not show why";
    } else if (hostNs > gpuNs) {
        delay.cause = Limit::Host;
        delay.owner = excessOf(late, others, &Details::byOwner).first;
        delay.reason = fmt::format("its GPU waits {} longer for the host, chiefly in `{}`", formatTime(hostNs),
                                   elided(delay.owner, 70));
    } else {
        double ownNs = 0;
        for (const auto& entry : late.byCategory) ownNs += entry.second;
        const bool doesMore = late.size > (1 + kSameWork) * medianOf(others, &Details::size) ||
                              late.launches > (1 + kSameWork) * medianOf(others, &Details::launches);
        delay.cause = Limit::Gpu;
        delay.owner = category;
        delay.reason = doesMore ? fmt::format("it has more work, which takes {} longer, chiefly in {}",
                                              formatTime(gpuNs), category)
                                : fmt::format("the same kernels take {:.2f} times as long there, chiefly {}",
                                              ownNs / std::max(1.0, ownNs - gpuNs), category);
    }
}

struct Lateness {
    double ns = 0;
    const Details* step = nullptr;
    std::map<std::size_t, const Details*> others;
};

} // namespace

void findDelays(JobAnalysis& job) {
    alignClocks(job);
    std::map<std::string, std::map<std::size_t, Lateness>> bySteps; // Named as on each meeting's first member.
    std::vector<std::string> order;
    for (const Meeting& meeting : job.meetings) {
        const auto callOf = [&](const auto& member) -> const RankSummary::Call& {
            return job.ranks[member.first].calls[member.second];
        };
        const auto stepOf = [&](const auto& member) {
            return &job.ranks[member.first].details[callOf(member).ownStep];
        };
        if (std::ranges::any_of(meeting, [&](const auto& member) {
                return callOf(member).ownStep == kOutsideSteps || !stepOf(member)->isJudged;
            }))
            continue;
        const auto& last =
            *std::ranges::min_element(meeting, {}, [&](const auto& member) { return callOf(member).waitNs; });
        const std::string& name = stepOf(meeting.front())->name;
        if (!bySteps.contains(name)) order.push_back(name);
        Lateness& lateness = bySteps[name][last.first];
        lateness.step = stepOf(last);
        for (const auto& member : meeting) {
            if (member == last) continue;
            lateness.ns += callOf(member).waitNs / static_cast<double>(meeting.size() - 1);
            lateness.others[member.first] = stepOf(member);
        }
    }
    for (const std::string& name : order) {
        const auto& [index, lateness] =
            *std::ranges::max_element(bySteps[name], {}, [](const auto& entry) { return entry.second.ns; });
        const RankSummary& rank = job.ranks[index];
        std::vector<const Details*> others;
        std::vector<double> leadsNs;
        for (const auto& [other, step] : lateness.others) {
            others.push_back(step);
            leadsNs.push_back(static_cast<double>(lateness.step->hostBeginNs - step->hostBeginNs) + rank.clockNs -
                              job.ranks[other].clockNs);
        }
        // A rank whose first step begins late has only started its profiler late.
        const double delayNs =
            lateness.ns - (lateness.step == rank.details.data() ? std::max(0.0, median(leadsNs)) : 0);
        if (delayNs <= kLeastDelayShare * lateness.step->wallNs) continue;
        explain(job.delays.emplace_back(Delay{lateness.step->name, rank.rank.value_or(0), delayNs}), *lateness.step,
                others);
    }
}

} // namespace ks
