// Advances the wind, plume and nuclide models of a fallout forecast.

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

constexpr int kWindSide = 4096;
constexpr int kWindCells = kWindSide * kWindSide;
constexpr int kReceptorSide = 1536;
constexpr int kPuffs = 256;
constexpr int kNuclides = 64;
constexpr int kBranches = 96;
constexpr int kParcels = 1 << 20;

struct Branch {
    int parent;
    int daughter;
    float fraction;
};

// Each puff holds its centre, its inverse variance and its peak concentration.
__constant__ float4 puffs[kPuffs];
__constant__ Branch branches[kBranches];

__global__ void fill_uniform(float* data, int count, float low, float high) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < count) data[i] = uniform(i, low, high);
}

// Streams and collides a periodic D2Q9 lattice.
__global__ void lattice_step(const float* __restrict__ source, float* __restrict__ target, float omega) {
    constexpr int ex[9] = {0, 1, 0, -1, 0, 1, -1, -1, 1};
    constexpr int ey[9] = {0, 0, 1, 0, -1, 1, 1, -1, -1};
    constexpr float weight[9] = {4.0f / 9,  1.0f / 9,  1.0f / 9,  1.0f / 9, 1.0f / 9,
                                 1.0f / 36, 1.0f / 36, 1.0f / 36, 1.0f / 36};
    int x = blockIdx.x * blockDim.x + threadIdx.x;
    int y = blockIdx.y;
    float f[9];
    float density = 0.0f, ux = 0.0f, uy = 0.0f;
#pragma unroll
    for (int q = 0; q < 9; ++q) {
        int from_x = (x - ex[q]) & (kWindSide - 1);
        int from_y = (y - ey[q]) & (kWindSide - 1);
        f[q] = source[q * kWindCells + from_y * kWindSide + from_x];
        density += f[q];
        ux += ex[q] * f[q];
        uy += ey[q] * f[q];
    }
    float volume = __fdividef(1.0f, density);
    ux *= volume;
    uy *= volume;
    float base = 1.0f - 1.5f * (ux * ux + uy * uy);
#pragma unroll
    for (int q = 0; q < 9; ++q) {
        float eu = ex[q] * ux + ey[q] * uy;
        float equilibrium = weight[q] * density * (base + eu * (3.0f + 4.5f * eu));
        target[q * kWindCells + y * kWindSide + x] = f[q] + omega * (equilibrium - f[q]);
    }
}

// Adds up the Gaussian puffs at each receptor on the ground.
__global__ void ground_concentration(float* __restrict__ field, int puff_count, float spacing) {
    int column = blockIdx.x * blockDim.x + threadIdx.x;
    int row = blockIdx.y;
    float x = column * spacing;
    float y = row * spacing;
    float total = 0.0f;
    for (int p = 0; p < puff_count; ++p) {
        float4 puff = puffs[p];
        float dx = x - puff.x;
        float dy = y - puff.y;
        float spread = (dx * dx + dy * dy) * puff.z;
        total += puff.w * exp(-0.5 * spread);
    }
    field[row * kReceptorSide + column] = total;
}

// Moves the inventory of each air parcel along the decay chains.
__global__ void decay_inventory(const float* __restrict__ before, float* __restrict__ after, int substeps) {
    int parcel = blockIdx.x * blockDim.x + threadIdx.x;
    float amount[kNuclides];
#pragma unroll 8
    for (int n = 0; n < kNuclides; ++n) amount[n] = before[n * kParcels + parcel];
    for (int step = 0; step < substeps; ++step) {
#pragma unroll 8
        for (int b = 0; b < kBranches; ++b) {
            Branch branch = branches[b];
            float decayed = amount[branch.parent] * branch.fraction;
            amount[branch.parent] -= decayed;
            amount[branch.daughter] += decayed;
        }
    }
#pragma unroll 8
    for (int n = 0; n < kNuclides; ++n) after[n * kParcels + parcel] = amount[n];
}

int main(int argc, char** argv) {
    int passes = argc > 1 ? std::atoi(argv[1]) : 900;

    float4 host_puffs[kPuffs];
    for (int p = 0; p < kPuffs; ++p) {
        float sigma = uniform(4 * p + 2, 2500.0f, 6000.0f);
        host_puffs[p] = make_float4(uniform(4 * p, 0.0f, 15000.0f), uniform(4 * p + 1, 0.0f, 15000.0f),
                                    1.0f / (sigma * sigma), uniform(4 * p + 3, 0.1f, 1.0f));
    }
    CHECK(cudaMemcpyToSymbol(puffs, host_puffs, sizeof(host_puffs)));

    Branch host_branches[kBranches];
    for (int b = 0; b < kBranches; ++b) {
        int parent = (b * 11) % (kNuclides - 1);
        int daughter = parent + 1 + mix(b) % (kNuclides - 1 - parent);
        host_branches[b] = {parent, daughter, uniform(b + 1000, 0.001f, 0.05f)};
    }
    CHECK(cudaMemcpyToSymbol(branches, host_branches, sizeof(host_branches)));

    float* wind[2] = {device_array<float>(9 * kWindCells), device_array<float>(9 * kWindCells)};
    float* field = device_array<float>(kReceptorSide * kReceptorSide);
    float* before = device_array<float>(kNuclides * kParcels);
    float* after = device_array<float>(kNuclides * kParcels);
    fill_uniform<<<9 * kWindCells / 256, 256>>>(wind[0], 9 * kWindCells, 0.110f, 0.112f);
    fill_uniform<<<kNuclides * kParcels / 256, 256>>>(before, kNuclides * kParcels, 0.0f, 1.0f);
    CHECK(cudaGetLastError());
    CHECK(cudaDeviceSynchronize());

    for (int pass = 0; pass < passes; ++pass) {
        lattice_step<<<dim3(kWindSide / 256, kWindSide), 256>>>(wind[pass & 1], wind[1 - (pass & 1)], 1.2f);
        ground_concentration<<<dim3(kReceptorSide / 256, kReceptorSide), 256>>>(field, kPuffs, 10.0f);
        decay_inventory<<<kParcels / 256, 256>>>(before, after, 4);
        CHECK(cudaGetLastError());
        CHECK(cudaDeviceSynchronize());
    }

    float sample[3];
    CHECK(cudaMemcpy(&sample[0], wind[0], sizeof(float), cudaMemcpyDeviceToHost));
    CHECK(cudaMemcpy(&sample[1], field, sizeof(float), cudaMemcpyDeviceToHost));
    CHECK(cudaMemcpy(&sample[2], after, sizeof(float), cudaMemcpyDeviceToHost));
    std::printf("%d passes: %g %g %g\n", passes, sample[0], sample[1], sample[2]);
    return 0;
}
