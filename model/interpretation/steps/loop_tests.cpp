// The tests by which a level of repetition is taken for the program's loop. docs/steps.md lists them.
//
// The whole trace as one step scores 0. A plain loop gets 2 points, and each mark of a pass's bounds adds up to 5. A
// doubt costs about as much as one mark gives, and what shows that a level is only a part costs more than all give.

#include "model/interpretation/steps/loop_tests.h"

#include "model/core/text/text.h"
#include "model/interpretation/steps/phases.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

namespace ks {
namespace {

/// No model has more layers, so a longer run of like passes is a loop.
constexpr std::size_t kMostLayers = 128;
constexpr double kRuledOut = -14;

struct Subject {
    const Trace& trace;
    const LaunchSequence& launches;
    const Level& level;
    const Level* parent = nullptr;

    /// How many of its passes come in a row.
    std::size_t runLength() const { return parent != nullptr ? level.nesting->count : level.passes.size(); }
    bool mayBeLayer() const {
        return !level.trains && level.closingWait != Wait::ForDevice && runLength() <= kMostLayers;
    }
};

struct Score {
    double points = 0;
    std::string reason;
};
using Outcome = std::optional<Score>;

struct Test {
    const char* name;
    Outcome (*run)(const Subject&);
};

Outcome repeats(const Subject& it) {
    const std::size_t count = it.level.passes.size();
    if (count < 3) return Score{-1, "It comes only twice."};
    return Score{2, fmt::format("It comes {} times, {:.0f}% alike.", count, 100 * it.level.likeness)};
}

Outcome fillsItsSpan(const Subject& it) {
    // An evaluation may take longer than the training round it.
    const double least = it.level.trains ? 0.25 : 0.5;
    const double share = it.launches.shareOf(it.level.kernels, it.level.gpuNs, it.level.span());
    if (share >= least || it.level.total.isOpaque) return {}; // How many kernels a whole graph has is unknown.
    return Score{kRuledOut, fmt::format("It is only {:.0f}% of the GPU's work while it repeats.", 100 * share)};
}

Outcome fillsTheRun(const Subject& it) {
    constexpr double kLeastShare = 0.3, kPointsForEachTenth = 5;
    const Pass rest{it.level.span().begin, it.launches.size()};
    const double share = std::max(it.level.gpuNs / std::max(1.0, it.launches.gpuNsIn(rest)),
                                  it.launches.wallNsOf(it.level.span()) / std::max(1.0, it.launches.wallNsOf(rest)));
    if (share >= kLeastShare) return {};
    return Score{std::max(kRuledOut, std::floor(kPointsForEachTenth * std::log10(share / kLeastShare))),
                 fmt::format("It takes only {:.0f}% of the time from its start on.", 100 * share)};
}

/// Start-up may be far longer than the loop, but what came before code was last prepared is surely start-up.
Outcome fillsTheTrace(const Subject& it) {
    constexpr double kLeastShare = 0.1;
    constexpr std::uint32_t kManyKernels = 20; // So long a sequence seldom repeats by chance.
    Pass since{it.level.span().begin, it.launches.size()};
    while (since.begin > 0 && !it.launches[since.begin - 1].endsPreparation) --since.begin;
    const double share = it.launches.shareOf(it.level.kernels, it.level.gpuNs, since);
    if (share >= kLeastShare) return {};
    const double pointsForEachTenth = it.level.total.kernels >= kManyKernels ? 1 : 3;
    return Score{std::floor(pointsForEachTenth * (std::log10(share / kLeastShare) - 0.5)),
                 fmt::format("It is only {:.1f}% of the GPU's work in the trace.", 100 * share)};
}

Outcome onlyCopies(const Subject& it) {
    if (it.level.total.hasKernel) return {};
    const Pass all{0, it.launches.size()};
    if (it.launches.totalOf(all).products == 0 && 2 * it.level.gpuNs > it.launches.gpuNsIn(all)) return {};
    return Score{kRuledOut, "It only copies, as loading or saving does, and the program computes elsewhere."};
}

Outcome endsInOptimiser(const Subject& it) {
    if (!it.level.trains) return {};
    return Score{5, "It ends with the optimiser."};
}

Outcome endsInWait(const Subject& it) {
    if (it.level.closingWait == Wait::ForDevice) return Score{3, "It ends with a wait for the device."};
    if (it.level.closingWait == Wait::ForStream) return Score{2, "It ends with a wait for a result."};
    return {};
}

Outcome opensWithUpload(const Subject& it) {
    if (!it.level.uploads) return {};
    return Score{1, "It uploads its input."};
}

Outcome isWholeModel(const Subject& it) {
    if (it.level.total.isGraph) return Score{1, "It replays a graph."};
    if (it.level.hasLayers) return Score{1, "It has layers of its own."};
    return {};
}

/// The loops further in may be a model's layers, so they get no points.
Outcome isLoopInCode(const Subject& it) {
    if (it.level.place.empty()) return {};
    return Score{it.level.isOutermostInCode ? 2.0 : 0.0, fmt::format("It is one pass through {}.", it.level.place)};
}

Outcome outnumbersLayers(const Subject& it) {
    if (it.runLength() <= kMostLayers) return {};
    return Score{3, fmt::format("{} in a row are more than a model has layers.", it.runLength())};
}

Outcome followsPrefill(const Subject& it) {
    if (it.parent == nullptr || !it.level.standsAlone() || it.level.trains) return {};
    if (std::ranges::count(withGapsFilled(it.launches, it.level.passes), Phase::Prefill, &Pass::phase) == 0) return {};
    return Score{8, "A heavier pass through the same model leads each run of it, as a prefill does."};
}

Outcome isTransformerBlock(const Subject& it) {
    const Level& level = it.level;
    const bool attendsOnce = level.attentions == 1 || (level.attentions > 1 && !level.hasLayers);
    if (!it.mayBeLayer() || level.hasBounds() || !attendsOnce || level.total.products < 3) return {};
    return Score{kRuledOut, "It is one attention with its products, as a transformer's layer is."};
}

Outcome liesInOneCall(const Subject& it) {
    if (!it.mayBeLayer() || it.parent != nullptr || (it.level.hasLayers && it.level.closingWait != Wait::None))
        return {};
    const Trace& trace = it.trace;
    const std::int64_t lastNs = trace.events.startNs[it.launches[it.level.span().end - 1].event];
    for (EventId id = trace.parents[it.launches[it.level.span().begin].event]; id != kNoEvent; id = trace.parents[id]) {
        const Kind kind = trace.events.kind[id];
        const bool isOneCall = kind == Kind::Module || kind == Kind::RunsCompiledGraph || kind == Kind::Primitive;
        if (isOneCall && trace.events.endNs(id) > lastNs)
            return Score{kRuledOut, fmt::format("All of it lies in one call of `{}`.", elided(trace.nameOf(id), 50))};
    }
    return {};
}

Outcome hasHeadAfterIt(const Subject& it) {
    if (!it.mayBeLayer()) return {};
    const Level& level = it.level;
    if (it.parent != nullptr) {
        const std::size_t extra = level.nesting->newProducts;
        const bool isModel = level.total.isGraph || (level.hasLayers && level.attentions != 1);
        // A layer takes its input from the one before, and is seldom a graph of its own. Beside a whole model, further
        // products are an evaluation's; and as many again are another model's, as a diffusion's decoder is.
        const bool isCalledAlone = level.uploads || (level.total.isGraph && level.attentions != 1);
        if (extra == 0 || level.total.isOpaque || (isModel && (isCalledAlone || 2 * extra > level.total.products)))
            return {};
        return Score{-8, "The loop round it adds products of its own, as a model's head does to its layers."};
    }
    if (level.standsAlone()) return {};
    const HostLaunch before = it.launches.totalOf({0, level.span().begin});
    const HostLaunch after = it.launches.totalOf({level.span().end, it.launches.size()});
    if (after.products > 0 || after.optimises) return Score{-8, "A model's head or its optimiser follows it."};
    if (level.total.isBackward && before.products > 0) return Score{-8, "It is the backward half of one pass."};
    return {};
}

/// As a GAN's critic and generator do: each has an optimiser, and only together are they a step.
Outcome takesTurns(const Subject& it) {
    constexpr double kAlike = 0.9;
    constexpr std::size_t kMostTurns = 6;
    if (it.parent == nullptr) return {};
    const Level &inner = it.level, &outer = *it.parent;
    if (inner.nesting->count == 1) return Score{kRuledOut, "It comes once in each pass of the loop round it."};
    if (!inner.trains || outer.likeness < kAlike || outer.usual.size() > (kMostTurns + 1) * inner.usual.size())
        return {};
    auto pass = std::ranges::lower_bound(inner.passes, outer.usual.begin, {}, &Pass::begin);
    for (; pass + 1 < inner.passes.end() && pass->begin < outer.usual.end; ++pass) {
        // What only runs a model forward is an evaluation, unless it comes after every other pass.
        const HostLaunch between = it.launches.totalOf({pass->end, pass[1].begin});
        const bool isTurn =
            between.optimises || between.isBackward || (between.products > 0 && inner.nesting->count == 2);
        if (isTurn || it.launches.likeness(*pass, pass[1], &HostLaunch::family) < kAlike)
            return Score{kRuledOut, "It takes turns with another model's pass."};
    }
    return {};
}

/// A simulation takes many steps between two outputs, and waits only for those.
bool isOnlyReported(const Subject& it) {
    constexpr std::size_t kFewestSteps = 8, kMostKernels = 2;
    const Level::Nesting& nesting = *it.level.nesting;
    return it.level.total.products == 0 && nesting.count >= kFewestSteps && nesting.between.downloads &&
           nesting.newKernels <= kMostKernels;
}

Outcome lacksBounds(const Subject& it) {
    constexpr std::size_t kManyWaits = 4, kFewBetweenResults = 5, kFewBetweenWaits = 8;
    if (it.parent == nullptr || !it.mayBeLayer()) return {};
    const Level &inner = it.level, &outer = *it.parent;
    const Level::Nesting& nesting = *inner.nesting;
    const bool outerIsBetterMarked = outer.closingWait > inner.closingWait || (outer.uploads && !inner.hasBounds());
    if (!inner.standsAlone() && (outerIsBetterMarked || nesting.between.kernels > 0)) {
        if (isOnlyReported(it)) return Score{1, "The loop round it only reads a result back now and then."};
        return Score{-5, "Nothing marks its end, and the loop round it does more than repeat it."};
    }
    if (!outerIsBetterMarked) return {};
    // Logging only reads, and an evaluation runs the model. This is a request that is served piece by piece.
    const HostLaunch& between = nesting.between;
    if (inner.closingWait == Wait::None && between.uploads && between.downloads && between.products == 0)
        return Score{-7, "Only the loop round it both takes an input and gives a result."};
    if (inner.closingWait == Wait::None && inner.waits >= kManyWaits)
        return Score{-6, "It waits many times, but only the loop round it ends with a wait."};
    if (nesting.isSteady &&
        nesting.count < (outer.closingWait == Wait::ForDevice ? kFewBetweenWaits : kFewBetweenResults))
        return Score{
            -7, fmt::format("It comes just {} times in each pass of a loop that is better marked.", nesting.count)};
    return {};
}

/// A compiler fuses each layer a little differently, so that only the whole model repeats exactly.
Outcome isRougherThanParent(const Subject& it) {
    constexpr double kExact = 0.98, kRough = 0.9;
    if (it.parent == nullptr || it.level.standsAlone()) return {};
    if (it.parent->likeness <= kExact || it.level.likeness >= kRough) return {};
    return Score{-5, "Its passes differ, while those of the loop round it do not."};
}

constexpr Test kTestsAlone[] = {{"repeats", repeats},           {"fills its span", fillsItsSpan},
                                {"fills the run", fillsTheRun}, {"fills the trace", fillsTheTrace},
                                {"computes", onlyCopies},       {"optimiser", endsInOptimiser},
                                {"closing wait", endsInWait},   {"upload", opensWithUpload},
                                {"whole model", isWholeModel},  {"code", isLoopInCode}};
/// What lies inside a level that fails one of these is no step either.
constexpr Test kTestsForLayers[] = {
    {"transformer block", isTransformerBlock}, {"one call", liesInOneCall}, {"head", hasHeadAfterIt}};
constexpr Test kTestsOfNesting[] = {{"long run", outnumbersLayers},
                                    {"prefill", followsPrefill},
                                    {"turns", takesTurns},
                                    {"bounds", lacksBounds},
                                    {"likeness", isRougherThanParent}};

/// Returns whether any applied.
bool run(std::span<const Test> tests, const Subject& subject, std::vector<LoopTest>& results) {
    const std::size_t before = results.size();
    for (const Test& test : tests) {
        if (Outcome outcome = test.run(subject))
            results.push_back({test.name, outcome->points, std::move(outcome->reason)});
    }
    return results.size() > before;
}

class Tournament {
public:
    Tournament(const Trace& trace, const LaunchSequence& launches, const std::vector<Level>& levels)
        : m_launches(launches), m_levels(levels), m_results(levels.size()), m_isLayer(levels.size()) {
        for (std::size_t i = 0; i < levels.size(); ++i) {
            const Subject subject{trace, launches, levels[i], parentOf(i) ? &levels[*parentOf(i)] : nullptr};
            run(kTestsAlone, subject, m_results[i]);
            const bool looksLikeLayer = run(kTestsForLayers, subject, m_results[i]);
            run(kTestsOfNesting, subject, m_results[i]);
            m_isLayer[i] = looksLikeLayer && !stands(i);
            testAgainstAncestors(i);
        }
        for (std::size_t i = levels.size(); i-- > 0;) {
            if (stands(i)) demoteAncestors(i);
        }
        std::vector<double> scores;
        std::ranges::transform(m_results, std::back_inserter(scores), scoreOf);
        for (std::size_t i = 0; i < levels.size(); ++i) {
            if (stands(i)) testAgainstStages(i, scores);
        }
    }

    std::vector<std::vector<LoopTest>> results() && { return std::move(m_results); }

private:
    std::optional<std::size_t> parentOf(std::size_t index) const {
        const std::optional<Level::Nesting>& nesting = m_levels[index].nesting;
        return nesting ? std::optional(nesting->parent) : std::nullopt;
    }
    bool stands(std::size_t index) const { return scoreOf(m_results[index]) > 0; }

    void testAgainstAncestors(std::size_t index) {
        for (auto outer = parentOf(index); outer && !m_levels[index].trains; outer = parentOf(*outer)) {
            if (m_levels[*outer].trains)
                return m_results[index].push_back(
                    {"part", 2 * kRuledOut, "The optimiser runs only in the loop round it."});
            if (m_isLayer[*outer])
                return m_results[index].push_back({"part", kRuledOut, "It lies within one of a model's layers."});
        }
    }

    void demoteAncestors(std::size_t index) {
        for (auto outer = parentOf(index); outer; outer = parentOf(*outer)) {
            // It is left just under the whole trace, where it still shows as a runner-up.
            if (stands(*outer))
                m_results[*outer].push_back({"run of steps", -scoreOf(m_results[*outer]),
                                             "It is only a run of shorter passes that stand alone."});
        }
    }

    /// Training outranks its evaluation. Otherwise the larger loop is the program's, unless it only warms up code that
    /// is compiled or captured after it.
    bool outranks(const Level& later, const Level& earlier) const {
        constexpr double kLeastShareAfterPreparing = 0.03;
        if (later.trains != earlier.trains) return later.trains;
        const Pass between{earlier.passes.back().begin,
                           std::max(earlier.passes.back().begin, later.passes.front().end)};
        const bool isPrepared = m_launches.totalOf(between).endsPreparation;
        return later.gpuNs >= (isPrepared ? kLeastShareAfterPreparing : 1) * earlier.gpuNs;
    }

    /// `scores` are those before this test.
    void testAgainstStages(std::size_t index, const std::vector<double>& scores) {
        constexpr double kFarMoreWork = 10, kClearLead = 3;
        const Level& level = m_levels[index];
        for (std::size_t otherIndex = 0; otherIndex < m_levels.size(); ++otherIndex) {
            const Level& other = m_levels[otherIndex];
            const bool isFarLessLikely =
                scores[otherIndex] + kClearLead <= scores[index] && other.gpuNs < kFarMoreWork * level.gpuNs;
            if (scores[otherIndex] <= 0 || isFarLessLikely) continue;
            const bool isLater = other.span().begin >= level.span().end;
            const bool isEarlier = other.span().end <= level.span().begin;
            if ((isLater && outranks(other, level)) || (isEarlier && !outranks(level, other)))
                return m_results[index].push_back(
                    {"stage", -scoreOf(m_results[index]),
                     isLater ? "The program's main loop comes after it." : "The program's main loop comes before it."});
        }
    }

    const LaunchSequence& m_launches;
    const std::vector<Level>& m_levels;
    std::vector<std::vector<LoopTest>> m_results;
    std::vector<bool> m_isLayer;
};

} // namespace

std::vector<LoopTest> testAlone(const Trace& trace, const LaunchSequence& launches, const Level& level) {
    std::vector<LoopTest> results;
    run(kTestsAlone, {trace, launches, level}, results);
    return results;
}

std::vector<std::vector<LoopTest>> testLevels(const Trace& trace, const LaunchSequence& launches,
                                              const std::vector<Level>& levels) {
    return Tournament(trace, launches, levels).results();
}

} // namespace ks
