// How a watch saves a moment, and says what it was.

#include "model/core/system/subprocess.h"
#include "model/core/text/json.h"
#include "model/core/text/text.h"
#include "model/io/loading.h"
#include "profiler/record/part_format.h"
#include "profiler/watch/explanation.h"
#include "profiler/watch/watcher.h"

#include <sys/wait.h>

#include <algorithm>
#include <csignal>
#include <fstream>

namespace ks {
namespace {

/// A collection, or a lack of cores, strikes whichever line is running, so those are alike on any line.
std::string keyOf(const WatchEvent& event) {
    const bool isOfAnyLine = event.kind == "garbage_collection" || event.kind == "no_core";
    return isOfAnyLine ? event.kind : fmt::format("{} {}:{}", event.kind, event.file, event.line);
}

/// Only a loop that does not train can be a server. One that sleeps for the first time in many steps is not.
bool waitsForRequests(const WatchedProcess& process, const HostDoing& doing, std::int64_t step) {
    constexpr std::int64_t kMostStepsBetweenWaits = 1000;
    const std::optional<StepMarker>& marker = process.stream.cutter.marker();
    if ((marker && marker->trains) || doing.isWaitingForGpu) return false;
    if (doing.activity == HostActivity::MovingData) return true;
    const bool sleeps = !doing.isKnown || doing.activity == HostActivity::Sleeping;
    return sleeps && step - process.stepOfLastWait < kMostStepsBetweenWaits;
}

/// A rank that only waits for the others is not the one at fault.
std::pair<const WatchedProcess*, HostDoing> blame(const Trace& trace, const std::map<int, WatchedProcess>& processes,
                                                  const WatchedProcess& slow, TimeRange range) {
    const auto waits = [](const HostDoing& doing) {
        return doing.isWaitingForGpu || doing.activity == HostActivity::Communicating;
    };
    const Stacks stacks(trace);
    const HostDoing own = hostDoingIn(trace, stacks, slow.stream.processId(), range);
    if (own.activity != HostActivity::Communicating) return {&slow, own};
    for (const auto& [id, other] : processes) {
        const HostDoing doing = hostDoingIn(trace, stacks, other.stream.processId(), range);
        if (other.stepCount > 0 && doing.isKnown && !waits(doing)) return {&other, doing};
    }
    return {&slow, own};
}

} // namespace

void Watcher::save(const Moment& moment) {
    WatchedProcess& process = m_processes.at(moment.process);
    const std::int64_t timeNs = moment.range.beginNs;
    if (moment.kind == Moment::Kind::Marked) {
        // The GPU may still have had the last of those steps to run.
        const Path trace =
            m_captures.make(m_processes, {timeNs, moment.range.endNs + process.judge.usual().durationNs});
        keep(fmt::format("asked {}", ++m_askedCount),
             {"requested", fmt::format("The program marked {} for its profiler.",
                                       formatTime(static_cast<double>(moment.range.lengthNs())))},
             process, timeNs, trace);
    } else if (moment.kind == Moment::Kind::OutOfMemory) {
        const std::string key = fmt::format("out of memory {}", moment.stack);
        if (m_directory.countAgain(key, timeNs)) return;
        const Path trace = m_captures.make(m_processes, {process.contextBefore(timeNs), timeNs});
        keep(key,
             explainOutOfMemory(*loadTrace(trace), moment.stack, process.stepCount,
                                process.stream.memoryBytesAt(timeNs)),
             process, timeNs, trace);
    } else {
        savePause(moment);
    }
}

void Watcher::savePause(const Moment& moment) {
    constexpr std::size_t kMostKnownPauses = 10'000;
    WatchedProcess& process = m_processes.at(moment.process);
    const bool isHang = moment.kind == Moment::Kind::Hang, isOfHost = isHang || !moment.slow.isGpuSlower;
    const TimeRange telling = isHang ? moment.range : tellingTimeOf(moment.slow);
    const std::int64_t timeNs = moment.range.beginNs, step = isHang ? process.stepCount : moment.slow.worst.number;
    // Making a trace takes a while, so the like of a known pause is only counted.
    std::string likeness = isOfHost ? fmt::format("{} {}", moment.process, isHang) : "gpu";
    for (const auto& [id, one] : m_processes) likeness += isOfHost ? one.stream.mainSampleIn(telling) : "";
    if (m_knownPauses.size() > kMostKnownPauses) m_knownPauses.clear();
    if (const auto known = m_knownPauses.find(likeness); known != m_knownPauses.end()) {
        if (known->second.empty()) process.stepOfLastWait = step;
        m_directory.countAgain(known->second, timeNs);
        return;
    }
    const std::int64_t afterNs = isHang ? 0 : 2 * moment.slow.usual.durationNs;
    Path trace;
    const WatchedProcess* blamed = &process;
    HostDoing doing;
    try {
        trace = m_captures.make(m_processes, {process.contextBefore(timeNs), moment.range.endNs + afterNs});
        std::tie(blamed, doing) = blame(*loadTrace(trace), m_processes, process, telling);
    } catch (const Error& error) {
        m_say(error.what()); // A full disk costs the trace and the cause, and not the news.
    }
    if (isOfHost && waitsForRequests(process, doing, step)) {
        process.stepOfLastWait = step;
        m_knownPauses[likeness] = {};
        return;
    }
    WatchEvent event =
        isHang ? explainHang(process.stepCount, moment.range.lengthNs(), doing) : explainSlowSteps(moment.slow, doing);
    event.step = step;
    const std::string key = m_knownPauses[likeness] = keyOf(event);
    if (!m_directory.countAgain(key, timeNs)) keep(key, std::move(event), *blamed, timeNs, trace);
}

bool Watcher::serve(const Request& request) {
    // Counters take about a second to get ready, and their samples as long again to be decoded.
    constexpr double kCountersSeconds = 5, kDecodingSeconds = 1, kPatienceSeconds = 120;
    const WatchedProcess* leader = leadingProcess();
    const auto fail = [&](const std::string& why) {
        m_socket.answer(request.connection, dumpJson({{"error", why}}));
        return true;
    };
    const bool hasEnded =
        (leader != nullptr && leader->stream.isClosed()) || request.waiting.seconds() > kPatienceSeconds;
    if (leader == nullptr) return hasEnded && fail("the program has not used a GPU");
    const std::int64_t countersNs = leader->stream.firstCounterSince(request.sinceNs);
    const bool isSampling = m_wantsCounters && request.waiting.seconds() < kCountersSeconds;
    const bool isDecoded =
        countersNs >= 0 && static_cast<double>(leader->stream.nowNs() - countersNs) > 1e9 * kDecodingSeconds;
    if (isSampling && !isDecoded && !hasEnded) return false;
    const auto first =
        std::ranges::lower_bound(leader->lastSteps, std::max(countersNs, request.sinceNs), {}, &TimeRange::endNs);
    const std::size_t count = std::min<std::size_t>(request.steps, leader->lastSteps.end() - first);
    if (count < request.steps && !hasEnded) return false;
    if (count == 0) return fail("the program has made no step since it was asked");
    try {
        const Path trace =
            m_captures.make(m_processes, {first->beginNs, first[static_cast<std::ptrdiff_t>(count) - 1].endNs - 1});
        const WatchEvent kept =
            keep(fmt::format("asked {}", ++m_askedCount),
                 {"requested", counted(count, "step") + " that you asked for."}, *leader, first->beginNs, trace);
        if (kept.trace.empty()) return fail("there was no room for the trace");
        m_socket.answer(request.connection, dumpJson({{"trace", kept.trace}}));
        return true;
    } catch (const std::exception& error) {
        return fail(error.what());
    }
}

WatchEvent Watcher::keep(const std::string& key, WatchEvent event, const WatchedProcess& process, std::int64_t timeNs,
                         const Path& trace) {
    event.timeNs = timeNs;
    if (event.step == 0) event.step = process.stepCount;
    if (m_processes.size() > 1 && event.kind != "requested")
        event.message += fmt::format(" That is in process {}.", process.stream.processId());
    try {
        const std::string name = trace.empty() ? "" : m_directory.nextTraceName();
        if (!name.empty()) writeAtomically(m_directory.path() / name, readFile(trace));
        event.trace = name;
    } catch (const Error& error) {
        m_say(error.what());
    }
    const WatchEvent kept = m_directory.add(key, std::move(event));
    m_say(kept.message +
          (kept.trace.empty() ? "" : fmt::format(" See {}.", (m_directory.path() / kept.trace).string())));
    return kept;
}

void Watcher::askForCounters() const { setFile(part::kCountersFile, !m_requests.empty() || !m_markedSinceNs.empty()); }

void Watcher::setFile(const char* name, bool isThere) const {
    std::error_code ignored;
    if (isThere)
        std::ofstream{m_parts.path() / name}.close();
    else
        std::filesystem::remove(m_parts.path() / name, ignored);
}

void Watcher::finish(int waitStatus) {
    m_thread.request_stop();
    m_thread.join();
    const std::string ending = describeExit(waitStatus);
    const int signal = WIFSIGNALED(waitStatus) ? WTERMSIG(waitStatus) : WEXITSTATUS(waitStatus) - 128;
    const bool wasAskedToEnd = signal == SIGINT || signal == SIGTERM || signal == SIGHUP;
    const WatchedProcess* leader = leadingProcess();
    try {
        const bool hasDied = waitStatus != 0 && !wasAskedToEnd && leader != nullptr && leader->stream.lastWorkNs() > 0;
        if (hasDied && m_turns.isPaused()) {
            keep("death", {"death", fmt::format("The program {} while it was not being traced.", ending)}, *leader,
                 leader->stream.nowNs(), {});
        } else if (hasDied) {
            const Path trace = m_captures.make(
                m_processes, {leader->contextBefore(leader->stream.lastWorkNs()), leader->stream.nowNs()});
            keep("death", explainDeath(*loadTrace(trace), ending, leader->stepCount), *leader, leader->stream.nowNs(),
                 trace);
        }
    } catch (const std::exception& error) {
        m_say(error.what());
    }
    m_directory.end(ending);
}

} // namespace ks
