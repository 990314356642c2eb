#pragma once

#include "model/kernel/kernel_profile.h"
#include "model/kernel/sass.h"

#include <functional>

namespace ks {

/// A sample lands on the instruction that waits. This moves it to the one that was waited for, and gives each
/// instruction the user's line that it works for. Shares are of all of the kernel's samples.
struct Blame {
    struct Site {
        Instruction instruction;
        KernelPlace place;
        std::string_view routine;
        InstructionCounts counts;
        double runs = 0;   ///< Its share of the instructions that ran; from samples alone, an estimate.
        double memory = 0; ///< Waits for its access to memory, or for room in the queue that leads there.
        double queued = 0; ///< The second of those.
        double work = 0;   ///< Issuing it, and waits for its arithmetic.
        double barrier = 0;

        bool is(Operation operation) const { return instruction.operation == operation; }
        bool isInDoubles() const { return is(Operation::Double) || is(Operation::DoubleConversion); }
        bool isInSharedMemory() const { return is(Operation::Shared) || is(Operation::SharedAtomic); }
        /// It goes through the L1 cache to device memory.
        bool isGlobal() const {
            return instruction.operation >= Operation::GlobalLoad && instruction.operation <= Operation::Local;
        }
    };
    using Weight = std::function<double(const Site&)>;

    /// `profile` must outlive it.
    explicit Blame(const KernelProfile& profile);

    double sum(const Weight& weight) const;
    /// Empty if nothing has weight, or no line has.
    KernelPlace heaviestLine(const Weight& weight) const;

    std::vector<Site> sites;
    double samples = 0;
    double issueRate = 0;    ///< The share of its cycles in which a scheduler issues an instruction.
    double issuingShare = 0; ///< That of the samples in which the sampled warp did.
    bool hasCounts = false;
    /// By the user's line on which samples landed: the lines that they waited for, with their shares.
    std::map<KernelPlace, std::map<KernelPlace, double>> awaited;

private:
    void estimateRuns(const KernelProfile& profile);
    void placeSubroutines();
    void credit(std::size_t index, std::string_view reason, double share);
    std::vector<std::size_t> producersOf(std::size_t index) const;
    /// Splits it by how often they run. False if there are none.
    bool spread(std::size_t from, const std::vector<std::size_t>& culprits, double share, double Site::* part);

    std::vector<std::size_t> m_loopEnds; ///< By instruction: the last that branches back to it, or 0.
    std::map<std::size_t, double> m_draining;
};

} // namespace ks
