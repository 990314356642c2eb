// Search a synthetic radar recording for echoes with a bank of chirp filters.
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <cuda_runtime.h>
#include <cufft.h>
#include <vector>

constexpr int kSamples = 4096;
constexpr int kPulses = 8192;
constexpr int kChirps = 20;
constexpr int kDwells = 90;
constexpr int kHop = 16 * kSamples;
constexpr int kCells = kSamples * kPulses;
constexpr size_t kBytes = kCells * sizeof(float2);

static void check(int status) {
    if (status != 0) {
        std::fprintf(stderr, "A CUDA call failed with status %d.\n", status);
        std::exit(1);
    }
}

__global__ void apply_chirp(const float2* spectrum, float2* out, float rate) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    float f = float(i % kSamples) / kSamples - 0.5f;
    float s, c;
    sincospif(rate * f * f, &s, &c);
    float2 v = spectrum[i];
    out[i] = make_float2((v.x * c - v.y * s) / kSamples, (v.x * s + v.y * c) / kSamples);
}

__global__ void count_echoes(const float2* cells, float threshold, unsigned* hits) {
    float2 v = cells[blockIdx.x * blockDim.x + threadIdx.x];
    if (v.x * v.x + v.y * v.y > threshold) atomicAdd(hits, 1u);
}

static std::vector<float2> make_recording() {
    std::vector<float2> recording(kCells + kDwells * kHop);
    unsigned state = 1;
    auto noise = [&state] {
        state = state * 1664525u + 1013904223u;
        return float(state >> 8) / 8388608.0f - 1.0f;
    };
    for (float2& sample : recording) sample = {noise(), noise()};
    return recording;
}

int main() {
    std::vector<float2> recording = make_recording();
    float2 *dwell, *filtered;
    unsigned* hits;
    check(cudaMalloc(&dwell, kBytes));
    check(cudaMalloc(&filtered, kBytes));
    check(cudaMalloc(&hits, kChirps * sizeof(unsigned)));
    check(cudaMemset(hits, 0, kChirps * sizeof(unsigned)));
    cufftHandle plan;
    check(cufftPlan1d(&plan, kSamples, CUFFT_C2C, kPulses));

    auto start = std::chrono::steady_clock::now();
    for (int d = 0; d < kDwells; ++d) {
        const float2* window = recording.data() + d * kHop;
        check(cudaMemcpy(dwell, window, kBytes, cudaMemcpyHostToDevice));
        check(cufftExecC2C(plan, dwell, dwell, CUFFT_FORWARD));
        for (int c = 0; c < kChirps; ++c) {
            apply_chirp<<<kCells / 256, 256>>>(dwell, filtered, 100.0f * (c + 1));
            check(cufftExecC2C(plan, filtered, filtered, CUFFT_INVERSE));
            count_echoes<<<kCells / 256, 256>>>(filtered, 9.0f, hits + c);
        }
        check(cudaGetLastError());
    }
    unsigned found[kChirps];
    check(cudaMemcpy(found, hits, sizeof(found), cudaMemcpyDeviceToHost));
    std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start;

    std::printf("%d dwells in %.2f s\n", kDwells, elapsed.count());
    for (int c = 0; c < kChirps; c += 5) std::printf("chirp %d: %u echoes\n", c, found[c]);
    check(cufftDestroy(plan));
    check(cudaFree(hits));
    check(cudaFree(filtered));
    check(cudaFree(dwell));
    return 0;
}
