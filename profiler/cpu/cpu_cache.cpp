#include "profiler/cpu/cpu_cache.h"

#include <unistd.h>

#ifdef __x86_64__
#include <cpuid.h>
#endif

namespace ks {
namespace {

constexpr std::size_t kLineBytes = 64;

/// False where the processor has no fast instruction for it.
bool flushLines([[maybe_unused]] std::span<const Region> regions) {
#ifdef __x86_64__
    static const bool supported = [] {
        unsigned eax = 0, ebx = 0, ecx = 0, edx = 0;
        return __get_cpuid_count(7, 0, &eax, &ebx, &ecx, &edx) != 0 && (ebx & bit_CLFLUSHOPT) != 0;
    }();
    if (!supported) return false;
    for (const Region& region : regions) {
        for (Address line = region.address & ~(kLineBytes - 1); line < region.address + region.bytes;
             line += kLineBytes) {
            asm volatile("clflushopt (%0)" : : "r"(line) : "memory");
        }
    }
    asm volatile("mfence" : : : "memory");
    return true;
#else
    return false;
#endif
}

} // namespace

void evictFromCpuCaches(std::span<const Region> regions) {
    if (flushLines(regions)) return;
    static const std::vector<char> sweep(2 * std::max(sysconf(_SC_LEVEL3_CACHE_SIZE), 16L << 20), 1);
    for (std::size_t at = 0; at < sweep.size(); at += kLineBytes) {
        [[maybe_unused]] const char byte = *static_cast<const volatile char*>(&sweep[at]);
    }
}

} // namespace ks
