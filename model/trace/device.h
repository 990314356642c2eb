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

/// The GB10 reports its memory's rate of transfers as the clock, so whoever works the bandwidth out gets twice its
/// 273 GB/s.
inline double trueGbps(const Hardware& hardware, std::string_view deviceName) {
    constexpr double kMostOfGb10 = 400;
    const bool isGb10 = hardware.compute == "12.1" || deviceName.ends_with("GB10");
    return isGb10 && hardware.gbps > kMostOfGb10 ? hardware.gbps / 2 : hardware.gbps;
}

struct Device {
    int id = 0;       ///< On its host.
    std::string name; ///< Empty when the file does not say.
    std::string host; ///< Empty unless the file holds the devices of several.
    Hardware hardware;
    std::string uuid; ///< Empty when the file does not say.
};

} // namespace ks
