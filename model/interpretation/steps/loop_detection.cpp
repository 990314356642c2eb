#include "model/interpretation/steps/loop_detection.h"

#include "model/core/statistics.h"
#include "model/core/text.h"
#include "model/interpretation/steps/phases.h"
#include "model/interpretation/steps/repeats.h"

#include <fmt/core.h>

#include <algorithm>

namespace ks {
namespace {

/// No model has more layers, so a longer run of like passes is the program's loop.
constexpr std::size_t kMostLayers = 128;
/// Bounds the cost; real programs nest three or four loops.
constexpr std::size_t kMostTried = 40;

struct Level : Loop {
    HostLaunch total;              ///< Of the usual pass.
    double kernels = 0, gpuNs = 0; ///< Of all its passes.
    bool hasLayers = false;

    bool trains() const { return total.optimises && (total.products > 0 || total.goesBack); }
    Pass span() const { return {passes.front().begin, passes.back().end}; }
};

class Detector {
public:
    Detector(const LaunchSequence& launches, const StepEvidence& evidence)
        : m_launches(launches), m_evidence(evidence) {}

    /// The outermost loop, unless an inner one is the better step.
    std::optional<Level> loopIn(const Pass& part) const {
        std::optional<Level> chosen;
        std::size_t tried = 0;
        for (const Repeat& repeat : findRepeats(m_launches, part, m_evidence.progress)) {
            if (chosen && 3 * repeat.distance > 2 * chosen->usual.size()) continue;
            if (++tried > kMostTried) break;
            m_evidence.progress.checkCancel();
            std::optional<Level> level = levelOf(part, repeat);
            if (level && !isLayer(*level, part) && (!chosen || isBetterStep(*level, *chosen)))
                chosen = std::move(level);
        }
        return chosen;
    }

    /// What a program runs last is what it prepared for, as graphs follow their warm-up. Training outranks its
    /// evaluation.
    std::optional<Level> mainLoop() const {
        constexpr double kLeastShareOfEarlier = 0.3;
        constexpr int kMostStages = 3;
        std::optional<Level> chosen = loopIn({0, m_launches.size()});
        for (int stage = 0; chosen && stage < kMostStages; ++stage) {
            const Pass rest{chosen->span().end, m_launches.size()};
            if (m_launches.gpuNsIn(rest) < kLeastShareOfEarlier * chosen->gpuNs) break;
            std::optional<Level> later = loopIn(rest);
            if (!later || later->gpuNs < kLeastShareOfEarlier * chosen->gpuNs || (chosen->trains() && !later->trains()))
                break;
            chosen = std::move(later);
        }
        return chosen;
    }

private:
    std::optional<Level> levelOf(const Pass& part, const Repeat& repeat) const {
        std::optional<Loop> loop = cutLoop(m_launches, part, repeat);
        if (!loop) return std::nullopt;
        Level level{std::move(*loop)};
        level.total = m_launches.totalOf(level.usual);
        level.hasLayers = m_launches.hasLayers(level.usual);
        std::vector<Wait> waits;
        for (const Pass& pass : level.passes) {
            level.kernels += m_launches.kernelsIn(pass);
            level.gpuNs += m_launches.gpuNsIn(pass);
            waits.push_back(m_launches.totalOf(pass).wait);
        }
        std::ranges::sort(waits);
        level.total.wait = waits[waits.size() / 4]; // That which nearly all have.
        return level;
    }

    bool liesInOneCall(const Level& level) const {
        const Trace& trace = m_evidence.trace;
        const std::int64_t lastNs = trace.events.startNs[m_launches[level.span().end - 1].event];
        for (EventId id = trace.parents[m_launches[level.span().begin].event]; id != kNoEvent; id = trace.parents[id]) {
            const Kind kind = trace.events.kind[id];
            if ((kind == Kind::Module || kind == Kind::RunsCompiledGraph || kind == Kind::Primitive) &&
                trace.events.endNs(id) > lastNs)
                return true;
        }
        return false;
    }

    /// The layers of a model repeat too, and in a trace of one pass they are all that does.
    bool isLayer(const Level& level, const Pass& part) const {
        const HostLaunch& total = level.total;
        if (total.kernels == 0 || (total.uploads && level.usual.size() <= 2 && total.products == 0 && !total.isGraph &&
                                   m_launches.totalOf(part).products > 0))
            return true; // Loading weights.
        if (level.trains() || total.wait == Wait::ForDevice || level.passes.size() > kMostLayers) return false;
        if (liesInOneCall(level)) return !level.hasLayers || total.wait == Wait::None;
        if (total.wait != Wait::None || total.isGraph || level.hasLayers || total.uploads) return false;
        const HostLaunch before = m_launches.totalOf({part.begin, level.span().begin}),
                         after = m_launches.totalOf({level.span().end, part.end});
        const bool isBlock = total.attends && total.products >= 3;
        return isBlock || after.products > 0 || after.optimises || (total.goesBack && before.products > 0) ||
               (level.passes.size() < 3);
    }

    /// As a GAN's critic and generator do: each has an optimiser, and only together are they a step.
    bool takesTurns(const Level& inner, const Level& outer) const {
        constexpr double kAlike = 0.9;
        constexpr std::size_t kMostTurns = 6;
        if (!outer.trains() || outer.likeness < kAlike || outer.usual.size() > (kMostTurns + 1) * inner.usual.size())
            return false;
        if (inner.passes.size() <= outer.passes.size() + 1) return true; // It is only one of the turns.
        const auto turnAt = [](auto pass) { return Pass{pass[-1].end, pass->end}; };
        auto pass =
            std::ranges::lower_bound(inner.passes.begin() + 1, inner.passes.end(), outer.usual.begin, {}, &Pass::begin);
        for (; pass + 1 < inner.passes.end() && pass->begin < outer.usual.end; ++pass) {
            if (m_launches.likeness(turnAt(pass), turnAt(pass + 1), &HostLaunch::job) < kAlike) return true;
        }
        return false;
    }

    bool isBetterStep(const Level& inner, const Level& outer) const {
        constexpr double kMany = 5, kManyBetweenWaits = 8;
        // How many kernels a whole graph has is unknown.
        if (!inner.total.isOpaque &&
            std::max(inner.kernels / outer.kernels, inner.gpuNs / std::max(1.0, outer.gpuNs)) < 0.5)
            return false;
        // An epoch is made of steps; the passes of gradient accumulation are not steps.
        if (inner.trains() || outer.trains()) return inner.trains() && !takesTurns(inner, outer);
        if (inner.total.wait == Wait::ForDevice) return true;
        const auto filled = withGapsFilled(m_launches, inner.passes);
        if (std::ranges::count(filled, Phase::Prefill, &Pass::phase) > 0) return true;
        const auto first = std::ranges::lower_bound(inner.passes, outer.usual.begin, {}, &Pass::begin);
        const auto last = std::ranges::lower_bound(inner.passes, outer.usual.end, {}, &Pass::begin);
        const auto count = static_cast<double>(last - first);
        // Where the outer loop computes more than its passes do, they are layers, and that is the model's head.
        if (outer.total.products > count * inner.total.products) return false;
        const bool standsAlone = inner.total.wait != Wait::None || inner.total.isGraph || inner.hasLayers;
        if (outer.total.wait > inner.total.wait)
            return standsAlone && count >= (outer.total.wait == Wait::ForDevice ? kManyBetweenWaits : kMany);
        // Of a compiled model, only the whole repeats exactly.
        constexpr double kExact = 0.98, kRough = 0.9;
        if (!standsAlone && outer.likeness > kExact && inner.likeness < kRough) return false;
        return standsAlone || outer.total.kernels <= count * inner.total.kernels;
    }

    const LaunchSequence& m_launches;
    const StepEvidence& m_evidence;
};

/// The first passes also compile, tune and allocate.
void dropWarmUp(const LaunchSequence& launches, const Trace& trace, std::vector<Pass>& passes) {
    constexpr double kSlowFactor = 3;
    std::vector<double> lengthsNs;
    for (const Pass& pass : passes) {
        const std::int64_t hostNs =
            launches[pass.end - 1].endNs(trace) - trace.events.startNs[launches[pass.begin].event];
        lengthsNs.push_back(std::max(static_cast<double>(hostNs), launches.gpuNsIn(pass)));
    }
    const double usualNs = median(lengthsNs);
    std::size_t first = 0;
    while (first + 2 < passes.size() &&
           (passes[first].phase == Phase::Other ||
            (passes[first].phase == Phase::Step && lengthsNs[first] > kSlowFactor * usualNs)))
        ++first;
    passes.erase(passes.begin(), passes.begin() + static_cast<std::ptrdiff_t>(first));
}

std::string methodOf(const Level& level) {
    const char* ending = level.total.wait == Wait::ForDevice   ? "a wait for the device"
                         : level.trains()                      ? "the optimiser"
                         : level.total.wait == Wait::ForStream ? "a wait for a result"
                                                               : nullptr;
    const bool isSure = ending != nullptr && level.passes.size() >= 3;
    return fmt::format("Found in the launches: a pass of {} repeats, {:.0f}% alike, {}.{}",
                       counted(level.total.kernels, "GPU event"), 100 * level.likeness,
                       ending != nullptr ? fmt::format("and ends with {}", ending) : "with nothing to mark its end",
                       isSure ? "" : " That is a guess; if it is wrong, name a range as the step.");
}

} // namespace

DetectedLoop detectLoop(const LaunchSequence& launches, const StepEvidence& evidence) {
    const std::optional<Level> level = Detector(launches, evidence).mainLoop();
    if (!level) return {};
    DetectedLoop loop{withGapsFilled(launches, level->passes), methodOf(*level)};
    dropWarmUp(launches, evidence.trace, loop.passes);
    return loop;
}

} // namespace ks
