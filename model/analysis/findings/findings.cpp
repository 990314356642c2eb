#include "model/analysis/findings/findings.h"

#include "model/analysis/host/idle_causes.h"
#include "model/analysis/replay/step_model.h"
#include "model/core/parallel.h"
#include "model/core/text.h"
#include "model/core/units.h"
#include "model/trace/vocabulary.h"

#include <algorithm>
#include <cmath>

namespace ks {
namespace {

/// Under this share of the step, a finding is not worth a reader's time.
constexpr double kLeastShare = 0.04;
/// Some idle time is in every trace; the host is blamed from here on.
constexpr double kHostBoundShare = 0.15;
/// What fits on a screen; a seventh would be among the least anyway.
constexpr std::size_t kMostFindings = 6;
/// Start-up has about this many pauses: imports, loading weights, compiling forward and backward, capture.
constexpr std::size_t kFewPauses = 5;
/// With fewer launches than this, any gap is a large part of the step, and so no sign of a pause.
constexpr std::size_t kManyLaunches = 30;

struct LaunchCounts {
    std::size_t all = 0, replayed = 0;
};

/// A server replays graphs to decode and launches its prefill one by one, so each phase is counted alone.
LaunchCounts countLaunches(const Interpretation& meaning, Phase phase) {
    const Trace& trace = meaning.trace();
    LaunchCounts counts;
    for (const GpuEvent& gpu : trace.gpuEvents) {
        if (meaning.hasSteps() && !isInPhase(meaning, gpu, phase)) continue;
        ++counts.all;
        if (gpu.launch != kNoEvent && trace.events.kind[gpu.launch] == Kind::LaunchesGraph) ++counts.replayed;
    }
    return counts;
}

const char* unitOf(const Interpretation& meaning, Phase phase) {
    constexpr const char* kUnits[] = {"each step", "each prefill", "each decode step", "the other work"};
    return meaning.hasSteps() ? kUnits[static_cast<std::size_t>(phase)] : "the trace";
}

/// The step as it is without the profiler, which slows only the host.
class Situation {
public:
    Situation(const Interpretation& meaning, const StepBreakdown& steps, std::optional<double> unprofiledNs)
        : m_trace(meaning.trace()), m_steps(steps), m_mean(steps.typical), m_unit(unitOf(meaning, steps.phase)),
          m_unprofiledNs(unprofiledNs), m_vendor(meaning.trace().vendor), m_hasOperators(meaning.trace().hasOperators),
          m_hasSteps(meaning.hasSteps()) {
        const LaunchCounts launches = countLaunches(meaning, steps.phase);
        m_usesGraphs = 2 * launches.replayed > launches.all;
        m_mayPause = m_hasSteps ? launches.all - launches.replayed > kManyLaunches * steps.stepCount
                                : launches.all > 10 * kFewPauses;
        if (unprofiledNs && m_mean.idleTotalNs() > 0)
            m_idleScale = std::clamp((*unprofiledNs - m_mean.busyNs()) / m_mean.idleTotalNs(), 0.0, 1.0);
    }

    double stepNs() const { return m_unprofiledNs.value_or(m_mean.wallNs); }
    double hostNs() const { return m_idleScale * m_mean.hostNs(); }
    bool blamesHost() const { return hostNs() >= kHostBoundShare * stepNs(); }

    Limit limit() const {
        TimeSplit split = m_mean;
        for (double& ns : split.idleNs) ns *= m_idleScale;
        split.queuedOverheadNs *= m_idleScale;
        return split.limit();
    }

    std::string headline() const {
        switch (limit()) {
        case Limit::Communication:
            return fmt::format("Communication is the limit: the GPU does nothing else for {} of {}.",
                               share(m_mean.communicationNs), m_unit);
        case Limit::Copies:
            return fmt::format("Copies are the limit: the GPU does nothing else for {} of {}.", share(m_mean.copyNs),
                               m_unit);
        case Limit::Host: {
            const auto range = std::ranges::find_if(m_steps.owners, &IdleOwner::isRange);
            const bool dominates = range != m_steps.owners.end() && m_idleScale * range->nsPerStep >= hostNs() / 3;
            return fmt::format(
                "The host is the limit: the GPU waits for it for {} of {}{}.", share(hostNs()), m_unit,
                dominates ? fmt::format(", {} in {}", share(m_idleScale * range->nsPerStep), named(range->name)) : "");
        }
        case Limit::Unknown:
            return fmt::format("The GPU is idle for {} of {}, {}.", share(m_idleScale * m_mean.idleTotalNs()), m_unit,
                               idle(IdleCause::OtherStream) > idle(IdleCause::Unknown)
                                   ? "largely while one stream waits for another"
                                   : "and the trace does not show why");
        case Limit::Gpu: break;
        }
        std::string rest;
        if (m_mean.communicationNs >= kHostBoundShare * stepNs())
            rest += fmt::format(", and only communicates for {}", share(m_mean.communicationNs));
        if (blamesHost()) rest += fmt::format(", and waits for the host for {}", share(hostNs()));
        // The GPU's part is the largest, but faster kernels would leave it waiting all the longer.
        const bool isShared = blamesHost() && 2 * hostNs() >= m_mean.computeNs;
        return fmt::format("{} computes for {} of {}{}.",
                           isShared ? "The GPU and the host share the limit: the GPU" : "The GPU is the limit: it",
                           share(m_mean.computeNs), m_unit, rest);
    }

    std::string caveat() const {
        if (m_unprofiledNs)
            return fmt::format("Judged against your {} without the profiler; with it, a step takes {}.",
                               formatTime(*m_unprofiledNs), formatTime(m_mean.wallNs));
        return blamesHost() ? "The profiler itself slows the host, so it may be less late than this. Give the step's "
                              "time without the profiler to correct for that."
                            : "";
    }

    std::vector<Finding> idleFindings() const {
        std::vector<Finding> findings;
        double unexplainedNs = hostNs() - idle(IdleCause::Synchronisation);
        std::vector<std::string> others, explained;
        EventId worst = kNoEvent;
        for (const IdleOwner& owner : m_steps.owners) {
            const double ns = m_idleScale * owner.nsPerStep;
            const bool isInLaunch = owner.cause == IdleCause::LaunchOverhead;
            if ((owner.cause != IdleCause::HostLate && !isInLaunch) || ns == 0) continue;
            if (owner.isRange && ns >= (owner.kind == Kind::LoadsData ? kLeastShare : kHostBoundShare) * stepNs()) {
                findings.push_back(rangeFinding(owner, ns));
                explained.push_back(owner.name);
                unexplainedNs -= ns;
            } else if (others.size() < 3) {
                others.push_back(
                    fmt::format("{} ({})", isInLaunch ? "the launches themselves" : named(owner.name), formatTime(ns)));
                if (worst == kNoEvent) worst = owner.event;
            }
        }
        if (unexplainedNs >= kHostBoundShare * stepNs() && !others.empty()) {
            const bool pauses = m_mayPause && longestPausesNs(explained) > unexplainedNs / 2;
            const auto [message, action] = pauses ? describePauses(unexplainedNs) : describeSlowLaunches(unexplainedNs);
            findings.push_back({"host_bound",
                                message,
                                "The largest parts are " + joined(others, ", ") + '.',
                                action,
                                unexplainedNs,
                                {},
                                {},
                                worst,
                                {.replaysGraph = !pauses}});
        }
        const auto wait = std::ranges::find(m_steps.owners, IdleCause::Synchronisation, &IdleOwner::cause);
        if (wait != m_steps.owners.end() && wait->nsPerStep > 0) {
            const double ns = idle(IdleCause::Synchronisation);
            findings.push_back(
                {"synchronisation",
                 fmt::format("Synchronisations leave the GPU idle for {} of {}.", share(ns), m_unit),
                 fmt::format("The host waits for the GPU, chiefly in {}, and then has nothing queued for {}.",
                             named(wait->name) + sourceLineOf(m_trace, wait->event), formatTime(ns)),
                 "Move .item(), .cpu(), print and synchronize() out of the loop, or do them every few steps.",
                 ns,
                 {},
                 {},
                 wait->event,
                 {.dropsWaits = true}});
        }
        return findings;
    }

private:
    double idle(IdleCause cause) const { return m_idleScale * m_mean.idleFor(cause); }
    std::string share(double ns) const { return fmt::format("{:.0f}%", std::min(100.0, 100 * ns / stepNs())); }

    std::string named(const std::string& name) const {
        if (const std::string hash = compiledGraphId(name); !hash.empty()) return "the compiled graph " + hash;
        if (!name.starts_with('(')) return '`' + elided(name, 70) + '`';
        return m_hasOperators ? "Python between operators" : "the program's own code";
    }

    /// Of the host's few longest, apart from those in the ranges `leftOut`.
    double longestPausesNs(const std::vector<std::string>& leftOut) const {
        double totalNs = 0;
        std::size_t pauses = 0;
        for (const IdleGap& gap : m_steps.longestGaps) {
            const bool isHosts = gap.cause == IdleCause::HostLate || gap.cause == IdleCause::LaunchOverhead;
            if (!isHosts || std::ranges::count(leftOut, gap.owner) > 0) continue;
            const auto ns = static_cast<double>(gap.range.lengthNs());
            // In a loop, a pause is a gap that would be worth a finding of its own.
            if (m_hasSteps ? ns > kHostBoundShare * m_mean.wallNs : pauses++ < kFewPauses) totalNs += ns;
        }
        return m_idleScale * totalNs / static_cast<double>(m_steps.deviceCount * (m_hasSteps ? m_steps.stepCount : 1));
    }

    std::pair<std::string, std::string> describePauses(double ns) const {
        if (m_hasSteps)
            return {
                fmt::format("The GPU waits for {} of {}, mostly in a few long pauses of the host.", share(ns), m_unit),
                "See on the timeline what the host does then. Move that work out of the loop, or cache it: a library "
                "may be planning anew for each shape."};

        return {fmt::format("The GPU waits for {} of the trace, mostly in a few long pauses of the host.", share(ns)),
                "If those are start-up or compiling, record for longer, so that the program's loop shows; or name a "
                "range as the step."};
    }

    std::pair<std::string, std::string> describeSlowLaunches(double ns) const {
        return {
            fmt::format("The host launches work too slowly: the GPU waits for {} of {}.", share(ns), m_unit),
            m_usesGraphs ? "It already replays graphs: give each more work, or prepare the next while one runs."
            : m_vendor == Vendor::Huawei
                ? "Launch less often: use graph mode (TorchAir or ACL graphs), fuse operators, or use a larger batch."
            : m_vendor == Vendor::Amd
                ? "Launch less often: use HIP graphs (torch.compile's mode=\"reduce-overhead\"), fuse operators, or "
                  "use a larger batch."
                : "Launch less often: use CUDA graphs (torch.compile's mode=\"reduce-overhead\"), fuse "
                  "operators, or use a larger batch."};
    }

    Finding rangeFinding(const IdleOwner& owner, double ns) const {
        const bool loads = owner.kind == Kind::LoadsData;
        return {loads ? "data_loading" : "host_bound",
                fmt::format("The GPU is idle for {} of {} while the host is in {}.", share(ns), m_unit,
                            loads ? "the data loader" : named(owner.name)),
                fmt::format("{} launches nothing for {}, and the GPU has no work queued.", named(owner.name),
                            formatTime(ns)),
                loads ? "Give the DataLoader num_workers, persistent_workers=True and pin_memory=True, or prepare the "
                        "data ahead."
                      : "Do that work on another thread or a step ahead, so that it overlaps the GPU's.",
                ns,
                {},
                {},
                owner.event,
                {.removedRanges = {Pattern::exactly(owner.name)}}};
    }

    const Trace& m_trace;
    const StepBreakdown& m_steps;
    const TimeSplit& m_mean;
    const char* m_unit;
    std::optional<double> m_unprofiledNs;
    Vendor m_vendor;
    bool m_hasOperators, m_hasSteps, m_usesGraphs = false;
    bool m_mayPause = false; ///< There are enough launches for a few gaps to be the exception.
    double m_idleScale = 1;
};

std::string adviceFor(const Interpretation& meaning) {
    const Trace& trace = meaning.trace();
    const bool hasShapes = std::ranges::any_of(meaning.works(), [](const Work& work) { return !work.shapes.empty(); });
    const auto lacksBytes = [&](const GpuEvent& gpu) { return meaning.creditOf(gpu).source == WorkSource::None; };
    if (meaning.sampled().empty() && !trace.origin.howToRecordShapes.empty() && trace.hasOperators && !hasShapes &&
        std::ranges::any_of(trace.gpuEvents, lacksBytes))
        return fmt::format("Shapes were not recorded, so bytes and FLOPs cannot be estimated: {}.",
                           trace.origin.howToRecordShapes);
    return meaning.basis().lacksPeaks() && hasShapes
               ? "The device's peaks are unknown, so no kernel is judged against them: give its GB/s and TFLOP/s."
               : "";
}

} // namespace

std::string describeStepSaving(const Finding& finding) {
    if (!finding.stepSavingNs) return {};
    if (*finding.stepSavingNs < kLeastShare * finding.recoverableNs)
        return "Mending this alone would not shorten the step, since something else then sets its length.";
    return fmt::format("Mending this would shorten the step by {}.", formatTime(*finding.stepSavingNs));
}

std::vector<Finding> rankFindings(std::vector<Finding> findings, double stepNs) {
    std::ranges::stable_sort(findings, std::greater(), &Finding::recoverableNs);
    double leftNs = stepNs;
    for (Finding& finding : findings) {
        finding.recoverableNs =
            std::floor(std::min(finding.recoverableNs, leftNs)); // Kernels on several streams can outlast the step.

        leftNs -= finding.recoverableNs;
    }
    std::erase_if(findings, [&](const Finding& finding) {
        return !finding.isAlwaysShown && finding.recoverableNs <= kLeastShare * stepNs;
    });
    findings.resize(std::min(findings.size(), kMostFindings));
    return findings;
}

Diagnosis diagnose(const Interpretation& meaning, const StepBreakdown& steps, const KernelFaults& kernelFaults) {
    std::optional<double> unprofiledNs = meaning.assumptions().unprofiledNs;
    const Trace& trace = meaning.trace();
    if (trace.origin.hasNoTimes)
        return {.headline =
                    trace.origin.name + " keeps only each kernel's total, so this cannot show what limits the step."};
    if (trace.hasRoundedTimes)
        return {.headline = "Start times in this file were rounded, so it cannot show what limits the step."};
    if (steps.steps.empty())
        return {.headline =
                    meaning.hasSteps() && !trace.gpuEvents.empty() ? "No step lies in this part of the trace." : ""};
    // The profiler slows the GPU a little too, and runs differ, so only a time far out of bounds is a mistake.
    const double givenNs = unprofiledNs.value_or(steps.typical.wallNs);
    const bool isTooLong = givenNs > 2 * steps.typical.wallNs,
               isImpossible = isTooLong || givenNs < 0.8 * steps.typical.busyNs();
    if (isImpossible) unprofiledNs.reset();
    const Situation situation(meaning, steps, unprofiledNs);
    std::vector<Finding> findings = situation.idleFindings();
    std::vector<Finding> interruptions;
    sideBySide([&] { std::ranges::move(kernelFaults(steps), std::back_inserter(findings)); },
               [&] { interruptions = findInterruptions(meaning, steps); });
    const bool blamesWaits = std::ranges::any_of(findings, [&](const Finding& finding) {
        return finding.change.dropsWaits && finding.recoverableNs > kLeastShare * situation.stepNs();
    });
    for (Finding& finding : interruptions) {
        if (!blamesWaits || !finding.change.dropsWaits) findings.push_back(std::move(finding));
    }
    Diagnosis diagnosis{
        situation.limit(), situation.headline(), situation.caveat(), adviceFor(meaning),
        rankFindings(std::move(findings), unprofiledNs.value_or(std::max(steps.mean.wallNs, steps.typical.wallNs)))};
    const auto model = StepModel::of(meaning, steps.phase);
    for (Finding& finding : diagnosis.findings) {
        if (!finding.change.empty()) finding.stepSavingNs = model->savingNs(meaning, finding.change);
    }
    if (isTooLong)
        diagnosis.caveat = fmt::format("The step time that you gave, {}, is far more than the {} that a step takes "
                                       "with the profiler, and was not used.",
                                       formatTime(givenNs), formatTime(steps.typical.wallNs));
    else if (isImpossible)
        diagnosis.caveat = fmt::format(
            "The step time that you gave, {}, is less than the {} for which the GPU is busy, and was not used.{}",
            formatTime(givenNs), formatTime(steps.typical.busyNs()),
            meaning.hasSteps() ? "" : " This trace has no steps, so give the time of all that it holds.");
    if (trace.origin.timesKernelsAlone)
        std::tie(diagnosis.limit, diagnosis.headline) = std::pair(
            Limit::Unknown, "Nsight Compute times each kernel alone, so this shows no host and no idle time.");
    return diagnosis;
}

} // namespace ks
