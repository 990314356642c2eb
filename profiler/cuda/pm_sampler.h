#pragma once

#include <cstdint>
#include <memory>
#include <optional>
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
    static constexpr std::int64_t kUsualIntervalNs = 5000;

    /// Metrics that the device lacks, or that do not fit in one pass with those before them, are left out.
    static std::unique_ptr<PmSampler> open(int device, const std::vector<std::string>& metrics,
                                           std::int64_t intervalNs = kUsualIntervalNs);
    virtual ~PmSampler() = default;

    virtual const std::vector<std::string>& metrics() const = 0;
    /// The most samples that a window holds.
    virtual std::size_t capacity() const = 0;
    /// What it is set up for; nothing after a lost window. To start with another takes a core for a tenth of a second.
    virtual std::optional<std::int64_t> intervalNs() const = 0;
    virtual void start(std::int64_t intervalNs) = 0;
    virtual void stop() = 0;
    /// For a window in pieces: make room before the first, and drain the hardware after each stop().
    virtual void makeRoom() = 0;
    virtual void drain() = 0;
    /// Adds a little more of the last window to `window`, and returns false once that is all. The whole takes about ten
    /// times as long as the window did. It may be called on any thread.
    virtual bool decodeSome(SampleWindow& window) = 0;
};

/// Throws DeviceError unless, asked for `sampled`, some device of this machine gives all that are `needed`.
void requireCounters(const std::vector<std::string>& sampled, const std::vector<std::string>& needed);

} // namespace ks
