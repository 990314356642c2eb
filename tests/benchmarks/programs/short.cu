// Ends within moments. `once` runs three kernels that each move 2 GB, `apart` does so with a fifth of a second between
// them, and `loop` repeats smaller ones for about 50 ms. It prints how long its kernels took by its own events.
#include <chrono>
#include <cstdio>
#include <string>
#include <thread>

constexpr unsigned kThreads = 250;

__global__ void negate(const float4* from, float4* to) {
    const size_t index = blockIdx.x * size_t{kThreads} + threadIdx.x;
    const float4 value = from[index];
    to[index] = {-value.x, -value.y, -value.z, -value.w};
}

__global__ void copy(const float4* from, float4* to) {
    const size_t index = blockIdx.x * size_t{kThreads} + threadIdx.x;
    to[index] = from[index];
}

__global__ void total(const float4* from, float* sum) {
    const float4 value = from[blockIdx.x * size_t{kThreads} + threadIdx.x];
    const float own = value.x + value.y + value.z + value.w;
    if (own != 0) atomicAdd(sum, own);
}

int main(int, char** arguments) {
    const std::string mode = arguments[1];
    const size_t half = mode == "loop" ? 200'000'000 : 1'000'000'000, count = half / sizeof(float4);
    const unsigned blocks = count / kThreads;
    const auto pause = [&] { std::this_thread::sleep_for(std::chrono::milliseconds(mode == "apart" ? 200 : 0)); };
    float4* data = nullptr;
    float* sum = nullptr;
    cudaMalloc(&data, 6 * half);
    cudaMalloc(&sum, sizeof *sum);
    cudaMemset(data, 0, 6 * half);
    cudaEvent_t start, stop;
    cudaEventCreate(&start);
    cudaEventCreate(&stop);
    cudaEventRecord(start);
    for (int pass = 0; pass < (mode == "loop" ? 130 : 1); ++pass) {
        negate<<<blocks, kThreads>>>(data, data + count);
        pause();
        copy<<<blocks, kThreads>>>(data + 2 * count, data + 3 * count);
        pause();
        total<<<2 * blocks, kThreads>>>(data + 4 * count, sum);
    }
    cudaEventRecord(stop);
    cudaEventSynchronize(stop);
    float ms = 0;
    cudaEventElapsedTime(&ms, start, stop);
    std::printf("{\"ms\": %.1f}\n", ms);
    return mode == "apart" ? cudaDeviceReset() : cudaGetLastError();
}
