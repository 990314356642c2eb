#include "profiler/engine/device/local_engine.h"

#include "model/core/progress.h"
#include "model/core/text/text.h"
#include "model/io/source_text.h"
#include "model/io/workloads/workload_reader.h"
#include "model/workload/config_space.h"
#include "profiler/engine/device/peaks.h"
#include "profiler/engine/device/verification.h"
#include "profiler/engine/device/whole_run.h"
#include "profiler/engine/tuning/dump.h"
#include "profiler/engine/tuning/sampling.h"

#include <algorithm>

namespace ks {

DeviceInfo LocalEngine::open(const OpenRequest& request, const WorkloadFiles& workload) {
    releaseCases();
    m_comparison.reset();
    m_workload = workload.text.empty() ? std::make_shared<const Workload>() : loadWorkload(workload);
    m_backend = m_factory(request);
    m_binaries = std::make_unique<Binaries>(*m_backend);
    m_timeoutSeconds = request.timeoutSeconds;
    m_revisitsCases = request.revisitsCases;
    try {
        if (!m_workload->kernels.empty() && (request.comparesOnDevice || m_backend->device().backend == "cuda"))
            m_comparison = std::make_unique<DeviceComparison>(*m_backend, *m_binaries);
    } catch (const Error&) {
        m_comparison.reset(); // A workload of binaries needs no compiler, so there may be none.
    }
    return m_backend->device();
}

Peaks LocalEngine::measurePeaks(bool withFlops) { return measureDevicePeaks(*m_backend, *m_binaries, withFlops); }

void LocalEngine::compile(const std::vector<Candidate>& candidates) {
    std::vector<CompileJob> jobs;
    for (const Candidate& candidate : candidates) {
        try {
            if (auto job = compileJobFor(*m_workload, candidate, m_backend->device().limits))
                jobs.push_back(std::move(*job));
        } catch (const Error&) {
            continue; // check() meets the same error, and reports it for that config.
        }
    }
    m_binaries->compileAll(jobs, events);
}

std::size_t LocalEngine::PreparedCase::deviceBytes() const {
    std::size_t bytes = 0;
    for (const auto& buffer : buffers) bytes += buffer ? 2 * buffer->region().bytes : 0;
    for (const ExpectedOutput& output : expected) bytes += output.onDevice ? output.onDevice->region().bytes : 0;
    return bytes;
}

void LocalEngine::releaseCases() {
    m_case.reset();
    m_setAside.clear();
}

void LocalEngine::prepare(const Candidate& candidate) {
    const auto isWanted = [&](const std::unique_ptr<PreparedCase>& one) {
        return one && one->kernel == candidate.kernel && one->shape == candidate.shape;
    };
    if (isWanted(m_case)) return;
    if (m_case && m_revisitsCases) m_setAside.push_front(std::move(m_case));
    m_case.reset();
    if (const auto found = std::ranges::find_if(m_setAside, isWanted); found != m_setAside.end()) {
        m_case = std::move(*found);
        m_setAside.erase(found);
        return;
    }
    // A third of the memory leaves room for the next case, and for the GPU's other users.
    std::size_t keptBytes = 0;
    m_setAside.remove_if([&](const std::unique_ptr<PreparedCase>& one) {
        return (keptBytes += one->deviceBytes()) > static_cast<std::size_t>(m_backend->device().memoryBytes) / 3;
    });
    try {
        m_case = load(candidate);
    } catch (const Rejection&) {
        if (m_setAside.empty()) throw;
        releaseCases();
        m_case = load(candidate);
    }
}

std::unique_ptr<LocalEngine::PreparedCase> LocalEngine::load(const Candidate& candidate) {
    const KernelSpec& kernel = m_workload->kernels.at(candidate.kernel);
    auto prepared = std::make_unique<PreparedCase>(PreparedCase{candidate.kernel, candidate.shape});
    prepared->buffers = allocateBuffers(*m_backend, *m_workload, {candidate.kernel},
                                        variablesFor(m_backend->device().limits, candidate.shape));
    const auto views = viewsOf(kernel);
    for (std::size_t index = 0; index < prepared->buffers.size(); ++index) {
        const auto onlyWrites = [&](const ArgumentSpec* view) {
            return view->buffer != index || view->access == Access::Out;
        };
        const bool isUsed = std::ranges::any_of(views, [&](const ArgumentSpec* view) { return view->buffer == index; });
        if (isUsed && std::ranges::all_of(views, onlyWrites))
            prepared->poisoned.push_back(prepared->buffers[index].get());
    }
    if (kernel.reference) runReference(*prepared, candidate);
    if (kernel.recorded)
        prepared->expected = readRecordedOutputs(*m_workload, *kernel.recorded, prepared->buffers,
                                                 m_comparison ? m_backend.get() : nullptr);
    if (replaysCache(kernel, m_backend->device()))
        prepared->replay = std::make_unique<CacheReplay>(*m_backend, kernel, prepared->buffers);
    if (m_comparison) moveToDevice(prepared->expected, *m_backend);
    return prepared;
}

void LocalEngine::runReference(PreparedCase& prepared, const Candidate& candidate) {
    const Plan plan = makeReferencePlan(context(prepared), candidate);
    resetForCheck(prepared, plan);
    launchAlone(plan, kReferenceTimeoutFactor * m_timeoutSeconds);
    if (const std::string overrun = checkGuards(prepared); !overrun.empty()) throw Error("the reference {}", overrun);
    if (plan.written.empty()) throw Error("the reference has no output argument, so there is nothing to check");
    for (Buffer* buffer : plan.written) {
        const Tolerance tolerance = m_workload->kernels[candidate.kernel].toleranceFor(buffer->spec().type);
        std::string& expected = prepared.expected.emplace_back(ExpectedOutput{buffer, {}, tolerance}).bytes;
        buffer->download(expected);
        const bool untouched = isFloating(buffer->spec().type) && !expected.empty() &&
                               expected.find_first_not_of('\xFF') == std::string::npos;
        if (untouched) throw Error("the reference writes nothing to {}", buffer->spec().name);
    }
}

const Plan& LocalEngine::planOf(const Candidate& candidate, Checked& facts) {
    const std::string key = fmt::format("{} {}", static_cast<int>(candidate.kind), candidate.config.key());
    if (!m_case->plans.contains(key)) m_case->plans.emplace(key, makePlan(context(*m_case), candidate, facts));
    facts = m_case->plans.at(key).facts;
    return m_case->plans.at(key);
}

void LocalEngine::resetForCheck(PreparedCase& prepared, const Plan& plan) {
    for (const auto& buffer : prepared.buffers) {
        if (!buffer) continue;
        if (std::ranges::count(prepared.poisoned, buffer.get()) > 0)
            buffer->poison();
        else
            buffer->restore();
    }
    plan.zero(*m_backend);
    m_backend->synchronize();
}

double LocalEngine::launchAlone(const Plan& plan, double timeoutSeconds) {
    const LaunchDeadline deadline(events, timeoutSeconds);
    const Stopwatch stopwatch;
    plan.run(*m_backend);
    m_backend->synchronize();
    return stopwatch.seconds();
}

std::string LocalEngine::checkGuards(const PreparedCase& prepared) {
    std::vector<std::string> overruns;
    for (const auto& buffer : prepared.buffers) {
        if (std::string overrun = buffer ? buffer->checkGuards() : ""; !overrun.empty())
            overruns.push_back(std::move(overrun));
    }
    return joined(overruns, "; ");
}

Checked LocalEngine::check(const CheckRequest& request) {
    prepare(request.candidate);
    Checked checked;
    try {
        const Plan& plan = planOf(request.candidate, checked);
        if (request.maxSpills && checked.spills > request.maxSpills) {
            throw Rejection(status::kSpills,
                            fmt::format("spills {} registers; the limit is {}", *checked.spills, *request.maxSpills));
        }
        resetForCheck(*m_case, plan);
        if (request.dumpBinary && plan.job)
            events.onFile(fmt::format("kernel{}", m_backend->binaryExtension()), m_binaries->binary(*plan.job));
        if (request.dumpArguments || request.dumpBinary) dumpLaunches(plan, request.candidate, events);
        if (request.dumpArguments) dumpArguments(plan, "before", events);
        if (request.underProfiler) m_backend->setProfiling(true);
        // A library's first call also loads the library.
        checked.seconds = launchAlone(plan, (plan.gemm ? kReferenceTimeoutFactor : 1) * m_timeoutSeconds);
        if (request.underProfiler) m_backend->setProfiling(false);
        checked.launches = static_cast<int>(plan.steps.size());
        if (request.dumpArguments) dumpArguments(plan, "after", events);
        if (const std::string overrun = checkGuards(*m_case); !overrun.empty())
            throw Rejection(status::kOverrun, overrun);
        const auto mismatches = compareOutputs(m_case->expected, m_downloaded,
                                               plan.gemm ? plan.written.front() : nullptr, m_comparison.get());
        if (!mismatches.empty()) throw Rejection(status::kWrong, joined(mismatches, "; "));
        checked.verified = !m_case->expected.empty();
    } catch (const Rejection& rejection) {
        checked.status = rejection.status;
        checked.message = rejection.what();
    }
    return checked;
}

Measured LocalEngine::measure(const MeasureRequest& request) {
    prepare(request.candidates.at(0));
    std::vector<const Plan*> plans;
    for (const Candidate& candidate : request.candidates) {
        Checked facts;
        plans.push_back(&planOf(candidate, facts));
    }
    for (const auto& buffer : m_case->buffers) {
        if (buffer) buffer->restore();
    }
    const auto before = [&](std::size_t i) {
        if (request.warmCache) {
            plans[i]->reset(*m_backend);
            plans[i]->run(*m_backend);
        }
        plans[i]->reset(*m_backend);
        if (request.warmCache) return;
        m_backend->flushCache(plans[i]->touched);
        if (m_case->replay) m_case->replay->run();
    };
    // Generous: a slow machine must not be taken for a hung one.
    const LaunchDeadline deadline(events, m_timeoutSeconds + 8 * request.expectedSeconds +
                                              0.05 * request.rounds * static_cast<double>(plans.size()));
    return sampleInterleaved(*m_backend, plans.size(), request.rounds, before,
                             [&](std::size_t i) { plans[i]->run(*m_backend); });
}

SampledStalls LocalEngine::sampleStalls(const Candidate& candidate, double us) {
    constexpr double kSampledUs = 1000, kMostLaunches = 300;
    prepare(candidate);
    Checked facts;
    const Plan& plan = planOf(candidate, facts);
    std::vector<Launch> launches(plan.steps.size());
    std::ranges::transform(plan.steps, launches.begin(), &Plan::Step::launch);
    const int count = static_cast<int>(std::clamp(kSampledUs / std::max(1.0, us), 1.0, kMostLaunches));
    const auto work = [&] {
        for (int i = 0; i < count; ++i) {
            plan.reset(*m_backend);
            m_backend->flushCache(plan.touched);
            plan.run(*m_backend);
        }
        m_backend->synchronize();
    };
    const LaunchDeadline deadline(events, 2 * m_timeoutSeconds);
    SampledStalls sampled;
    sampled.profiles = m_backend->sampleStalls(launches, work, sampled.problem);
    for (KernelProfile& profile : sampled.profiles) {
        for (const auto& [file, lines] : profile.namedLines()) {
            // The compiler puts its own directory before a name of the workload's.
            const auto held = std::ranges::find_if(m_workload->files.contents, [&, path = file](const auto& entry) {
                return path == entry.first || path.ends_with('/' + entry.first);
            });
            const auto source =
                held != m_workload->files.contents.end() ? SourceText::of(held->second) : SourceText::read(file);
            if (source) profile.holdText(file, source->lines, lines);
        }
    }
    return sampled;
}

WholeResult LocalEngine::runWhole(const WholeRequest& request) {
    releaseCases();
    return runWholeWorkload(*m_backend, *m_binaries, *m_workload, request, events, m_timeoutSeconds);
}

} // namespace ks
