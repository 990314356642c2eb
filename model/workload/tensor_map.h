#pragma once

#include <cstdint>
#include <vector>

namespace ks {

/// How a kernel's tensor memory accelerator (TMA) moves the tiles of a view. The numbers are CUDA's own.
struct TensorMapLayout {
    std::vector<std::uint32_t> box; ///< A tile's extents, in the order of the view's shape.
    int elementType = 0;            ///< A CUtensorMapDataType.
    int swizzle = 0;                ///< A CUtensorMapSwizzle.
};

} // namespace ks
