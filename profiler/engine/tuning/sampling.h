#pragma once

#include "profiler/engine/engine.h"

namespace ks {

/// The sum of the activities' durations: the gaps between a config's launches are the host's, not the kernel's.
double durationUs(const std::vector<Activity>& activities);

/// Times `items` pieces of work `rounds` times each, interleaved. A sample whose record was lost is taken again.
Measured sampleInterleaved(Backend& backend, std::size_t items, int rounds, const Backend::Step& before,
                           const Backend::Step& work);

/// Multiplies the timeout of one launch. References are written to be plainly right, not fast.
constexpr double kReferenceTimeoutFactor = 6;

/// Tells the engine's owner that kernels are running, for as long as this lives.
class LaunchDeadline {
public:
    LaunchDeadline(const EngineEvents& events, double seconds) : m_events(events) { events.onDeadline(seconds); }
    LaunchDeadline(const LaunchDeadline&) = delete;
    LaunchDeadline& operator=(const LaunchDeadline&) = delete;
    ~LaunchDeadline() { m_events.onDeadline(std::nullopt); }

private:
    const EngineEvents& m_events;
};

} // namespace ks
