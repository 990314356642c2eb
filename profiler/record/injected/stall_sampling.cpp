#include "profiler/record/injected/stall_sampling.h"

#include "model/core/progress.h"
#include "model/core/scope_exit.h"
#include "model/core/text/text.h"
#include "profiler/record/part_format.h"

#include <fcntl.h>
#include <unistd.h>

#include <thread>

namespace ks {
namespace {

/// Once in 16,384 cycles gives a millisecond of kernel some 15,000 samples, and costs it 0.2%.
constexpr unsigned kStallPeriod = 14;
constexpr std::chrono::microseconds kHoldingPeriod(100);

} // namespace

StallSampling::StallSampling(const Cupti& cupti, CUpti_SubscriberHandle subscriber, Path directory)
    : m_directory(std::move(directory)) {
    for (CUpti_CallbackId id = 1; id < kMostCallIds; ++id) {
        const char* known = nullptr;
        if (cupti.callName(CUPTI_CB_DOMAIN_DRIVER_API, id, &known) != CUPTI_SUCCESS || known == nullptr) continue;
        const std::string_view name = known;
        if (name.starts_with("cuLaunch") || name.starts_with("cuGraphLaunch")) m_kinds[id] = CallKind::Launch;
        if (contains(name, "Synchronize") || name.starts_with("cuMemcpyDtoH_")) m_kinds[id] = CallKind::Wait;
        if (name.starts_with("cuStreamBeginCapture")) m_kinds[id] = CallKind::BeginCapture;
        if (name.starts_with("cuStreamEndCapture")) m_kinds[id] = CallKind::EndCapture;
        if (m_kinds[id] != CallKind::Other) cupti.enableCallback(1, subscriber, CUPTI_CB_DOMAIN_DRIVER_API, id);
    }
    for (const CUpti_CallbackId id : {CUPTI_CBID_RESOURCE_CONTEXT_CREATED, CUPTI_CBID_RESOURCE_CONTEXT_DESTROY_STARTING,
                                      CUPTI_CBID_RESOURCE_MODULE_LOADED})
        cupti.enableCallback(1, subscriber, CUPTI_CB_DOMAIN_RESOURCE, id);
}

template <class Work>
void StallSampling::keepingProblem(const Work& work) noexcept try {
    work();
} catch (const std::exception& error) {
    const std::scoped_lock lock(m_problemMutex);
    m_problem = error.what();
}

/// False, with nothing done, if a launch does not return soon.
template <class Work>
bool StallSampling::whileNothingLaunches(const Work& work) {
    constexpr double kPatienceSeconds = 0.05;
    if (m_holdsLaunches.exchange(true)) return false;
    const ScopeExit release([this] { m_holdsLaunches = false; });
    for (const Stopwatch waiting; m_launching > 0; std::this_thread::sleep_for(kHoldingPeriod)) {
        if (waiting.seconds() > kPatienceSeconds) return false;
    }
    if (m_capturing > 0) return false; // It would spoil the capture.
    const std::scoped_lock lock(m_mutex);
    work();
    return true;
}

void StallSampling::noteResource(CUpti_CallbackId id, const CUpti_ResourceData& resource) noexcept {
    keepingProblem([&] {
        if (id == CUPTI_CBID_RESOURCE_MODULE_LOADED) {
            const auto& module = *static_cast<const CUpti_ModuleResourceData*>(resource.resourceDescriptor);
            return keepBinary({module.pCubin, module.cubinSize});
        }
        const std::scoped_lock lock(m_mutex);
        if (id == CUPTI_CBID_RESOURCE_CONTEXT_CREATED && !m_hasEnded) {
            auto sampler = std::make_unique<PcSampler>(resource.context, kStallPeriod);
            sampler->start();
            m_samplers[resource.context] = std::move(sampler);
        } else if (id == CUPTI_CBID_RESOURCE_CONTEXT_DESTROY_STARTING) {
            if (const auto ended = m_samplers.extract(resource.context)) writeRound(*ended.mapped());
        }
    });
}

void StallSampling::keepBinary(std::string_view cubin) {
    constexpr std::size_t kMostBytes = 2'000'000'000;
    m_binaryBytes += cubin.size();
    if (cubin.empty() || m_binaryBytes > kMostBytes) return;
    const Path path = m_directory / part::binaryFile(PcSampler::identityOf(cubin));
    const Descriptor file(open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600));
    if (file.get() >= 0 && !file.writeAll(cubin)) unlink(path.c_str());
}

void StallSampling::noteCall(CUpti_CallbackId id, const CUpti_CallbackData& call) noexcept {
    thread_local bool isSwitching = false;
    const CallKind kind = id < kMostCallIds && !isSwitching ? m_kinds[id] : CallKind::Other;
    const bool enters = call.callbackSite == CUPTI_API_ENTER;
    if (kind == CallKind::Other) return;
    if (kind != CallKind::Wait && enters) {
        for (++m_launching; m_holdsLaunches; ++m_launching) {
            --m_launching;
            std::this_thread::sleep_for(kHoldingPeriod);
        }
    } else if (kind != CallKind::Wait) {
        const bool succeeded = *static_cast<const CUresult*>(call.functionReturnValue) == CUDA_SUCCESS;
        if (kind == CallKind::BeginCapture && succeeded) ++m_capturing;
        if (kind == CallKind::EndCapture && m_capturing > 0) --m_capturing;
        --m_launching;
    } else if (!enters && m_wish != Wish::None) {
        isSwitching = true;
        keepingProblem([this] { whileNothingLaunches([this] { grantWish(); }); });
        isSwitching = false;
    }
}

/// With several contexts, a kernel in one may be waiting for a launch in another, so those are sampled to the end.
void StallSampling::grantWish() {
    const Wish wish = m_wish.exchange(Wish::None);
    if (wish == Wish::None || m_samplers.size() != 1) return;
    const CUcontext context = m_samplers.begin()->first;
    const ScopeExit noteEnd([this] { m_hasEnded = m_samplers.empty(); });
    std::unique_ptr<PcSampler> sampler = std::move(m_samplers.extract(context).mapped());
    writeRound(*sampler);
    if (wish == Wish::End) return;
    ++m_round;
    sampler->start();
    m_samplers[context] = std::move(sampler);
}

void StallSampling::writeRound(PcSampler& sampler) {
    PcSamples samples;
    sampler.stop(samples);
    std::string lines;
    for (const auto& [place, count] : samples)
        lines += fmt::format("{}\t{}\t{}\t{}\t{}\t{}\n", place.symbol, m_round, place.binary, place.offset,
                             place.reason, count);
    append(lines);
}

void StallSampling::append(const std::string& lines) {
    const Path path = m_directory / fmt::format("{}{}.tsv", part::kStallsPrefix, getpid());
    const Descriptor file(open(path.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666));
    if (!file.writeAll(lines)) throw Error("{}: cannot write: {}", path.string(), systemError());
}

void StallSampling::noteKernel(const std::string& symbol) {
    if (m_launched.insert(symbol).second) keepingProblem([&] { append(symbol + '\n'); });
}

void StallSampling::noteSteadiness(bool isSteady, std::int64_t loopNs) {
    // Autotuning repeats each config for about a tenth of a second.
    constexpr std::int64_t kSettlingNs = 200'000'000, kShortestRoundNs = 1'000'000'000, kFewestPasses = 4;
    const std::int64_t nowNs = steadyNowNs();
    if (!isSteady) m_steadySinceNs.reset();
    if (!isSteady || m_hasEnded) {
        m_wish = Wish::None;
        return;
    }
    if (!m_steadySinceNs) {
        m_steadySinceNs = nowNs;
        m_hasAskedForRound = false;
    }
    const std::int64_t steadyNs = nowNs - *m_steadySinceNs;
    if (steadyNs > kSettlingNs && !std::exchange(m_hasAskedForRound, true)) m_wish = Wish::NewRound;
    if (steadyNs > kSettlingNs + std::max(kShortestRoundNs, kFewestPasses * loopNs)) m_wish = Wish::End;
}

std::string StallSampling::takeProblem() {
    const std::scoped_lock lock(m_problemMutex);
    return std::exchange(m_problem, {});
}

void StallSampling::finish() noexcept {
    keepingProblem([this] {
        const bool isDone = whileNothingLaunches([this] {
            m_hasEnded = true;
            for (const auto& [context, sampler] : std::exchange(m_samplers, {})) writeRound(*sampler);
        });
        if (!isDone) throw Error("another thread was still launching as the program ended");
    });
}

} // namespace ks
