#pragma once

#include "profiler/cuda/cupti_api.h"
#include "profiler/cuda/pc_sampler.h"

#include <atomic>
#include <mutex>
#include <set>

namespace ks {

/// For `record --stalls`: samples each context from its start until its kernels have repeated for a while, and keeps
/// the binaries that are loaded. CUPTI can deadlock if sampling is switched beside a launch, so that is done on a
/// thread of the program's that has just waited for the GPU, while its other threads are held at their next launch.
class StallSampling {
public:
    StallSampling(const Cupti& cupti, CUpti_SubscriberHandle subscriber, Path directory);

    // For the program's threads, inside its calls.
    void noteResource(CUpti_CallbackId id, const CUpti_ResourceData& resource) noexcept;
    void noteCall(CUpti_CallbackId id, const CUpti_CallbackData& call) noexcept;

    // For the writer.
    void noteKernel(const std::string& symbol);
    void noteSteadiness(bool isSteady, std::int64_t loopNs);
    /// Why there are no samples, once; empty otherwise.
    std::string takeProblem();

    /// Counters can be sampled from then on.
    bool hasEnded() const { return m_hasEnded; }
    /// As the program exits.
    void finish() noexcept;

private:
    enum class CallKind : std::uint8_t { Other, Launch, Wait, BeginCapture, EndCapture };
    enum class Wish : std::uint8_t { None, NewRound, End };

    template <class Work>
    void keepingProblem(const Work& work) noexcept;
    template <class Work>
    bool whileNothingLaunches(const Work& work);
    void keepBinary(std::string_view cubin);
    void grantWish();
    void writeRound(PcSampler& sampler);
    void append(const std::string& lines);

    const Path m_directory;
    std::array<CallKind, kMostCallIds> m_kinds{};
    std::atomic<int> m_launching = 0, m_capturing = 0;
    std::atomic<bool> m_holdsLaunches = false, m_hasEnded = false;
    std::atomic<Wish> m_wish = Wish::None;
    std::atomic<std::size_t> m_binaryBytes = 0;

    std::set<std::string> m_launched;
    std::optional<std::int64_t> m_steadySinceNs;
    bool m_hasAskedForRound = false;

    std::recursive_mutex m_mutex; // For what follows. CUPTI loads modules of its own while it is held.
    std::map<CUcontext, std::unique_ptr<PcSampler>> m_samplers;
    int m_round = 0;

    std::mutex m_problemMutex;
    std::string m_problem;
};

} // namespace ks
