#pragma once

#include "profiler/engine/device/backend.h"

#include <memory>

namespace ks {

/// Times the work queued on the default stream.
class Timer {
public:
    virtual ~Timer() = default;

    virtual void start() = 0;
    /// What is queued from now on belongs to `sample`, or to none.
    virtual void attribute(std::optional<std::size_t> sample) = 0;
    /// The back end queues each launch, copy and memset through this; `activity` is what it knows of it.
    virtual void queue(const std::function<Activity()>& activity, const std::function<void()>& call) = 0;
    /// After the stream has been synchronised.
    virtual std::vector<Sample> finish(std::size_t samples) = 0;
};

/// From CUPTI's activity records, matched to calls by correlation id. Throws a DeviceError that says why it cannot.
std::unique_ptr<Timer> makeCuptiTimer();

/// From a pair of events round each call, which adds a few microseconds.
std::unique_ptr<Timer> makeEventTimer();

} // namespace ks
