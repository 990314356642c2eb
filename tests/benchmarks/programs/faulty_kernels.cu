// A kernel for each cause that Kernelscope knows, marked on its line, and some that are healthy.
// With an argument, it makes just that many passes.
#include <chrono>
#include <cstdio>
#include <cstdlib>

constexpr int kCount = 1 << 25, kThreads = 256, kBlocks = kCount / kThreads;

__device__ int threadIndex() { return blockIdx.x * blockDim.x + threadIdx.x; }

__global__ void oneField(const float* particles, float* out) {
    const int i = threadIndex();
    const float mass = particles[i * 16]; // CAUSE oneField uncoalesced
    out[i] = 2 * mass;
}

__global__ void rowForEachThread(const float* in, float* out) {
    const int row = threadIndex();
    float sum = 0;
    for (int k = 0; k < 128; ++k) {
        const float value = in[row * 128 + k]; // CAUSE rowForEachThread uncoalesced
        sum += value;
    }
    out[row] = sum;
}

__global__ void stridedTable(const float* in, float* out) {
    __shared__ float table[kThreads * 8];
    for (int k = 0; k < 8; ++k) table[k * kThreads + threadIdx.x] = in[threadIndex()] + k;
    __syncthreads();
    float sum = 0;
    for (int k = 0; k < 64; ++k) {
        const float value = table[(threadIdx.x * 8 + k * 33) % (kThreads * 8)]; // CAUSE stridedTable bank_conflicts
        sum += value;
    }
    out[threadIndex()] = sum;
}

__global__ void oneTotal(const float* in, float* total) {
    const float value = in[threadIndex()];
    atomicAdd(total, value * value); // CAUSE oneTotal atomics
}

__global__ void decay(const float* in, float* out) {
    const float x = in[threadIndex()];
    const float y = exp(-0.5 * x) * sin(3.1 * x) + log(x + 2.0); // CAUSE decay fp64
    out[threadIndex()] = y;
}

__global__ void privateBins(const float* in, float* out, int step) {
    float bins[64] = {};
    const int i = threadIndex();
    for (int k = 0; k < 64; ++k) bins[(i + k * step) % 64] += in[i] + k; // CAUSE privateBins local_memory
    out[i] = bins[i % 64];
}

__global__ void checksum(const float* in, float* out, long long modulus) {
    long long state = threadIndex() + (1LL << 40);
    for (int k = 0; k < 8; ++k) {
        state = state * 31 + (1LL << 41);
        state %= modulus; // CAUSE checksum division
    }
    out[threadIndex()] = in[threadIndex()] + state;
}

__global__ void unevenLoops(const float* in, float* out) {
    float x = in[threadIndex()];
    const int passes = threadIdx.x % 32 == 0 ? 400 : 4;
#pragma unroll 1
    for (int k = 0; k < passes; ++k) x = x * x + 0.1f; // CAUSE unevenLoops divergence
    out[threadIndex()] = x;
}

__global__ void leaderSums(const float* in, float* out) {
    __shared__ float values[kThreads], total;
    values[threadIdx.x] = in[threadIndex()];
    __syncthreads();
    if (threadIdx.x == 0) {
        float sum = 0;
        for (int k = 0; k < kThreads; ++k) sum = sum * 0.5f + __expf(values[k] - sum);
        total = sum;
    }
    __syncthreads(); // CAUSE leaderSums barrier
    out[threadIndex()] = values[threadIdx.x] + total;
}

__global__ void greedyBlocks(const float* in, float* out) { // CAUSE greedyBlocks occupancy
    extern __shared__ float room[];
    room[threadIdx.x] = in[threadIndex()];
    out[threadIndex()] = room[threadIdx.x] + 1;
}

__global__ void fewBlocks(const float* in, float* out) { // CAUSE fewBlocks tail_wave
    for (int i = threadIndex(); i < kCount / 8; i += gridDim.x * blockDim.x) out[i] = in[i] + 1;
}

__global__ void chase(const int* next, float* out) {
    int at = threadIndex();
    for (int k = 0; k < 16; ++k) {
        at = at + next[at / 32 * 32] + (1 << 20); // CAUSE chase latency
        at &= kCount - 1;
    }
    out[threadIndex()] = at;
}

__global__ void healthyCopy(const float4* in, float4* out) { out[threadIndex()] = in[threadIndex()]; }

__global__ void healthyScale(const float* in, float* out) { out[threadIndex()] = 2 * in[threadIndex()]; }

__global__ void healthyPolynomial(const float* in, float* out) {
    const float x = in[threadIndex()];
    float a = 1, b = 2;
#pragma unroll
    for (int k = 0; k < 200; ++k) a = a * x + 0.5f, b = b * x + 0.25f;
    out[threadIndex()] = a + b;
}

__global__ void healthySum(const float4* in, float* total) {
    __shared__ float ofWarps[kThreads / 32];
    float sum = 0;
    for (int i = threadIndex(); i < kCount / 4; i += gridDim.x * blockDim.x) {
        const float4 four = in[i];
        sum += four.x + four.y + four.z + four.w;
    }
    for (int apart = 16; apart > 0; apart /= 2) sum += __shfl_down_sync(~0U, sum, apart);
    if (threadIdx.x % 32 == 0) ofWarps[threadIdx.x / 32] = sum;
    __syncthreads();
    if (threadIdx.x != 0) return;
    for (int warp = 1; warp < kThreads / 32; ++warp) sum += ofWarps[warp];
    atomicAdd(total, sum);
}

__global__ void healthyTranspose(const float* in, float* out) {
    constexpr int kSide = 4096;
    __shared__ float tile[32][33];
    for (int y = threadIdx.y; y < 32; y += 8)
        tile[y][threadIdx.x] = in[(blockIdx.y * 32 + y) * kSide + blockIdx.x * 32 + threadIdx.x];
    __syncthreads();
    for (int y = threadIdx.y; y < 32; y += 8)
        out[(blockIdx.x * 32 + y) * kSide + blockIdx.y * 32 + threadIdx.x] = tile[threadIdx.x][y];
}

int main(int count, char** arguments) {
    float *in = nullptr, *out = nullptr;
    cudaMalloc(&in, sizeof(float) * kCount * 4);
    cudaMalloc(&out, sizeof(float) * kCount);
    cudaMemset(in, 0, sizeof(float) * kCount * 4);
    cudaFuncSetAttribute(greedyBlocks, cudaFuncAttributeMaxDynamicSharedMemorySize, 90'000);
    const int passes = count > 1 ? std::atoi(arguments[1]) : 600;
    const auto start = std::chrono::steady_clock::now();
    for (int pass = 0; pass < passes; ++pass) {
        oneField<<<kBlocks / 4, kThreads>>>(in, out);
        rowForEachThread<<<kBlocks / 128, kThreads>>>(in, out);
        stridedTable<<<kBlocks / 8, kThreads>>>(in, out);
        oneTotal<<<kBlocks / 128, kThreads>>>(in, out);
        decay<<<kBlocks, kThreads>>>(in, out);
        privateBins<<<kBlocks / 64, kThreads>>>(in, out, 7);
        checksum<<<kBlocks / 4, kThreads>>>(in, out, (1LL << 45) + 59);
        unevenLoops<<<kBlocks / 8, kThreads>>>(in, out);
        leaderSums<<<kBlocks / 8, kThreads>>>(in, out);
        greedyBlocks<<<kBlocks, 64, 90'000>>>(in, out);
        fewBlocks<<<8, 1024>>>(in, out);
        chase<<<kBlocks / 8, kThreads>>>(reinterpret_cast<int*>(in), out);
        healthyCopy<<<kBlocks / 4, kThreads>>>(reinterpret_cast<float4*>(in), reinterpret_cast<float4*>(out));
        healthyScale<<<kBlocks, kThreads>>>(in, out);
        healthyPolynomial<<<kBlocks / 4, kThreads>>>(in, out);
        healthySum<<<4224, kThreads>>>(reinterpret_cast<float4*>(in), out);
        healthyTranspose<<<dim3(128, 128), dim3(32, 8)>>>(in, out);
        cudaDeviceSynchronize();
    }
    const std::chrono::duration<double, std::micro> took = std::chrono::steady_clock::now() - start;
    std::printf("CLOCK {\"mean_us\": %.0f}\n", took.count() / passes);
    return cudaGetLastError();
}
