#include "profiler/engine/device/whole_run.h"

#include "model/core/progress.h"
#include "model/workload/config_space.h"
#include "profiler/engine/device/expected_outputs.h"
#include "profiler/engine/device/verification.h"
#include "profiler/engine/device/whole_run_trace.h"
#include "profiler/engine/tuning/plan.h"
#include "profiler/engine/tuning/sampling.h"

#include <algorithm>
#include <set>

namespace ks {
namespace {

std::vector<std::size_t> kernelsOf(const WholeRequest& request) {
    std::vector<std::size_t> kernels;
    kernels.reserve(request.order.size());
    for (const Candidate& candidate : request.order) kernels.push_back(candidate.kernel);
    return kernels;
}

class WholeRun {
public:
    WholeRun(Backend& backend, Binaries& binaries, const Workload& workload, const WholeRequest& request)
        : m_backend(backend), m_workload(workload), m_request(request),
          m_buffers(allocateBuffers(backend, workload, kernelsOf(request),
                                    variablesFor(backend.device().limits, request.order.at(0).shape))) {
        const PlanContext context{backend, binaries, workload, m_buffers};
        for (const Candidate& candidate : request.order) {
            Checked facts;
            const bool hasReference = workload.kernels.at(candidate.kernel).reference.has_value();
            m_plans.push_back(candidate.kind == Candidate::Kind::Reference ? makeReferencePlan(context, candidate)
                                                                           : makePlan(context, candidate, facts));
            m_references.push_back(hasReference ? makeReferencePlan(context, candidate) : m_plans.back());
            m_allHaveReferences = m_allHaveReferences && hasReference;
        }
    }

    void verify(WholeResult& result) {
        for (const auto& buffer : m_buffers)
            result.peakBytes += buffer ? static_cast<double>(buffer->region().bytes) : 0;
        if (m_workload.exported) return verifyEachAlone(result);
        std::map<Buffer*, Tolerance> outputs;
        for (std::size_t i = 0; i < m_plans.size(); ++i) {
            for (Buffer* buffer : m_plans[i].written) outputs[buffer] = kernelAt(i).toleranceFor(buffer->spec().type);
        }
        std::map<Buffer*, std::string> expected;
        passFromStart(m_references);
        for (const auto& output : outputs) output.first->download(expected[output.first]);
        passFromStart(m_plans);
        std::string actual;
        for (const auto& buffer : m_buffers) {
            if (!buffer) continue;

            if (std::string overrun = buffer->checkGuards(); !overrun.empty())
                result.mismatches.push_back("a kernel " + overrun);
            if (!outputs.contains(buffer.get())) continue;
            buffer->download(actual);
            const auto mismatch =
                compareElements(buffer->spec().type, actual, expected[buffer.get()], outputs[buffer.get()]);
            if (mismatch) result.mismatches.push_back(mismatch->describe(buffer->spec().name, buffer->shape()));
        }
        result.verified = m_allHaveReferences && result.mismatches.empty();
    }

    double timeBatchUs() {
        restoreAll();
        const Stopwatch stopwatch;
        for (int i = 0; i < m_request.times; ++i) pass(m_plans);
        m_backend.synchronize();
        return stopwatch.seconds() * 1e6 / m_request.times;
    }

    std::string profile() {
        constexpr int kMostAttempts = 5;
        const std::size_t count = m_plans.size();
        for (int attempt = 0; attempt < kMostAttempts; ++attempt) {
            restoreAll();
            const auto separateSteps = [&](std::size_t sample) {
                restoreIndices(m_plans[sample % count]);
                if (sample % count == 0) m_backend.synchronize();
            };
            const std::vector<Sample> samples =
                m_backend.record(count * m_request.times, separateSteps, [&](std::size_t sample) {
                    m_plans[sample % count].zero(m_backend);
                    m_plans[sample % count].run(m_backend);
                });
            if (std::ranges::all_of(samples, [](const Sample& sample) { return sample && !sample->empty(); }))
                return wholeRunTrace(m_workload, m_backend.device(), m_request.order, m_plans, samples);
        }
        throw DeviceError("the profiler lost records in each of {} attempts", kMostAttempts);
    }

private:
    const KernelSpec& kernelAt(std::size_t position) const {
        return m_workload.kernels[m_request.order[position].kernel];
    }

    /// An exported kernel has buffers of its own, since the library kernels that link it to the next are absent.
    void verifyEachAlone(WholeResult& result) {
        restoreAll();
        std::set<const KernelSpec*> seen;
        std::string scratch;
        result.verified = true;
        for (std::size_t i = 0; i < m_plans.size(); ++i) {
            const KernelSpec& kernel = kernelAt(i);
            result.verified = result.verified && kernel.recorded;
            if (!kernel.recorded || !seen.insert(&kernel).second) continue;
            for (const auto& view : m_plans[i].steps.front().views) {
                if (view && view->access == Access::Out) view->buffer->poison();
            }
            m_plans[i].zero(m_backend);
            m_plans[i].run(m_backend);
            std::ranges::move(compareOutputs(readRecordedOutputs(m_workload, *kernel.recorded, m_buffers), scratch),
                              std::back_inserter(result.mismatches));
        }
        result.verified = result.verified && result.mismatches.empty();
    }

    /// In its program, something else reset an exported kernel's counters. Left to grow, they would index too far.
    void restoreIndices(const Plan& plan) const {
        for (Buffer* buffer : plan.restored) {
            if (m_workload.exported && !isFloating(buffer->spec().type)) buffer->restore();
        }
    }

    void restoreAll() {
        for (const auto& buffer : m_buffers) {
            if (buffer) buffer->restore();
        }
        m_backend.synchronize();
    }

    void pass(const std::vector<Plan>& plans) {
        for (const Plan& plan : plans) {
            restoreIndices(plan);
            plan.zero(m_backend);
            plan.run(m_backend);
        }
    }

    void passFromStart(const std::vector<Plan>& plans) {
        restoreAll();
        pass(plans);
        m_backend.synchronize();
    }

    Backend& m_backend;
    const Workload& m_workload;
    const WholeRequest& m_request;
    BufferSet m_buffers;
    std::vector<Plan> m_plans;
    std::vector<Plan> m_references;
    bool m_allHaveReferences = true;
};

} // namespace

WholeResult runWholeWorkload(Backend& backend, Binaries& binaries, const Workload& workload,
                             const WholeRequest& request, const EngineEvents& events, double timeoutSeconds) {
    WholeRun run(backend, binaries, workload, request);
    WholeResult result;
    const double allowedSeconds =
        kReferenceTimeoutFactor * timeoutSeconds + 4 * request.expectedSeconds * request.times;
    const LaunchDeadline deadline(events, allowedSeconds);
    run.verify(result);
    for (int batch = 0; batch < request.repeat; ++batch) {
        events.onDeadline(allowedSeconds);
        result.passUs.push_back(run.timeBatchUs());
    }
    if (request.profile) result.trace = run.profile();
    return result;
}

} // namespace ks
