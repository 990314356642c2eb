#include "model/interpretation/steps/launch_sequence.h"

#include "model/trace/time_ranges.h"

#include <algorithm>
#include <map>
#include <set>
#include <unordered_map>

namespace ks {
namespace {

class LaunchReader {
public:
    /// `gpuNsBefore` gets the running total of the launches' time.
    LaunchReader(const StepEvidence& evidence, std::vector<double>& gpuNsBefore)
        : m_evidence(evidence), m_trace(evidence.trace), m_gpuNsBefore(gpuNsBefore), m_ofName(m_trace.strings.size()) {}

    std::vector<HostLaunch> fromCalls() {
        const Dependencies& dependencies = m_evidence.dependencies;
        const auto processOf = [&](const HostCall& call) {
            return m_trace.tracks[m_trace.events.track[call.event]].processId;
        };
        std::map<StringId, std::size_t> counts;
        for (const HostCall& call : dependencies.calls) counts[processOf(call)] += call.workCount;
        const StringId busiest =
            std::ranges::max_element(counts, {}, [](const auto& entry) { return entry.second; })->first;
        std::vector<HostLaunch> launches;
        launches.reserve(dependencies.calls.size());
        m_gpuNsBefore.reserve(dependencies.calls.size() + 1);
        const std::vector<TimeRange> compiling = timesOfKind(m_trace, Kind::Compiles);
        for (const HostCall& call : dependencies.calls) {
            m_evidence.progress.checkCancel();
            if (processOf(call) != busiest) continue;
            if (holdsTime(compiling, m_trace.events.startNs[call.event])) {
                if (!launches.empty()) launches.back().endsPreparation = true;
                continue;
            }
            if (call.workCount > 0) launches.push_back(launchOf(dependencies.workOf(call), call.event));
            if (!launches.empty()) follow(launches.back(), call);
        }
        return launches;
    }

    std::vector<HostLaunch> fromGpuEvents() {
        std::vector<std::size_t> counts(m_trace.devices.size());
        for (const GpuEvent& gpu : m_trace.gpuEvents) ++counts[gpu.device];
        const auto busiest = std::ranges::max_element(counts) - counts.begin();
        std::vector<HostLaunch> launches;
        launches.reserve(m_trace.gpuEvents.size());
        m_gpuNsBefore.reserve(m_trace.gpuEvents.size() + 1);
        for (const GpuEvent& gpu : m_trace.gpuEvents) {
            m_evidence.progress.checkCancel();
            if (gpu.device != busiest || !m_trace.isPlaced(gpu.event)) continue;
            const auto index = static_cast<GpuIndex>(m_trace.indexOf(gpu));
            launches.push_back(launchOf({&index, 1}, gpu.event));
            launches.back().endNs = m_trace.events.startNs[gpu.event];
            if (gpu.route == CopyRoute::ToHost) launches.back().wait = Wait::ForStream;
        }
        return launches;
    }

    std::size_t symbols() const { return m_symbols.size() + 1; }

private:
    /// A second wait after a longer pause is no part of the pass, as a profiler's own last one is not.
    static constexpr std::int64_t kLongestPauseNs = 100'000;

    static void addWait(HostLaunch& last, Wait wait, TimeRange range) {
        if (last.wait == Wait::None || range.beginNs - last.endNs < kLongestPauseNs)
            last.endNs = std::max(last.endNs, range.endNs);
        last.wait = std::max(last.wait, wait);
    }

    /// `call` is the launch's own, or one that comes before the next.
    void follow(HostLaunch& last, const HostCall& call) const {
        const Kind kind = m_trace.events.kind[call.event];
        if (kind == Kind::WaitsForDevice)
            addWait(last, Wait::ForDevice, m_trace.events.range(call.event));
        else if (kind == Kind::Waits || call.blocks == HostCall::Blocks::InCopy)
            addWait(last, Wait::ForStream, m_trace.events.range(call.event));
        if (const Spin* spin = m_evidence.dependencies.spinAfter(call)) addWait(last, Wait::ForStream, spin->range);
        if (kind == Kind::EndsCapture || kind == Kind::LoadsCode) last.endsPreparation = true;
    }

    std::uint32_t symbolOf(std::uint64_t family, std::uint64_t key) {
        return m_symbols.try_emplace(key * 0x9E3779B97F4A7C15U + family, m_symbols.size() + 1).first->second;
    }

    /// What a kernel's name and category say, which is the same for all its launches.
    const HostLaunch& traitsOf(GpuIndex index) {
        const GpuEvent& gpu = m_trace.gpuEvents[index];
        std::uint32_t& slot = m_ofName[m_trace.events.name[gpu.event]];
        if (slot != 0) return m_traits[slot - 1];
        const CategoryId id = m_evidence.classification.ofGpuEvent[index];
        const Category& category = m_evidence.classification.categories[id];
        const KernelTraits& traits = m_evidence.classification.traitsOfName[m_trace.events.name[gpu.event]];
        const std::uint32_t own = symbolOf(0, m_trace.events.name[gpu.event]);
        m_traits.push_back({.name = own,
                            .family = category.computes ? symbolOf(1, id) : own,
                            .products = category.computes ? 1U : 0U,
                            .uploads = gpu.route == CopyRoute::ToDevice,
                            .downloads = gpu.route == CopyRoute::ToHost,
                            .optimises = category.name == "optimizer" || category.name == "triton_foreach",
                            .isBackward = traits.isBackward,
                            .attends = category.name == "attention" || traits.isSoftmax,
                            .reduces = category.name.ends_with("reduction"),
                            .hasKernel = m_trace.events.role[gpu.event] == Role::Kernel,
                            .isOpaque = category.name == "graph"});
        slot = m_traits.size();
        return m_traits.back();
    }

    HostLaunch launchOf(std::span<const GpuIndex> work, EventId event) {
        HostLaunch launch = traitsOf(work.front());
        launch.products = 0;
        std::uint64_t signature = 0;
        double gpuNs = 0;
        for (const GpuIndex index : work) {
            const GpuEvent& gpu = m_trace.gpuEvents[index];
            const HostLaunch& traits = traitsOf(index);
            launch.products += traits.products;
            launch.optimises = launch.optimises || traits.optimises;
            launch.isBackward = launch.isBackward || traits.isBackward;
            launch.attends = launch.attends || traits.attends;
            launch.hasKernel = launch.hasKernel || traits.hasKernel;
            launch.hasGrid = launch.hasGrid || gpu.geometry != 0;
            gpuNs += static_cast<double>(m_trace.events.durationNs[gpu.event]);
            const std::uint64_t launcher = gpu.launcher != kNoEvent ? m_trace.events.name[gpu.launcher] : 0;
            signature += (traits.name * 0x9E3779B1ULL + gpu.geometry) * 0xC2B2AE3D27D4EB4FULL ^ launcher << 20;
        }
        launch.exact = symbolOf(2, signature);
        launch.kernels = work.size();
        launch.event = event;
        launch.endNs = m_trace.events.endNs(event);
        m_gpuNsBefore.push_back(m_gpuNsBefore.back() + gpuNs);
        launch.isGraph = m_trace.events.kind[event] == Kind::LaunchesGraph;
        if (launch.isGraph) {
            launch.name = symbolOf(3, work.size());
            launch.family = symbolOf(4, 0);
            launch.uploads = false;
        }
        return launch;
    }

    const StepEvidence& m_evidence;
    const Trace& m_trace;
    std::vector<double>& m_gpuNsBefore;

    std::vector<std::uint32_t> m_ofName; ///< One more than the index into m_traits.
    std::vector<HostLaunch> m_traits;
    std::unordered_map<std::uint64_t, std::uint32_t> m_symbols;
};

} // namespace

LaunchSequence::LaunchSequence(const StepEvidence& evidence) : m_trace(evidence.trace) {
    LaunchReader reader(evidence, m_gpuNsBefore);
    m_launches = evidence.dependencies.work.empty() ? reader.fromGpuEvents() : reader.fromCalls();
    m_counts.resize(reader.symbols());
    m_kernelsBefore.reserve(m_launches.size() + 1);
    for (const HostLaunch& launch : m_launches) m_kernelsBefore.push_back(m_kernelsBefore.back() + launch.kernels);
}

HostLaunch LaunchSequence::totalOf(const Pass& pass) const {
    HostLaunch total;
    for (const HostLaunch& launch : std::span(m_launches).subspan(pass.begin, pass.size())) {
        total.kernels += launch.kernels;
        total.products += launch.products;
        if (!launch.uploads) total.wait = std::max(total.wait, launch.wait);
        total.isGraph = total.isGraph || launch.isGraph;
        total.uploads = total.uploads || launch.uploads;
        total.downloads = total.downloads || launch.downloads;
        total.hasKernel = total.hasKernel || launch.hasKernel;
        total.endsPreparation = total.endsPreparation || launch.endsPreparation;
        total.optimises = total.optimises || launch.optimises;
        total.isBackward = total.isBackward || launch.isBackward;
        total.attends = total.attends || launch.attends;
        total.hasGrid = total.hasGrid || launch.hasGrid;
        total.isOpaque = total.isOpaque || launch.isOpaque;
    }
    return total;
}

double LaunchSequence::shareOf(double kernels, double gpuNs, const Pass& whole) const {
    return std::max(kernels / std::max(1.0, kernelsIn(whole)), gpuNs / std::max(1.0, gpuNsIn(whole)));
}

double LaunchSequence::wallNsOf(const Pass& pass) const {
    if (pass.size() == 0) return 0;
    const std::int64_t hostNs = m_launches[pass.end - 1].endNs - m_trace.events.startNs[m_launches[pass.begin].event];
    return std::max(static_cast<double>(hostNs), gpuNsIn(pass));
}

std::size_t LaunchSequence::firstFrom(std::int64_t timeNs) const {
    const auto startOf = [&](const HostLaunch& launch) { return m_trace.events.startNs[launch.event]; };
    return std::ranges::lower_bound(m_launches, timeNs, {}, startOf) - m_launches.begin();
}

std::vector<Wait> LaunchSequence::singleWaitsOf(const Pass& pass) const {
    // By its kind and the families round it, as if the pass ran in a circle.
    std::map<std::array<std::uint32_t, 4>, std::vector<std::size_t>> byPlace;
    for (std::size_t i = pass.begin; i < pass.end; ++i) {
        if (m_launches[i].wait == Wait::None || m_launches[i].uploads) continue;
        const HostLaunch& before = m_launches[i > pass.begin ? i - 1 : pass.end - 1];
        const HostLaunch& after = m_launches[i + 1 < pass.end ? i + 1 : pass.begin];
        byPlace[{static_cast<std::uint32_t>(m_launches[i].wait), before.family, m_launches[i].family, after.family}]
            .push_back(i);
    }
    std::vector<Wait> waits(pass.size());
    for (const auto& [place, launches] : byPlace) {
        if (launches.size() == 1) waits[launches.front() - pass.begin] = m_launches[launches.front()].wait;
    }
    return waits;
}

Wait LaunchSequence::closingWaitOf(const Pass& pass) const {
    const std::vector<Wait> waits = singleWaitsOf(pass);
    return std::ranges::max(std::span(waits).subspan(3 * waits.size() / 4));
}

double LaunchSequence::likeness(const Pass& first, const Pass& second, std::uint32_t HostLaunch::* symbol) const {
    double shared = 0;
    for (std::size_t i = first.begin; i < first.end; ++i) m_counts[m_launches[i].*symbol] += m_launches[i].kernels;
    for (std::size_t i = second.begin; i < second.end; ++i) {
        std::uint32_t& count = m_counts[m_launches[i].*symbol];
        const std::uint32_t matched = std::min(count, m_launches[i].kernels);
        count -= matched;
        shared += matched;
    }
    for (std::size_t i = first.begin; i < first.end; ++i) m_counts[m_launches[i].*symbol] = 0;
    return shared / std::max({kernelsIn(first), kernelsIn(second), 1.0});
}

double LaunchSequence::workSharedWith(const Pass& pass, const Pass& other) const {
    double sharedNs = 0;
    for (std::size_t i = other.begin; i < other.end; ++i) m_counts[m_launches[i].family] = 1;
    for (std::size_t i = pass.begin; i < pass.end; ++i)
        sharedNs += m_counts[m_launches[i].family] * gpuNsIn({i, i + 1});
    for (std::size_t i = other.begin; i < other.end; ++i) m_counts[m_launches[i].family] = 0;
    return gpuNsIn(pass) > 0 ? sharedNs / gpuNsIn(pass) : 1;
}

bool LaunchSequence::hasLayers(const Pass& pass) const {
    constexpr std::size_t kShortestLayer = 4, kMostTried = 64;
    constexpr double kLeastShare = 0.6;
    // A compiler fuses each layer a little differently, but most kernels still run once in each.
    constexpr std::size_t kFewestLayers = 3;
    std::unordered_map<std::uint32_t, std::size_t> launchesByName, namesByLaunches;
    for (std::size_t i = pass.begin; i < pass.end; ++i) ++launchesByName[m_launches[i].name];
    for (const auto& entry : launchesByName) ++namesByLaunches[entry.second];
    for (const auto& [layers, names] : namesByLaunches) {
        if (layers >= kFewestLayers && names >= kShortestLayer &&
            static_cast<double>(layers * names) >= kLeastShare * static_cast<double>(pass.size()))
            return true;
    }
    std::unordered_map<std::uint32_t, std::size_t> firstAt;
    std::set<std::size_t> periods;
    for (std::size_t i = pass.begin; i < pass.end && periods.size() < kMostTried; ++i) {
        const auto [entry, isNew] = firstAt.try_emplace(m_launches[i].name, i);
        if (!isNew && i - entry->second >= kShortestLayer) periods.insert(i - entry->second);
    }
    return std::ranges::any_of(periods, [&](std::size_t period) {
        std::size_t run = 0, longest = 0;
        for (std::size_t i = pass.begin; i + period < pass.end; ++i)
            longest = std::max(longest, run = m_launches[i].family == m_launches[i + period].family ? run + 1 : 0);
        return longest >= period &&
               static_cast<double>(longest + period) >= kLeastShare * static_cast<double>(pass.size());
    });
}

} // namespace ks
