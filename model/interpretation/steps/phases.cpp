#include "model/interpretation/steps/phases.h"

#include "model/core/statistics.h"

#include <algorithm>

namespace ks {
namespace {

/// A prefill runs the same model, so it has about as many products; libraries split some in two.
constexpr double kFewestProducts = 0.6, kMostProducts = 1.7;
/// Logging and the like, which belong to a step and are not one.
constexpr double kSmallShare = 0.25;
constexpr std::size_t kFewestDecodes = 2;

/// What the passes of a loop are usually like.
struct Usual {
    Usual(const LaunchSequence& launches, const std::vector<Pass>& passes) {
        constexpr std::size_t kMostSamples = 101;
        std::vector<double> likenesses;
        std::vector<Pass> samples;
        for (std::size_t i = 0; i + 1 < passes.size(); i += passes.size() / kMostSamples + 1) {
            if (passes[i + 1].phase == Phase::Other) continue;
            samples.push_back(passes[i + 1]);
            likenesses.push_back(launches.likeness(passes[i], passes[i + 1], &HostLaunch::exact));
        }
        if (samples.empty()) return;
        std::ranges::sort(samples, {}, [&](const Pass& sample) { return launches.gpuNsIn(sample); });
        pass = samples[(samples.size() - 1) / 2];
        total = launches.totalOf(pass);
        likeness = median(likenesses);
        const bool hasLayers = total.isGraph || launches.hasLayers(pass);
        mayDecode = !total.optimises && !total.isBackward && total.products > 0 && likeness >= 0.5 &&
                    (total.attends || total.wait != Wait::None) &&
                    (hasLayers || (total.attends && total.wait != Wait::None));
        if (total.isOpaque) mayDecode = !total.optimises && !total.isBackward && total.wait != Wait::None;
    }

    /// Against its own. What a whole graph computes is unknown, so a layer's worth then counts as a pass.
    double passesIn(double products) const {
        constexpr double kProductsInLayer = 4;
        return total.isOpaque ? std::min(1.0, products / kProductsInLayer) : products / total.products;
    }

    Pass pass;
    HostLaunch total;
    double likeness = 0; ///< Of one to the next, by kernels and grids.
    bool mayDecode = false;
};

/// An autotuner runs each kernel many times over, and waits for the device after each config.
bool autotunes(const LaunchSequence& launches, const Pass& pass, const Pass& next) {
    constexpr double kManyTimes = 4;
    constexpr std::size_t kManyWaits = 4;
    if (launches.kernelsIn(pass) < kManyTimes * launches.kernelsIn(next)) return false;
    std::size_t waits = 0;
    for (std::size_t i = pass.begin; i < pass.end; ++i) waits += launches[i].wait == Wait::ForDevice ? 1 : 0;
    return waits >= kManyWaits;
}

bool leads(const LaunchSequence& launches, const Pass& pass, const Pass& next, const Usual& usual) {
    const HostLaunch total = launches.totalOf(pass);
    const double products = usual.passesIn(total.products),
                 weight = launches.gpuNsIn(pass) / std::max(1.0, launches.gpuNsIn(next));
    if (products < kFewestProducts || products > kMostProducts || total.isBackward) return false;
    if (autotunes(launches, pass, next)) return false;
    // A first pass is often slow for its cold caches, and an eager one has the kernels of its graph. A prefill has
    // other shapes.
    if (!total.hasGrid && weight >= 3) return true;
    const bool differs = launches.likeness(pass, next, &HostLaunch::exact) < 0.75 * usual.likeness;
    if (total.isGraph != usual.total.isGraph) return weight >= 1.1;
    return differs && weight >= (total.isGraph ? 1.5 : 0.98);
}

/// Where the last whole pass of the model in `gap` begins.
std::size_t leaderIn(const LaunchSequence& launches, const Pass& gap, const Usual& usual, bool isStartup) {
    if (usual.total.isGraph && gap.size() > 0 && launches[gap.end - 1].endsPreparation) return gap.end; // Its warm-up.
    double products = 0;
    for (std::size_t i = gap.end; i > gap.begin; --i) {
        const HostLaunch& before = launches[i - 1];
        const bool isWhole = usual.passesIn(products) >= kFewestProducts;
        if (before.endsPreparation && isWhole) return i;
        if (isWhole && before.wait != Wait::None && (isStartup || before.wait == Wait::ForDevice))
            return before.uploads ? i - 1 : i;
        products += before.products;
        if (usual.passesIn(products) > kMostProducts) return isStartup ? gap.end : leaderIn(launches, gap, usual, true);
    }
    return gap.begin;
}

bool isSmall(const LaunchSequence& launches, const Pass& gap, const Pass& usual) {
    constexpr double kFewLaunches = 8;
    return launches.kernelsIn(gap) <= std::max(kFewLaunches, kSmallShare * launches.kernelsIn(usual)) &&
           launches.gpuNsIn(gap) <= kSmallShare * launches.gpuNsIn(usual);
}

/// Gives the launches between two passes to one of them, or to a pass of their own.
void fillGap(const LaunchSequence& launches, Pass gap, const Pass& usual, std::vector<Pass>& filled, Pass* next) {
    if (gap.size() == 0) return;
    const bool wasEnded = launches[gap.begin - 1].wait != Wait::None,
               startsRequest = next != nullptr && next->phase == Phase::Prefill;
    if (!isSmall(launches, gap, usual) && !(startsRequest && launches.totalOf(gap).products == 0))
        filled.push_back({gap.begin, gap.end, Phase::Other});
    else if (!wasEnded && !startsRequest)
        filled.back().end = gap.end;
    else if (next != nullptr)
        next->begin = gap.begin;
}

} // namespace

bool tellPrefillFromDecode(const LaunchSequence& launches, std::vector<Pass>& passes) {
    const Usual usual(launches, passes);
    if (!usual.mayDecode) return false;
    std::vector<std::size_t> leaders;
    std::size_t followers = 0, firstFollower = 0;
    for (std::size_t i = passes.size(); i-- > 0;) {
        if (passes[i].phase == Phase::Other) {
            followers = 0;
        } else if (followers >= kFewestDecodes && leads(launches, passes[i], passes[firstFollower], usual)) {
            leaders.push_back(i);
        } else {
            ++followers;
            firstFollower = i;
        }
    }
    if (leaders.empty() || (kFewestDecodes + 1) * leaders.size() > passes.size()) return false;
    for (Pass& pass : passes) pass.phase = pass.phase == Phase::Other ? Phase::Other : Phase::Decode;
    for (const std::size_t i : leaders) passes[i].phase = Phase::Prefill;
    return true;
}

std::vector<Pass> withGapsFilled(const LaunchSequence& launches, const std::vector<Pass>& loop) {
    const Usual usual(launches, loop);
    std::vector<Pass> passes;
    for (const Pass& pass : loop) {
        const Pass gap{passes.empty() ? 0 : passes.back().end, pass.begin};
        if (usual.mayDecode) {
            const Pass leader{leaderIn(launches, gap, usual, passes.empty()), gap.end};
            if (leader.size() > 0 && leads(launches, leader, pass, usual)) passes.push_back(leader);
        }
        passes.push_back(pass);
    }
    if (!tellPrefillFromDecode(launches, passes)) passes = loop;
    std::vector<Pass> filled;
    for (Pass pass : passes) {
        if (!filled.empty()) fillGap(launches, {filled.back().end, pass.begin}, usual.pass, filled, &pass);
        filled.push_back(pass);
    }
    fillGap(launches, {filled.back().end, launches.size()}, usual.pass, filled, nullptr);
    return filled;
}

} // namespace ks
