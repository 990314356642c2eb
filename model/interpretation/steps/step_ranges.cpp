#include "model/interpretation/steps/step_ranges.h"

#include "model/core/pattern.h"
#include "model/core/text.h"

#include <algorithm>
#include <map>
#include <set>

namespace ks {
namespace {

/// `accepts` sees each name once.
template <class Accepts>
std::vector<EventId> hostRanges(const StepEvidence& evidence, Role lastRole, Accepts accepts) {
    const Trace& trace = evidence.trace;
    std::vector<std::optional<bool>> verdicts(trace.strings.size());
    std::vector<EventId> ranges;
    for (EventId id = 0; id < trace.events.size(); ++id) {
        evidence.progress.checkCancelAt(id);
        const Role role = trace.events.role[id];
        if (role == Role::Overhead || (role > lastRole && role != Role::Slice)) continue;
        std::optional<bool>& verdict = verdicts[trace.events.name[id]];
        if (!verdict) verdict = accepts(trace.nameOf(id));
        const TrackKind kind = trace.tracks[trace.events.track[id]].kind;
        if (*verdict && trace.isPlaced(id) && kind != TrackKind::StreamMarkers && kind != TrackKind::Stream)
            ranges.push_back(id);
    }
    return ranges;
}

/// One that begins inside another of its process is left out.
std::vector<EventId> outermost(const Trace& trace, std::vector<EventId> ranges) {
    std::ranges::sort(ranges, {},
                      [&](EventId id) { return std::pair(trace.events.startNs[id], -trace.events.durationNs[id]); });
    std::map<StringId, std::int64_t> openUntilNs;
    std::erase_if(ranges, [&](EventId id) {
        std::int64_t& untilNs =
            openUntilNs.try_emplace(trace.tracks[trace.events.track[id]].processId, INT64_MIN).first->second;
        if (trace.events.endNs(id) <= untilNs ||
            2 * (untilNs - std::min(untilNs, trace.events.startNs[id])) > trace.events.durationNs[id])
            return true;
        untilNs = trace.events.endNs(id);
        return false;
    });
    return ranges;
}

struct Iteration {
    Phase phase;
    std::optional<double> batch, tokens;
};

std::optional<Iteration> iterationOf(std::string_view name) {
    // vLLM and SGLang count the requests that are in their prompts, and those that generate.
    static const Pattern execute(R"(^execute_(?:(\d+)_)?context_(\d+)\(\D*(\d*)[^)]*\)_generation_(\d+))"),
        step(R"(^step\[([A-Z_]+)(?: bs=(\d+))?(?: toks=(\d+))?)"),
        executor(R"(^\[Executor\] _forward_step \d+: (\d+) ctx reqs, (?:\d+ ctx tokens, )?(\d+) gen reqs)"),
        plain(R"(^(prefill|decode)([ _#:]*(step)?[ _#:]*\d*)$)", Pattern::Case::Ignored);
    const auto mixed = [](double prompts, double generating, std::optional<double> tokens) {
        return Iteration{prompts > 0      ? Phase::Prefill
                         : generating > 0 ? Phase::Decode
                                          : Phase::Other,
                         prompts + generating, prompts > 0 ? tokens : generating};
    };
    if (const auto parts = execute.captures(name); !parts.empty())
        return mixed(parseNumber(parts[1]).value_or(0), parseNumber(parts[3]).value_or(0),
                     parseNumber(parts[parts[0].empty() ? 2 : 0]));
    if (const auto parts = executor.captures(name); !parts.empty())
        return mixed(parseNumber(parts[0]).value_or(0), parseNumber(parts[1]).value_or(0), std::nullopt);
    if (const auto parts = step.captures(name); !parts.empty()) {
        const bool decodes = parts[0] == "DECODE" || parts[0] == "TARGET_VERIFY";
        return Iteration{decodes                                               ? Phase::Decode
                         : parts[0] == "IDLE" || parts[0].starts_with("DRAFT") ? Phase::Other
                                                                               : Phase::Prefill,
                         parseNumber(parts[1]), parseNumber(parts[parts[0] == "DECODE" ? 1 : 2])};
    }
    const std::string word = lowercase(plain.capture(name));
    return word.empty() ? std::nullopt : std::optional(Iteration{word == "decode" ? Phase::Decode : Phase::Prefill});
}

/// A range named only "decode" may hold all of a request's tokens, so those count only where they outnumber the
/// prefills.
std::vector<EventId> serversRanges(const StepEvidence& evidence) {
    const Trace& trace = evidence.trace;
    std::vector<EventId> ranges = outermost(trace, hostRanges(evidence, Role::Annotation, [](std::string_view name) {
                                                return iterationOf(name).has_value();
                                            }));
    std::map<Phase, std::size_t> plain;
    for (const EventId id : ranges) {
        const std::string name = lowercase(trace.nameOf(id));
        if (!name.starts_with("prefill") && !name.starts_with("decode")) return ranges;
        ++plain[name.starts_with("decode") ? Phase::Decode : Phase::Prefill];
    }
    return plain[Phase::Prefill] > 0 && plain[Phase::Decode] > 2 * plain[Phase::Prefill] ? ranges
                                                                                         : std::vector<EventId>();
}

double shareOfLaunches(const StepEvidence& evidence, const std::vector<EventId>& ranges) {
    const EventColumns& events = evidence.trace.events;
    const Flat<HostCall>& calls = evidence.dependencies.calls;
    const auto workBefore = [&](std::int64_t timeNs) -> double {
        const auto at = std::ranges::lower_bound(calls, timeNs, {},
                                                 [&](const HostCall& call) { return events.startNs[call.event]; });
        return at != calls.end() ? at->firstWork : static_cast<double>(evidence.dependencies.work.size());
    };
    double inside = 0;
    for (const EventId id : ranges) inside += workBefore(events.endNs(id)) - workBefore(events.startNs[id]);
    return inside / std::max(1.0, workBefore(events.endNs(ranges.back())) - workBefore(events.startNs[ranges.front()]));
}

/// "step 17", "iteration_3", "batch#5". Layers count too, and so do the loops round the steps.
std::vector<EventId> countedRanges(const StepEvidence& evidence) {
    static const Pattern numbered(R"(^(\D{1,60})\d{1,9}(?:/\d+)?(\D{0,20})$)"),
        notStep("layer|block|expert|head|stage|chunk|rank|micro|epoch|request|warm|stream|thread|bucket|region|graph|::"
                "|nn\\.",
                Pattern::Case::Ignored),
        saysStep("step|iter", Pattern::Case::Ignored), saysBatch("batch|frame|token", Pattern::Case::Ignored);
    const Trace& trace = evidence.trace;
    std::map<std::string, std::vector<EventId>> byStem;
    for (const EventId id : hostRanges(evidence, Role::Annotation, [](std::string_view name) {
             return numbered.foundIn(name) && !notStep.foundIn(name);
         }))
        byStem[joined(numbered.captures(trace.nameOf(id)), "#")].push_back(id);
    std::vector<EventId> best;
    std::tuple<int, double> bestMerit{-1, 0};
    for (auto& [stem, all] : byStem) {
        const std::vector<EventId> ranges = outermost(trace, std::move(all));
        std::set<std::pair<StringId, StringId>> names;
        for (const EventId id : ranges)
            names.emplace(trace.tracks[trace.events.track[id]].processId, trace.events.name[id]);
        const int rank = saysStep.foundIn(stem) ? 2 : saysBatch.foundIn(stem) ? 1 : 0;
        if (names.size() < (rank > 0 ? 2U : 3U) || (rank == 0 && names.size() < ranges.size())) continue;
        const std::tuple merit{rank, shareOfLaunches(evidence, ranges)};
        if (std::get<1>(merit) >= (rank > 0 ? 0.5 : 0.8) && merit > bestMerit)
            std::tie(best, bestMerit) = std::pair(ranges, merit);
    }
    return best;
}

} // namespace

std::vector<EventId> findMarkers(const StepEvidence& evidence) {
    const Trace& trace = evidence.trace;
    std::vector<EventId> markers;
    for (EventId id = 0; id < trace.events.size(); ++id) {
        if (trace.events.role[id] == Role::Step && trace.isPlaced(id)) markers.push_back(id);
    }
    std::ranges::sort(markers, {}, [&](EventId id) {
        return std::tuple(trace.events.startNs[id], trace.events.endNs(id), trace.nameOf(id));
    });
    return markers;
}

std::vector<EventId> findRanges(const StepEvidence& evidence, const std::string& expression) {
    const Pattern pattern(expression);
    return outermost(evidence.trace,
                     hostRanges(evidence, Role::Launch, [&](std::string_view name) { return pattern.foundIn(name); }));
}

std::vector<EventId> findKnownRanges(const StepEvidence& evidence) {
    std::vector<EventId> ranges = serversRanges(evidence);
    return ranges.empty() ? countedRanges(evidence) : ranges;
}

bool readServersRanges(const StepEvidence& evidence, std::vector<Step>& steps) {
    const Trace& trace = evidence.trace;
    std::vector<std::vector<EventId>> inside(steps.size());
    for (const EventId id : serversRanges(evidence)) {
        const std::int64_t middleNs = trace.events.startNs[id] + trace.events.durationNs[id] / 2;
        const auto after =
            std::ranges::upper_bound(steps, middleNs, {}, [](const Step& step) { return step.range.beginNs; });
        if (after != steps.begin() && middleNs <= (after - 1)->range.endNs)
            inside[after - 1 - steps.begin()].push_back(id);
    }
    bool isStated = false;
    for (std::size_t i = 0; i < steps.size(); ++i) {
        const auto processOf = [&](EventId id) { return trace.tracks[trace.events.track[id]].processId; };
        if (inside[i].empty() || std::ranges::count(inside[i], processOf(inside[i][0]), processOf) > 1) continue;
        const Iteration iteration = iterationOf(trace.nameOf(inside[i][0])).value();
        std::tie(steps[i].phase, steps[i].batch, steps[i].tokens) =
            std::tie(iteration.phase, iteration.batch, iteration.tokens);
        isStated = true;
    }
    return isStated;
}

} // namespace ks
