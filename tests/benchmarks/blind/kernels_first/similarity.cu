// Scores heartbeats against a template and sketches documents for matching.

#include <cuda_runtime.h>

#include <cmath>
#include <cstdint>
#include <cstdio>
#include <cstdlib>

#define CHECK(call)                                                                                                    \
    do {                                                                                                               \
        cudaError_t status = (call);                                                                                   \
        if (status != cudaSuccess) {                                                                                   \
            std::fprintf(stderr, "%s:%d: %s\n", __FILE__, __LINE__, cudaGetErrorString(status));                       \
            std::exit(1);                                                                                              \
        }                                                                                                              \
    } while (0)

template <typename T>
T* device_array(size_t count) {
    T* data = nullptr;
    CHECK(cudaMalloc(&data, count * sizeof(T)));
    CHECK(cudaMemset(data, 0, count * sizeof(T)));
    return data;
}

__host__ __device__ inline uint32_t mix(uint32_t x) {
    x = (x ^ (x >> 16)) * 0x7feb352du;
    x = (x ^ (x >> 15)) * 0x846ca68bu;
    return x ^ (x >> 16);
}

__host__ __device__ inline float uniform(uint32_t seed, float low, float high) {
    return low + (high - low) * (mix(seed) >> 8) * (1.0f / 16777216.0f);
}

constexpr int kBeats = 1 << 19;
constexpr int kBeatSamples = 16;
constexpr int kTemplateSamples = 32;
constexpr int kBeatsPerBlock = 128;
constexpr int kDocuments = 16384;
constexpr int kShingles = 192;
constexpr int kHashes = 128;

__constant__ float reference[kTemplateSamples];

__global__ void fill_signal(float* data, int count) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < count) data[i] = uniform(i, -1.0f, 1.0f);
}

__global__ void fill_words(uint32_t* data, int count, uint32_t seed) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < count) data[i] = mix(seed + i) | 1u;
}

// Finds the dynamic time warping distance from each beat to the template.
__global__ void align_beats(const float* __restrict__ beats, float* __restrict__ distance, int samples) {
    __shared__ float cost[kBeatsPerBlock][kTemplateSamples];
    int t = threadIdx.x;
    int beat = blockIdx.x * kBeatsPerBlock + t;
    for (int j = 0; j < kTemplateSamples; ++j) cost[t][j] = INFINITY;
    float left = INFINITY;
    for (int i = 0; i < samples; ++i) {
        float value = beats[i * kBeats + beat];
        float diagonal = i == 0 ? 0.0f : INFINITY;
        left = INFINITY;
#pragma unroll 8
        for (int j = 0; j < kTemplateSamples; ++j) {
            float above = cost[t][j];
            float gap = value - reference[j];
            left = gap * gap + fminf(left, fminf(above, diagonal));
            cost[t][j] = left;
            diagonal = above;
        }
    }
    distance[beat] = left;
}

// Builds the MinHash signature of one document in each block.
__global__ void minhash_signature(const uint32_t* __restrict__ shingles, const uint32_t* __restrict__ slopes,
                                  const uint32_t* __restrict__ offsets, uint32_t* __restrict__ signature, int length,
                                  uint64_t prime) {
    const uint32_t* document = shingles + blockIdx.x * length;
    uint64_t slope = slopes[threadIdx.x];
    uint64_t offset = offsets[threadIdx.x];
    uint32_t smallest = 0xffffffffu;
    for (int s = 0; s < length; ++s) {
        uint64_t affine = slope * document[s] + offset;
        uint32_t hash = static_cast<uint32_t>(affine % prime);
        smallest = min(smallest, hash);
    }
    signature[blockIdx.x * kHashes + threadIdx.x] = smallest;
}

int main(int argc, char** argv) {
    int passes = argc > 1 ? std::atoi(argv[1]) : 850;

    float host_reference[kTemplateSamples];
    for (int j = 0; j < kTemplateSamples; ++j) host_reference[j] = std::sin(0.4f * j) * std::exp(-0.1f * j);
    CHECK(cudaMemcpyToSymbol(reference, host_reference, sizeof(host_reference)));

    float* beats = device_array<float>(kBeats * kBeatSamples);
    float* distance = device_array<float>(kBeats);
    uint32_t* shingles = device_array<uint32_t>(kDocuments * kShingles);
    uint32_t* slopes = device_array<uint32_t>(kHashes);
    uint32_t* offsets = device_array<uint32_t>(kHashes);
    uint32_t* signature = device_array<uint32_t>(kDocuments * kHashes);
    fill_signal<<<kBeats * kBeatSamples / 256, 256>>>(beats, kBeats * kBeatSamples);
    fill_words<<<kDocuments * kShingles / 256, 256>>>(shingles, kDocuments * kShingles, 1000);
    fill_words<<<1, kHashes>>>(slopes, kHashes, 1);
    fill_words<<<1, kHashes>>>(offsets, kHashes, 500);
    CHECK(cudaGetLastError());
    CHECK(cudaDeviceSynchronize());

    for (int pass = 0; pass < passes; ++pass) {
        align_beats<<<kBeats / kBeatsPerBlock, kBeatsPerBlock>>>(beats, distance, kBeatSamples);
        minhash_signature<<<kDocuments, kHashes>>>(shingles, slopes, offsets, signature, kShingles, (1ull << 61) - 1);
        CHECK(cudaGetLastError());
        CHECK(cudaDeviceSynchronize());
    }

    float first_distance;
    uint32_t first_hash;
    CHECK(cudaMemcpy(&first_distance, distance, sizeof(float), cudaMemcpyDeviceToHost));
    CHECK(cudaMemcpy(&first_hash, signature, sizeof(uint32_t), cudaMemcpyDeviceToHost));
    std::printf("%d passes: %g %u\n", passes, first_distance, first_hash);
    return 0;
}
