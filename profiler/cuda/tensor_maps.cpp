#include "profiler/cuda/tensor_maps.h"

#include <bit>

namespace ks {

TensorMap encodeTensorMap(const Driver& driver, const TensorMapRequest& request) {
    if (driver.encodeTensorMap == nullptr)
        throw Rejection(status::kResources, "TMA descriptors need a driver for CUDA 12 or later");
    const std::size_t rank = request.shape.size();
    if (request.layout.box.size() != rank || request.strides.back() != 1)
        throw Rejection(status::kInvalid, "a TMA descriptor needs a box of its view's rank, and a last stride of 1");

    // The driver lists the innermost axis first, and takes no stride for it.
    const std::vector<cuuint64_t> shape(request.shape.rbegin(), request.shape.rend());
    const std::vector<cuuint32_t> box(request.layout.box.rbegin(), request.layout.box.rend()), steps(rank, 1);
    std::vector<cuuint64_t> strideBytes(rank);
    for (std::size_t axis = 1; axis < rank; ++axis)
        strideBytes[axis - 1] = request.strides[rank - 1 - axis] * request.elementBytes;

    alignas(TensorMap) CUtensorMap map{};
    const CUresult result = driver.encodeTensorMap(
        &map, static_cast<CUtensorMapDataType>(request.layout.elementType), rank, std::bit_cast<void*>(request.address),
        shape.data(), strideBytes.data(), box.data(), steps.data(), CU_TENSOR_MAP_INTERLEAVE_NONE,
        static_cast<CUtensorMapSwizzle>(request.layout.swizzle), CU_TENSOR_MAP_L2_PROMOTION_L2_128B,
        request.padsWithNan ? CU_TENSOR_MAP_FLOAT_OOB_FILL_NAN_REQUEST_ZERO_FMA : CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE);
    if (result != CUDA_SUCCESS)
        throw Rejection(status::kResources, "the driver refused a TMA descriptor: " + driver.describe(result));
    return std::bit_cast<TensorMap>(map);
}

} // namespace ks
