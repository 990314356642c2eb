#pragma once

#include "model/kernel/kernel_profile.h"

namespace ks {

/// How many of a launch's warps fit on a multiprocessor at once.
struct Occupancy {
    enum class Limit : std::uint8_t { Warps, Registers, SharedMemory, Blocks };

    int blocks = 0; ///< On each multiprocessor.
    double percent = 0;
    Limit limit = Limit::Warps;
    std::string remedy; ///< What would let one more block in, as a sentence; empty where no more warps would fit.
    double waves = 0;   ///< How many times the grid fills the device; 0 if that is unknown.

    const char* limitName() const;
};

/// Nothing for a device that is not known here, or a launch whose resources are not.
std::optional<Occupancy> occupancyOf(const LaunchFacts& launch);

/// The share of the device's time for which multiprocessors have no block, because the blocks do not divide evenly.
double idleShareOfTail(const LaunchFacts& launch);

} // namespace ks
