// Computes fluid loads on suspended grains and propagates orbital debris.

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

constexpr int kGrains = 8192;
constexpr int kPanelsPerGrain = 1024;
constexpr int kPanels = kGrains * kPanelsPerGrain;
constexpr int kFragments = 1 << 22;
constexpr float kMu = 398600.4f;
constexpr float kEarthRadius = 6378.1f;
constexpr float kAtmosphereTop = 450.0f;

struct Grain {
    float3 force;
    float3 velocity;
    float3 centre;
    float3 spin;
    float4 orientation;
};

struct State {
    float3 r;
    float3 v;
};

__device__ inline float dot(float3 a, float3 b) { return a.x * b.x + a.y * b.y + a.z * b.z; }

__device__ inline float3 blend(float s, float3 a, float t, float3 b) {
    return make_float3(s * a.x + t * b.x, s * a.y + t * b.y, s * a.z + t * b.z);
}

__device__ inline State drag_step(State s, float coefficient, float dt) {
    float r2 = dot(s.r, s.r);
    float v2 = dot(s.v, s.v);
    float inverse_r = rsqrtf(r2);
    float depth = kEarthRadius + kAtmosphereTop - r2 * inverse_r;
    float drag = coefficient * __expf(depth * (1.0f / 60.0f)) * v2 * rsqrtf(v2);
    float gravity = kMu * inverse_r * inverse_r * inverse_r;
    s.v = blend(1.0f - drag * dt, s.v, -gravity * dt, s.r);
    s.r = blend(1.0f, s.r, dt, s.v);
    return s;
}

__global__ void seed_panels(float4* shape, float4* flow, int* owner) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    float z = uniform(8 * i, -1.0f, 1.0f);
    float angle = uniform(8 * i + 1, 0.0f, 6.2831853f);
    float ring = sqrtf(fmaxf(0.0f, 1.0f - z * z));
    shape[i] = make_float4(ring * cosf(angle), ring * sinf(angle), z, uniform(8 * i + 2, 0.01f, 0.02f));
    flow[i] = make_float4(uniform(8 * i + 3, 0.5f, 1.5f), uniform(8 * i + 4, -0.2f, 0.2f),
                          uniform(8 * i + 5, -0.2f, 0.2f), uniform(8 * i + 6, 0.9f, 1.1f));
    owner[i] = i / kPanelsPerGrain;
}

__global__ void seed_fragments(float4* position, float4* velocity) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    float radius = kEarthRadius + uniform(4 * i, 300.0f, 2000.0f);
    float phase = uniform(4 * i + 1, 0.0f, 6.2831853f);
    float tilt = uniform(4 * i + 2, 0.0f, 1.8f);
    float speed = sqrtf(kMu / radius);
    float c = cosf(phase), s = sinf(phase);
    position[i] =
        make_float4(radius * c, radius * s * cosf(tilt), radius * s * sinf(tilt), uniform(4 * i + 3, 1e-10f, 1e-8f));
    velocity[i] = make_float4(-speed * s, speed * c * cosf(tilt), speed * c * sinf(tilt), 0.0f);
}

// Integrates pressure and skin friction over the surface of each grain. A shape
// is a normal and an area, and a flow is a slip velocity and a pressure.
__global__ void surface_loads(const float4* __restrict__ shape, const float4* __restrict__ flow,
                              const int* __restrict__ owner, Grain* grains, float friction) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    float4 panel = shape[i];
    float4 fluid = flow[i];
    float3 normal = make_float3(panel.x, panel.y, panel.z);
    float3 slip = make_float3(fluid.x, fluid.y, fluid.z);
    float3 tangent = blend(1.0f, slip, -dot(slip, normal), normal);
    float3 load = blend(friction * panel.w, tangent, -fluid.w * panel.w, normal);
    Grain* grain = grains + owner[i];
    atomicAdd(&grain->force.x, load.x);
    atomicAdd(&grain->force.y, load.y);
    atomicAdd(&grain->force.z, load.z);
}

// Advances each fragment of the catalogue. The last component of a position is
// the fragment's drag coefficient at the top of the atmosphere.
__global__ void propagate_debris(const float4* __restrict__ position, const float4* __restrict__ velocity,
                                 float4* __restrict__ new_position, float4* __restrict__ new_velocity, float dt,
                                 int substeps) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    float4 p = position[i];
    float4 u = velocity[i];
    State s = {make_float3(p.x, p.y, p.z), make_float3(u.x, u.y, u.z)};
    float inverse_r = rsqrtf(dot(s.r, s.r));
    float altitude = dot(s.r, s.r) * inverse_r - kEarthRadius;
    if (altitude < kAtmosphereTop) {
        for (int step = 0; step < substeps; ++step) s = drag_step(s, p.w, dt);
    } else {
        float rate = kMu * inverse_r * inverse_r * inverse_r;
        float inverse_motion = rsqrtf(rate);
        float motion = rate * inverse_motion;
        float sine, cosine;
        __sincosf(motion * dt * substeps, &sine, &cosine);
        s = {blend(cosine, s.r, sine * inverse_motion, s.v), blend(-sine * motion, s.r, cosine, s.v)};
    }
    new_position[i] = make_float4(s.r.x, s.r.y, s.r.z, p.w);
    new_velocity[i] = make_float4(s.v.x, s.v.y, s.v.z, u.w);
}

int main(int argc, char** argv) {
    int passes = argc > 1 ? std::atoi(argv[1]) : 1200;

    float4* shape = device_array<float4>(kPanels);
    float4* flow = device_array<float4>(kPanels);
    int* owner = device_array<int>(kPanels);
    Grain* grains = device_array<Grain>(kGrains);
    float4* position = device_array<float4>(kFragments);
    float4* velocity = device_array<float4>(kFragments);
    float4* new_position = device_array<float4>(kFragments);
    float4* new_velocity = device_array<float4>(kFragments);
    seed_panels<<<kPanels / 256, 256>>>(shape, flow, owner);
    seed_fragments<<<kFragments / 256, 256>>>(position, velocity);
    CHECK(cudaGetLastError());
    CHECK(cudaDeviceSynchronize());

    for (int pass = 0; pass < passes; ++pass) {
        surface_loads<<<kPanels / 256, 256>>>(shape, flow, owner, grains, 0.05f);
        propagate_debris<<<kFragments / 256, 256>>>(position, velocity, new_position, new_velocity, 0.5f, 256);
        CHECK(cudaGetLastError());
        CHECK(cudaDeviceSynchronize());
    }

    float sample[2];
    CHECK(cudaMemcpy(&sample[0], grains, sizeof(float), cudaMemcpyDeviceToHost));
    CHECK(cudaMemcpy(&sample[1], new_position, sizeof(float), cudaMemcpyDeviceToHost));
    std::printf("%d passes: %g %g\n", passes, sample[0], sample[1]);
    return 0;
}
