#include "model/analysis/steps/interruption_words.h"

#include "model/analysis/code/activity_words.h"
#include "model/analysis/code/host_time.h"
#include "model/analysis/summary.h"
#include "model/core/text/text.h"
#include "model/core/text/units.h"

#include <fmt/core.h>

namespace ks {

const char* labelOf(InterruptionKind kind) {
    constexpr const char* kLabels[] = {"Pause",      "Loading",          "Compilation",  "Graph capture",
                                       "Other work", "Profiler's pause", "Not recorded", "No request"};
    return kLabels[static_cast<std::size_t>(kind)];
}

const char* labelOf(const Interpretation& meaning, const InterruptionGroup& group) {
    if (!group.isProgramsOwn()) return labelOf(group.kind);
    const std::optional<HostTime::Share> share = mainShareOf(meaning, group.longest);
    const bool isTelling = share && share->activity != HostActivity::OwnWork &&
                           2 * share->ns > static_cast<double>(group.longest.lengthNs());
    return isTelling ? wordsFor(share->activity).label : labelOf(group.kind);
}

std::string describeGroup(const InterruptionGroup& group) {
    constexpr std::pair<const char*, const char*> kNouns[] = {{"pause", "pauses"},
                                                              {"wait for the loader", "waits for the loader"},
                                                              {"compilation", "compilations"},
                                                              {"capture of a graph", "captures of a graph"},
                                                              {"stretch of other work", "stretches of other work"},
                                                              {"pause by the profiler", "pauses by the profiler"},
                                                              {"unrecorded stretch", "unrecorded stretches"},
                                                              {"wait for a request", "waits for a request"}};
    const auto& [one, several] = kNouns[static_cast<std::size_t>(group.kind)];
    if (group.count == 1) return fmt::format("one {} of {}", one, formatTime(group.medianNs));
    return fmt::format("{} {} of about {}", formatCount(static_cast<std::int64_t>(group.count)), several,
                       formatTime(group.medianNs));
}

std::string describeFrequency(const Interpretation& meaning, const InterruptionGroup& group) {
    if (!group.stepsApart) return "once, at " + elided(meaning.steps()[group.firstStep].name, 40);
    return *group.stepsApart < 1.5 ? "in step after step" : fmt::format("every {:.0f} steps", *group.stepsApart);
}

std::string describeContent(const Interpretation& meaning, const InterruptionGroup& group) {
    const Trace& trace = meaning.trace();
    if (group.kind == InterruptionKind::Request) return "The server has nothing to do.";
    if (group.kind == InterruptionKind::Profiler) return "The profiler holds the program for work of its own.";
    if (group.kind == InterruptionKind::Unrecorded) return "The profiler's schedule left these steps out.";
    const std::optional<HostTime::Share> share = mainShareOf(meaning, group.longest);
    const std::string place = share ? '`' + stacksOf(meaning)->usersLineOf(share->frame).place() + '`' : "";
    if (share && group.kind != InterruptionKind::OtherWork)
        return fmt::format("The GPU is idle while {} {}.", place, wordsFor(share->activity).doing);
    std::string host = place;
    if (group.owner != kNoEvent && !share) {
        const bool isPython = trace.events.role[group.owner] == Role::Python;
        host = fmt::format("`{}`{}", elided(trace.nameOf(group.owner), 70),
                           isPython ? "" : sourceLineOf(meaning, group.owner));
    }
    if (group.kind == InterruptionKind::OtherWork) {
        const auto launches = static_cast<std::size_t>(group.launches) / group.count;
        return fmt::format("The GPU runs {}{}, for {} of that time{}.", counted(launches, "event"),
                           2 * group.downloadNs > group.gpuTimeNs ? ", mostly copies to the host" : "",
                           formatPercent(std::min(100.0, percentOf(group.gpuTimeNs, group.totalNs))),
                           host.empty() ? "" : ", and the host is in " + host);
    }
    if (host.empty()) return "The GPU is idle, and the trace does not show what the host does.";
    const Kind kind = trace.events.kind[group.owner];
    if (kind == Kind::LoadsCode || kind == Kind::BeginsCapture) return fmt::format("The host calls {} then.", host);
    return fmt::format("The host is in {}.", host);
}

std::optional<ProgramLine> usersLineOf(const Interpretation& meaning, EventId event) {
    if (event == kNoEvent || meaning.trace().rows<StackFrame>().empty()) return std::nullopt;
    const auto stacks = stacksOf(meaning);
    const GpuEvent* gpu = meaning.trace().gpuEventOf(event);
    const ProgramLine& line = stacks->usersLineOf(gpu != nullptr ? stacks->of(*gpu) : stacks->of(event));
    return line.number > 0 ? std::optional(line) : std::nullopt;
}

std::string sourceLineOf(const Interpretation& meaning, EventId event) {
    const std::optional<ProgramLine> line = usersLineOf(meaning, event);
    return line ? fmt::format(" at `{}`", line->place()) : sourceLineOf(meaning.trace(), event);
}

std::string sourceLineOf(const Trace& trace, EventId event) {
    for (EventId id = event; id != kNoEvent; id = trace.parents[id]) {
        if (trace.events.role[id] == Role::Python && trace.events.kind[id] == Kind::Plain)
            return fmt::format(" at `{}`", elided(trace.nameOf(id), 110));
    }
    return {};
}

} // namespace ks
