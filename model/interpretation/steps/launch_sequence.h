#pragma once

#include "model/interpretation/steps/steps.h"

namespace ks {

enum class Wait : std::uint8_t { None, ForStream, ForDevice };

/// One call that gave the GPU work; or one GPU event, in a trace with no calls.
struct HostLaunch {
    /// Dense numbers, equal for: one kernel on one grid from one operator; one name; and one job, whichever of a
    /// library's variants does it.
    std::uint32_t exact = 0, name = 0, job = 0;
    std::uint32_t kernels = 0,
                  products = 0; ///< Products are kernels that compute: matrix products, convolutions, attention.
    EventId event = kNoEvent;
    EventId closing = kNoEvent; ///< The call itself, or the wait that follows it; none in a trace with no calls.
    Wait wait = Wait::None;
    // Bits, since a long report has millions of these.
    bool isGraph : 1 = false, uploads : 1 = false, optimises : 1 = false, goesBack : 1 = false, attends : 1 = false,
                   hasGrid : 1 = false;
    bool isOpaque : 1 = false;        ///< A graph that was recorded whole.
    bool endsPreparation : 1 = false; ///< Code was loaded or captured just after it.

    /// On the host.
    std::int64_t endNs(const Trace& trace) const {
        return closing != kNoEvent ? trace.events.endNs(closing) : trace.events.startNs[event];
    }
};

/// A run of launches.
struct Pass {
    std::size_t begin = 0, end = 0;
    Phase phase = Phase::Step;
    std::size_t size() const { return end - begin; }
};

/// What the busiest process launched, in order.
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
    /// The share of the longer one's launches that the other has too, in any order.
    double likeness(const Pass& first, const Pass& second, std::uint32_t HostLaunch::* symbol) const;
    /// Whether much of it is a block that repeats, as a model's layers do.
    bool hasLayers(const Pass& pass) const;

private:
    std::vector<HostLaunch> m_launches;
    std::vector<std::uint32_t> m_kernelsBefore{0};
    std::vector<double> m_gpuNsBefore{0};
    mutable std::vector<std::uint32_t> m_counts; ///< By symbol; all zero between calls.
};

} // namespace ks
