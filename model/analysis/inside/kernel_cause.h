#pragma once

#include "model/kernel/kernel_profile.h"

namespace ks {

enum class CauseKind : std::uint8_t {
    Uncoalesced,
    BankConflicts,
    Atomics,
    Fp64,
    LocalMemory,
    Division,
    Divergence,
    Barrier,
    Occupancy,
    TailWave,
    Latency
};
/// As JSON has them.
constexpr const char* kCauseKinds[] = {"uncoalesced",  "bank_conflicts", "atomics",    "fp64",
                                       "local_memory", "division",       "divergence", "barrier",
                                       "occupancy",    "tail_wave",      "latency"};
inline const char* nameOf(CauseKind kind) { return kCauseKinds[static_cast<std::size_t>(kind)]; }
inline const char* labelOf(CauseKind kind) {
    constexpr const char* kLabels[] = {"Uncoalesced access", "Shared memory",  "Atomics",    "Double precision",
                                       "Local memory",       "Division",       "Divergence", "Barrier",
                                       "Occupancy",          "Too few blocks", "Latency"};
    return kLabels[static_cast<std::size_t>(kind)];
}

/// Why a kernel is slow.
struct KernelCause {
    CauseKind kind = CauseKind::Latency;
    KernelPlace place;
    /// Of the kernel's time, about what mending it would gain. Nothing where only the binary shows it.
    std::optional<double> share;
    std::string fault; ///< To follow the kernel's name or its line: "has 32-way bank conflicts".
    std::string remedy;

    /// "In rowSums, `kernels.cu:21` has 32-way bank conflicts."
    std::string sentenceAbout(const std::string& kernel) const;
    /// "`kernels.cu:21` has 32-way bank conflicts. Pad…"
    std::string message() const {
        return (place.line > 0 ? '`' + place.text() + "` " : "The kernel ") + fault + ". " + remedy;
    }
};

/// By its measured rates alone.
bool isNearItsRoof(const LaunchFacts& launch);

/// The largest first. A kernel that is near its roof has none. With few samples or none, they are those that the binary
/// and the launch show.
std::vector<KernelCause> findKernelCauses(const KernelProfile& profile);

} // namespace ks
