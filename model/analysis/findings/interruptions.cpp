// The findings about what interrupts a loop.

#include "model/analysis/findings/findings.h"
#include "model/core/text.h"
#include "model/core/units.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

namespace ks {
namespace {

struct Preparation {
    std::set<std::size_t> steps;
    EventId longest = kNoEvent;
};

/// The index of the step in whose time the host did something, or that came next.
std::size_t stepAt(const Interpretation& meaning, std::int64_t timeNs) {
    return std::ranges::upper_bound(meaning.steps(), timeNs, {}, [](const Step& step) { return step.range.endNs; }) -
           meaning.steps().begin();
}

class Interruptions {
public:
    Interruptions(const Interpretation& meaning, const StepBreakdown& steps) : m_meaning(meaning), m_steps(steps) {
        for (const StepSplit& split : steps.steps) m_inView.insert(split.step);
    }

    /// A step that is unlike the rest, or follows a pause, has no period of the usual kind; all since the step before
    /// counts.
    double excessNs(std::size_t index) const {
        const Step& step = m_meaning.steps()[index];
        const std::int64_t beginNs =
            index > 0 && step.phase != Phase::Prefill ? m_meaning.steps()[index - 1].period.endNs : step.period.beginNs;
        return std::max(0.0, static_cast<double>(step.period.endNs - beginNs) - m_steps.typical.wallNs);
    }

    void addPreparations(std::vector<Finding>& findings) {
        const Trace& trace = m_meaning.trace();
        Preparation compiling, capturing;
        const auto marked = m_meaning.remembered("preparations", [&] {
            std::vector<EventId> events;
            for (EventId id = 0; id < trace.events.size(); ++id) {
                const Kind kind = trace.events.kind[id];
                if (kind == Kind::Compiles || kind == Kind::LoadsCode || kind == Kind::BeginsCapture)
                    events.push_back(id);
            }
            return events;
        });
        for (const EventId id : *marked) {
            const std::size_t step = stepAt(m_meaning, trace.events.startNs[id]);
            if (step == 0 || !m_inView.contains(step) ||
                (m_meaning.steps()[step].phase != m_steps.phase && m_meaning.steps()[step].phase != Phase::Other))
                continue;
            Preparation& kind = trace.events.kind[id] == Kind::BeginsCapture ? capturing : compiling;
            kind.steps.insert(step);
            if (kind.longest == kNoEvent || trace.events.durationNs[id] > trace.events.durationNs[kind.longest])
                kind.longest = id;
        }
        add(capturing,
            {"graph_capture",
             "Graphs are captured inside the loop",
             {},
             "Capture every size before the loop, or pad inputs to a few sizes."},
            findings);
        add(compiling,
            {"recompilation",
             "Code is compiled or loaded inside the loop",
             {},
             "Find what changes with TORCH_LOGS=recompiles; then mark that size dynamic, pad it, or warm it up before "
             "the loop."},
            findings);
    }

    void addSlowSteps(std::vector<Finding>& findings) const {
        constexpr double kLeastShareOfPhase = 0.15; // Of all the phase's time.
        std::set<std::size_t> slow;
        double totalNs = 0;
        for (const StepSplit& split : m_steps.steps) {
            const bool isSlow = split.phase == m_steps.phase && split.mark == StepSplit::Mark::Outlier &&
                                !m_steps.isTypical[split.step];
            if (isSlow && excessNs(split.step) > 0 && !m_explained.contains(split.step) &&
                slow.insert(split.step).second)
                totalNs += excessNs(split.step);
        }
        if (slow.empty() || totalNs < kLeastShareOfPhase * m_steps.mean.wallNs * static_cast<double>(m_steps.stepCount))
            return;
        const auto nsInSlow = [&](const IdleOwner& owner) {
            double ns = 0;
            for (const auto& [step, stepNs] : owner.nsByStep) ns += slow.contains(step) ? stepNs : 0;
            return ns;
        };
        const auto owner = std::ranges::max_element(m_steps.owners, {}, nsInSlow);
        const bool isOwned = owner != m_steps.owners.end() && !owner->name.empty() && 2 * nsInSlow(*owner) > totalNs;
        findings.push_back(
            {.kind = isOwned && owner->kind == Kind::LoadsData ? "data_loading" : "slow_steps",
             .message =
                 fmt::format("{} of {} {} {} longer than the rest.", slow.size(), counted(m_steps.stepCount, "step"),
                             slow.size() == 1 ? "takes" : "take", formatTime(totalNs)),
             .evidence = fmt::format(
                 "The first is {}.{}", m_meaning.steps()[*slow.begin()].name,
                 isOwned ? fmt::format(" The GPU waits while the host is in `{}`.", elided(owner->name, 70)) : ""),
             .action = "Open that step on the timeline. Logging, checkpoints, garbage collection and a loader that "
                       "runs dry are the usual causes.",
             .recoverableNs = totalNs / static_cast<double>(m_steps.stepCount),
             .event = isOwned ? owner->event : kNoEvent});
    }

    /// One that closes a step is how the program gets its result.
    void addBlockingCopies(std::vector<Finding>& findings) const {
        constexpr std::int64_t kSmallCopyNs = 20'000;
        constexpr double kLeastShareOfStep = 0.25; // Of the step.
        const Trace& trace = m_meaning.trace();
        const Dependencies& dependencies = m_meaning.dependencies();
        const HostCall *copy = nullptr, *worst = nullptr;
        double pendingNs = 0, totalNs = 0, worstNs = 0, count = 0;
        for (const HostCall& call : dependencies.calls) {
            if (call.workCount == 0) {
                if (copy != nullptr && trace.events.kind[call.event] == Kind::Waits)
                    pendingNs += static_cast<double>(trace.events.durationNs[call.event]);
                continue;
            }
            const GpuEvent& gpu = trace.gpuEvents[dependencies.work[call.firstWork]];
            if (copy != nullptr && pendingNs > 0 &&
                m_meaning.stepOf(gpu) == m_meaning.stepOf(trace.gpuEvents[dependencies.work[copy->firstWork]])) {
                totalNs += pendingNs;
                ++count;
                if (pendingNs > worstNs) std::tie(worstNs, worst) = std::pair(pendingNs, copy);
            }
            const bool isSmall = trace.events.role[gpu.event] == Role::Memcpy &&
                                 trace.events.durationNs[gpu.event] < kSmallCopyNs &&
                                 (gpu.route != CopyRoute::WithinDevice || call.blocks == HostCall::Blocks::InCopy);
            copy = isSmall && isInPhase(m_meaning, gpu, m_steps.phase) && m_inView.contains(m_meaning.stepOf(gpu))
                       ? &call
                       : nullptr;
            pendingNs =
                call.blocks == HostCall::Blocks::InCopy ? static_cast<double>(trace.events.durationNs[call.event]) : 0;
        }
        const auto steps = static_cast<double>(m_steps.stepCount);
        if (worst == nullptr || totalNs < kLeastShareOfStep * steps * m_steps.typical.wallNs) return;
        findings.push_back(
            {.kind = "blocking_copy",
             .message = fmt::format("The host is blocked for {} a step in {}.", formatTime(totalNs / steps),
                                    counted(static_cast<std::size_t>(std::ceil(count / steps)), "small copy")),
             .evidence = fmt::format("The longest is `{}`{}. It waits for all the work before it, so the host cannot "
                                     "prepare what comes next.",
                                     trace.nameOf(worst->event), sourceLineOf(trace, worst->event)),
             .action = "Keep that value on the GPU, or copy it through pinned memory with non_blocking=True.",
             .recoverableNs = m_steps.typical.idleFor(IdleCause::Synchronisation),
             .event = worst->event,
             .change = {.dropsWaits = true},
             .isAlwaysShown = true});
    }

private:
    void add(const Preparation& preparation, Finding finding, std::vector<Finding>& findings) {
        const Trace& trace = m_meaning.trace();
        double totalNs = 0;
        std::size_t count = 0;
        for (const std::size_t step : preparation.steps) {
            if (!m_explained.insert(step).second) continue;
            ++count;
            totalNs += excessNs(step);
        }
        if (count == 0) return;
        // Where most steps do it, it is part of the typical one.
        const bool isUsual = 2 * count > m_steps.stepCount;
        finding.message += fmt::format(", in {}.", counted(count, "step"));
        finding.evidence = fmt::format(
            "The first is {}. The longest call is `{}`{}.", m_meaning.steps()[*preparation.steps.begin()].name,
            elided(trace.nameOf(preparation.longest), 70), sourceLineOf(trace, preparation.longest));
        finding.recoverableNs = isUsual ? m_steps.typical.hostNs() : totalNs / static_cast<double>(m_steps.stepCount);
        finding.event = preparation.longest;
        findings.push_back(std::move(finding));
    }

    const Interpretation& m_meaning;
    const StepBreakdown& m_steps;
    std::set<std::size_t> m_inView, m_explained;
};

} // namespace

std::string sourceLineOf(const Trace& trace, EventId event) {
    for (EventId id = event; id != kNoEvent; id = trace.parents[id]) {
        if (trace.events.role[id] == Role::Python && trace.events.kind[id] == Kind::Plain)
            return fmt::format(" at `{}`", elided(trace.nameOf(id), 110));
    }
    return {};
}

std::vector<Finding> findInterruptions(const Interpretation& meaning, const StepBreakdown& steps) {
    std::vector<Finding> findings;
    if (steps.stepCount == 0) return findings;
    Interruptions interruptions(meaning, steps);
    interruptions.addPreparations(findings);
    interruptions.addSlowSteps(findings);
    interruptions.addBlockingCopies(findings);
    return findings;
}

} // namespace ks
