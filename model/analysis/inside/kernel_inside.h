#pragma once

#include "model/analysis/inside/kernel_cause.h"
#include "model/interpretation/interpretation.h"

namespace ks {

/// A kernel's profile, with its causes.
struct KernelInside {
    explicit KernelInside(KernelProfile made) : profile(std::move(made)), causes(findKernelCauses(profile)) {}

    KernelProfile profile;
    std::vector<KernelCause> causes;
};

/// By a kernel's name: those that the trace or an attached report has a profile of. Made once.
using KernelInsides = std::map<StringId, std::shared_ptr<const KernelInside>>;
std::shared_ptr<const KernelInsides> kernelInsidesOf(const Interpretation& meaning);

/// Of any kernel of the trace. One with no profile has what its launches tell.
std::shared_ptr<const KernelInside> insideOf(const Interpretation& meaning, StringId name);

/// A config of a run that has samples, with its busiest kernel's profile. The case owns both.
struct SampledConfig {
    const Config* config = nullptr;
    const KernelProfile* profile = nullptr;
    double ns = 0;
};
/// The fastest first.
std::vector<SampledConfig> sampledConfigsOf(const Case& benchCase);

} // namespace ks
