#include "profiler/engine/device/device_comparison.h"

namespace ks {
namespace {

/// As the kernel declares it.
struct Task {
    std::uint64_t elements = 0, type = 0, size = 0;
    double rtol = 0, atol = 0;
    std::uint64_t count = 0, first = UINT64_MAX;
};

/// One source for both back ends, so that the rule is tested where there is no GPU. `type` is a DataType.
constexpr const char* kSource = R"(
typedef unsigned long long Word;
struct Task { Word elements, type, size; double rtol, atol; Word count, first; };
#ifdef __CUDACC__
#define KERNEL __global__
#define HELPER __device__ inline
#define START ((Word)blockIdx.x * blockDim.x + threadIdx.x)
#define STRIDE ((Word)gridDim.x * blockDim.x)
#define REPORT(task, n, at) (atomicAdd(&task->count, n), atomicMin(&task->first, at))
#else
#include <string.h>
#define KERNEL
#define HELPER inline
#define START 0
#define STRIDE 1
#define REPORT(task, n, at) (task->count = n, task->first = at)
#endif

HELPER Word bitsAt(const void* data, Word i, Word size) {
    if (size == 2) return ((const unsigned short*)data)[i];
    if (size == 4) return ((const unsigned*)data)[i];
    return size == 8 ? ((const Word*)data)[i] : ((const unsigned char*)data)[i];
}
HELPER float asFloat(unsigned bits) { float value; memcpy(&value, &bits, 4); return value; }
HELPER double valueOf(Word bits, Word type, Word size) {
    if (type == 0) { double value; memcpy(&value, &bits, 8); return value; }
    if (type == 1) return asFloat(bits);
    if (type == 2) {
        const unsigned moved = (bits & 0x8000) << 16 | (bits & 0x7FFF) << 13;
        return (bits & 0x7C00) == 0x7C00 ? asFloat(moved | 0x7F800000) : asFloat(moved) * 0x1p112;
    }
    if (type == 3) return asFloat(bits << 16);
    return type >= 8 ? (double)bits : (double)((long long)(bits << (64 - 8 * size)) >> (64 - 8 * size));
}

extern "C" KERNEL void kernelscope_compare(const void* actual, const void* expected, Task* task) {
    const Word elements = task->elements, type = task->type, size = task->size;
    const double rtol = task->rtol, atol = task->atol;
    Word count = 0, first = 0;
    for (Word i = START; i < elements; i += STRIDE) {
        const Word a = bitsAt(actual, i, size), b = bitsAt(expected, i, size);
        if (a == b) continue;
        const double got = valueOf(a, type, size), wanted = valueOf(b, type, size);
        if (got != got && wanted != wanted) continue;
        double error = got > wanted ? got - wanted : wanted - got;
        if (type > 3 && error < 1) error = 1;
        const bool areFinite = got - got == 0 && wanted - wanted == 0;
        if (areFinite && error <= atol + rtol * (wanted < 0 ? -wanted : wanted)) continue;
        if (count++ == 0) first = i;
    }
    if (count > 0) REPORT(task, count, first);
})";
static_assert(static_cast<int>(DataType::Bf16) == 3 && static_cast<int>(DataType::U64) == 8);

constexpr const char* kEntry = "kernelscope_compare";
constexpr std::int64_t kThreads = 256, kBlocksForEachMultiprocessor = 8;

} // namespace

DeviceComparison::DeviceComparison(Backend& backend, Binaries& binaries)
    : m_backend(backend), m_function(binaries.function({.source = kSource, .entries = {kEntry}}, kEntry)),
      m_task(backend, sizeof(Task)) {}

std::optional<Mismatch> DeviceComparison::compare(DataType type, Region actual, Address expected, Tolerance tolerance) {
    const std::size_t size = sizeOf(type);
    Task task{actual.bytes / size, static_cast<std::uint64_t>(type), size, tolerance.rtol, tolerance.atol};
    m_backend.upload(m_task.region().address, &task, sizeof task);
    m_backend.launch({.function = &m_function,
                      .grid = {kBlocksForEachMultiprocessor * m_backend.device().limits.multiprocessors, 1, 1},
                      .block = {kThreads, 1, 1},
                      .arguments = {actual.address, expected, m_task.region().address}});
    m_backend.synchronize();
    m_backend.download(&task, m_task.region().address, sizeof task);
    if (task.count == 0) return std::nullopt;
    const auto elementOf = [&](Address start) {
        std::uint64_t bits = 0;
        m_backend.download(&bits, start + task.first * size, size);
        return loadElement(type, &bits);
    };
    return Mismatch{.count = task.count,
                    .total = task.elements,
                    .index = task.first,
                    .actual = elementOf(actual.address),
                    .expected = elementOf(expected)};
}

} // namespace ks
