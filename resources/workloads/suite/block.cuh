#pragma once

constexpr unsigned kAllLanes = 0xFFFFFFFF;

template <class T>
__device__ T warpSum(T value) {
    for (int distance = 16; distance > 0; distance /= 2) value += __shfl_xor_sync(kAllLanes, value, distance);
    return value;
}

// Every thread of the block must call this, and every thread gets the sum.
template <class T>
__device__ T blockSum(T value) {
    __shared__ T ofWarps[32];
    value = warpSum(value);
    __syncthreads();
    if (threadIdx.x % 32 == 0) ofWarps[threadIdx.x / 32] = value;
    __syncthreads();
    return warpSum(threadIdx.x % 32 < blockDim.x / 32 ? ofWarps[threadIdx.x % 32] : T(0));
}
