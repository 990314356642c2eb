#include "model/analysis/inside/kernel_lines.h"

#include "model/analysis/inside/blame.h"
#include "model/core/text/text.h"
#include "model/core/text/units.h"
#include "model/kernel/occupancy.h"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>

namespace ks {
namespace {

/// The short scoreboard also covers special functions and conversions.
WaitsFor groupOf(std::string_view reason, bool usesSharedMemory) {
    if (reason == "long_scoreboard" || reason == "lg_throttle" || reason == "drain") return WaitsFor::GlobalMemory;
    if (reason == "short_scoreboard" || reason == "mio_throttle")
        return usesSharedMemory ? WaitsFor::SharedMemory : WaitsFor::Other;
    if (reason == "math_pipe_throttle" || reason == "wait" || reason == "selected" || reason == "not_selected" ||
        reason == "dispatch_stall" || reason == "gmma" || reason == "warpgroup_arrive")
        return WaitsFor::Arithmetic;
    return reason == "barrier" ? WaitsFor::Barrier : WaitsFor::Other;
}

bool usesSharedMemory(const Blame& blame) { return std::ranges::any_of(blame.sites, &Blame::Site::isInSharedMemory); }

std::string describeAwaited(const Blame& blame, const KernelPlace& place) {
    const auto lines = blame.awaited.find(place);
    if (lines == blame.awaited.end()) return {};
    const KernelPlace& most =
        std::ranges::max_element(lines->second, {}, [](const auto& entry) { return entry.second; })->first;
    if (most.line == 0) return {};
    return most == place ? "An instruction of this line" : "An instruction of " + most.text();
}

} // namespace

void SampledLine::add(const std::map<std::string, double>& reasons, bool usesSharedMemory) {
    for (const auto& [reason, count] : reasons) {
        samples += count;
        stalls[reason] += count;
        waits[static_cast<std::size_t>(groupOf(reason, usesSharedMemory))] += count;
    }
}

std::string SampledLine::describeWaits() const {
    constexpr double kLeastShare = 0.1;
    std::array<std::size_t, kWaitGroups> order{};
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, std::greater(), [&](std::size_t group) { return waits[group]; });
    std::vector<std::string> parts;
    for (const std::size_t group : order) {
        if (samples > 0 && waits[group] >= kLeastShare * samples)
            parts.push_back(fmt::format("{} {:.0f}%",
                                        parts.empty() ? kWaitLabels[group] : lowercase(kWaitLabels[group]),
                                        100 * waits[group] / samples));
    }
    return joined(parts, ", ");
}

std::vector<SampledLine> sampleLines(const KernelProfile& profile, LinePlacing placing) {
    const Blame blame(profile);
    const bool shares = usesSharedMemory(blame);
    std::map<KernelPlace, SampledLine> byPlace;
    for (const auto& [offset, reasons] : profile.stalls) {
        const std::size_t index = offset / kInstructionBytes;
        const bool moves = placing == LinePlacing::InUsersCode && index < blame.sites.size();
        const KernelPlace& place = moves ? blame.sites[index].place : profile.ownerOf(offset).own;
        byPlace[place.line > 0 ? place : KernelPlace()].add(reasons, shares);
        if (const KernelPlace& shared = profile.ownerOf(offset).shared; !moves && shared.line > 0)
            byPlace[shared].add(reasons, shares);
    }
    std::vector<SampledLine> lines;
    lines.reserve(byPlace.size());
    for (auto& [place, line] : byPlace) {
        line.place = place;
        line.percent = 100 * line.samples / std::max(1.0, blame.samples);
        if (const auto text = profile.text.find(place); text != profile.text.end()) line.text = text->second;
        lines.push_back(std::move(line));
    }
    std::ranges::stable_sort(lines, std::greater(), &SampledLine::samples);
    return lines;
}

std::vector<SampledLine> sampleInstructions(const KernelProfile& profile) {
    const Blame blame(profile);
    const bool shares = usesSharedMemory(blame);
    std::vector<SampledLine> rows;
    rows.reserve(blame.sites.size());
    for (const Blame::Site& site : blame.sites) {
        const auto reasons = profile.stalls.find(rows.size() * kInstructionBytes);
        SampledLine& row = rows.emplace_back(SampledLine{site.place, std::string(site.instruction.mnemonic)});
        if (reasons != profile.stalls.end()) row.add(reasons->second, shares);
        row.percent = 100 * row.samples / std::max(1.0, blame.samples);
    }
    return rows;
}

std::vector<std::pair<std::string, std::string>> describeKernelLine(const KernelProfile& profile,
                                                                    const KernelPlace& place) {
    std::vector<std::pair<std::string, std::string>> facts;
    const std::vector<SampledLine> lines = sampleLines(profile, LinePlacing::InUsersCode);
    if (const auto line = std::ranges::find(lines, place, &SampledLine::place); line != lines.end())
        facts.emplace_back("Its samples",
                           fmt::format("{} of the kernel's. {}", formatPercent(line->percent), line->describeWaits()));
    const Blame blame(profile);
    if (std::string awaited = describeAwaited(blame, place); !awaited.empty())
        facts.emplace_back("Waits for", std::move(awaited));
    const auto sum = [&](double InstructionCounts::* count, double InstructionCounts::* present) {
        return blame.sum([&](const Blame::Site& site) {
            return site.place == place && site.counts.*present > 0 ? site.counts.*count : 0;
        });
    };
    const auto addRatio = [&](const char* name, double InstructionCounts::* real, double InstructionCounts::* ideal) {
        if (const double runs = sum(&InstructionCounts::warps, real); runs > 0)
            facts.emplace_back(
                name, fmt::format("{:.3g}, where {:.3g} would do", sum(real, real) / runs, sum(ideal, real) / runs));
    };
    addRatio("Sectors of global memory for each access", &InstructionCounts::sectors, &InstructionCounts::idealSectors);
    addRatio("Turns of shared memory for each access", &InstructionCounts::turns, &InstructionCounts::idealTurns);
    constexpr auto kThreads = &InstructionCounts::threads;
    if (const double runs = sum(&InstructionCounts::warps, kThreads); runs > 0)
        facts.emplace_back("Threads at work in a warp", fmt::format("{:.3g} of 32", sum(kThreads, kThreads) / runs));
    return facts;
}

std::string describeWaitsOf(const KernelProfile& profile) {
    const bool shares = usesSharedMemory(Blame(profile));
    SampledLine all;
    for (const auto& [offset, reasons] : profile.stalls) all.add(reasons, shares);
    return all.describeWaits();
}

std::vector<std::string> describeLaunchFacts(const LaunchFacts& launch) {
    std::vector<std::string> sentences;
    std::vector<std::string> rates;
    if (launch.memoryPercent) rates.push_back(formatPercent(*launch.memoryPercent) + " of the memory's peak");
    if (launch.computePercent >= 1)
        rates.push_back(formatPercent(launch.computePercent.value_or(0)) + " of the peak for arithmetic");
    if (!rates.empty()) sentences.push_back(fmt::format("It reaches {}.", joined(rates, " and ")));
    const std::optional<Occupancy> occupancy = occupancyOf(launch);
    if (!occupancy) return sentences;
    sentences.push_back(occupancy->remedy.empty()
                            ? fmt::format("Its occupancy can be {:.0f}%.", occupancy->percent)
                            : fmt::format("Its occupancy is at most {:.0f}%, limited by {}. {}", occupancy->percent,
                                          occupancy->limitName(), occupancy->remedy));
    if (occupancy->waves > 0)
        sentences.push_back(fmt::format("Its grid of {} fills the GPU {} times.", counted(launch.blocks, "block"),
                                        formatNumber(occupancy->waves)));
    return sentences;
}

} // namespace ks
