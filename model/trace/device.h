#pragma once

#include <compare>
#include <string>

namespace ks {

/// What a file says of a device's hardware. Empty or zero where it does not say.
struct Hardware {
    std::string compute; ///< The compute capability, as "9.0".
    int multiprocessors = 0;
    double memoryBytes = 0;
    double gbps = 0;
    auto operator<=>(const Hardware&) const = default;
};

/// NVIDIA's memory moves data on both edges of the clock that it reports.
constexpr double gbpsOfMemory(double clockKhz, double busBits) { return 2 * clockKhz * busBits / 8 / 1e6; }

struct Device {
    int id = 0;       ///< On its host.
    std::string name; ///< Empty when the file does not say.
    std::string host; ///< Empty unless the file holds the devices of several.
    Hardware hardware;
};

} // namespace ks
