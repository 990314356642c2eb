#include "model/interpretation/steps/repeats.h"

#include <algorithm>
#include <numeric>
#include <unordered_map>

namespace ks {
namespace {

/// Passes differ by their logging, and by the kernels that libraries add for some shapes.
constexpr double kLengthTolerance = 0.2, kLeastLikeness = 0.7;

bool isNear(std::size_t distance, std::size_t usual) {
    return std::abs(static_cast<double>(distance) - static_cast<double>(usual)) <=
           kLengthTolerance * static_cast<double>(usual);
}

/// Start-up may be far longer than the loop, so what counts most is the loop's share of all that follows its start.
std::optional<Repeat> repeatOf(const LaunchSequence& launches, const Pass& part,
                               std::span<const std::uint32_t> positions, std::vector<std::uint32_t>& distances) {
    constexpr double kLeastShareAfterStart = 0.35, kLeastShareOfPair = 0.7;
    distances.resize(positions.size() - 1);
    for (std::size_t i = 0; i < distances.size(); ++i) distances[i] = positions[i + 1] - positions[i];
    const auto middle = distances.begin() + (std::ssize(distances) - 1) / 2;
    std::ranges::nth_element(distances, middle);
    Repeat repeat{.distance = *middle};
    double kernels = 0, gpuNs = 0;
    std::size_t first = part.end;
    for (std::size_t i = 0; i + 1 < positions.size(); ++i) {
        if (!isNear(positions[i + 1] - positions[i], repeat.distance)) continue;
        ++repeat.regular;
        if (i > 0 && isNear(positions[i] - positions[i - 1], repeat.distance)) ++repeat.consecutive;
        first = std::min<std::size_t>(first, positions[i]);
        kernels += launches.kernelsIn({positions[i], positions[i + 1]});
        gpuNs += launches.gpuNsIn({positions[i], positions[i + 1]});
    }
    const double passes = 1 + 1 / static_cast<double>(repeat.regular);
    const double share = passes * launches.shareOf(kernels, gpuNs, part);
    const double leastShare = repeat.regular == 1 ? kLeastShareOfPair : repeat.distance >= 20 ? 0.005 : 0.05;
    if (share < leastShare || passes * launches.shareOf(kernels, gpuNs, {first, part.end}) < kLeastShareAfterStart)
        return std::nullopt;
    return repeat;
}

/// Keeps, for each distance, the few repeats with the most regular passes.
class Shortlist {
public:
    Shortlist(const LaunchSequence& launches, const Pass& part) : m_launches(launches), m_part(part) {}

    /// Symbols are dense, and 0 is none.
    void addAll(const std::vector<std::uint32_t>& symbols) {
        std::vector<std::uint32_t> starts(std::ranges::max(symbols) + 2), positions(symbols.size()), distances;
        for (const std::uint32_t symbol : symbols) ++starts[symbol + 1];
        std::partial_sum(starts.begin(), starts.end(), starts.begin());
        std::vector<std::uint32_t> next = starts;
        for (std::size_t i = 0; i < symbols.size(); ++i) positions[next[symbols[i]]++] = m_part.begin + i;
        for (std::size_t symbol = 1; symbol + 1 < starts.size(); ++symbol) {
            const auto own = std::span(positions).subspan(starts[symbol], starts[symbol + 1] - starts[symbol]);
            if (own.size() < 2) continue;
            if (auto repeat = repeatOf(m_launches, m_part, own, distances)) add(*repeat, own);
        }
    }

    std::vector<Repeat> sorted() && {
        std::ranges::sort(m_groups, std::greater(), [](const auto& group) { return group.front().distance; });
        std::vector<Repeat> all;
        for (auto& group : m_groups) std::ranges::move(group, std::back_inserter(all));
        return all;
    }

private:
    /// An anchor that also occurs elsewhere, as in an evaluation, cuts less cleanly. One that occurs twice in a pass
    /// has regular stretches too, but they do not follow one another.
    static std::tuple<bool, std::size_t, std::ptrdiff_t> meritOf(const Repeat& repeat, std::size_t occurrences) {
        return {repeat.consecutive > 0, repeat.regular, -static_cast<std::ptrdiff_t>(occurrences)};
    }

    void add(Repeat repeat, std::span<const std::uint32_t> positions) {
        constexpr std::size_t kKept = 2;
        auto group = std::ranges::find_if(
            m_groups, [&](const auto& known) { return isNear(repeat.distance, known.front().distance); });
        if (group == m_groups.end()) group = m_groups.emplace(group);
        const auto merit = meritOf(repeat, positions.size());
        const auto place = std::ranges::find_if(
            *group, [&](const Repeat& other) { return meritOf(other, other.positions.size()) <= merit; });
        if (place == group->end() ? group->size() == kKept : meritOf(*place, place->positions.size()) == merit) return;
        repeat.positions.assign(positions.begin(), positions.end());
        group->insert(place, std::move(repeat));
        group->resize(std::min(group->size(), kKept));
    }

    const LaunchSequence& m_launches;
    Pass m_part;
    std::vector<std::vector<Repeat>> m_groups;
};

/// A few stretches from one anchor to the next, spread over the loop.
std::vector<Pass> sampleStretches(const Repeat& repeat) {
    constexpr std::size_t kSamples = 7;
    std::vector<Pass> samples;
    std::size_t seen = 0;
    for (std::size_t i = 0; i + 1 < repeat.positions.size(); ++i) {
        if (isNear(repeat.positions[i + 1] - repeat.positions[i], repeat.distance) &&
            seen++ % (repeat.regular / kSamples + 1) == 0)
            samples.push_back({repeat.positions[i], repeat.positions[i + 1]});
    }
    return samples;
}

/// The offset in `stretch` of a pass's last launch: before a wait for the device, after the optimiser, before a wait
/// for a copy, before the next input's upload; and among equals, where the loop itself ends.
std::size_t chooseEnd(const LaunchSequence& launches, const Pass& part, const Pass& stretch, Wait usualWait,
                      std::size_t lastAnchor) {
    const std::size_t size = stretch.size();
    const auto at = [&](std::size_t offset) -> const HostLaunch& { return launches[stretch.begin + offset % size]; };
    std::size_t matched = 1;
    while (matched < size && lastAnchor + matched < part.end &&
           launches[lastAnchor + matched].family == at(matched).family)
        ++matched;
    std::pair<int, std::ptrdiff_t> best{-1, 0};
    std::size_t chosen = 0;
    const std::vector<Wait> singleWaits = launches.singleWaitsOf(stretch);
    bool isAfterOptimiser = false;
    std::vector<bool> optimisesLater(2 * size + 1);
    for (std::size_t i = 2 * size; i-- > 0;)
        optimisesLater[i] = at(i + 1).products == 0 && (at(i + 1).optimises || optimisesLater[i + 1]);
    for (std::size_t i = 0; i < 2 * size; ++i) {
        isAfterOptimiser = at(i).optimises || (isAfterOptimiser && at(i).products == 0);
        if (i < size) continue;
        const std::size_t offset = i - size, distance = (offset + size + 1 - matched) % size;
        const Wait wait = at(i).uploads ? Wait::None : std::min(at(i).wait, usualWait);
        int rank = 0;
        if (wait == Wait::ForDevice) rank += 20;
        if (isAfterOptimiser && !optimisesLater[offset]) rank += 8;
        if (wait != Wait::None) rank += singleWaits[offset] != Wait::None ? 4 : 2;
        if (at(i + 1).uploads && !at(i).uploads) rank += 1;
        const std::pair merit{rank, -static_cast<std::ptrdiff_t>(std::min(distance, size - distance))};
        if (merit <= best) continue;
        best = merit;
        chosen = offset;
    }
    return chosen;
}

/// Finds, beside another anchor, the launch that lies `offset` from the usual one: the same occurrence of the same
/// family.
class Landmark {
public:
    Landmark(const LaunchSequence& launches, std::size_t anchor, std::ptrdiff_t offset)
        : m_launches(launches), m_offset(offset), m_step(offset < 0 ? -1 : 1),
          m_family(launches[anchor + offset].family) {
        for (std::ptrdiff_t i = 0; i != offset + m_step; i += m_step)
            m_occurrence += launches[anchor + i].family == m_family ? 1 : 0;
    }

    std::size_t beside(std::size_t anchor, const Pass& bounds) const {
        const auto from = static_cast<std::ptrdiff_t>(anchor), least = static_cast<std::ptrdiff_t>(bounds.begin),
                   most = static_cast<std::ptrdiff_t>(bounds.end) - 1;
        const std::ptrdiff_t reach = std::abs(m_offset) * 5 / 4 + 4;
        int seen = 0;
        for (std::ptrdiff_t i = from; i >= least && i <= most && std::abs(i - from) <= reach; i += m_step) {
            if (m_launches[i].family == m_family && ++seen == m_occurrence) return i;
        }
        return std::clamp(from + m_offset, least, most);
    }

private:
    const LaunchSequence& m_launches;
    std::ptrdiff_t m_offset, m_step;
    std::uint32_t m_family;
    int m_occurrence = 0;
};

/// 0 for one that is no pass of the same loop. Launches are counted, but their time has the last word: a pass that
/// lacks most of the usual one's work is something else, and one that differs only by trifles is not.
double likenessOfPass(const LaunchSequence& launches, const Pass& pass, const Pass& usual) {
    constexpr double kLeastWork = 0.3, kSameWork = 0.95, kLeastWithSameWork = 0.5;
    if (2 * launches.kernelsIn(pass) < launches.kernelsIn(usual)) return 0;
    const double likeness = launches.likeness(pass, usual, &HostLaunch::family);
    if (likeness == 1) return 1;
    const double work = launches.workSharedWith(usual, pass);
    if (likeness >= kLeastLikeness) return work >= kLeastWork ? likeness : 0;
    const bool hasSameWork =
        std::min(work, launches.workSharedWith(pass, usual)) >= kSameWork &&
        std::abs(launches.gpuNsIn(pass) - launches.gpuNsIn(usual)) <= kLengthTolerance * launches.gpuNsIn(usual);
    return hasSameWork && likeness >= kLeastWithSameWork ? kLeastLikeness : 0;
}

} // namespace

std::vector<Repeat> findRepeats(const LaunchSequence& launches, const Pass& part, const Progress& progress) {
    if (part.size() < 2) return {};
    Shortlist shortlist(launches, part);
    std::vector<std::uint32_t> symbols(part.size());
    const auto addBy = [&](const auto& symbolAt) {
        progress.checkCancel();
        for (std::size_t i = 0; i < part.size(); ++i) symbols[i] = symbolAt(part.begin + i);
        shortlist.addAll(symbols);
    };
    for (const auto symbol : {&HostLaunch::name, &HostLaunch::exact, &HostLaunch::family})
        addBy([&](std::size_t i) { return launches[i].*symbol; });
    addBy([&](std::size_t i) { return static_cast<std::uint32_t>(launches[i].wait); });
    // Where every kernel runs several times in a pass, some three in a row still run once.
    std::unordered_map<std::uint64_t, std::uint32_t> triples;
    addBy([&](std::size_t i) -> std::uint32_t {
        if (i + 2 >= part.end) return 0;
        const std::uint64_t key =
            std::uint64_t{launches[i].name} << 42 ^ std::uint64_t{launches[i + 1].name} << 21 ^ launches[i + 2].name;
        return triples.try_emplace(key, triples.size() + 1).first->second;
    });
    return std::move(shortlist).sorted();
}

std::optional<Loop> cutLoop(const LaunchSequence& launches, const Pass& part, const Repeat& repeat) {
    const std::vector<Pass> samples = sampleStretches(repeat);
    std::vector<Wait> waits;
    std::ranges::transform(samples, std::back_inserter(waits),
                           [&](const Pass& sample) { return launches.totalOf(sample).wait; });
    std::ranges::sort(waits);
    const Wait usualWait = waits[(waits.size() - 1) / 2];
    const Pass stretch = std::ranges::max(samples, {}, [&](const Pass& sample) {
        double sum = launches.totalOf(sample).wait >= usualWait ? 1 : 0;
        for (const Pass& other : samples) sum += launches.likeness(sample, other, &HostLaunch::family);
        return sum;
    });
    const std::vector<std::uint32_t>& anchors = repeat.positions;
    std::size_t last = anchors.size() - 1;
    while (!isNear(anchors[last] - anchors[last - 1], repeat.distance)) --last;
    const auto end = static_cast<std::ptrdiff_t>(chooseEnd(launches, part, stretch, usualWait, anchors[last]));
    const Landmark ending(launches, stretch.begin, end),
        beginning(launches, stretch.end, end + 1 - static_cast<std::ptrdiff_t>(stretch.size()));

    Loop loop{.usual = stretch};
    for (std::size_t i = 0; i < anchors.size(); ++i) {
        const std::size_t earliest = std::max<std::size_t>(i > 0 ? anchors[i - 1] + 1 : part.begin,
                                                           loop.passes.empty() ? 0 : loop.passes.back().end);
        const Pass bounds{earliest, i + 1 < anchors.size() ? anchors[i + 1] : part.end};
        const Pass pass{beginning.beside(anchors[i], bounds), ending.beside(anchors[i], bounds) + 1};
        const double likeness = likenessOfPass(launches, pass, stretch);
        if (likeness == 0) continue;
        loop.passes.push_back(pass);
        loop.likeness += likeness;
    }
    if (loop.passes.size() < 2 || 4 * loop.passes.size() < 3 * (repeat.regular + 1)) return std::nullopt;
    // Where the anchor is a wait, the last pass may do without.
    const Pass further{loop.passes.back().end, loop.passes.back().end + stretch.size()};
    if (further.end <= part.end && launches.likeness(further, stretch, &HostLaunch::exact) == 1) {
        loop.passes.push_back(further);
        ++loop.likeness;
    }
    loop.likeness /= static_cast<double>(loop.passes.size());
    loop.usual = loop.passes[loop.passes.size() / 2];
    return loop;
}

} // namespace ks
