// Copies 256 MiB in a kernel for about two seconds, then resets the device. It links no CUPTI, so any can record it.
#include <cstdio>

__global__ void copyAll(const float4* from, float4* to) {
    const size_t index = blockIdx.x * 256ULL + threadIdx.x;
    to[index] = from[index];
}

int main() {
    constexpr size_t kBytes = 256 << 20;
    float4 *from = nullptr, *to = nullptr;
    cudaMalloc(&from, kBytes);
    cudaMalloc(&to, kBytes);
    for (int pass = 0; pass < 12'000; ++pass) {
        copyAll<<<kBytes / sizeof(float4) / 256, 256>>>(from, to);
        cudaDeviceSynchronize();
    }
    return cudaDeviceReset();
}
