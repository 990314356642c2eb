// The host cannot launch work as fast as the GPU does it.

#include "model/analysis/findings/rules.h"
#include "model/core/text/text.h"
#include "model/core/text/units.h"

namespace ks {
namespace {

std::string remedyForSlowLaunches(const Situation& situation) {
    const Interpretation& meaning = situation.meaning;
    const CallPattern& calls = situation.calls;
    if (2 * calls.replayed > calls.launches)
        return "It already replays graphs: give each more work, or prepare the next while one runs.";
    if (!calls.fitsGraph())
        return "Launch less often: fuse kernels, or give each more work. No graph can hold this step while it waits "
               "for "
               "results along the way.";
    if (meaning.trace().vendor == Vendor::Huawei)
        return "Launch less often: use graph mode (TorchAir or ACL graphs), fuse operators, or use a larger batch.";
    const char* graphs = meaning.trace().vendor == Vendor::Amd ? "HIP graphs" : "CUDA graphs";
    return Remedy{
        .pytorch = fmt::format("Launch less often: use {} (torch.compile's mode=\"reduce-overhead\"), fuse operators, "
                               "or use a larger batch.",
                               graphs),
        .jax = "Launch less often: put more of the step under one jax.jit, loop with lax.scan, or use a larger batch.",
        .cupy = "Launch less often: fuse operations with cupy.fuse, or capture the step as a graph with "
                "Stream.begin_capture.",
        .other = fmt::format("Launch less often: use {}, fuse kernels, or give each more work.", graphs)}
        .in(meaning);
}

} // namespace

std::vector<Finding> findSlowLaunches(const Situation& situation) {
    constexpr std::size_t kMostNamed = 3;
    if (situation.calls.uploadsPiecemeal() || situation.calls.readsPiecemeal()) return {};
    const double ownWorkNs = situation.unnamedWorkNs();
    double ns = situation.hostNs() - situation.idleNs(IdleCause::Synchronisation) - ownWorkNs -
                situation.host.takenBetweenLaunchesNs;
    std::vector<std::string> parts;
    EventId worst = kNoEvent;
    for (const IdleOwner& owner : situation.steps.owners) {
        const bool isInLaunch = owner.cause == IdleCause::LaunchOverhead;
        if (situation.blames(owner)) ns -= situation.idleNs(owner);
        if (situation.blames(owner) || (owner.isOwnWork && (ownWorkNs > 0 || situation.host.areSampled()))) continue;
        if ((owner.cause != IdleCause::HostLate && !isInLaunch) || situation.idleNs(owner) == 0 ||
            parts.size() == kMostNamed)
            continue;
        parts.push_back(fmt::format("{} ({})", isInLaunch ? "the launches themselves" : situation.named(owner.name),
                                    formatTime(situation.idleNs(owner))));
        if (worst == kNoEvent) worst = owner.event;
    }
    if (ns < kHostBoundShare * situation.stepNs() || parts.empty()) return {};
    const std::vector<TimeByLine::Part> lines = situation.host.betweenLaunches.largest();
    const auto line =
        lines.empty() ? std::nullopt : std::optional(situation.host.stacks->usersLineOf(lines.front().frame));
    std::string where = situation.describeLines(situation.host.betweenLaunches);
    if (line && where.empty()) where = fmt::format(" Most is at `{}`.", line->place());
    return {
        {.kind = "host_bound",
         .message = fmt::format("The host launches work too slowly: the GPU waits for {}.", situation.shareOfStep(ns)),
         .evidence = "The largest parts are " + joined(parts, ", ") + '.' + where,
         .action = remedyForSlowLaunches(situation),
         .recoverableNs = ns,
         .event = worst,
         .change = {.replaysGraph = situation.calls.fitsGraph()},
         .line = line}};
}

} // namespace ks
