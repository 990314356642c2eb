#include "profiler/engine/device/peaks.h"

#include "model/core/statistics.h"
#include "profiler/engine/device/buffers.h"
#include "profiler/engine/tuning/sampling.h"

namespace ks {
namespace {

std::optional<double> medianUs(Backend& backend, int rounds, std::span<const Region> touched,
                               const std::function<void()>& work) {
    work();
    const auto flush = [&](std::size_t) { backend.flushCache(touched); };
    const auto samples = sampleInterleaved(backend, 1, rounds, flush, [&](std::size_t) { work(); }).samplesUs.front();
    return samples.empty() ? std::nullopt : std::optional(describe(samples).median);
}

std::optional<double> copyRate(Backend& backend) {
    // Large enough that the writes still in the cache when it ends are a few percent of it.
    const DeviceInfo& device = backend.device();
    const std::size_t bytes =
        std::min<std::size_t>(device.backend == "cpu" ? 32 << 20 : 1 << 30, device.memoryBytes / 8);
    const DeviceAllocation from(backend, bytes), to(backend, bytes);
    backend.set(from.region(), 0x5A);
    const auto us = medianUs(backend, 5, std::array{from.region(), to.region()},
                             [&] { backend.copy(to.region().address, from.region().address, bytes); });
    return us ? std::optional(2 * static_cast<double>(bytes) / *us / 1e3) : std::nullopt;
}

std::optional<double> libraryRate(Backend& backend, DataType type) {
    constexpr int kSide = 4096;
    const Workload none;
    // Random data: a product of zeros draws less power and runs faster than any real one.
    const auto matrix = [&](const char* name) {
        return BufferSpec{name, type, {Expression(kSide * kSide)}, {}, Expression(-1), Expression(1)};
    };
    const BufferSpec specs[] = {matrix("a"), matrix("b"), matrix("c")};
    const Buffer a(backend, none, specs[0], {}), b(backend, none, specs[1], {}), c(backend, none, specs[2], {});
    const GemmCall call{type, a.region().address, b.region().address, c.region().address, kSide, kSide, kSide};
    const auto us = medianUs(backend, 15, {}, [&] { backend.gemm(call); });
    return us ? std::optional(2.0 * kSide * kSide * kSide / *us / 1e6) : std::nullopt;
}

std::optional<double> multiplyAddRate(Backend& backend, Binaries& binaries) {
    constexpr std::uint64_t kIterations = 1'000'000;
    constexpr double kFlopsPerIteration = 2 * 12 * 8;
    const CompileJob job{.source = R"(
        typedef float Vector __attribute__((vector_size(32)));
        extern "C" void multiply_add(float* data, unsigned long iterations) {
            Vector sums[12];
            for (int i = 0; i < 12; ++i) sums[i] = Vector{} + data[i];
            const Vector factor = Vector{} + data[12], term = Vector{} + 1.0f;
            for (unsigned long n = 0; n < iterations; ++n) {
                _Pragma("GCC unroll 12") for (int i = 0; i < 12; ++i) sums[i] = sums[i] * factor + term;
            }
            __builtin_memcpy(data + 16, sums, sizeof sums);
        })",
                         .options = {"-ffp-contract=fast"},
                         .entries = {"multiply_add"}};
    const DeviceAllocation data(backend, 4096);
    backend.set(data.region(), 0);
    const Launch launch{.function = &binaries.function(job, "multiply_add"),
                        .arguments = {data.region().address, kIterations}};
    const auto us = medianUs(backend, 7, {}, [&] { backend.launch(launch); });
    return us ? std::optional(kFlopsPerIteration * kIterations / *us / 1e6) : std::nullopt;
}

} // namespace

Peaks measureDevicePeaks(Backend& backend, Binaries& binaries, bool withFlops) {
    Peaks peaks;
    try {
        peaks.copyGbps = copyRate(backend);
        if (!withFlops) return peaks;
        if (backend.device().backend == "cpu") {
            peaks.tflopsMethod = "fp32 multiply-adds on one core";
            peaks.tflops = multiplyAddRate(backend, binaries);
        } else {
            const DataType type = backend.device().architecture.starts_with("sm_7") ? DataType::F16 : DataType::Bf16;
            peaks.tflopsMethod = fmt::format("cuBLAS {} at 4096^3", nameOf(type));
            peaks.tflops = libraryRate(backend, type);
        }
    } catch (const Rejection& rejection) {
        peaks.tflopsMethod = fmt::format("not measured: {}", rejection.what());
    }
    return peaks;
}

} // namespace ks
