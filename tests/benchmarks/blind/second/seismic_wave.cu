// Propagates a seismic shot through layered rock and keeps the recent wavefields on the host; a step is one time step.

#include <cublas_v2.h>
#include <cuda_runtime.h>

#include <chrono>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <utility>

namespace {

constexpr int kSide = 6144;
constexpr size_t kCells = size_t{kSide} * kSide;
constexpr size_t kBytes = kCells * sizeof(float);
constexpr int kSteps = 360;
constexpr int kWarmUp = 2;
constexpr int kKeptFields = 3;
constexpr size_t kSource = size_t{40} * kSide + kSide / 2;

void check(cudaError_t status) {
    if (status != cudaSuccess) {
        std::fprintf(stderr, "CUDA: %s\n", cudaGetErrorString(status));
        std::exit(1);
    }
}

void check(cublasStatus_t status) {
    if (status != CUBLAS_STATUS_SUCCESS) {
        std::fprintf(stderr, "cuBLAS: %s\n", cublasGetStatusString(status));
        std::exit(1);
    }
}

__global__ void layer_rock(float* courant) {
    const int x = blockIdx.x * blockDim.x + threadIdx.x;
    const int z = blockIdx.y * blockDim.y + threadIdx.y;
    const int layer = (z + x / 16) / 450;
    courant[size_t(z) * kSide + x] = 0.3f + 0.02f * layer;
}

// Overwrites the previous field with the next one.
__global__ void propagate(const float* field, const float* courant, float* previous) {
    const int x = blockIdx.x * blockDim.x + threadIdx.x;
    const int z = blockIdx.y * blockDim.y + threadIdx.y;
    if (x == 0 || z == 0 || x == kSide - 1 || z == kSide - 1) {
        return;
    }
    const size_t i = size_t(z) * kSide + x;
    const float laplacian = field[i - 1] + field[i + 1] + field[i - kSide] + field[i + kSide] - 4 * field[i];
    previous[i] = 2 * field[i] - previous[i] + courant[i] * courant[i] * laplacian;
}

__global__ void inject(float* field, float amplitude) { field[kSource] += amplitude; }

float ricker(int step) {
    const float phase = 0.06f * (step - 50);
    return (1 - 2 * phase * phase) * std::exp(-phase * phase);
}

} // namespace

int main() {
    float* field = nullptr;
    float* previous = nullptr;
    float* courant = nullptr;
    float* history = nullptr;
    check(cudaMalloc(&field, kBytes));
    check(cudaMalloc(&previous, kBytes));
    check(cudaMalloc(&courant, kBytes));
    check(cudaMallocHost(&history, kKeptFields * kBytes));
    check(cudaMemset(field, 0, kBytes));
    check(cudaMemset(previous, 0, kBytes));
    cublasHandle_t blas = nullptr;
    check(cublasCreate(&blas));

    const dim3 block(32, 8);
    const dim3 grid(kSide / block.x, kSide / block.y);
    layer_rock<<<grid, block>>>(courant);

    float loudest = 0;
    auto start = std::chrono::steady_clock::now();
    for (int step = 0; step < kSteps; ++step) {
        if (step == kWarmUp) {
            start = std::chrono::steady_clock::now();
        }
        propagate<<<grid, block>>>(field, courant, previous);
        std::swap(field, previous);
        if (step < 100) {
            inject<<<1, 1>>>(field, ricker(step));
        }
        check(cudaGetLastError());
        float* kept = history + (step % kKeptFields) * kCells;
        check(cudaMemcpy(kept, field, kBytes, cudaMemcpyDeviceToHost));
        loudest = std::fmax(loudest, std::fabs(kept[kSource + 30]));
        if (step % 50 == 0) {
            float norm = 0;
            check(cublasSnrm2(blas, kCells, field, 1, &norm));
            std::printf("step %d: field norm %.4g, loudest at the geophone %.4g\n", step, norm, loudest);
        }
    }
    const std::chrono::duration<double, std::micro> elapsed = std::chrono::steady_clock::now() - start;

    check(cublasDestroy(blas));
    check(cudaFreeHost(history));
    check(cudaFree(courant));
    check(cudaFree(previous));
    check(cudaFree(field));
    std::printf("{\"steps\": %d, \"mean_step_us\": %.1f}\n", kSteps, elapsed.count() / (kSteps - kWarmUp));
}
