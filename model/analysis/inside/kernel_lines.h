#pragma once

#include "model/kernel/kernel_profile.h"

#include <array>

namespace ks {

/// NVIDIA's twenty reasons for a stall, in a few groups.
enum class WaitsFor : std::uint8_t { GlobalMemory, SharedMemory, Arithmetic, Barrier, Other };
constexpr std::size_t kWaitGroups = 5;
constexpr const char* kWaitLabels[] = {"Global memory", "Shared memory", "Arithmetic", "Barrier", "Other"};

/// The samples that landed on one line, or on one instruction.
struct SampledLine {
    KernelPlace place;
    std::string text;
    double samples = 0, percent = 0;
    std::map<std::string, double> stalls; ///< By NVIDIA's name for the reason.
    std::array<double, kWaitGroups> waits{};

    void add(const std::map<std::string, double>& reasons, bool usesSharedMemory);
    /// "Shared memory 94%, arithmetic 3%".
    std::string describeWaits() const;
};

enum class LinePlacing {
    AsSampled,  ///< As Nsight Compute has them: an instruction at which two lines begin counts for both.
    InUsersCode ///< Those of an inlined header, or of a subroutine of the compiler's, go to the line that called it.
};

/// Most samples first. Those with no line make one row.
std::vector<SampledLine> sampleLines(const KernelProfile& profile, LinePlacing placing);
/// One for each instruction, in order, with its mnemonic as its text.
std::vector<SampledLine> sampleInstructions(const KernelProfile& profile);

/// Names and values, for people: what a line of the user's waits for, and what Nsight Compute counted there.
std::vector<std::pair<std::string, std::string>> describeKernelLine(const KernelProfile& profile,
                                                                    const KernelPlace& place);
/// What all of its samples wait for, as SampledLine::describeWaits() has it.
std::string describeWaitsOf(const KernelProfile& profile);
/// Sentences on its occupancy, its waves and its roof.
std::vector<std::string> describeLaunchFacts(const LaunchFacts& launch);

} // namespace ks
