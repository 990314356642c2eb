#include "model/analysis/inside/blame.h"

#include <algorithm>
#include <utility>

namespace ks {
namespace {

/// A compiler moves a load only so far ahead of its use. It also keeps the cost linear.
constexpr std::size_t kFarthestProducer = 1024;

double issuedAt(const KernelProfile& profile, std::size_t index) {
    const auto reasons = profile.stalls.find(index * kInstructionBytes);
    return reasons != profile.stalls.end() && reasons->second.contains("selected") ? reasons->second.at("selected") : 0;
}

} // namespace

Blame::Blame(const KernelProfile& profile) : samples(profile.sampleCount()), hasCounts(!profile.counts.empty()) {
    for (const Instruction& instruction : decodeInstructions(profile.code, profile.architecture)) {
        const auto offset = static_cast<std::uint32_t>(sites.size() * kInstructionBytes);
        const CodeOwner& owner = profile.ownerOf(offset);
        const auto counts = profile.counts.find(offset);
        sites.push_back({instruction, owner.users, owner.routine,
                         counts != profile.counts.end() ? counts->second : InstructionCounts()});
    }
    m_loopEnds.resize(sites.size());
    for (std::size_t i = 0; i < sites.size(); ++i) {
        const std::optional<std::size_t> target = sites[i].instruction.target;
        if (sites[i].is(Operation::Branch) && target && *target < i) m_loopEnds[*target] = i;
    }
    estimateRuns(profile);
    placeSubroutines();
    if (samples == 0) return;
    issueRate = std::clamp(1 - profile.idleSamples / samples, 0.0, 1.0);
    for (const auto& [offset, reasons] : profile.stalls) {
        if (offset / kInstructionBytes >= sites.size()) continue;
        for (const auto& [reason, count] : reasons) credit(offset / kInstructionBytes, reason, count / samples);
    }
    // A warp that has ended waits for all of its writes. One exit stands for all, to keep the cost linear.
    std::vector<std::size_t> writes;
    for (std::size_t i = 0; i < sites.size(); ++i) {
        if (sites[i].is(Operation::GlobalStore) || sites[i].is(Operation::GlobalAtomic)) writes.push_back(i);
    }
    double draining = 0;
    for (const auto& [exit, share] : m_draining) draining += share;
    if (draining > 0)
        spread(std::ranges::max_element(m_draining, {}, [](const auto& exit) { return exit.second; })->first, writes,
               draining, &Site::memory);
}

/// Instructions between two branches all run equally often, and a warp is found issuing each in proportion to that.
void Blame::estimateRuns(const KernelProfile& profile) {
    std::vector<bool> beginsBlock(sites.size() + 1);
    for (std::size_t i = 0; i < sites.size(); ++i) {
        if (const auto target = sites[i].instruction.target) beginsBlock[*target] = true;
        if (sites[i].instruction.operation >= Operation::Branch) beginsBlock[i + 1] = true;
    }
    beginsBlock.back() = true;
    double issued = 0;
    for (std::size_t begin = 0, end = 0; end < sites.size();) {
        issued += issuedAt(profile, end);
        if (!beginsBlock[++end]) continue;
        for (std::size_t i = begin; i < end; ++i)
            sites[i].runs = hasCounts ? sites[i].counts.warps : issued / static_cast<double>(end - begin);
        issuingShare += std::exchange(issued, 0) / std::max(1.0, samples);
        begin = end;
    }
    const double all = sum(&Site::runs);
    for (Site& site : sites) site.runs = all > 0 ? site.runs / all : 0;
}

/// The compiler's own subroutines, such as pow's or a division's, stand on the kernel's closing brace.
void Blame::placeSubroutines() {
    constexpr int kDeepest = 4;
    for (int depth = 0; depth < kDeepest; ++depth) {
        std::map<std::string_view, const Site*> callers;
        for (const Site& site : sites) {
            if (!site.is(Operation::Call) || !site.instruction.target) continue;
            const std::string_view routine = sites[*site.instruction.target].routine;
            if (!routine.starts_with("__") || routine == site.routine) continue;
            const Site*& busiest = callers[routine];
            if (busiest == nullptr || site.runs > busiest->runs) busiest = &site;
        }
        for (Site& site : sites) {
            if (const auto caller = callers.find(site.routine); caller != callers.end())
                site.place = caller->second->place;
        }
    }
}

/// Those that set a scoreboard which it awaits, since that was last awaited. At a loop's head the search first goes
/// round through the pass before.
std::vector<std::size_t> Blame::producersOf(std::size_t index) const {
    std::vector<std::size_t> producers;
    std::uint8_t open = sites[index].instruction.awaits;
    std::optional<std::size_t> head;
    bool hasLooped = false;
    for (std::size_t at = index, steps = 0; open != 0 && steps < kFarthestProducer; ++steps) {
        if (!hasLooped && m_loopEnds[at] >= index && m_loopEnds[at] > 0 && producers.empty()) {
            head = std::exchange(at, m_loopEnds[at] + 1);
            hasLooped = true;
        } else if (head && at == index) {
            at = *std::exchange(head, std::nullopt);
        }
        if (at-- == 0) break;
        if ((sites[at].instruction.holds & open) != 0) producers.push_back(at);
        if (!producers.empty()) open &= ~sites[at].instruction.awaits;
    }
    return producers;
}

bool Blame::spread(std::size_t from, const std::vector<std::size_t>& culprits, double share, double Site::* part) {
    constexpr double kUnseenRuns = 1e-12;
    double runs = 0;
    for (const std::size_t culprit : culprits) runs += sites[culprit].runs + kUnseenRuns;
    for (const std::size_t culprit : culprits) {
        const double own = share * (sites[culprit].runs + kUnseenRuns) / runs;
        sites[culprit].*part += own;
        awaited[sites[from].place][sites[culprit].place] += own;
    }
    return !culprits.empty();
}

void Blame::credit(std::size_t index, std::string_view reason, double share) {
    Site& site = sites[index];
    const auto among = [](std::vector<std::size_t> all, const auto& suits) {
        std::erase_if(all, std::not_fn(suits));
        return all;
    };
    if (reason == "long_scoreboard") {
        const std::vector<std::size_t> all = producersOf(index);
        if (!spread(index, among(all, [&](std::size_t i) { return sites[i].isGlobal(); }), share, &Site::memory))
            spread(index, among(all, [&](std::size_t i) { return sites[i].isInDoubles(); }), share, &Site::work);
    } else if (reason == "short_scoreboard") {
        const std::vector<std::size_t> all =
            among(producersOf(index), [&](std::size_t i) { return !sites[i].isGlobal(); });
        if (!spread(index, among(all, [&](std::size_t i) { return sites[i].isInSharedMemory(); }), share,
                    &Site::memory))
            spread(index, all, share, &Site::work);
    } else if ((reason == "lg_throttle" || reason == "mio_throttle" || reason == "tex_throttle") &&
               (site.isGlobal() || site.isInSharedMemory())) {
        site.memory += share;
        site.queued += share;
    } else if (reason == "drain") {
        m_draining[index] += share;
    } else if (reason == "barrier") {
        // It lands just after the barrier.
        std::size_t at = index > 0 ? index - 1 : 0;
        while (at > 0 && index - at < kFarthestProducer && !sites[at].is(Operation::Barrier)) --at;
        spread(index, {sites[at].is(Operation::Barrier) ? at : index}, share, &Site::barrier);
    } else if (reason != "sleeping" && reason != "membar") {
        site.work += share;
    }
}

double Blame::sum(const Weight& weight) const {
    double total = 0;
    for (const Site& site : sites) total += weight(site);
    return total;
}

KernelPlace Blame::heaviestLine(const Weight& weight) const {
    std::map<KernelPlace, double> byLine;
    for (const Site& site : sites) {
        if (const double own = weight(site); own > 0 && site.place.line > 0) byLine[site.place] += own;
    }
    const auto most = std::ranges::max_element(byLine, {}, [](const auto& entry) { return entry.second; });
    return most != byLine.end() ? most->first : KernelPlace();
}

} // namespace ks
