#include "profiler/optimize/live_program.h"

#include "profiler/optimize/child_output.h"
#include "profiler/record/part_format.h"
#include "profiler/record/python_hooks.h"

#include <algorithm>

namespace ks {
namespace {

/// A program may be in an evaluation, or writing a checkpoint, when it is asked to hold.
constexpr double kLongestDetourSeconds = 30;

Json holdingAt(const Pace& pace, Json until) {
    return {{"do", "run"}, {"until", std::move(until)}, {"anchor", pace.anchor}, {"launches", pace.anchorLaunches()}};
}

std::vector<std::size_t> launchesIn(const std::vector<Json>& answers) {
    std::vector<std::size_t> counts;
    counts.reserve(answers.size());
    for (const Json& answer : answers) counts.push_back(answer["launches"].get<std::size_t>());
    return counts;
}

} // namespace

LiveProgram::LiveProgram(const RecordRequest& request, const Path& place, Start start, std::stop_token stop,
                         Printer print)
    : m_runsToItsEnd(request.steadySteps == 0), m_stop(std::move(stop)), m_print(std::move(print)), m_scratch(place),
      m_parts(makePartsDirectory(m_scratch.path() / "trace")), m_ender(m_parts, place) {
    m_ender.onWaiting = [this](const std::string& message) { m_print(fmt::format("kernelscope: {}\n", message)); };
    writeAtomically(m_parts / part::kLeaseFile, "", Durability::SurvivesKill);
    const Path socket = std::filesystem::absolute(m_scratch.path() / "session");
    m_ranks.emplace(socket, std::move(start.opening));
    std::vector<std::string> environment = recordingEnvironment(request, m_parts);
    environment.push_back(fmt::format("{}={}", kSessionVariable, socket.string()));
    environment.push_back("PYTHONPATH=" + pythonPathWithHooks());
    std::ranges::move(start.environment, std::back_inserter(environment));
    m_process.emplace(keepingHooks(request.command), Subprocess::Options{.mergeErrors = true,
                                                                         .ownGroup = true,
                                                                         .environment = std::move(environment),
                                                                         .directory = request.directory});
    m_process->input.close();
}

LiveProgram::~LiveProgram() {
    try {
        end();
    } catch (const std::exception&) {
        m_process->kill();
    }
}

std::int64_t LiveProgram::nowNs() const {
    return std::chrono::nanoseconds(std::chrono::system_clock::now() - m_start).count();
}

void LiveProgram::pump() {
    if (m_stop.stop_requested()) throw Cancelled();
    const std::optional<int> status = m_process->wait(0);
    const std::string printed = readOutput(*m_process).output;
    if (!printed.empty()) m_print(printed);
    if (m_ranks) m_ranks->listen();
    if (!status) m_ender.observe(*m_process);
    if (!status || !printed.empty()) return;
    m_hasEnded = true;
    m_hold.reset();
    if (*status != 0) throw Error("the command {}", describeExit(*status));
}

bool LiveProgram::await(const std::function<bool()>& isDone, double seconds) {
    for (const Stopwatch waiting; !isDone(); pump()) {
        if (m_hasEnded || waiting.seconds() > seconds) return false;
    }
    return true;
}

void LiveProgram::end() {
    // One that is held, or is no longer wanted, may never come to another launch.
    const bool waitsForLaunch = !m_hold && !m_stop.stop_requested() && m_ranks && m_ranks->answers().empty();
    const auto moment = waitsForLaunch ? ProgramEnder::Moment::AtLaunch : ProgramEnder::Moment::Soonest;
    while (!m_hasEnded && !m_process->wait(0) && !m_ender.tryToEnd(*m_process, moment)) {
        if (const std::string printed = readOutput(*m_process).output; !printed.empty()) m_print(printed);
        if (m_ranks) m_ranks->listen();
    }
    m_hasEnded = true;
    m_hold.reset();
}

void LiveProgram::finish() {
    if (!m_runsToItsEnd) return end();
    writeAtomically(m_parts / part::kStopFile, "", Durability::SurvivesKill);
    m_hold.reset();
    m_ranks.reset();
    await([] { return false; });
}

Json LiveProgram::holdingAfter(const Pace& pace, std::size_t steps) {
    Json until = Json::object();
    for (const auto& [name, launches] : pace.launches) until[name] = steps * launches;
    Json order = holdingAt(pace, std::move(until));
    order["or_capture"] = true;
    return order;
}

bool LiveProgram::takeHold(std::size_t count) {
    const std::vector<Json> answers = m_ranks->answers();
    const std::vector<std::size_t> launches = launchesIn(answers);
    if (count == 0 || answers.size() != count || std::ranges::min(launches) != std::ranges::max(launches)) return false;
    m_hold = {count, launches.front()};
    for (const Json& answer : answers) {
        if (answer["timeout_s"].is_number())
            m_hold->timeoutSeconds = std::min(m_hold->timeoutSeconds, answer["timeout_s"].get<double>());
    }
    return true;
}

/// Each rank first holds at its own next step. One that had just passed that place may then wait in a collective for
/// the others, and never answer; so those go on by a step, until all stand together.
bool LiveProgram::hold(const Pace& pace) {
    constexpr int kMostTries = 6;
    const std::size_t count = m_ranks->size();
    if (pace.anchor.empty() || count == 0) return false;
    const double stepsSeconds = 0.5 + 3 * pace.stepSeconds;
    std::size_t target = 0;
    for (int tries = 0; tries < kMostTries; ++tries) {
        m_ranks->order(holdingAt(pace, {{pace.anchor, target}}));
        if (!await([&] { return !m_ranks->answers().empty(); }, kLongestDetourSeconds + stepsSeconds)) return false;
        const bool haveAll = await([&] { return m_ranks->answers().size() == count; }, stepsSeconds);
        if (m_hasEnded || m_ranks->size() != count) return false;
        if (takeHold(count)) return true;
        target = std::ranges::max(launchesIn(m_ranks->answers())) + (haveAll ? 0 : pace.anchorLaunches());
    }
    return false;
}

bool LiveProgram::isHeldTooLong() const { return m_hold && m_hold->since.seconds() > m_hold->timeoutSeconds / 2; }

bool LiveProgram::awaitAnswers(std::size_t count) {
    const std::size_t ranks = m_hold->ranks;
    await([&] { return m_ranks->answers().size() >= count || m_ranks->size() < ranks; });
    if (m_ranks->size() < ranks) m_hold.reset();
    return isHeld();
}

bool LiveProgram::ask(const Json& order) {
    m_ranks->order(order);
    return awaitAnswers(m_hold->ranks);
}

bool LiveProgram::askFirst(Json order) {
    m_ranks->orderFirst(std::move(order));
    return awaitAnswers(1);
}

bool LiveProgram::runSteps(const Pace& pace, std::size_t steps, double extraSeconds) {
    const Hold last = *std::exchange(m_hold, std::nullopt);
    m_ranks->order(holdingAt(pace, {{pace.anchor, last.launches + steps * pace.anchorLaunches()}}));
    const double seconds = kLongestDetourSeconds + extraSeconds + 3 * static_cast<double>(steps) * pace.stepSeconds;
    await([&] { return m_ranks->answers().size() >= last.ranks || m_ranks->size() < last.ranks; }, seconds);
    return takeHold(last.ranks);
}

void LiveProgram::letRun() {
    m_hold.reset();
    m_ranks->order({{"do", "run"}});
}

} // namespace ks
