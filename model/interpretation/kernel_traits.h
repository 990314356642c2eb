#pragma once

#include "model/trace/vocabulary.h"

namespace ks {

/// What a kernel's name says of it, beyond its category.
struct KernelTraits {
    bool isKnown = false;
    bool isUnaligned = false; ///< A library's variant for sizes that its fast kernels cannot take.
    bool isPlainFp32 = false; ///< If it multiplies matrices, it does so without the tensor cores.
    bool saysFp32 = false;
    bool onlyMoves = false; ///< It copies, casts, transposes or pads.
    bool allReduces = false;
    bool isFused = false; ///< A compiler made it, and has already joined what it could.
    bool isBackward = false;
    bool isSoftmax = false;
    Framework framework = Framework::Unknown;
};

KernelTraits traitsOfKernel(std::string_view name);

/// Whether a kernel's name says that it multiplies without the tensor cores.
bool avoidsMatrixUnits(std::string_view kernelName);

} // namespace ks
