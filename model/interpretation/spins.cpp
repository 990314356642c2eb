#include "model/interpretation/spins.h"

#include "model/core/statistics.h"

#include <set>

namespace ks {
namespace {

/// Bounds each search backwards.
constexpr int kMostSearched = 64;

class PollingFinder {
public:
    PollingFinder(const Trace& trace, const Dependencies& dependencies, Flat<Spin>& spins)
        : m_trace(trace), m_dependencies(dependencies), m_spins(spins) {}

    void addThread(TrackId thread) {
        std::vector<EventId> polls;
        for (const EventId id : m_trace.tracks[thread].events) {
            const Role role = m_events.role[id];
            const bool isAside = role == Role::Python || (role == Role::Launch && m_events.kind[id] == Kind::Plain);
            if (m_events.kind[id] == Kind::Polls)
                polls.push_back(id);
            else if (!isAside)
                addRun(std::exchange(polls, {}));
        }
        addRun(polls);
    }

private:
    /// An allocator asks once and goes on. A wait asks until the work has ended, and no longer.
    void addRun(const std::vector<EventId>& polls) {
        constexpr std::size_t kFewestPolls = 3;
        if (polls.size() < kFewestPolls) return;
        const TimeRange range{m_events.startNs[polls.front()], m_events.endNs(polls.back())};
        const std::optional<std::uint32_t> call = callBefore(polls.front());
        const GpuIndex awaited = lastWorkIn(range);
        if (!call || awaited == kNoWork) return;
        const std::int64_t endedNs = m_events.endNs(m_trace.gpuEvents[awaited].event);
        if (endedNs + kClockSlackNs >= m_events.startNs[polls[polls.size() - kFewestPolls]])
            m_spins.push_back({.range = range, .call = *call, .awaited = awaited, .poll = polls.back()});
    }

    std::optional<std::uint32_t> callBefore(EventId poll) const {
        const Flat<HostCall>& calls = m_dependencies.calls;
        auto at = std::ranges::upper_bound(calls, m_events.startNs[poll], {},
                                           [&](const HostCall& call) { return m_events.startNs[call.event]; });
        for (int tried = 0; tried < kMostSearched && at != calls.begin(); ++tried) {
            if (m_events.track[(--at)->event] == m_events.track[poll]) return at - calls.begin();
        }
        return std::nullopt;
    }

    /// Of the work that was launched before `range`, the last to end within it.
    GpuIndex lastWorkIn(TimeRange range) const {
        auto at = std::ranges::upper_bound(m_trace.gpuEvents, range.endNs, {},
                                           [&](const GpuEvent& gpu) { return m_events.startNs[gpu.event]; });
        GpuIndex last = kNoWork;
        std::int64_t lastNs = range.beginNs;
        for (int tried = 0; tried < kMostSearched && at != m_trace.gpuEvents.begin(); ++tried) {
            const GpuEvent& gpu = *--at;
            const std::int64_t endNs = m_events.endNs(gpu.event);
            if (gpu.launch == kNoEvent || m_events.startNs[gpu.launch] > range.beginNs) continue;
            if (endNs <= lastNs || endNs > range.endNs + kClockSlackNs) continue;
            last = m_trace.indexOf(gpu);
            lastNs = endNs;
        }
        return last;
    }

    const Trace& m_trace;
    const EventColumns& m_events = m_trace.events;
    const Dependencies& m_dependencies;
    Flat<Spin>& m_spins;
};

/// The times at which the host falls silent at one place in the program, while the GPU has work.
struct Silences {
    std::vector<Spin> drained; ///< Those in which all that work ended.
    /// Of those. A lag is from the work's end to the host's next call. It may be negative: cut off at 0, lags that vary
    /// would look steady.
    std::vector<double> lengthsNs, lagsNs;
    std::size_t undrained = 0, afterCallback = 0;

    /// A host that waits goes on a steady time after the GPU. One that works takes a steady time of its own.
    bool areWaits() const {
        constexpr std::size_t kFewest = 3, kFewestBrief = 8;
        constexpr double kBriefNs = 100'000, kLongestLagNs = 1e6, kLagShare = 0.1, kLagShareAfterCallback = 0.25;
        if (drained.size() < std::max(kFewest, undrained)) return false;
        const double lengthNs = median(lengthsNs), lagNs = median(lagsNs);
        const double lengthSpreadNs = robustDeviation(lengthsNs), lagSpreadNs = robustDeviation(lagsNs);
        if (2 * lengthSpreadNs < lagSpreadNs) return false;
        const bool followsGpu = 4 * lagSpreadNs < lengthSpreadNs && 100 * lengthSpreadNs > lengthNs;
        if (lengthNs < kBriefNs) return followsGpu && drained.size() >= kFewestBrief;
        if (followsGpu) return true;
        // Where neither varies, the host's own work is unlikely to end so soon after the GPU's by chance.
        if (2 * afterCallback > drained.size()) return lagNs <= kLagShareAfterCallback * lengthNs;
        return lagNs <= std::min(kLongestLagNs, kLagShare * lengthNs);
    }
};

class SilenceFinder {
public:
    SilenceFinder(const Trace& trace, const Dependencies& dependencies)
        : m_trace(trace), m_dependencies(dependencies) {}

    void addCall(std::uint32_t index) {
        constexpr std::int64_t kShortestNs = 20'000;
        const HostCall& call = m_dependencies.calls[index];
        const TimeRange range = m_events.range(call.event);
        const StringId id = m_trace.tracks[m_events.track[call.event]].processId;
        if (m_process == nullptr || id != m_processId) m_process = &m_processes[m_processId = id];
        Process& process = *m_process;
        if (process.lastWork != kNoWork && range.beginNs - process.calledUntilNs > kShortestNs &&
            process.worksUntilNs - process.calledUntilNs > kShortestNs)
            addSilence(process, call.event);
        if (range.endNs >= process.calledUntilNs) {
            process.calledUntilNs = range.endNs;
            process.lastCall = index;
        }
        for (const GpuIndex work : m_dependencies.workOf(call)) {
            const std::int64_t endNs = m_events.endNs(m_trace.gpuEvents[work].event);
            if (endNs < process.worksUntilNs) continue;
            process.worksUntilNs = endNs;
            process.lastWork = work;
        }
    }

    void addWaitsTo(Flat<Spin>& spins) const {
        for (const auto& [place, silences] : m_byPlace) {
            if (silences.areWaits()) spins.insert(spins.end(), silences.drained.begin(), silences.drained.end());
        }
    }

private:
    struct Process {
        std::int64_t calledUntilNs = INT64_MIN, worksUntilNs = INT64_MIN;
        std::uint32_t lastCall = 0;
        GpuIndex lastWork = kNoWork;
    };

    void addSilence(const Process& process, EventId next) {
        Silences& silences = m_byPlace[{m_events.name[m_trace.gpuEvents[process.lastWork].event], m_events.name[next]}];
        const std::int64_t resumedNs = m_events.startNs[next];
        if (process.worksUntilNs > resumedNs + kClockSlackNs) {
            ++silences.undrained;
            return;
        }
        TimeRange silence{process.calledUntilNs, std::min(process.worksUntilNs, resumedNs)};
        const std::int64_t wholeNs = silence.lengthNs();
        const auto events = m_trace.tracks[m_events.track[m_dependencies.calls[process.lastCall].event]].events;
        auto at =
            std::ranges::lower_bound(events, silence.beginNs, {}, [&](EventId id) { return m_events.startNs[id]; });
        bool callsBack = false;
        for (int seen = 0; at != events.end() && m_events.startNs[*at] < silence.endNs; ++at) {
            if (++seen > kMostSearched) return;
            silence.beginNs = std::max(silence.beginNs, m_events.endNs(*at));
            callsBack = callsBack || m_events.kind[*at] == Kind::CallsBack;
        }
        if (2 * silence.lengthNs() < wholeNs) return;
        silences.drained.push_back({.range = silence, .call = process.lastCall, .awaited = process.lastWork});
        silences.lengthsNs.push_back(static_cast<double>(resumedNs - silence.beginNs));
        silences.lagsNs.push_back(static_cast<double>(resumedNs - process.worksUntilNs));
        silences.afterCallback += callsBack ? 1 : 0;
    }

    const Trace& m_trace;
    const EventColumns& m_events = m_trace.events;
    const Dependencies& m_dependencies;
    std::map<StringId, Process> m_processes;
    StringId m_processId = kEmptyString;
    Process* m_process = nullptr;
    std::map<std::pair<StringId, StringId>, Silences> m_byPlace; ///< By the last work, and the next call.
};

} // namespace

Flat<Spin> findSpins(const Trace& trace, const Dependencies& dependencies, const Progress& progress) {
    Flat<Spin> spins;
    std::set<TrackId> pollingThreads;
    for (const EventId id : trace.events.idsOf({Kind::Polls})) pollingThreads.insert(trace.events.track[id]);
    for (const TrackId thread : pollingThreads) {
        progress.checkCancel();
        PollingFinder(trace, dependencies, spins).addThread(thread);
    }
    SilenceFinder silences(trace, dependencies);
    for (std::uint32_t index = 0; index < dependencies.calls.size(); ++index) {
        progress.checkCancelAt(index);
        silences.addCall(index);
    }
    silences.addWaitsTo(spins);
    std::ranges::stable_sort(spins, {}, &Spin::call);
    spins.erase(std::ranges::unique(spins, {}, &Spin::call).begin(), spins.end());
    return spins;
}

} // namespace ks
