#pragma once

#include <optional>
#include <string>

namespace ks {

/// Data-sheet figures from devices.json.
struct DevicePeaks {
    std::string name;
    std::optional<double> gbps;
    std::optional<double> halfTflops; ///< Dense bf16 or fp16 on the matrix units.
};

/// The first entry whose pattern matches, the user's file before the bundled one. Throws Error for a bad file.
std::optional<DevicePeaks> findDevicePeaks(const std::string& deviceName);

} // namespace ks
