#include "model/analysis/inside/kernel_inside.h"

#include "model/core/statistics.h"
#include "model/core/text/text.h"
#include "model/trace/profile_rows.h"

#include <cmath>

namespace ks {
namespace {

/// The launches of one kernel on one geometry.
struct LaunchTally {
    const GpuEvent* example = nullptr;
    double ns = 0;
    double ratedNs = 0, memoryNs = 0, computeNs = 0; ///< Of those whose rate is known.
    bool hasMemory = false, hasCompute = false;

    void add(const Interpretation& meaning, const GpuEvent& gpu) {
        const LaunchRate rate = meaning.rateOf(gpu);
        example = &gpu;
        ns += static_cast<double>(meaning.trace().events.durationNs[gpu.event]);
        if (!rate.memoryNs && !rate.computeNs) return;
        ratedNs += rate.workingNs;
        memoryNs += rate.memoryNs.value_or(0);
        // With no FLOP count, the rate is that of issuing, which says nothing of whether the instructions are needed.
        const bool computes = rate.computeNs && (rate.flops || !rate.isWasteful);
        computeNs += computes ? rate.computeNs.value_or(0) : 0;
        hasMemory = hasMemory || rate.memoryNs;
        hasCompute = hasCompute || computes;
    }
};
using LaunchTallies = std::map<std::uint32_t, LaunchTally>; ///< By geometry.

/// Of the geometry that takes most time.
LaunchFacts factsOf(const Interpretation& meaning, const LaunchTallies& tallies) {
    if (tallies.empty()) return {};
    const Trace& trace = meaning.trace();
    const LaunchTally& tally =
        std::ranges::max_element(tallies, {}, [](const auto& entry) { return entry.second.ns; })->second;
    const Hardware& hardware = trace.devices[tally.example->device].hardware;
    LaunchFacts facts = launchFactsOf(trace.geometries[tally.example->geometry]);
    if (trace.vendor == Vendor::Nvidia) {
        facts.capability =
            static_cast<int>(std::lround(10 * std::clamp(parseNumber(hardware.compute).value_or(0), 0.0, 99.0)));
        facts.multiprocessors = hardware.multiprocessors;
    }
    facts.peakGbps = meaning.basis().peaks[tally.example->device].gbps.value_or(0);
    if (tally.hasMemory) facts.memoryPercent = 100 * tally.memoryNs / std::max(1.0, tally.ratedNs);
    if (tally.hasCompute) facts.computePercent = 100 * tally.computeNs / std::max(1.0, tally.ratedNs);
    return facts;
}

KernelInsides findInsides(const Interpretation& meaning) {
    const Trace& trace = meaning.trace();
    const std::vector<KernelProfile> own = profilesIn(trace);
    std::map<std::string_view, const KernelProfile*> byName;
    for (const KernelProfile& profile : own) byName[profile.name] = &profile;
    for (const auto& report : meaning.assumptions().attachments.counters) {
        for (const KernelProfile& profile : report->profiles) byName[profile.name] = &profile;
    }
    KernelInsides insides;
    if (byName.empty()) return insides;
    std::map<StringId, LaunchTallies> launches;
    for (const GpuEvent& gpu : trace.gpuEvents) {
        const StringId name = trace.events.name[gpu.event];
        if (launches.contains(name) || byName.contains(trace.strings[name]))
            launches[name][gpu.geometry].add(meaning, gpu);
    }
    for (const auto& [name, tallies] : launches) {
        KernelProfile profile = *byName.at(trace.strings[name]);
        if (profile.launch.blocks == 0) profile.launch = factsOf(meaning, tallies);
        insides[name] = std::make_shared<const KernelInside>(std::move(profile));
    }
    return insides;
}

} // namespace

std::shared_ptr<const KernelInsides> kernelInsidesOf(const Interpretation& meaning) {
    return meaning.remembered("insides of kernels", [&] { return findInsides(meaning); });
}

std::shared_ptr<const KernelInside> insideOf(const Interpretation& meaning, StringId name) {
    if (const auto insides = kernelInsidesOf(meaning); insides->contains(name)) return insides->at(name);
    const Trace& trace = meaning.trace();
    LaunchTallies tallies;
    for (const GpuEvent& gpu : trace.gpuEvents) {
        if (trace.events.name[gpu.event] == name) tallies[gpu.geometry].add(meaning, gpu);
    }
    return std::make_shared<const KernelInside>(
        KernelProfile{.name = std::string(trace.strings[name]), .launch = factsOf(meaning, tallies)});
}

std::vector<SampledConfig> sampledConfigsOf(const Case& benchCase) {
    std::vector<SampledConfig> sampled;
    for (const Config& config : benchCase.configs) {
        if (config.profiles.empty() || config.samplesUs.empty()) continue;
        sampled.push_back({&config, &*std::ranges::max_element(config.profiles, {}, &KernelProfile::sampleCount),
                           1e3 * median(config.samplesUs)});
    }
    std::ranges::stable_sort(sampled, {}, &SampledConfig::ns);
    return sampled;
}

} // namespace ks
