#include "model/interpretation/steps/levels.h"

#include <algorithm>
#include <map>
#include <set>

namespace ks {
namespace {

/// Of passes, spread evenly over them.
std::vector<Pass> samplePasses(const std::vector<Pass>& passes) {
    constexpr std::size_t kMost = 9;
    const std::size_t count = std::min(kMost, passes.size());
    std::vector<Pass> samples;
    samples.reserve(count);
    for (std::size_t i = 0; i < count; ++i) samples.push_back(passes[(2 * i + 1) * passes.size() / (2 * count)]);
    return samples;
}

std::span<const Pass> passesIn(const Loop& loop, const Pass& outer) {
    const auto middleOf = [](const Pass& pass) { return pass.begin + pass.size() / 2; };
    return {std::ranges::lower_bound(loop.passes, outer.begin, {}, middleOf),
            std::ranges::lower_bound(loop.passes, outer.end, {}, middleOf)};
}

/// The share of one pass's launches whose family the other has too, however often.
double shareKnownTo(const LaunchSequence& launches, const Pass& pass, const std::set<std::uint32_t>& families) {
    double known = 0;
    for (std::size_t i = pass.begin; i < pass.end; ++i) known += families.contains(launches[i].family) ? 1 : 0;
    return known / static_cast<double>(pass.size());
}

Pass usualOf(const std::vector<Pass>& passes) {
    std::vector<Pass> samples = samplePasses(passes);
    std::ranges::sort(samples, {}, &Pass::size);
    return samples[samples.size() / 2];
}

double likenessOf(const LaunchSequence& launches, const Loop& loop) {
    const std::vector<Pass> samples = samplePasses(loop.passes);
    double likeness = 0;
    for (const Pass& pass : samples)
        likeness += launches.likeness(pass, loop.usual, &HostLaunch::family) / static_cast<double>(samples.size());
    return likeness;
}

/// A loop from the launches that end its passes, for one whose passes differ too much in length to be seen to repeat.
std::optional<Loop> loopEndingAt(const LaunchSequence& launches, const std::vector<std::size_t>& ends) {
    constexpr std::size_t kFewestPasses = 3;
    constexpr double kLeastKnown = 0.7;
    if (ends.size() <= kFewestPasses) return std::nullopt;
    std::vector<Pass> passes;
    for (std::size_t i = 1; i < ends.size(); ++i) passes.push_back({ends[i - 1] + 1, ends[i] + 1});
    Loop loop{.usual = usualOf(passes)};
    std::set<std::uint32_t> families;
    for (std::size_t i = loop.usual.begin; i < loop.usual.end; ++i) families.insert(launches[i].family);
    for (const Pass& pass : passes) {
        if (shareKnownTo(launches, pass, families) >= kLeastKnown) loop.passes.push_back(pass);
    }
    if (loop.passes.size() < kFewestPasses || 2 * loop.passes.size() < passes.size()) return std::nullopt;
    loop.likeness = likenessOf(launches, loop);
    return loop;
}

/// The optimiser's last launch before each forward pass, or a wait for a result that follows it.
std::vector<std::size_t> optimisersEnds(const LaunchSequence& launches) {
    std::vector<std::size_t> ends;
    bool hasComputed = false, isOpen = false;
    for (std::size_t i = 0; i < launches.size(); ++i) {
        const HostLaunch& launch = launches[i];
        hasComputed = hasComputed || launch.products > 0;
        isOpen = isOpen && launch.products == 0 && !launch.uploads;
        if (launch.optimises && hasComputed) {
            ends.push_back(i);
            hasComputed = false;
            isOpen = true;
        } else if (!ends.empty() && !hasComputed && (launch.optimises || (isOpen && launch.wait != Wait::None))) {
            ends.back() = i;
        }
    }
    return ends;
}

std::vector<std::size_t> waitsForTheDevice(const LaunchSequence& launches) {
    std::vector<std::size_t> ends;
    for (std::size_t i = 0; i < launches.size(); ++i) {
        if (launches[i].wait == Wait::ForDevice) ends.push_back(i);
    }
    return ends;
}

class LevelFinder {
public:
    LevelFinder(const LaunchSequence& launches, const Progress& progress)
        : m_launches(launches), m_progress(progress) {}

    std::vector<Level> find(const std::vector<CodeLoop>& codeLoops) && {
        // A short loop after a long one is too small a part of all to be seen there.
        constexpr int kMostStages = 4;
        Pass part{0, m_launches.size()};
        for (int stage = 0; stage < kMostStages && part.size() > 1; ++stage) {
            const std::size_t end = addRepeatsIn(part);
            if (end == part.begin) break;
            part.begin = end;
        }
        for (const std::vector<std::size_t>& ends : {optimisersEnds(m_launches), waitsForTheDevice(m_launches)}) {
            std::optional<Loop> loop = loopEndingAt(m_launches, ends);
            if (loop && std::ranges::none_of(m_levels, [&](const Level& known) { return hasMostOf(known, *loop); }))
                m_levels.push_back(describeLevel(m_launches, std::move(*loop)));
        }
        for (const CodeLoop& loop : codeLoops) addCodeLoop(loop, &loop == codeLoops.data());
        std::ranges::stable_sort(m_levels, std::greater(), [](const Level& level) { return level.usual.size(); });
        for (std::size_t i = m_levels.size(); i-- > 0;) {
            const auto isSeries = [&](const Level& outer) { return isSeriesOfProducts(outer, m_levels[i]); };
            if (std::ranges::any_of(std::span(m_levels).first(i), isSeries))
                m_levels.erase(m_levels.begin() + static_cast<std::ptrdiff_t>(i));
        }
        for (std::size_t i = m_levels.size(); i-- > 0;) {
            const auto multiplies = [&](const Level& inner) { return isMultipleOf(m_levels[i], inner); };
            if (std::ranges::any_of(std::span(m_levels).subspan(i + 1), multiplies))
                m_levels.erase(m_levels.begin() + static_cast<std::ptrdiff_t>(i));
        }
        for (std::size_t i = 0; i < m_levels.size(); ++i) {
            for (std::size_t parent = i; parent-- > 0 && !m_levels[i].nesting;)
                m_levels[i].nesting = nestingOf(m_levels[i], parent);
        }
        return std::move(m_levels);
    }

private:
    static bool isAboutAsLong(std::size_t first, std::size_t second) {
        return 3 * std::min(first, second) > 2 * std::max(first, second);
    }

    /// A loop's passes may be longer in one part of it than they usually are.
    static bool hasMostOf(const Level& known, const Loop& loop) {
        const std::span<const Pass> shared = passesIn(known, {loop.passes.front().begin, loop.passes.back().end});
        const bool isAsLong = isAboutAsLong(known.usual.size(), loop.usual.size()) ||
                              (!shared.empty() && shared[shared.size() / 2].size() == loop.usual.size());
        return isAsLong && 10 * (shared.size() + 1) >= 9 * loop.passes.size();
    }

    /// Where shapes vary, some kernel will happen to recur every few passes. That adds nothing to those passes.
    /// Nor does a wait that comes only now and then, at no regular distance.
    bool isMultipleOf(const Level& outer, const Level& inner) const {
        constexpr double kAlike = 0.9, kRegularShare = 0.85;
        const bool isRegular = outer.kernels >= kRegularShare * m_launches.kernelsIn(outer.span());
        if (outer.trains || (isRegular && outer.closingWait > inner.closingWait) || outer.uploads != inner.uploads ||
            inner.likeness < kAlike)
            return false;
        std::size_t reached = outer.usual.begin;
        auto pass = std::ranges::upper_bound(inner.passes, reached, {}, &Pass::end);
        for (; pass != inner.passes.end() && pass->begin <= reached && reached < outer.usual.end; ++pass)
            reached = pass->end;
        return reached >= outer.usual.end && !isAboutAsLong(outer.usual.size(), inner.usual.size());
    }

    /// Products are all of one family, so a run of them seems to repeat at each. If different ones always come in the
    /// same order, they are one pass.
    bool isSeriesOfProducts(const Level& outer, const Level& inner) const {
        constexpr double kLeastShare = 0.85;
        for (std::size_t i = inner.usual.begin; i < inner.usual.end; ++i) {
            if (m_launches[i].isGraph || (m_launches[i].hasKernel && m_launches[i].products == 0)) return false;
        }
        const auto areAlike = [&](std::span<const Pass> passes) {
            return std::ranges::all_of(passes, [&](const Pass& pass) {
                return m_launches.likeness(pass, passes.front(), &HostLaunch::name) == 1;
            });
        };
        return outer.kernels >= kLeastShare * inner.kernels && isMultipleOf(outer, inner) &&
               areAlike(samplePasses(outer.passes)) && !areAlike(passesIn(inner, outer.usual));
    }

    /// It names a level that the launches show too. Otherwise it is a new one, if it is the outermost or trains:
    /// a statement of several lines also looks like an inner loop.
    void addCodeLoop(const CodeLoop& code, bool isOutermost) {
        Loop loop{.passes = code.passes, .usual = usualOf(code.passes)};
        loop.likeness = likenessOf(m_launches, loop);
        auto level = std::ranges::find_if(m_levels, [&](const Level& known) { return hasMostOf(known, loop); });
        if (level == m_levels.end()) {
            Level added = describeLevel(m_launches, std::move(loop));
            if (!isOutermost && !added.trains) return;
            std::erase_if(m_levels, [&](const Level& known) { return hasMostOf(added, known); });
            level = m_levels.insert(m_levels.end(), std::move(added));
        }
        level->place = code.place;
        level->isOutermostInCode = level->isOutermostInCode || isOutermost;
    }

    /// Returns where the one with most GPU time ends.
    std::size_t addRepeatsIn(const Pass& part) {
        constexpr std::size_t kMostTried = 40; // It bounds the cost; real programs nest three or four loops.
        std::size_t tried = 0, end = part.begin;
        double mostNs = -1;
        for (const Repeat& repeat : findRepeats(m_launches, part, m_progress)) {
            const auto isKnown = [&](const Level& known) {
                const std::size_t shared = passesIn(known, {repeat.positions.front(), repeat.positions.back()}).size();
                return isAboutAsLong(known.usual.size(), repeat.distance) && 10 * (shared + 1) >= 9 * repeat.regular;
            };
            if (std::ranges::any_of(m_levels, isKnown)) continue;
            if (++tried > kMostTried) break;
            m_progress.checkCancel();
            std::optional<Loop> loop = cutLoop(m_launches, part, repeat);
            if (!loop || std::ranges::any_of(m_levels, [&](const Level& known) { return hasMostOf(known, *loop); }))
                continue;
            Level level = describeLevel(m_launches, std::move(*loop));
            if (level.gpuNs > mostNs) {
                mostNs = level.gpuNs;
                end = level.span().end;
            }
            std::erase_if(m_levels, [&](const Level& known) { return hasMostOf(level, known); });
            m_levels.push_back(std::move(level));
        }
        return end;
    }

    std::optional<Level::Nesting> nestingOf(const Level& inner, std::size_t parent) const {
        const Level& outer = m_levels[parent];
        const bool isFragment = outer.nesting && outer.nesting->count == 1;
        if (isFragment || isAboutAsLong(inner.usual.size(), outer.usual.size())) return std::nullopt;
        std::vector<Pass> samples = samplePasses(outer.passes);
        const auto countIn = [&](const Pass& pass) { return passesIn(inner, pass).size(); };
        std::ranges::stable_sort(samples, {}, countIn);
        const Pass usual = samples[samples.size() / 2];
        if (countIn(usual) == 0) return std::nullopt;
        // The first pass and the last may be cut short.
        const std::size_t edge = samples.size() > 4 ? 1 : 0;
        Level::Nesting nesting{.parent = parent,
                               .count = countIn(usual),
                               .isSteady = countIn(samples[edge]) == countIn(samples[samples.size() - 1 - edge])};
        describeBetween(inner, usual, nesting);
        return nesting;
    }

    void describeBetween(const Level& inner, const Pass& outer, Level::Nesting& nesting) const {
        std::set<std::uint32_t> exacts, names, newNames;
        std::vector<bool> isInner(outer.size());
        for (const Pass& pass : passesIn(inner, outer)) {
            for (std::size_t i = std::max(pass.begin, outer.begin); i < std::min(pass.end, outer.end); ++i) {
                isInner[i - outer.begin] = true;
                exacts.insert(m_launches[i].exact);
                names.insert(m_launches[i].name);
            }
        }
        for (std::size_t i = outer.begin; i < outer.end; ++i) {
            const HostLaunch& launch = m_launches[i];
            if (isInner[i - outer.begin]) continue;
            nesting.between.kernels += launch.kernels;
            nesting.between.products += launch.products;
            nesting.between.downloads = nesting.between.downloads || launch.downloads;
            nesting.between.uploads = nesting.between.uploads || launch.uploads;
            if (!exacts.contains(launch.exact)) nesting.newProducts += launch.products;
            if (launch.hasKernel && !launch.reduces && !names.contains(launch.name)) newNames.insert(launch.name);
        }
        nesting.newKernels = newNames.size();
    }

    const LaunchSequence& m_launches;
    const Progress& m_progress;
    std::vector<Level> m_levels;
};

} // namespace

Level describeLevel(const LaunchSequence& launches, Loop loop) {
    Level level{std::move(loop)};
    level.total = launches.totalOf(level.usual);
    level.hasLayers = launches.hasLayers(level.usual);
    std::size_t training = 0, uploading = 0;
    for (const Pass& pass : level.passes) {
        const HostLaunch total = launches.totalOf(pass);
        level.kernels += launches.kernelsIn(pass);
        level.gpuNs += launches.gpuNsIn(pass);
        training += total.optimises && (total.products > 0 || total.isBackward) ? 1 : 0;
        uploading += total.uploads && total.hasKernel ? 1 : 0;
    }
    level.trains = 4 * training >= 3 * level.passes.size();
    level.uploads = 4 * uploading >= 3 * level.passes.size();
    std::vector<Wait> waits;
    for (const Pass& pass : samplePasses(level.passes)) waits.push_back(launches.closingWaitOf(pass));
    std::ranges::sort(waits);
    level.closingWait = waits[waits.size() / 4];
    std::map<std::uint32_t, std::size_t> attentions;
    for (std::size_t i = level.usual.begin; i < level.usual.end; ++i) {
        if (launches[i].wait != Wait::None && !launches[i].uploads) ++level.waits;
        if (launches[i].attends) level.attentions = std::max(level.attentions, ++attentions[launches[i].name]);
    }
    return level;
}

std::vector<Level> findLevels(const LaunchSequence& launches, const std::vector<CodeLoop>& codeLoops,
                              const Progress& progress) {
    return LevelFinder(launches, progress).find(codeLoops);
}

} // namespace ks
