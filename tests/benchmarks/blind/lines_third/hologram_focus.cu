// Refocus a synthetic in-line hologram of plankton at a series of depths.
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <random>
#include <vector>

#include <cuda_runtime.h>
#include <cufft.h>

constexpr int SIDE = 4096;
constexpr size_t PIXELS = size_t(SIDE) * SIDE;
constexpr float PITCH = 2.2f;        // micrometres
constexpr float WAVELENGTH = 0.532f; // micrometres
constexpr double SECONDS = 2.5;

template <typename Status>
void check(Status status) {
    if (status != Status(0)) {
        std::fprintf(stderr, "CUDA error %d\n", int(status));
        std::exit(1);
    }
}

__global__ void propagate(const float2* spectrum, float2* field, float depth) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    int x = i % SIDE, y = i / SIDE;
    float u = (x < SIDE / 2 ? x : x - SIDE) / (SIDE * PITCH);
    float v = (y < SIDE / 2 ? y : y - SIDE) / (SIDE * PITCH);
    float s, c;
    sincospif(-WAVELENGTH * depth * (u * u + v * v), &s, &c);
    float2 a = spectrum[i];
    field[i] = make_float2((a.x * c - a.y * s) / PIXELS, (a.x * s + a.y * c) / PIXELS);
}

__global__ void amplitude(const float2* field, float* image) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    image[i] = hypotf(field[i].x, field[i].y);
}

class Slice {
public:
    Slice() { check(cudaMallocHost(&pixels_, PIXELS * sizeof(float))); }
    ~Slice() { check(cudaFreeHost(pixels_)); }
    Slice(const Slice&) = delete;
    Slice& operator=(const Slice&) = delete;

    float* data() { return pixels_; }

    float sharpness(int row) const {
        const float* line = pixels_ + size_t(row) * SIDE;
        float sum = 0;
        for (int x = 1; x < SIDE; ++x) sum += (line[x] - line[x - 1]) * (line[x] - line[x - 1]);
        return sum;
    }

private:
    float* pixels_ = nullptr;
};

struct Microscope {
    float2* spectrum = nullptr;
    float2* field = nullptr;
    float* image = nullptr;
    cufftHandle plan = 0;

    explicit Microscope(const std::vector<float2>& hologram) {
        check(cudaMalloc(&spectrum, PIXELS * sizeof(float2)));
        check(cudaMalloc(&field, PIXELS * sizeof(float2)));
        check(cudaMalloc(&image, PIXELS * sizeof(float)));
        check(cufftPlan2d(&plan, SIDE, SIDE, CUFFT_C2C));
        check(cudaMemcpy(spectrum, hologram.data(), PIXELS * sizeof(float2), cudaMemcpyHostToDevice));
        check(cufftExecC2C(plan, spectrum, spectrum, CUFFT_FORWARD));
    }

    ~Microscope() {
        cufftDestroy(plan);
        cudaFree(image);
        cudaFree(field);
        cudaFree(spectrum);
    }

    float focus(float depth) {
        Slice slice;
        propagate<<<PIXELS / 256, 256>>>(spectrum, field, depth);
        check(cufftExecC2C(plan, field, field, CUFFT_INVERSE));
        amplitude<<<PIXELS / 256, 256>>>(field, image);
        check(cudaMemcpyAsync(slice.data(), image, PIXELS * sizeof(float), cudaMemcpyDeviceToHost));
        check(cudaStreamSynchronize(nullptr));
        return slice.sharpness(SIDE / 2);
    }
};

int main() {
    std::vector<float2> hologram(PIXELS, make_float2(1, 0));
    std::mt19937 random(0);
    for (int n = 0; n < 200000; ++n) hologram[random() % PIXELS].x = 0.2f;
    Microscope microscope(hologram);

    float best = microscope.focus(500), best_depth = 500;
    int depths = 0;
    auto start = std::chrono::steady_clock::now();
    auto elapsed = [&] { return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count(); };
    while (depths < 25 || elapsed() < SECONDS) {
        float depth = 500 + 10.0f * ++depths;
        float score = microscope.focus(depth);
        if (score > best) {
            best = score;
            best_depth = depth;
        }
    }
    std::printf("%d depths in %.2f s, sharpest at %.0f micrometres\n", depths, elapsed(), best_depth);
}
