#pragma once

#include "model/interpretation/attachments.h"
#include "model/interpretation/device_peaks.h"
#include "model/trace/trace.h"

namespace ks {

/// The user's own figures, which hold for every device of a trace.
struct UserPeaks {
    std::optional<double> gbps;
    std::optional<double> tflops; ///< For 16-bit matrix products.
    std::string deviceName;       ///< Stands for the name in the file, which may not tell the part.
    bool operator==(const UserPeaks&) const = default;
};

/// What a trace's rates are computed from and judged against.
struct RateBasis {
    std::vector<DevicePeaks> peaks; ///< By index into Trace::devices.
    std::string source;             ///< For people: where the peaks came from, or why there are none.

    /// Asks devices.json for what the user does not give. Throws Error for a bad file.
    static RateBasis of(const Trace& trace, const UserPeaks& user = {});
    bool lacksPeaks() const;
};

/// No kernel reaches a data sheet's figure. On the H100 and H200, a copy reaches 90% of it and cuBLAS 80%.
constexpr double kAttainableBandwidth = 0.9, kAttainableCompute = 0.8;
/// About the shortest that a kernel which touches memory runs.
constexpr double kShortestKernelNs = 2000;

/// Tuned kernels reach 70 to 90% of a data sheet's peak. Under half of that, a kernel could run twice as fast.
constexpr double kGoodPercent = 70, kPoorPercent = 35;
/// Caches and padding explain a little more traffic than shapes need; this much is a second pass or a bad stride.
constexpr double kExcessFactor = 1.5;

enum class Bound : std::uint8_t { Unknown, Memory, Compute, Latency };
const char* nameOf(Bound bound);
/// As JSON has it.
const char* nameOf(WorkSource source);

/// One launch against its roof.
struct LaunchRate {
    std::optional<double> bytes, flops;
    WorkSource source = WorkSource::None;
    double workingNs = 0; ///< Its duration, without any wait for the kernel before it.
    std::optional<double> gbps;
    /// What it would take at the data sheet's rates. Unknown where its work is only a lower bound.
    std::optional<double> memoryNs, computeNs;
    std::optional<double> percentOfPeak; ///< Of whichever of those binds.
    Bound bound = Bound::Unknown;
    std::optional<double> recoverableNs; ///< Against attainable rates.
    const AttachedKernel* attached = nullptr;
    /// For a sampled one: what its shapes or its compiler say that it must move.
    std::optional<double> neededBytes;
    bool isBorrowed = false; ///< It was not sampled, and is judged by its like that was.
    /// It may be near its peak and still be slow: it uses the slow units, moves more than it must, or only keeps the
    /// multiprocessors issuing instructions.
    bool isWasteful = false;

    bool isGood() const { return percentOfPeak >= kGoodPercent && percentOfPeak <= 100 && !isWasteful; }
};

} // namespace ks
