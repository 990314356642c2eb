#include "model/interpretation/dependencies.h"

#include "model/core/block_sort.h"
#include "model/core/nearby_search.h"
#include "model/core/parallel.h"
#include "model/interpretation/spins.h"
#include "model/interpretation/stated_waits.h"

#include <algorithm>
#include <numeric>
#include <unordered_map>

namespace ks {
namespace {

/// Drivers hold about a thousand launches; a slow call with far fewer waiting has another cause.
constexpr std::size_t kFewestInFullQueue = 128;
/// Keeps each search for what was awaited constant in cost.
constexpr int kMostLookedAt = 16;

bool ordersWork(Kind kind) {
    return waitsForDevice(kind) || kind == Kind::BeginsCapture || kind == Kind::EndsCapture ||
           kind == Kind::RecordsEvent || kind == Kind::MakesStreamWait || kind == Kind::LoadsCode;
}

void listCalls(const Trace& trace, Dependencies& result, const Progress& progress) {
    const EventColumns& events = trace.events;
    std::vector<std::uint32_t> slots(events.size());
    for (const GpuEvent& gpu : trace.gpuEvents) {
        if (gpu.launch != kNoEvent && trace.isPlaced(gpu.event)) ++slots[gpu.launch];
    }
    result.calls.reserve(std::ranges::count(events.role, Role::Launch));
    for (EventId id = 0; id < events.size(); ++id) {
        progress.checkCancelAt(id);
        const bool repeatsParent = ordersWork(events.kind[id]) && trace.parents[id] != kNoEvent &&
                                   events.role[trace.parents[id]] == Role::Launch;
        if (slots[id] > 0 || (ordersWork(events.kind[id]) && !repeatsParent && trace.isPlaced(id)))
            result.calls.push_back(HostCall{.event = id, .workCount = slots[id]});
    }
    const auto isEarlier = [&](const HostCall& a, const HostCall& b) {
        return std::pair(events.startNs[a.event], a.event) < std::pair(events.startNs[b.event], b.event);
    };
    if (!std::ranges::is_sorted(result.calls, isEarlier)) blockSort(result.calls, isEarlier, progress);
    std::uint32_t total = 0;
    for (HostCall& call : result.calls)
        slots[call.event] = call.firstWork = std::exchange(total, total + call.workCount);
    result.work.resize(total);
    for (const GpuEvent& gpu : trace.gpuEvents) {
        if (gpu.launch != kNoEvent && trace.isPlaced(gpu.event)) result.work[slots[gpu.launch]++] = trace.indexOf(gpu);
    }
}

void orderStreams(const Trace& trace, Dependencies& result) {
    std::vector<GpuIndex> last(trace.tracks.size(), kNoWork);
    result.previous.reserve(trace.gpuEvents.size());
    for (const GpuEvent& gpu : trace.gpuEvents)
        result.previous.push_back(std::exchange(last[trace.events.track[gpu.event]], trace.indexOf(gpu)));
    for (const GpuEvent& gpu : trace.gpuEvents) {
        const TimeRange range = trace.events.range(gpu.event);
        const GpuIndex previous = result.previous[trace.indexOf(gpu)];
        if (previous != kNoWork && trace.events.endNs(trace.gpuEvents[previous].event) > range.endNs + kFarOverrunNs &&
            trace.gpuEvents[previous].launch != gpu.launch)
            result.earlierEndsNs[previous] = range.beginNs;
    }
    std::vector<EventId> earliest(trace.devices.size(), kNoEvent);
    result.queuedSince.resize(trace.gpuEvents.size());
    for (std::size_t i = trace.gpuEvents.size(); i-- > 0;) {
        const GpuEvent& gpu = trace.gpuEvents[i];
        const EventId own = gpu.launch != kNoEvent ? gpu.launch : gpu.event;
        EventId& since = earliest[gpu.device];
        if (since == kNoEvent || trace.events.startNs[own] < trace.events.startNs[since]) since = own;
        result.queuedSince[i] = since;
    }
}

/// A context made on the wrong device leaves a few short events there.
std::vector<bool> findWorkingDevices(const Trace& trace) {
    constexpr double kStrayTime = 0.02, kStrayCount = 0.1;
    std::vector<double> timesNs(trace.devices.size()), counts(trace.devices.size());
    for (const GpuEvent& gpu : trace.gpuEvents) {
        timesNs[gpu.device] += static_cast<double>(trace.events.durationNs[gpu.event]);
        ++counts[gpu.device];
    }
    const std::size_t busiest = std::ranges::max_element(timesNs) - timesNs.begin();
    std::vector<bool> isWorking(trace.devices.size());
    for (std::size_t device = 0; device < isWorking.size(); ++device)
        isWorking[device] = timesNs[device] >= kStrayTime * timesNs[busiest] ||
                            counts[device] > std::max(2.0, kStrayCount * counts[busiest]);
    return isWorking;
}

/// Follows the calls in order. Where the trace does not say what a wait was for, that is taken from what had been
/// launched, and from what ended just before the waiter went on.
class WaitFinder {
public:
    WaitFinder(const Trace& trace, Dependencies& result, const Progress& progress)
        : m_trace(trace), m_result(result), m_byEnd(trace.gpuEvents.size()), m_isLaunched(trace.gpuEvents.size()) {
        m_endsNs.reserve(trace.gpuEvents.size());
        for (const GpuEvent& gpu : trace.gpuEvents) m_endsNs.push_back(result.rangeOf(trace, gpu).endNs);
        std::iota(m_byEnd.begin(), m_byEnd.end(), 0);

        if (!std::ranges::is_sorted(m_endsNs))
            blockSort(
                m_byEnd, [&](GpuIndex a, GpuIndex b) { return std::pair(m_endsNs[a], a) < std::pair(m_endsNs[b], b); },
                progress);
        for (const GpuEvent& gpu : trace.gpuEvents) m_isLaunched[trace.indexOf(gpu)] = gpu.launch == kNoEvent;
    }

    void add(std::uint32_t index) {
        const HostCall& call = m_result.calls[index];
        const Kind kind = m_trace.events.kind[call.event];
        Process& process = m_processes[m_trace.tracks[m_trace.events.track[call.event]].processId];
        if (kind == Kind::RecordsEvent) {
            process.recorded = process.latest;
            m_stated.recordEvent(call.event);
        }
        if (kind == Kind::MakesStreamWait && !m_stated.makeStreamWait(call.event)) ++process.pendingWaits;
        if (call.workCount > 0)
            addWork(index, process);
        else if (waitsForDevice(kind))
            addWait(index, process);
    }

    /// Not written into the calls at once, since another thread reads those meanwhile.
    std::vector<std::pair<std::uint32_t, HostCall::Blocks>> blocking;

private:
    struct Process {
        std::vector<GpuIndex> latest;   ///< The last work of its most recently used streams, the latest first.
        std::vector<GpuIndex> recorded; ///< That, when an event was last recorded.
        std::unordered_map<std::uint64_t, GpuIndex> awaited; ///< By the pair of streams.
        int pendingWaits = 0;
    };

    TrackId streamOf(GpuIndex work) const { return m_trace.events.track[m_trace.gpuEvents[work].event]; }
    std::int64_t startOf(GpuIndex work) const { return m_trace.events.startNs[m_trace.gpuEvents[work].event]; }

    std::size_t countEndedBy(std::int64_t timeNs) const {
        return m_search(m_byEnd, [&](GpuIndex work) { return m_endsNs[work] <= timeNs; });
    }

    /// Of the work launched so far, and not on the stream `except`.
    GpuIndex lastEndedBy(std::int64_t timeNs, TrackId except = UINT32_MAX) const {
        std::size_t at = countEndedBy(timeNs);
        for (int tried = 0; tried < kMostLookedAt && at > 0; ++tried) {
            const GpuIndex work = m_byEnd[--at];
            if (m_isLaunched[work] && streamOf(work) != except) return work;
        }
        return kNoWork;
    }

    void addWork(std::uint32_t index, Process& process) {
        const HostCall& call = m_result.calls[index];
        const TimeRange range = m_trace.events.range(call.event);
        const GpuIndex first = m_result.work[call.firstWork];
        const GpuEvent& gpu = m_trace.gpuEvents[first];
        const bool isCopy = call.workCount == 1 && m_trace.events.role[gpu.event] == Role::Memcpy;
        const bool mustWait = gpu.isPageable || m_trace.events.kind[call.event] == Kind::CopiesAndWaits;
        if (isCopy && mustWait &&
            startOf(first) <= range.endNs + (gpu.route == CopyRoute::ToHost ? kClockSlackNs : 0)) {
            blocking.emplace_back(index, HostCall::Blocks::InCopy);
            m_result.hostWaits.push_back({index, first});
        } else if (range.lengthNs() > kLongestLaunchNs) {
            noteFullQueue(index, range);
        }
        if (process.pendingWaits > 0) linkRecordedWaits(first, process);
        for (const GpuIndex work : m_result.workOf(call)) {
            const std::vector<GpuIndex> stated = m_stated.launch(call.event, work);
            for (const GpuIndex other : stated) {
                if (m_endsNs[other] <= startOf(work) + kClockSlackNs) m_result.streamWaits.push_back({work, other});
            }
            if (stated.empty()) linkLateStart(work, range.endNs);
            m_isLaunched[work] = true;
            ++m_launched;
            if (!process.latest.empty() && streamOf(process.latest.front()) == streamOf(work)) {
                process.latest.front() = work;
                continue;
            }
            std::erase_if(process.latest, [&](GpuIndex other) { return streamOf(other) == streamOf(work); });
            process.latest.insert(process.latest.begin(), work);
            process.latest.resize(std::min<std::size_t>(process.latest.size(), 4 * kMostLookedAt));
        }
    }

    void noteFullQueue(std::uint32_t index, TimeRange call) {
        const std::size_t ended = countEndedBy(call.endNs);
        const GpuIndex freed = lastEndedBy(call.endNs);
        if (m_launched < ended + kFewestInFullQueue || freed == kNoWork ||
            m_endsNs[freed] < std::max(call.beginNs, call.endNs - kLongestLaunchNs))
            return;
        // A graph's launch takes long of itself, and is held up only while an earlier one still runs.
        if (m_result.calls[index].workCount > 1 &&
            call.lengthNs() < 5'000 * static_cast<std::int64_t>(m_result.calls[index].workCount) + kLongestLaunchNs)
            return;
        blocking.emplace_back(index, HostCall::Blocks::OnFullQueue);
        m_result.hostWaits.push_back({index, freed});
    }

    /// The next launch after a stream was told to wait is taken to be on that stream.
    void linkRecordedWaits(GpuIndex waiter, Process& process) {
        const int pending = process.pendingWaits;
        for (const GpuIndex other : process.recorded) {
            if (process.pendingWaits == 0) break;
            if (streamOf(other) == streamOf(waiter) || m_endsNs[other] > startOf(waiter)) continue;
            const auto [entry, isNew] =
                process.awaited.try_emplace(std::uint64_t{streamOf(waiter)} << 32 | streamOf(other), other);
            if (!isNew && std::exchange(entry->second, other) == other) continue;
            m_result.streamWaits.push_back({waiter, other});
            --process.pendingWaits;
        }
        process.pendingWaits = std::min(process.pendingWaits, pending - 1);
    }

    void linkLateStart(GpuIndex work, std::int64_t calledNs) {
        constexpr std::int64_t kUsualGapNs = 8'000;
        const GpuIndex previous = m_result.previous[work];
        const std::int64_t readyNs = previous != kNoWork ? std::max(calledNs, m_endsNs[previous]) : calledNs;
        if (startOf(work) - readyNs <= kUsualGapNs) return;
        const GpuIndex other = lastEndedBy(startOf(work), streamOf(work));
        if (other != kNoWork && m_endsNs[other] > readyNs && startOf(work) - m_endsNs[other] <= 2 * kLongestLaunchNs)
            m_result.streamWaits.push_back({work, other});
    }

    void addWait(std::uint32_t index, const Process& process) {
        const HostCall& call = m_result.calls[index];
        const std::int64_t returnedNs = m_trace.events.endNs(call.event);
        blocking.emplace_back(index, HostCall::Blocks::InWait);
        const auto hasEnded = [&](GpuIndex work) { return m_endsNs[work] <= returnedNs + kClockSlackNs; };
        if (m_trace.events.kind[call.event] != Kind::Waits) {
            for (const GpuIndex work : process.latest) {
                if (hasEnded(work)) m_result.hostWaits.push_back({index, work});
            }
            return;
        }
        if (const std::vector<GpuIndex> stated = m_stated.awaitedBy(call.event); !stated.empty()) {
            for (const GpuIndex work : stated) {
                if (hasEnded(work)) m_result.hostWaits.push_back({index, work});
            }
            return;
        }
        const GpuIndex latest =
            !process.latest.empty() && hasEnded(process.latest.front()) ? process.latest.front() : kNoWork;
        const GpuIndex ended = lastEndedBy(returnedNs);
        const bool wasWaiting = ended != kNoWork && m_endsNs[ended] >= std::max(m_trace.events.startNs[call.event],
                                                                                returnedNs - 2 * kLongestLaunchNs);
        if (latest != kNoWork) m_result.hostWaits.push_back({index, latest});
        if (ended != kNoWork &&
            (latest == kNoWork || (wasWaiting && m_endsNs[ended] > m_endsNs[latest] + kClockSlackNs)))
            m_result.hostWaits.push_back({index, ended});
    }

    const Trace& m_trace;
    Dependencies& m_result;
    StatedWaits m_stated{m_trace};
    std::vector<GpuIndex> m_byEnd;
    std::vector<std::int64_t> m_endsNs;
    std::vector<bool> m_isLaunched;
    std::size_t m_launched = 0;
    mutable NearbySearch m_search;
    std::unordered_map<StringId, Process> m_processes;
};

} // namespace

std::span<const Dependencies::Link> Dependencies::linksOf(const Flat<Link>& links, std::uint32_t waiter) {
    const auto found = std::ranges::equal_range(links, waiter, {}, &Link::waiter);
    return {found.begin(), found.end()};
}

TimeRange Dependencies::workingRangeOf(const Trace& trace, const GpuEvent& gpu) const {
    TimeRange range = rangeOf(trace, gpu);
    const GpuIndex before = previous[trace.indexOf(gpu)];
    if (before == kNoWork || trace.vendor == Vendor::Amd || trace.vendor == Vendor::Huawei) return range;
    const std::int64_t freeNs = trace.events.endNs(trace.gpuEvents[before].event);
    if (freeNs > range.beginNs && freeNs < range.endNs) range.beginNs = freeNs;
    return range;
}

const Spin* Dependencies::spinAfter(const HostCall& call) const {
    const auto index = static_cast<std::uint32_t>(&call - calls.data());
    const auto found = std::ranges::lower_bound(spins, index, {}, &Spin::call);
    return found != spins.end() && found->call == index ? &*found : nullptr;
}

Dependencies findDependencies(const Trace& trace, const Progress& progress) {
    Dependencies result{.isWorking = findWorkingDevices(trace)};
    sideBySide([&] { listCalls(trace, result, progress); }, [&] { orderStreams(trace, result); });
    std::vector<std::pair<std::uint32_t, HostCall::Blocks>> blocking;
    const auto findWaits = [&] {
        WaitFinder finder(trace, result, progress);
        for (std::uint32_t index = 0; index < result.calls.size(); ++index) {
            progress.checkCancelAt(index);
            finder.add(index);
        }
        blocking = std::move(finder.blocking);
        std::ranges::stable_sort(result.streamWaits, {}, &Dependencies::Link::waiter);
    };
    sideBySide(findWaits, [&] { result.spins = findSpins(trace, result, progress); });
    for (const auto& [index, blocks] : blocking) result.calls[index].blocks = blocks;
    return result;
}

} // namespace ks
