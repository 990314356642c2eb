// Evolves a trapped Bose-Einstein condensate by the split-step Fourier method; a step is one time step.

#include <cublas_v2.h>
#include <cuda_runtime.h>
#include <cufft.h>

#include <chrono>
#include <cstdio>
#include <cstdlib>

constexpr int kSide = 384;
constexpr int kCells = kSide * kSide * kSide;
constexpr int kThreads = 256;
constexpr int kBlocks = kCells / kThreads;
constexpr int kSteps = 320;
constexpr int kWarmUp = 2;
constexpr float kPi = 3.14159265f;
constexpr float kLength = 24.0f;
constexpr float kSpacing = kLength / kSide;
constexpr float kDt = 5e-4f;
constexpr float kCoupling = 50.0f;

// CUDA, cuFFT and cuBLAS all report success as zero.
void check(int status, const char* what) {
    if (status != 0) {
        std::fprintf(stderr, "%s failed with status %d\n", what, status);
        std::exit(1);
    }
}

__device__ float radius_squared(int cell) {
    const int x = cell % kSide - kSide / 2;
    const int y = cell / kSide % kSide - kSide / 2;
    const int z = cell / (kSide * kSide) - kSide / 2;
    return (x * x + y * y + z * z) * kSpacing * kSpacing;
}

__device__ float wave_number(int index) { return (index < kSide / 2 ? index : index - kSide) * 2 * kPi / kLength; }

__device__ cufftComplex turn(cufftComplex value, float angle, float scale) {
    return cuCmulf(value, make_cuComplex(scale * cosf(angle), scale * sinf(angle)));
}

__global__ void gaussian_cloud(cufftComplex* psi) {
    const int cell = blockIdx.x * blockDim.x + threadIdx.x;
    psi[cell] = make_cuComplex(powf(kPi, -0.75f) * expf(-0.5f * radius_squared(cell)), 0.0f);
}

__global__ void potential_half_step(cufftComplex* psi) {
    const int cell = blockIdx.x * blockDim.x + threadIdx.x;
    const cufftComplex value = psi[cell];
    const float energy = 0.5f * radius_squared(cell) + kCoupling * (value.x * value.x + value.y * value.y);
    psi[cell] = turn(value, -0.5f * kDt * energy, 1.0f);
}

__global__ void kinetic_step(cufftComplex* psi) {
    const int cell = blockIdx.x * blockDim.x + threadIdx.x;
    const float kx = wave_number(cell % kSide);
    const float ky = wave_number(cell / kSide % kSide);
    const float kz = wave_number(cell / (kSide * kSide));
    psi[cell] = turn(psi[cell], -0.5f * kDt * (kx * kx + ky * ky + kz * kz), 1.0f / kCells);
}

float total_probability(cublasHandle_t blas, const cufftComplex* psi) {
    float norm = 0.0f;
    check(cublasScnrm2(blas, kCells, psi, 1, &norm), "norm");
    return norm * norm * kSpacing * kSpacing * kSpacing;
}

int main() {
    cufftComplex* psi = nullptr;
    cufftHandle plan;
    cublasHandle_t blas;
    check(cudaMalloc(&psi, sizeof(cufftComplex) * kCells), "allocation");
    check(cufftPlan3d(&plan, kSide, kSide, kSide, CUFFT_C2C), "FFT plan");
    check(cublasCreate(&blas), "cuBLAS set-up");
    gaussian_cloud<<<kBlocks, kThreads>>>(psi);
    std::printf("t = 0.000: probability %.5f\n", total_probability(blas, psi));

    std::chrono::steady_clock::time_point start;
    for (int step = 0; step < kSteps; ++step) {
        if (step == kWarmUp) {
            check(cudaDeviceSynchronize(), "warm-up");
            start = std::chrono::steady_clock::now();
        }
        potential_half_step<<<kBlocks, kThreads>>>(psi);
        check(cufftExecC2C(plan, psi, psi, CUFFT_FORWARD), "forward FFT");
        kinetic_step<<<kBlocks, kThreads>>>(psi);
        check(cufftExecC2C(plan, psi, psi, CUFFT_INVERSE), "inverse FFT");
        potential_half_step<<<kBlocks, kThreads>>>(psi);
        if (step % 50 == 49) {
            std::printf("t = %.3f: probability %.5f\n", (step + 1) * kDt, total_probability(blas, psi));
        }
    }
    check(cudaGetLastError(), "kernel launch");
    check(cudaDeviceSynchronize(), "time stepping");
    const std::chrono::duration<double, std::micro> elapsed = std::chrono::steady_clock::now() - start;

    cublasDestroy(blas);
    cufftDestroy(plan);
    cudaFree(psi);
    std::printf("{\"steps\": %d, \"mean_step_us\": %.1f}\n", kSteps, elapsed.count() / (kSteps - kWarmUp));
    return 0;
}
