// How a watch follows its processes. watcher_saving.cpp has how it saves what it finds.

#include "profiler/watch/watcher.h"

#include "model/analysis/steps/recorder_drag.h"
#include "model/core/text/json.h"
#include "model/core/threads.h"
#include "model/io/chrome/chrome_trace_writer.h"
#include "model/io/input.h"
#include "model/io/loading.h"
#include "model/run/config_text.h"
#include "profiler/record/part_format.h"

#include <algorithm>
#include <csignal>

namespace ks {
namespace {

constexpr std::int64_t kSecondNs = 1'000'000'000;
/// A sample of a thread that stays in one place is sent after a fifth of a second.
constexpr std::int64_t kLatestRecordNs = kSecondNs / 2;

std::vector<std::string> watchingEnvironment(const WatchRequest& request, const Path& parts) {
    std::vector<std::string> variables = recordingEnvironment(request.recording, parts);
    if (!request.tracesGraphNodes) variables.push_back(fmt::format("{}=1", part::kWholeGraphsVariable));
    variables.push_back(fmt::format("{}={}", part::kSocketVariable, (parts / part::kSocketFile).string()));
    return variables;
}

/// All that it still holds, marked as a recording of ours, whose drag can be estimated.
std::string recordingOf(const ProcessStream& stream) {
    ChromeTraceWriter writer;
    writer.instant("Trace", "Latest work", {}, stream.lastWorkNs(), {});
    writer.nameProcess(0, kRecorderProcess, "");
    return stream.textOf({0, INT64_MAX}) + writer.text;
}

} // namespace

Watcher::Watcher(const WatchRequest& request, std::function<void(const std::string&)> say)
    : m_say(std::move(say)), m_environment(watchingEnvironment(request, m_parts.path())),
      m_socket(m_parts.path() / part::kSocketFile),
      m_directory(request.directory, static_cast<std::uintmax_t>(std::min(request.mostGigabytes, 1e6) * 1e9),
                  shellLine(request.recording.command), m_parts.path() / part::kSocketFile),
      m_captures(request.recording, m_parts.path()), m_wantsCounters(!request.recording.metrics.empty()),
      m_turns(request.share) {
    m_directory.onProblem = m_say;
    // It must take none of the signals that are passed on to the program.
    m_thread = withSignalsBlocked([this] { return std::jthread([this](const std::stop_token& stop) { run(stop); }); });
}

void Watcher::run(const std::stop_token& stop) {
    constexpr double kAttendingSeconds = 0.1, kDrainingSeconds = 10; // A daemon that it left could send for ever.
    constexpr std::size_t kAttendingBytes = 4'000'000;
    std::optional<Stopwatch> sinceStop;
    std::size_t bytes = 0;
    for (Stopwatch sinceAttending;;) {
        if (stop.stop_requested() && !sinceStop) sinceStop.emplace();
        const bool hasCome = m_socket.poll([&](int connection, std::string_view more) {
            bytes += more.size();
            receive(connection, more);
        });
        if (sinceStop && (!hasCome || sinceStop->seconds() > kDrainingSeconds)) break;
        if (sinceAttending.seconds() < kAttendingSeconds && bytes < kAttendingBytes) continue;
        attend();
        sinceAttending = {};
        bytes = 0;
    }
    for (auto& [id, process] : m_processes) process.stream.close();
    attend();
}

/// A recorder begins its part with a bracket, the Python module has its greeting, and anything else is a request.
void Watcher::receive(int connection, std::string_view bytes) {
    constexpr std::size_t kMostSteps = 10'000;
    const auto process = m_processes.find(connection);
    if (process != m_processes.end())
        return bytes.empty() ? process->second.stream.close() : process->second.stream.feed(bytes);
    if (m_marks.has(connection) || bytes.starts_with(part::kMarksGreeting)) return m_marks.receive(connection, bytes);
    if (bytes.starts_with('[')) {
        m_processes[connection].number = m_processCount++;
        return m_processes[connection].stream.feed(bytes);
    }
    std::erase_if(m_requests, [&](const Request& request) { return request.connection == connection; });
    const Json asked = Json::parse(bytes, nullptr, false);
    if (asked.contains("interrupt")) kill(getpid(), SIGINT); // That is passed on, as any other signal is.
    if (!asked.is_object() || !asked.contains("steps") || !asked["steps"].is_number_unsigned())
        return m_socket.answer(connection, {});
    const WatchedProcess* leader = leadingProcess();
    m_requests.push_back({connection, std::clamp<std::size_t>(asked["steps"], 1, kMostSteps),
                          leader != nullptr ? leader->stream.nowNs() : 0});
    askForCounters();
}

void Watcher::attend() try {
    for (auto& [id, process] : m_processes) {
        for (const std::string& line : m_marks.take(process.stream.processId(), process.stream.receivedNs()))
            process.stream.addLine(line);
        learnLoop(process);
        cutSteps(id, process);
        noteCalls(id, process);
        noteFailedAllocations(id, process);
        noteSilence(id, process);
        if (const std::string problem = process.stream.takeProblem(); !problem.empty())
            keep(fmt::format("untraced {}", id),
                 {"untraced", "The program runs on, but is no longer traced: " + problem + '.'}, process,
                 process.stream.nowNs(), {});
    }
    const auto isReady = [&](const Moment& moment) { return isDue(moment); };
    for (auto due = m_moments.end(); (due = std::ranges::find_if(m_moments, isReady)) != m_moments.end();) {
        const Moment moment = *due;
        m_moments.erase(due);
        save(moment);
    }
    std::erase_if(m_requests, [&](const Request& request) { return serve(request); });
    askForCounters();
    takeTurns();
    m_directory.save();
    forgetOldRecords();
} catch (const std::exception& error) {
    m_say(error.what());
}

void Watcher::learnLoop(WatchedProcess& process) {
    constexpr double kLeastPauseSeconds = 0.25;
    ProcessStream& stream = process.stream;
    const auto endLook = [&] {
        if (!process.look.valid()) return;
        if (!stream.isClosed() && process.look.wait_for(std::chrono::seconds(0)) != std::future_status::ready) return;
        // Each pause is twice the last look, so that looking takes a bounded share of one core.
        process.secondsToNextLook = std::max(kLeastPauseSeconds, 2 * std::exchange(process.sinceLook, {}).seconds());
        if (const auto marker = process.look.get()) {
            stream.cutter.setMarker(*marker);
            process.judge = {};
            sayDrag(marker->drag);
        }
    };
    endLook();
    const bool isDue = stream.isClosed() || process.sinceLook.seconds() > process.secondsToNextLook;
    const std::int64_t seenNs = stream.isClosed() && stream.lastWorkNs() > 0 ? INT64_MAX : stream.lastWorkNs();
    if (process.look.valid() || stream.cutter.marker() || seenNs == process.learntAtNs || !isDue) return;
    process.learntAtNs = seenNs;
    process.sinceLook = {};
    process.look = std::async(std::launch::async,
                              [text = recordingOf(stream), isAll = stream.isClosed() || stream.isFull()]() mutable {
                                  Input recent("the watched program", std::move(text));
                                  const Interpretation meaning(loadTrace(recent));
                                  std::optional<StepMarker> marker = findStepMarker(meaning, isAll);
                                  if (const auto aloneNs = marker ? unrecordedStepNs(meaning) : std::nullopt)
                                      marker->drag = meaning.account().meanStepNs() / std::max(1.0, *aloneNs) - 1;
                                  return marker;
                              });
    endLook();
}

void Watcher::sayDrag(double share) {
    constexpr double kNoticeableShare = 0.03;
    if (share < kNoticeableShare || std::exchange(m_hasSaidDrag, true)) return;
    m_say(fmt::format("Launches limit this program, so tracing makes its steps about {:.0f}% longer.", 100 * share));
}

void Watcher::cutSteps(int id, WatchedProcess& process) {
    constexpr std::size_t kRememberedSteps = 20'000;
    constexpr std::int64_t kWarmingSteps = 3;
    std::vector<WatchedStep> rows;
    for (CutStep& step : process.stream.cutter.cut(process.stream.settledNs())) {
        step.process = process.number;
        step.memoryBytes = process.stream.memoryBytesAt(step.endNs());
        rows.push_back(step);
        process.stepCount = step.number;
        if (!process.warmSinceNs && step.number >= kWarmingSteps) process.warmSinceNs = step.endNs();
        if (step.followsPause) process.lastSteps.clear();
        process.lastSteps.push_back({step.startNs, step.endNs()});
        if (process.lastSteps.size() > kRememberedSteps) process.lastSteps.pop_front();
        const StepJudge::Verdict verdict = process.judge.add(step);
        const bool wasHang = process.hungSinceNs >= step.startNs && process.hungSinceNs < step.endNs();
        if (verdict.slow && !wasHang) schedule({Moment::Kind::Slow, id, verdict.slow->range, *verdict.slow});
        extendMoment(id, process.judge.run());
        for (const Drift& drift : verdict.drifts)
            keep(fmt::format("{} {}", drift.kind, id), {drift.kind, drift.message}, process, step.endNs(), {});
    }
    m_directory.addSteps(rows);
}

/// The worst of some slow steps may come after the one that set their saving off.
void Watcher::extendMoment(int id, const std::optional<SlowSteps>& run) {
    constexpr std::int64_t kMostSteps = 8;
    if (!run || run->count > kMostSteps) return;
    for (Moment& moment : m_moments) {
        if (moment.kind == Moment::Kind::Slow && moment.process == id && moment.range.beginNs == run->range.beginNs)
            std::tie(moment.range, moment.slow) = std::pair(run->range, *run);
    }
}

void Watcher::noteCalls(int id, WatchedProcess& process) {
    using CallKind = ProcessStream::Call::Kind;
    for (const ProcessStream::Call& call : process.stream.takeCalls()) {
        if (call.kind == CallKind::OutOfMemory) process.failedAllocations.push_back(call);
        if (call.kind == CallKind::ProfilerStart) m_markedSinceNs.try_emplace(id, call.timeNs);
        if (call.kind != CallKind::ProfilerStop) continue;
        if (const auto start = m_markedSinceNs.extract(id))
            schedule({Moment::Kind::Marked, id, {start.mapped(), call.timeNs}});
    }
    if (process.stream.isClosed()) m_markedSinceNs.erase(id);
}

/// In a loop's first steps, libraries try workspaces that do not fit, and go on. The loop is found only some time
/// later.
void Watcher::noteFailedAllocations(int id, WatchedProcess& process) {
    constexpr std::size_t kMostWaiting = 1000;
    if (!process.warmSinceNs) {
        while (process.failedAllocations.size() > kMostWaiting) process.failedAllocations.pop_front();
        return;
    }
    for (const ProcessStream::Call& call : std::exchange(process.failedAllocations, {})) {
        if (call.timeNs < *process.warmSinceNs) continue;
        schedule({.kind = Moment::Kind::OutOfMemory,
                  .process = id,
                  .range = {call.timeNs, call.timeNs},
                  .stack = call.stack});
    }
}

void Watcher::noteSilence(int id, WatchedProcess& process) {
    constexpr std::int64_t kShortestHangNs = 10 * kSecondNs, kStepsOfHang = 10;
    const ProcessStream& stream = process.stream;
    constexpr double kResumingSeconds = 1;
    if (!m_turns.tracesAll() && m_sinceTraced.seconds() < kResumingSeconds) return;
    const TimeRange silence{std::max(stream.lastWorkNs(), stream.resumedNs()), stream.nowNs() - kLatestRecordNs};
    if (process.stepCount == 0 || stream.isClosed() || process.hungSinceNs == silence.beginNs ||
        silence.lengthNs() < std::max(kShortestHangNs, kStepsOfHang * process.judge.usual().durationNs))
        return;
    process.hungSinceNs = silence.beginNs;
    schedule({Moment::Kind::Hang, id, silence});
}

/// Ranks are slow together, and one capture holds them all. The one whose own GPU waited longest is to blame.
void Watcher::schedule(Moment moment) {
    const auto idleNs = [](const Moment& one) { return one.slow.worst.durationNs - one.slow.worst.busyNs; };
    for (Moment& other : m_moments) {
        if (other.kind != moment.kind || other.process == moment.process ||
            !other.range.overlaps(moment.range.beginNs, moment.range.endNs))
            continue;
        if (idleNs(moment) > idleNs(other)) other = moment;
        return;
    }
    m_moments.push_back(moment);
}

/// Slow steps wait a while for the other ranks' steps of that time, since one of those may be to blame.
bool Watcher::isDue(const Moment& moment) const {
    constexpr double kPatienceSeconds = 3;
    const ProcessStream& stream = m_processes.at(moment.process).stream;
    if (!stream.isClosed() && stream.nowNs() <= moment.range.endNs + kLatestRecordNs) return false;
    const auto lags = [&](const auto& entry) {
        const WatchedProcess& other = entry.second;
        return !other.stream.isClosed() && other.stream.lastWorkNs() > 0 &&
               (other.lastSteps.empty() || other.lastSteps.back().endNs < moment.range.endNs);
    };
    return moment.kind != Moment::Kind::Slow || moment.waiting.seconds() > kPatienceSeconds ||
           std::ranges::none_of(m_processes, lags);
}

/// A pause begins only in a known loop that is running as usual.
void Watcher::takeTurns() {
    if (m_turns.tracesAll()) return;
    const WatchedProcess* leader = leadingProcess();
    const std::int64_t stepNs = leader != nullptr ? leader->judge.usual().durationNs : 0;
    const bool isInLoop = stepNs > 0 && leader->stream.cutter.marker() && !leader->lastSteps.empty();
    const bool isUsual = isInLoop && !leader->judge.run() &&
                         leader->stream.nowNs() - leader->lastSteps.back().endNs < 2 * (stepNs + kLatestRecordNs);
    const bool isNeeded =
        !m_requests.empty() || !m_markedSinceNs.empty() || !m_moments.empty() || (!m_turns.isPaused() && !isUsual);
    if (m_turns.update(m_sinceStart.seconds(), static_cast<double>(stepNs) / 1e9, isNeeded)) m_sinceTraced = {};
    setFile(part::kPauseFile, m_turns.isPaused());
}

void Watcher::forgetOldRecords() {
    constexpr std::size_t kMostBytes = 100'000'000, kMostEndedProcesses = 16;
    constexpr std::int64_t kKeptNs = 3 * kSecondNs, kKeptWithoutLoopNs = 600 * kSecondNs;
    std::int64_t neededNs = INT64_MAX;
    for (const Moment& moment : m_moments)
        neededNs = std::min(neededNs, m_processes.at(moment.process).contextBefore(moment.range.beginNs));
    for (const Request& request : m_requests) neededNs = std::min(neededNs, request.sinceNs - kKeptNs);
    for (const auto& [id, sinceNs] : m_markedSinceNs) neededNs = std::min(neededNs, sinceNs);
    std::size_t ended =
        std::ranges::count_if(m_processes, [](const auto& entry) { return entry.second.stream.isClosed(); });
    std::erase_if(m_processes,
                  [&](const auto& entry) { return entry.second.stream.isClosed() && ended-- > kMostEndedProcesses; });
    for (auto& [id, process] : m_processes) {
        const bool hasLoop = process.stream.cutter.marker() && !process.lastSteps.empty();
        const std::int64_t ownNs = hasLoop ? process.contextBefore(process.lastSteps.back().endNs - kKeptNs)
                                           : process.stream.lastWorkNs() - kKeptWithoutLoopNs;
        // Finding the loop reads all that is kept, and that takes several times its size.
        process.stream.forgetBefore(std::min(neededNs, ownNs), kMostBytes / m_processes.size() / (hasLoop ? 1 : 2));
    }
}

WatchedProcess* Watcher::leadingProcess() {
    const auto most = std::ranges::max_element(m_processes, {}, [](const auto& entry) {
        return std::pair(!entry.second.stream.isClosed(), entry.second.stepCount);
    });
    return most != m_processes.end() ? &most->second : nullptr;
}

} // namespace ks
