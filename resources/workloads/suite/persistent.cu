// Softmax of short rows. A warp keeps a whole row of LENGTH (a multiple of 128) in registers, and reads it once.
#include "block.cuh"

extern "C" __global__ void __launch_bounds__(32 * WARPS)
    persistent_softmax(const float4* __restrict__ x, float4* __restrict__ out, int rows) {
    constexpr int kVectors = LENGTH / 128;
    const long long row = static_cast<long long>(blockIdx.x) * WARPS + threadIdx.x / 32;
    if (row >= rows) return;
    const long long first = row * (LENGTH / 4) + threadIdx.x % 32;
    float4 v[kVectors];
    float most = -3.4e38f, sum = 0;
#pragma unroll
    for (int i = 0; i < kVectors; ++i) {
        v[i] = x[first + i * 32];
        most = fmaxf(most, fmaxf(fmaxf(v[i].x, v[i].y), fmaxf(v[i].z, v[i].w)));
    }
    for (int distance = 16; distance > 0; distance /= 2) most = fmaxf(most, __shfl_xor_sync(kAllLanes, most, distance));
#pragma unroll
    for (int i = 0; i < kVectors; ++i) {
        v[i] = {__expf(v[i].x - most), __expf(v[i].y - most), __expf(v[i].z - most), __expf(v[i].w - most)};
        sum += v[i].x + v[i].y + v[i].z + v[i].w;
    }
    const float scale = 1 / warpSum(sum);
#pragma unroll
    for (int i = 0; i < kVectors; ++i)
        out[first + i * 32] = {v[i].x * scale, v[i].y * scale, v[i].z * scale, v[i].w * scale};
}
