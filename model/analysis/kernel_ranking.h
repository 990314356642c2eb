#pragma once

#include "model/analysis/summary.h"

namespace ks {

/// The memory bandwidth that each of a trace's devices is judged against.
struct PeakRates {
    std::vector<std::optional<double>> gbps; ///< By index into Trace::devices.
    std::string source;                      ///< For people: where the figures came from, or why there are none.

    /// `userGbps`, if given, holds for every device; otherwise devices.json is asked. Throws Error for a bad file.
    static PeakRates of(const Trace& trace, std::optional<double> userGbps = std::nullopt);
};

/// Every launch of one name.
struct KernelRow : GpuTotal {
    StringId nameId = kEmptyString;
    std::string name;
    std::string shortName;
    CategoryId categoryId = 0; ///< That of most of its time.
    Category category;
    double percent = 0; ///< Of GPU time.
    std::int64_t shortestNs = INT64_MAX, longestNs = 0;
    EventId longestEvent = kNoEvent;

    // Of the launches whose bytes are known.
    GpuTotal withBytes;
    std::optional<double> bytes;
    std::string bytesSource;
    std::optional<double> gbps;
    std::optional<double> percentOfPeak;
    std::optional<double> flops;

    double meanNs() const { return static_cast<double>(timeNs) / static_cast<double>(count); }
};

/// Most time first.
std::vector<KernelRow> rankKernels(const Trace& trace, const Filter& filter, const PeakRates& peaks,
                                   const Progress& progress = {});

/// Where a row's bytes and rate came from, or why it has none.
std::string explainBandwidth(const KernelRow& kernel, const PeakRates& peaks);

/// One row for each category of `kernels`, most time first, named by its label. Rates are left unknown: a
/// category's launches with known bytes are seldom typical of it.
std::vector<KernelRow> totalsByCategory(const std::vector<KernelRow>& kernels);

} // namespace ks
