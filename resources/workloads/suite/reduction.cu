// The sum of squares of each long row. A block loops over one row; `length` is a multiple of 4.
#include "block.cuh"

extern "C" __global__ void __launch_bounds__(THREADS)
    reduction_sum_squares(const float4* __restrict__ x, float* sums, int length) {
    const float4* row = x + static_cast<long long>(blockIdx.x) * (length / 4);
    float sum = 0;
    constexpr int kUnroll = UNROLL;
#pragma unroll kUnroll
    for (int i = threadIdx.x; i < length / 4; i += THREADS) {
        const float4 v = row[i];
        sum += v.x * v.x + v.y * v.y + v.z * v.z + v.w * v.w;
    }
    sum = blockSum(sum);
    if (threadIdx.x == 0) sums[blockIdx.x] = sum;
}
