#pragma once

#include "model/interpretation/steps/steps.h"

namespace ks {

enum class Wait : std::uint8_t { None, ForStream, ForDevice };

/// One call that gave the GPU work; or one GPU event, in a trace with no calls.
struct HostLaunch {
    /// Dense numbers, equal for: one kernel on one grid from one operator; one name; and one family, whichever of a
    /// library's variants does its work.
    std::uint32_t exact = 0, name = 0, family = 0;
    std::uint32_t kernels = 0;
    std::uint32_t products = 0; ///< Kernels that compute: matrix products, convolutions, attention.
    EventId event = kNoEvent;
    std::int64_t endNs = 0; ///< On the host, of the call or of the wait that follows it.
    Wait wait = Wait::None;
    // Bits, since a long report has millions of these.
    bool isGraph : 1 = false, uploads : 1 = false, downloads : 1 = false, optimises : 1 = false, isBackward : 1 = false,
                   attends : 1 = false, reduces : 1 = false, hasGrid : 1 = false;
    bool hasKernel : 1 = false;       ///< It does not only copy or set memory.
    bool isOpaque : 1 = false;        ///< A graph that was recorded whole.
    bool endsPreparation : 1 = false; ///< Code was compiled, loaded or captured just after it.
};

/// A run of launches.
struct Pass {
    std::size_t begin = 0, end = 0;
    Phase phase = Phase::Step;
    std::size_t size() const { return end - begin; }
};

/// What the busiest process launched, in order, but for the trials that a compiler ran.
class LaunchSequence {
public:
    explicit LaunchSequence(const StepEvidence& evidence);

    const HostLaunch& operator[](std::size_t index) const { return m_launches[index]; }
    std::size_t size() const { return m_launches.size(); }
    /// Counts add up; a flag or a wait is that of any.
    HostLaunch totalOf(const Pass& pass) const;
    /// The larger of the shares that these are of the kernels of `whole`, and of their time.
    double shareOf(double kernels, double gpuNs, const Pass& whole) const;
    double kernelsIn(const Pass& pass) const { return m_kernelsBefore[pass.end] - m_kernelsBefore[pass.begin]; }
    double gpuNsIn(const Pass& pass) const { return m_gpuNsBefore[pass.end] - m_gpuNsBefore[pass.begin]; }
    /// From its first launch to the end of its last, or of its GPU time if that is longer.
    double wallNsOf(const Pass& pass) const;
    /// The first launch at or after a time, or size().
    std::size_t firstFrom(std::int64_t timeNs) const;
    /// For each of its launches, the wait that follows it if that comes only once in the pass. One that comes in each
    /// of its layers ends nothing.
    std::vector<Wait> singleWaitsOf(const Pass& pass) const;
    /// The strongest of those in its last quarter.
    Wait closingWaitOf(const Pass& pass) const;
    /// The share of the longer one's kernels that the other has too, in any order.
    double likeness(const Pass& first, const Pass& second, std::uint32_t HostLaunch::* symbol) const;
    /// The share of the GPU time of `pass` that is in families which `other` has too.
    double workSharedWith(const Pass& pass, const Pass& other) const;
    /// Whether much of it is a block that repeats, as a model's layers do.
    bool hasLayers(const Pass& pass) const;

private:
    const Trace& m_trace;
    std::vector<HostLaunch> m_launches;
    std::vector<std::uint32_t> m_kernelsBefore{0};
    std::vector<double> m_gpuNsBefore{0};
    mutable std::vector<std::uint32_t> m_counts; ///< By symbol; all zero between calls.
};

} // namespace ks
