// The list of findings. Each rule is a file in rules/, and docs/figures.md has a row for it.

#include "model/analysis/findings/rules.h"

namespace ks {

std::vector<Finding> findSampledCauses(const Situation&), findIdleRanges(const Situation&),
    findHostWork(const Situation&), findSlowLaunches(const Situation&), findSynchronisation(const Situation&),
    findManyWaits(const Situation&), findBlockingCopies(const Situation&), findInterruptions(const Situation&),
    findConstantPreparation(const Situation&), findPiecemealUploads(const Situation&);

extern const KernelRule kSmallCollectives, kExposedCommunication, kPageableCopies, kMisalignedGemm, kFp32Gemm,
    kFp32Convolution, kDenseAttentionMask, kTinyKernels, kDataMovement, kExcessTraffic, kEmptySms, kUnderRoof,
    kUnfusedPasses, kClockDrops;

std::span<const KernelRule> rulesOfKernelCauses();

std::span<const LoopRule> loopRules() {
    static constexpr LoopRule kRules[] = {
        findConstantPreparation, findSampledCauses, findIdleRanges,     findHostWork,         findSlowLaunches,
        findSynchronisation,     findManyWaits,     findBlockingCopies, findPiecemealUploads, findInterruptions};
    return kRules;
}

std::span<const KernelRule* const> kernelRules() {
    static const std::vector<const KernelRule*> rules = [] {
        // What a library's kernel is given, or that it need not run, says more than what it waits for. That in turn
        // says more than its rate.
        std::vector all{&kSmallCollectives, &kExposedCommunication, &kPageableCopies, &kMisalignedGemm, &kFp32Gemm,
                        &kFp32Convolution,  &kDenseAttentionMask,   &kTinyKernels,    &kDataMovement};
        for (const KernelRule& rule : rulesOfKernelCauses()) all.push_back(&rule);
        all.insert(all.end(), {&kExcessTraffic, &kEmptySms, &kUnderRoof, &kUnfusedPasses, &kClockDrops});
        return all;
    }();
    return rules;
}

} // namespace ks
