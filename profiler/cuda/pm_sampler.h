#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

namespace ks {

/// One stretch of a device's counters.
struct SampleWindow {
    std::vector<std::int64_t> beginsNs, endsNs; ///< By CUPTI's clock.
    std::vector<double> values;                 ///< For each sample, one for each metric; NaN where it is unknown.
    bool isLost = false;                        ///< The hardware's buffer overflowed, or could not be decoded.
};

/// CUPTI's PM sampling on one device. Its functions throw a DeviceError that says how to get counters.
class PmSampler {
public:
    /// Metrics that the device lacks, or that do not fit in one pass with those before them, are left out.
    static std::unique_ptr<PmSampler> open(int device, const std::vector<std::string>& metrics);
    virtual ~PmSampler() = default;

    virtual const std::vector<std::string>& metrics() const = 0;
    /// The most samples that a window holds.
    virtual std::size_t capacity() const = 0;
    virtual void start(std::int64_t intervalNs) = 0;
    /// Decoding takes about ten times as long as the window did.
    virtual SampleWindow stop() = 0;
};

/// Throws DeviceError unless some device of this machine can sample all of these.
void requireCounters(const std::vector<std::string>& metrics);

} // namespace ks
