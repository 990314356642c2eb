#pragma once

#include "model/interpretation/interpretation.h"

namespace ks {

/// Where one launch came from.
struct KernelSource {
    std::vector<std::string> modelLines; ///< The program's own frames and modules, innermost first.
    bool isBackward = false;             ///< Those are then of the forward operator that it differentiates.
    std::vector<std::string> operators;  ///< Round the launch, innermost first.
    std::vector<std::string> fused;      ///< The operators that Inductor made one kernel of.
    std::string code, codeFrom;
};

/// The code is an attached workload's, or else that of the file which the trace names, if this machine still has it.
KernelSource sourceOf(const Interpretation& meaning, const GpuEvent& gpu);

/// From a name such as "triton_poi_fused_add_native_layer_norm_3". None for any other kernel.
std::vector<std::string> fusedOperatorsOf(std::string_view kernelName);

} // namespace ks
