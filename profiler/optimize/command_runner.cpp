#include "profiler/optimize/command_runner.h"

#include "model/io/loading.h"
#include "model/trace/processes.h"
#include "profiler/export/exporting.h"
#include "profiler/optimize/winners_module.h"
#include "profiler/record/part_format.h"
#include "profiler/record/python_hooks.h"
#include "profiler/record/step_watch.h"

#include <algorithm>

namespace ks {
namespace {

/// The first launches every kernel, and the last shows what each finds in the cache.
constexpr std::size_t kExportedSteps = 3;
constexpr double kLongestExportSeconds = 600, kLongestWaitForRanksSeconds = 60;

constexpr const char* kEndsTooSoon = "it ends too soon to do all in one run";
constexpr const char* kIsReplayed = "its kernels are fixed once a CUDA graph has captured them";
constexpr const char* kCannotBeHeld = "it could not be held at a step's end";

/// A program that already imports winners is then measured without them.
std::string untuned() { return fmt::format("{}=off", kApplyVariable); }

std::size_t stepsInASecond(const Pace& pace) { return static_cast<std::size_t>(1 / pace.stepSeconds); }

} // namespace

CommandRunner::CommandRunner(RecordRequest request, double mostGb, std::stop_token stop, Printer print)
    : m_request(std::move(request)), m_mostGb(mostGb), m_stop(std::move(stop)), m_print(std::move(print)) {
    requireProgram(m_request.command.front(), m_request.directory);
    m_request.recordsStacks = false;
}

/// What a recording must hold before the next stage begins.
RecordRequest CommandRunner::stage() const {
    RecordRequest request = m_request;
    if (request.steadySteps == 0) request.steadySteps = kUsualStageSteps;
    return request;
}

void CommandRunner::start(const Path& place, LiveProgram::Start start) {
    if (m_program) {
        m_program->finish();
        m_reruns.push_back(m_whyAgain);
        m_hasSaidWhy = false;
    }
    m_program = std::make_unique<LiveProgram>(m_request, place, std::move(start), m_stop, m_print);
}

void CommandRunner::sayWhyAgain(std::string reason) {
    m_whyAgain = std::move(reason);
    m_hasSaidWhy = true;
    m_print(fmt::format("kernelscope: to try any winners, the program will run once more: {}.\n", m_whyAgain));
}

void CommandRunner::giveUp(std::string reason) {
    sayWhyAgain(m_program->hasEnded() ? kEndsTooSoon : std::move(reason));
    m_program->finish();
}

/// Quietly, since it may have no more to do.
void CommandRunner::holdIfPossible() {
    if (!m_program->hasEnded() && !m_pace.isReplayed && m_program->hold(m_pace)) return;
    m_whyAgain = m_pace.isReplayed ? kIsReplayed : m_program->hasEnded() ? kEndsTooSoon : kCannotBeHeld;
    m_program->finish();
}

/// Of a job, it returns the first rank, whose kernels are searched.
std::shared_ptr<const Trace> CommandRunner::save(const Path& trace, std::optional<RecordingEnd> span) const {
    if (copyParts(m_program->parts(), trace, m_request, span).gpuEvents == 0)
        throw Error("the command did no work on a GPU, so there is nothing to optimize");
    return firstWorkerOf(loadTrace(trace, {m_stop}), {m_stop});
}

/// Of a run that has just been started.
std::shared_ptr<const Trace> CommandRunner::recordAndHold(const Path& trace) {
    StepReader steps(stage(), m_program->parts());
    m_program->await([&] { return steps.areEnough(); });
    const auto meaning = steps.lastReading();
    m_pace = meaning ? paceOf(*meaning, m_program->ranks().kernels) : Pace();
    m_ranks = m_program->ranks().mostAtOnce();
    holdIfPossible();
    return save(trace, steps.end());
}

std::shared_ptr<const Trace> CommandRunner::record(const Path& trace,
                                                   std::function<void(const std::string&)> onPython) {
    const TemporaryDirectory marks(trace.parent_path());
    start(trace.parent_path(), {.environment = {untuned(), markingTriton(marks.path() / "triton")}});
    m_program->ranks().onPython = std::move(onPython);
    auto recorded = recordAndHold(trace);
    m_hasSeenTriton = std::filesystem::exists(marks.path() / "triton");
    return recorded;
}

double CommandRunner::exportWhileHeld(const Export& exporting) {
    const bool isDone = m_program->askFirst({{"do", "export"}, {"settings", exporting.settings()}}) &&
                        m_program->runSteps(m_pace, kExportedSteps, kLongestExportSeconds);
    return isDone ? kExportedSteps : 0;
}

/// The program is then held before it captures a graph, or after its first steps.
double CommandRunner::exportFromStart(const Export& exporting, const Path& place, const ExportPlan& plan) {
    sayWhyAgain(m_whyAgain);
    std::vector<std::string> environment = exporting.environment();
    environment.push_back(untuned());
    start(place, {std::move(environment), LiveProgram::holdingAfter(m_pace, kExportedSteps)});
    StepReader steps({.steadySteps = 2 * kExportedSteps, .knownLoop = plan.loop}, m_program->parts());
    m_program->await([&] { return !m_program->ranks().answers().empty() || steps.areEnough(); });
    m_program->await([&] { return m_program->takeHold(m_ranks) || steps.areEnough(); }, kLongestWaitForRanksSeconds);
    if (!isHeld() || m_pace.anchor.empty()) return 0;
    return static_cast<double>(m_program->launchesAtHold()) / static_cast<double>(m_pace.anchorLaunches());
}

ExportOutcome CommandRunner::exportKernels(const Path& directory, const ExportPlan& plan) {
    if (m_pace.launches.empty()) {
        if (m_hasSeenTriton) return {.isWritten = false};
        return {.isWritten = false, .complaints = {fmt::format("If the program uses Triton, {}.", kWhyHooksAreMissed)}};
    }
    Export exporting({.command = m_request.command,
                      .directory = directory,
                      .mostGb = m_mostGb,
                      .listsOtherKernels = false,
                      .searched = plan.names,
                      .products = plan.products});
    const double steps =
        isHeld() ? exportWhileHeld(exporting) : exportFromStart(exporting, directory.parent_path(), plan);
    const auto isInStep = [&](const std::string& name) { return m_pace.launches.contains(name); };
    if (!isHeld() || !m_program->ask({{"do", "finish_export"}}))
        giveUp(m_pace.isReplayed ? kIsReplayed : kCannotBeHeld);
    else if (std::ranges::any_of(m_program->ranks().captured, isInStep) && m_pace.isReplayed)
        giveUp(kIsReplayed);
    try {
        return {.complaints = exporting.finish().problems, .steps = steps};
    } catch (const NothingExported& nothing) {
        return {.isWritten = false, .complaints = nothing.problems, .steps = steps};
    }
}

int CommandRunner::makeRoom(std::uint64_t bytes) {
    if (!isHeld()) return 0;
    if (!m_program->ask({{"do", "rest"}}))
        giveUp(kCannotBeHeld);
    else if (m_program->ranks().answers().front()["free_bytes"].get<std::uint64_t>() < bytes)
        giveUp("it leaves the search no room on the GPU");
    if (!isHeld()) return 0;
    const std::vector<Json> answers = m_program->ranks().answers();
    const auto sharesGpu = [&](const Json& answer) { return answer["gpu"] == answers.front()["gpu"]; };
    return static_cast<int>(std::ranges::count_if(answers, sharesGpu));
}

void CommandRunner::mindTimeouts() {
    if (isHeld() && m_program->isHeldTooLong()) giveUp("a longer hold could outlast the timeout of its collectives");
}

std::shared_ptr<const Trace> CommandRunner::recordAnew(const Path& trace, const Path& winners) {
    start(trace.parent_path(), {.environment = applyingEnvironment(winners)});
    StepReader steps(stage(), m_program->parts());
    m_program->await([&] { return steps.areEnough(); });
    m_program->finish();
    return save(trace, steps.end());
}

/// Null if the program made too few steps with them.
std::shared_ptr<const Trace> CommandRunner::recordSwitched(const Path& trace, const Path& winners) {
    const std::int64_t beginNs = m_program->nowNs();
    if (!m_program->ask({{"do", "use"}, {"winners", readWinners(winners)}})) {
        m_whyAgain = kCannotBeHeld;
        return nullptr;
    }
    m_program->letRun();
    RecordRequest request = stage();
    request.metrics.clear(); // They would only tell what the first recording did.
    StepReader steps(request, m_program->parts(), beginNs);
    m_program->await([&] { return steps.areEnough(); });
    holdIfPossible();
    const auto meaning = steps.lastReading();
    if (!meaning || mainStepsOf(*meaning).size() < kSamplesForInterval) return nullptr;
    return save(trace, steps.end().value_or(RecordingEnd{INT64_MAX, INT64_MAX, beginNs}));
}

std::shared_ptr<const Trace> CommandRunner::recordWith(const Path& trace, const Path& winners) {
    if (isHeld()) {
        if (auto recorded = recordSwitched(trace, winners)) return recorded;
    }
    if (!m_hasSaidWhy) sayWhyAgain(m_whyAgain);
    return recordAnew(trace, winners);
}

std::optional<StepsInTurn> CommandRunner::timeTurns(std::size_t pairs, std::size_t stepsInTurn) {
    constexpr std::size_t kWarmingSteps = 6;
    if (!isHeld()) return std::nullopt;
    if (m_program->ask({{"do", "pair"}, {"steps", stepsInTurn}}) &&
        m_program->runSteps(m_pace, kWarmingSteps + 2 * pairs * stepsInTurn, 0))
        m_program->ask({{"do", "times"}});
    const Json times = std::exchange(m_program->ranks().times, nullptr);
    if (times.is_null() || times["own"].size() < kSamplesForInterval) return std::nullopt;
    return StepsInTurn{times["own"].get<std::vector<double>>(), times["tuned"].get<std::vector<double>>(), stepsInTurn,
                       times.value("throttled", false)};
}

/// Stops the recorder for good. A GPU at its power cap lowers its clock for a step that does the same work sooner. That
/// takes many steps, so single steps in turn share one clock, and overstate the gain. It is also faster after a rest.
std::optional<StepsInTurn> CommandRunner::timeInTurn() {
    constexpr std::size_t kMostPairs = 500;
    constexpr double kSecondsToStopRecording = 0.1;
    if (!isHeld()) return std::nullopt;
    writeAtomically(m_program->parts() / part::kStopFile, "", Durability::SurvivesKill);
    m_program->await([] { return false; }, kSecondsToStopRecording);
    std::optional<StepsInTurn> single =
        timeTurns(std::max(stage().steadySteps, std::min(kMostPairs, stepsInASecond(m_pace))), 1);
    if (!single || !single->isThrottled || stepsInASecond(m_pace) < 2) return single;
    const std::optional<StepsInTurn> settled = timeTurns(kSamplesForInterval, stepsInASecond(m_pace));
    return settled ? settled : single;
}

std::optional<StepsInTurn> CommandRunner::pair(const Path& winners) {
    if (!isHeld() || !m_program->ask({{"do", "use"}, {"winners", readWinners(winners)}})) return std::nullopt;
    return timeInTurn();
}

std::shared_ptr<const Trace> CommandRunner::recordCompilingWith(const Path& trace, const Path& winners) {
    sayWhyAgain("Inductor chooses a matrix template while it compiles");
    start(trace.parent_path(), {.environment = applyingEnvironment(winners)});
    return recordAndHold(trace);
}

/// This run was given nothing to switch to, so both sides are the same.
std::optional<std::vector<double>> CommandRunner::timeStepsNs() {
    const std::optional<StepsInTurn> steps = timeInTurn();
    if (!steps) return std::nullopt;
    std::vector<double> inOrderNs;
    for (std::size_t i = 0; i < steps->ownNs.size(); ++i)
        inOrderNs.insert(inOrderNs.end(), {steps->ownNs[i], steps->tunedNs[i]});
    return inOrderNs;
}

std::vector<std::string> CommandRunner::finish() {
    if (m_program) m_program->finish();
    return m_reruns;
}

} // namespace ks
