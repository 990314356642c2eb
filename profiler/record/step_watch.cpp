#include "profiler/record/step_watch.h"

#include "model/core/system/subprocess.h"
#include "model/io/input.h"
#include "model/io/loading.h"
#include "profiler/record/bounds.h"
#include "profiler/record/part_format.h"
#include "profiler/record/part_lines.h"

#include <condition_variable>

namespace ks {
namespace {

/// Autotuning repeats its kernels too, but loads new code far more often than this.
constexpr std::int64_t kLeastSteadyNs = 1'500'000'000, kLongestWaitForSamplesNs = 10'000'000'000;

std::int64_t lastPreparationNs(const Interpretation& meaning) {
    const Trace& trace = meaning.trace();
    std::int64_t lastNs = INT64_MIN;
    for (const HostCall& call : meaning.dependencies().calls) {
        if (trace.events.kind[call.event] == Kind::LoadsCode) lastNs = trace.events.startNs[call.event];
    }
    return lastNs;
}

/// The steps that were sampled from their first launch to their last.
std::vector<bool> sampledSteps(const Interpretation& meaning) {
    std::vector<bool> isSampled(meaning.steps().size(), true);
    for (const GpuEvent& gpu : meaning.trace().gpuEvents) {
        if (meaning.stepOf(gpu) != kOutsideSteps && !meaning.sampled().of(meaning.trace().indexOf(gpu)).isMeasured)
            isSampled[meaning.stepOf(gpu)] = false;
    }
    return isSampled;
}

std::set<std::string, std::less<>> kernelsOf(const Interpretation& meaning, std::size_t step) {
    const Trace& trace = meaning.trace();
    std::set<std::string, std::less<>> names;
    for (const GpuEvent& gpu : trace.gpuEvents) {
        if (std::cmp_equal(meaning.stepOf(gpu), step) && trace.events.role[gpu.event] == Role::Kernel)
            names.emplace(trace.nameOf(gpu.event));
    }
    return names;
}

Path largestPart(const Path& parts) {
    std::pair<std::uintmax_t, Path> largest;
    for (const auto& entry : std::filesystem::directory_iterator(parts)) {
        if (entry.path().filename().string().starts_with("part-"))
            largest = std::max(largest, {entry.file_size(), entry.path()});
    }
    return largest.second;
}

/// Writes it beside the part.
Path excerptFrom(const Path& whole, std::int64_t beginNs) {
    std::string kept = "[\n";
    const auto keepIfLate = [&](std::string_view line) {
        if (line.starts_with('{') && part::timeIn(line, R"(,"ts":)").value_or(beginNs) >= beginNs)
            (kept += line) += '\n';
    };
    forEachLineOfPart(whole, keepIfLate, [] {});
    Path excerpt = whole.parent_path() / "excerpt.json";
    writeAtomically(excerpt, kept, Durability::SurvivesKill);
    return excerpt;
}

} // namespace

std::vector<std::size_t> mainStepsOf(const Interpretation& meaning) {
    const std::vector<Step>& all = meaning.steps();
    std::vector<std::size_t> steps;
    for (std::size_t i = 0; meaning.hasSteps() && i + 1 < all.size(); ++i) { // The last may be unfinished.
        if (all[i].phase == meaning.mainPhase()) steps.push_back(i);
    }
    return steps;
}

std::vector<std::size_t> steadyStepsOf(const Interpretation& meaning) {
    const std::int64_t preparedNs = lastPreparationNs(meaning);
    std::vector<std::size_t> steady = mainStepsOf(meaning);
    std::erase_if(steady, [&](std::size_t step) { return meaning.steps()[step].range.beginNs <= preparedNs; });
    return steady;
}

std::int64_t spanNsOf(const Interpretation& meaning, const std::vector<std::size_t>& steps) {
    return meaning.steps()[steps.back()].period.endNs - meaning.steps()[steps.front()].period.beginNs;
}

bool lastsLongEnough(const Interpretation& meaning, const std::vector<std::size_t>& steady) {
    return spanNsOf(meaning, steady) >= kLeastSteadyNs;
}

std::optional<RecordingEnd> endAfterSteps(const Interpretation& meaning, const RecordRequest& request) {
    const std::vector<Step>& all = meaning.steps();
    const std::vector<std::size_t> steady = steadyStepsOf(meaning);
    if (steady.size() < request.steadySteps) return std::nullopt;
    const std::int64_t steadyNs = spanNsOf(meaning, steady);
    // The GPU's records come later than the host's, so the first step is the one most surely whole.
    const bool isKnown = !request.knownLoop.empty() && kernelsOf(meaning, steady.front()) == request.knownLoop;
    if (steadyNs < kLeastSteadyNs && !isKnown) return std::nullopt;
    std::size_t last = request.keepsLaterSteps ? steady.back() : steady[request.steadySteps - 1];
    if (!request.metrics.empty()) {
        const std::vector<bool> isSampled = sampledSteps(meaning);
        const auto sampled = std::ranges::find_if(steady, [&](std::size_t i) { return isSampled[i]; });
        if (sampled == steady.end() && steadyNs < kLongestWaitForSamplesNs) return std::nullopt;
        if (sampled != steady.end())
            last = std::max(last, *sampled);
        else if (!meaning.sampled().empty())
            last = steady.back(); // A step outlasts a window, so all windows count.
    }

    const std::int64_t hostNs = std::min(all[last].range.endNs, all[last + 1].range.beginNs - 1);
    return RecordingEnd{hostNs, all[last].period.endNs - 1};
}

StepReader::StepReader(RecordRequest request, Path parts, std::int64_t beginNs)
    : m_request(std::move(request)), m_parts(std::move(parts)), m_beginNs(beginNs) {}

bool StepReader::areEnough() {
    // Only now, so that the thread holds back the signals that its maker does.
    if (!m_thread.joinable() && !m_isEnough)
        m_thread = std::jthread([this](const std::stop_token& stop) { readUntilEnough(stop); });
    return m_isEnough;
}

std::shared_ptr<const Interpretation> StepReader::lastReading() {
    m_thread = {};
    if (!m_isEnough) read({});
    return m_reading;
}

void StepReader::read(const std::stop_token& stop) try {
    Path part = largestPart(m_parts);
    if (m_beginNs > 0) part = excerptFrom(part, m_beginNs);
    Input growing(part); // Not by its path, which would put each reading into the cache.
    m_reading = std::make_shared<const Interpretation>(loadTrace(growing, {stop}), Assumptions(), Progress{stop});
    m_end = endAfterSteps(*m_reading, m_request);
    if (m_end) m_end->beginNs = m_beginNs;
} catch (const std::exception&) {
    m_end.reset(); // Nothing is recorded yet.
}

void StepReader::readUntilEnough(const std::stop_token& stop) {
    std::mutex mutex;
    std::unique_lock lock(mutex);
    // Each pause is several times the last reading, so that the readings' cost grows no faster than the recording.
    for (double pauseSeconds = 0.25; !m_isEnough && !stop.stop_requested();) {
        std::condition_variable_any().wait_for(lock, stop, std::chrono::duration<double>(pauseSeconds),
                                               [] { return false; });
        const Stopwatch reading;
        read(stop);
        m_isEnough = m_end.has_value();
        pauseSeconds = std::max(pauseSeconds, 4 * reading.seconds());
    }
}

StepWatch::StepWatch(const RecordRequest& request, const Path& parts, ProgramEnder& ender)
    : m_steps(request, parts), m_ender(ender), m_isWanted(request.steadySteps > 0) {
    if (m_isWanted) writeAtomically(parts / part::kLeaseFile, "", Durability::SurvivesKill);
}

void StepWatch::supervise(Subprocess& program) {
    if (!m_isWanted || m_hasEnded || program.wait(0)) return;
    if (m_steps.areEnough())
        m_hasEnded = m_ender.tryToEnd(program, ProgramEnder::Moment::AtLaunch);
    else
        m_ender.observe(program);
}

} // namespace ks
