// What the host's sampled stacks show it doing while the GPU has nothing queued.

#include "model/analysis/code/activity_words.h"
#include "model/analysis/findings/rules.h"
#include "model/analysis/replay/step_model.h"
#include "model/analysis/steps/interruption_words.h"
#include "model/core/text/text.h"
#include "model/core/text/units.h"

namespace ks {
namespace {

Remedy remedyForActivity(HostActivity activity) {
    switch (activity) {
    case HostActivity::Collecting:
        return {.other = "Call gc.freeze() after start-up, so that what lives on is not scanned again; or collect less "
                         "often."};
    case HostActivity::AwaitingCore:
        return {.other = "The thread is ready, but others have the cores. Run fewer workers or threads beside it "
                         "(OMP_NUM_THREADS), or give the job more cores."};
    case HostActivity::AwaitingGil:
        return {.other = "Another Python thread holds the GIL. Move that thread's work to a process of its own."};
    case HostActivity::HoldingGil:
        return {.other = "The thread that launches waits for it meanwhile. Move that work to a process of its own."};
    case HostActivity::Compiling: return remedyForCompiling();
    case HostActivity::Checkpointing:
        return {.other = "Save less often, or copy the state to the host and write it from another thread."};
    case HostActivity::Loading:
        return {.pytorch = "Give the DataLoader more num_workers, persistent_workers=True and pin_memory=True, or "
                           "prepare the data ahead.",
                .other = "Load the data in other processes, a few steps ahead."};
    case HostActivity::Logging: return {.other = "Log less and less often, or from another thread."};
    case HostActivity::Importing: return {.other = "Import it before the loop."};
    case HostActivity::Communicating:
        return {.other = "Find which rank is late, and take barriers and exchanges of objects out of the loop."};
    case HostActivity::Capturing: return remedyForCapturing();
    case HostActivity::Allocating:
        return {.pytorch = "Leave empty_cache() out of the loop, make pinned buffers once, and if sizes vary set "
                           "PYTORCH_CUDA_ALLOC_CONF=expandable_segments:True.",
                .cupy = "Leave the memory pool on, and free_all_blocks() out of the loop.",
                .other =
                    "Allocate once, before the loop, and use the buffers again; or allocate from a stream's pool."};
    case HostActivity::MovingData:
        return {.other = "Read ahead or write behind on another thread, or do it less often."};
    case HostActivity::Sleeping:
        return {.other = "Queue the next step's work before that wait, or have what it waits for ready a step ahead."};
    case HostActivity::OwnWork: break;
    }
    return {.other = "Make that work faster, move it to the GPU, or overlap it with the GPU's."};
}

/// The package in which a line spends its time, where that says more than the line.
std::string describePackage(const Stacks& stacks, FrameIndex frame) {
    const Stacks::Frame& top = stacks.frames[frame];
    if (top.isInBackward)
        return " It waits for the backward pass, which then launches nothing, as while gradients are exchanged on the "
               "host.";
    if (top.tellingLine == top.usersLine) return {};
    const ProgramLine& line = stacks.lines[top.tellingLine];
    return fmt::format(" Its largest part is in {}'s `{}`, at `{}`.", packageOf(line.file), line.function,
                       line.place());
}

std::string describeInside(const Stacks& stacks, const HostCause& cause) {
    constexpr double kLeastShareOfLine = 0.2;
    const std::vector<TimeByLine::Part> inner = cause.calledBack.largest(), outer = cause.largest();
    if (!inner.empty() && inner.front().ns >= kLeastShareOfLine * cause.ns)
        return fmt::format(" It calls your `{}`, which takes {:.0f}% of that.",
                           stacks.usersLineOf(inner.front().frame).place(), 100 * inner.front().ns / cause.ns);
    return outer.empty() ? "" : describePackage(stacks, outer.front().frame);
}

/// For a native function that computes by itself, and so shows no line.
std::string describeNextCall(const Situation& situation, const HostCause& cause) {
    const auto next = usersLineOf(situation.meaning, callAfter(situation.meaning, cause.longest.endNs));
    return next ? fmt::format(" That is in the code before the call at `{}`.", next->place()) : "";
}

bool lacksStates(const Trace& trace) {
    return !trace.rows<StackSample>().empty() && trace.rows<StackSample>()[0].state == kEmptyString;
}

std::string describeWhen(const Situation& situation, const HostCause& cause) {
    const auto group = std::ranges::max_element(cause.groups, {}, [](const auto& entry) { return entry.second; });
    const std::string longest = formatTime(static_cast<double>(cause.longest.lengthNs()));
    if (2 * cause.typicalNs >= cause.ns || group == cause.groups.end())
        return fmt::format("That takes {}{}, with no work queued.", formatTime(cause.ns),
                           situation.meaning.hasSteps() ? " a step" : "");
    const InterruptionGroup& largest = situation.meaning.account().groups[group->first];
    return fmt::format("It interrupts the loop {}, for up to {} at a time.",
                       describeFrequency(situation.meaning, largest), longest);
}

/// All the time of that activity, also where the GPU's work hides it. For the host's own work, that of its lines.
std::shared_ptr<const std::vector<TimeRange>> timesOf(const Stacks& stacks, const HostCause& cause) {
    std::vector<TimeRange> times;
    for (const auto& [thread, samples] : stacks.samples) {
        for (const Stacks::Sample& sample : samples) {
            if (sample.activity != cause.activity) continue;
            const LineIndex line = stacks.frames[stacks.answeringFor(sample.frame, sample.activity)].usersLine;
            if (cause.parts.contains(line)) times.push_back(sample.range);
        }
    }
    return std::make_shared<const std::vector<TimeRange>>(std::move(times));
}

} // namespace

std::string describeCause(const HostCauses& causes, const HostCause& cause) {
    // A collection, or a lack of cores, strikes whichever line is running.
    constexpr double kLeastShareOfLine = 0.5;
    const std::vector<TimeByLine::Part> lines = cause.largest();
    const bool hasLine = !lines.empty() && lines.front().ns >= kLeastShareOfLine * cause.ns;
    return fmt::format("{} {}",
                       hasLine ? '`' + causes.stacks->usersLineOf(lines.front().frame).place() + '`' : "the program",
                       wordsFor(cause.activity).doing);
}

std::vector<Finding> findSampledCauses(const Situation& situation) {
    constexpr double kLeastShareOfOne = 0.15, kLeastShareOfOwnWork = 0.08, kMostUnplacedShare = 0.7;
    std::vector<Finding> findings;
    for (const HostCause& cause : situation.host.causes) {
        const Stacks& stacks = *situation.host.stacks;
        const double wholeNs = cause.happensOnce ? situation.steps.mean.wallNs : situation.stepNs();
        const double least = cause.happensOnce                         ? kLeastShareOfOne
                             : cause.activity == HostActivity::OwnWork ? kLeastShareOfOwnWork
                                                                       : kLeastShare;
        if (cause.ns < least * wholeNs) continue;
        const std::vector<TimeByLine::Part> lines = cause.largest();
        const auto unplaced = cause.parts.find(0);
        const bool isPlaced =
            !lines.empty() && (unplaced == cause.parts.end() || unplaced->second.ns < kMostUnplacedShare * cause.ns);
        const double percent = std::min(100.0, 100 * cause.ns / wholeNs);
        const std::string doing = describeCause(situation.host, cause);
        const bool interrupts = 2 * cause.typicalNs < cause.ns;
        Finding finding{
            .kind = wordsFor(cause.activity).kind,
            .message = interrupts
                           ? fmt::format("The loop is held up for {:.0f}% of its time while {}.", percent, doing)
                           : fmt::format("The GPU idles for {:.0f}% of {} while {}.", percent, situation.unit(), doing),
            .evidence = describeWhen(situation, cause) +
                        (isPlaced ? situation.describeLines(cause) + describeInside(stacks, cause)
                                  : describeNextCall(situation, cause)),
            .action = remedyForActivity(cause.activity).in(situation.meaning),
            .recoverableNs = cause.ns,
            .event = callAfter(situation.meaning, cause.longest.endNs),
            .idle = cause.longest,
            .change = {.removedHostTimes = {timesOf(stacks, cause)}},
            .happensOnce = cause.happensOnce};
        if (cause.activity == HostActivity::OwnWork && lacksStates(situation.meaning.trace()))
            finding.evidence += " These samples do not tell work from a sleep or a read.";
        // An interruption's time is gained whole, though the replay may hold too little of a long one to show that.
        constexpr double kLeastShareReplayed = 0.9;
        const auto model = StepModel::of(situation.meaning, situation.steps.phase);
        // Nor does it shorten a call.
        const bool isInCalls = cause.activity == HostActivity::Allocating || cause.activity == HostActivity::Capturing;
        if ((interrupts || isInCalls) &&
            model->savingNs(situation.meaning, finding.change) < kLeastShareReplayed * cause.ns)
            finding.change = {};
        if (isPlaced) finding.line = stacks.usersLineOf(lines.front().frame);
        findings.push_back(std::move(finding));
    }
    return findings;
}

} // namespace ks
