#include "model/kernel/occupancy.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

namespace ks {
namespace {

struct Multiprocessor {
    int capability, warps, blocks, sharedKib;
};
/// From the CUDA Programming Guide's table of compute capabilities.
constexpr Multiprocessor kMultiprocessors[] = {
    {70, 64, 32, 96},  {75, 32, 16, 64},   {80, 64, 32, 164},  {86, 48, 16, 100},  {87, 48, 16, 164}, {89, 48, 24, 100},
    {90, 64, 32, 228}, {100, 64, 32, 228}, {103, 64, 32, 228}, {120, 48, 24, 100}, {121, 48, 24, 100}};
constexpr int kWarpThreads = 32, kSchedulers = 4, kSchedulersRegisters = 16384, kRegisterUnit = 8;

int roundedUp(int value, int unit) { return (value + unit - 1) / unit * unit; }

} // namespace

const char* Occupancy::limitName() const {
    constexpr const char* kNames[] = {"warps", "registers", "shared memory", "blocks"};
    return kNames[static_cast<std::size_t>(limit)];
}

std::optional<Occupancy> occupancyOf(const LaunchFacts& launch) {
    constexpr int kMostThreads = 1024, kMostRegisters = 255, kMostShared = 1 << 20, kAmpere = 80;
    const auto* device = std::ranges::find(kMultiprocessors, launch.capability, &Multiprocessor::capability);
    if (device == std::end(kMultiprocessors) || launch.threads <= 0 || launch.threads > kMostThreads ||
        launch.registers <= 0 || launch.registers > kMostRegisters || launch.sharedBytes < 0 ||
        launch.sharedBytes > kMostShared)
        return std::nullopt;
    const int warps = roundedUp(launch.threads, kWarpThreads) / kWarpThreads;
    const int reservedBytes = launch.capability >= kAmpere ? 1024 : 0, sharedUnit = reservedBytes > 0 ? 128 : 256;
    const int allShared = device->sharedKib * 1024;
    const int limits[] = {
        device->warps / warps,
        kSchedulersRegisters / (kWarpThreads * roundedUp(launch.registers, kRegisterUnit)) * kSchedulers / warps,
        allShared / std::max(1, roundedUp(launch.sharedBytes + reservedBytes, sharedUnit)), device->blocks};
    const int* least = std::ranges::min_element(limits);
    if (*least == 0) return std::nullopt;

    Occupancy occupancy{.blocks = *least,
                        .percent = 100.0 * *least * warps / device->warps,
                        .limit = static_cast<Occupancy::Limit>(least - limits)};
    if (launch.multiprocessors > 0)
        occupancy.waves = static_cast<double>(launch.blocks) / *least / launch.multiprocessors;
    const int more = *least + 1, warpsOfScheduler = roundedUp(more * warps, kSchedulers) / kSchedulers;
    std::string needs;
    if (limits[1] < more)
        needs = fmt::format("{} registers a thread",
                            kSchedulersRegisters / (kWarpThreads * warpsOfScheduler) / kRegisterUnit * kRegisterUnit);
    if (limits[2] < more)
        needs += fmt::format("{}{} bytes of shared memory a block", needs.empty() ? "" : " and ",
                             allShared / more / sharedUnit * sharedUnit - reservedBytes);
    if (occupancy.limit == Occupancy::Limit::Blocks)
        occupancy.remedy = fmt::format("Blocks of at least {} threads would lift it.",
                                       roundedUp(device->warps, device->blocks) / device->blocks * kWarpThreads);
    else if (occupancy.limit != Occupancy::Limit::Warps)
        occupancy.remedy = fmt::format("With at most {}, one more block would fit.", needs);
    return occupancy;
}

double idleShareOfTail(const LaunchFacts& launch) {
    if (launch.blocks <= 0 || launch.multiprocessors <= 0) return 0;
    const double each = static_cast<double>(launch.blocks) / launch.multiprocessors;
    return 1 - each / std::ceil(each);
}

} // namespace ks
