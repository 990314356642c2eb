#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace ks {

/// A line of a kernel's source. Its number is 0 where there is none.
struct KernelPlace {
    std::string file;
    int line = 0;

    /// "kernels.cu:21".
    std::string text() const { return file.substr(file.rfind('/') + 1) + ':' + std::to_string(line); }
    auto operator<=>(const KernelPlace&) const = default;
};

/// Where some instructions came from.
struct CodeOwner {
    KernelPlace own;
    KernelPlace users;   ///< Where that is in an inlined header, the user's line that called it.
    std::string routine; ///< The subroutine that holds them; empty for the kernel's body.
    KernelPlace shared;  ///< A line that begins at the same instruction, as a call does with what it inlines.
    bool operator==(const CodeOwner&) const = default;
};

/// What Nsight Compute counts for one instruction, over one launch.
struct InstructionCounts {
    double warps = 0, threads = 0;        ///< That ran it.
    double sectors = 0, idealSectors = 0; ///< Of 32 bytes of global memory.
    double turns = 0, idealTurns = 0;     ///< Of shared memory.
    double divergences = 0;               ///< How often a warp's threads took different ways here.
    bool operator==(const InstructionCounts&) const = default;
};

/// How a kernel was launched, and on what. Zero or nothing where that is unknown.
struct LaunchFacts {
    std::int64_t blocks = 0;
    int threads = 0, registers = 0, sharedBytes = 0;
    int capability = 0; ///< 90 for compute capability 9.0.
    int multiprocessors = 0;
    double peakGbps = 0;
    std::optional<double> dramBytes;
    std::optional<double> memoryPercent, computePercent; ///< Of their peaks.
    bool operator==(const LaunchFacts&) const = default;
};

/// What is known of the inside of one kernel, from whichever source. Its maps go by an instruction's offset in bytes.
struct KernelProfile {
    std::string name;
    std::string source;                        ///< "Nsight Compute 2025.3, one launch".
    int architecture = 0;                      ///< That its code is for: 90.
    std::string code;                          ///< Its instructions' bytes; empty if the binary is not at hand.
    std::map<std::uint32_t, CodeOwner> owners; ///< Each holds from its offset to the next one's.
    std::map<std::uint32_t, std::map<std::string, double>> stalls; ///< Samples by NVIDIA's name for the reason.
    double idleSamples = 0; ///< Of all those, how many were taken in a cycle in which no warp issued.
    std::map<std::uint32_t, InstructionCounts> counts;
    LaunchFacts launch;
    std::vector<std::string> advice;         ///< Of Nsight Compute's own rules.
    std::map<KernelPlace, std::string> text; ///< Of the source lines that are held.

    /// `reason` is a metric's name, as CUPTI and Nsight Compute have it. Other metrics are passed over.
    void addSamples(std::uint32_t offset, std::string_view reason, double samples);
    /// Where to keep what lies so far from its start. All that lies outside its code, in a function that it calls,
    /// goes to one offset just past that.
    std::uint32_t offsetFor(std::uint64_t distance) const;
    double sampleCount() const;
    const CodeOwner& ownerOf(std::uint32_t offset) const;
    /// The files that its instructions came from, with the lines of each.
    std::map<std::string, std::vector<int>> namedLines() const;
    /// Keeps those of a file's lines that are `named`, and the few between them.
    void holdText(const std::string& file, const std::vector<std::string>& lines, const std::vector<int>& named);

    bool operator==(const KernelProfile&) const = default;
};

} // namespace ks
