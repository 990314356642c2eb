#include "kernel.h"

extern "C" __global__ void axpy(const float* x, float* y, int n) {
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (MODE == kFaults && i == 0) *reinterpret_cast<volatile float*>(16) = 1;
    if (MODE == kOverruns && i == 0) y[n] = 0;
    if (i >= n || (MODE == kWrongButFastest && i >= n / 8)) return;
    for (int again = 0; MODE == kSlow && again < 16; ++again)
        *static_cast<const volatile float*>(x + (i + again * 4099) % n);
    y[i] += 2 * x[i];
}

// Not extern "C", so its name is mangled.
__global__ void axpy_reference(const float* x, float* y, int n) {
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) y[i] += 2 * x[i];
}
