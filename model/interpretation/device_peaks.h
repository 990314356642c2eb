#pragma once

#include "model/interpretation/work/work.h"

#include <array>

namespace ks {

/// Data-sheet figures from devices.json.
struct DevicePeaks {
    std::string name;
    std::optional<double> gbps;
    std::array<std::optional<double>, static_cast<std::size_t>(Precision::Count)> tflops; ///< Dense.

    /// A device with no tf32 runs it as fp32, and one with no fp8 as 16 bits.
    std::optional<double> tflopsFor(Precision precision) const;
};

/// The first entry whose pattern matches, the user's file before the bundled one. Throws Error for a bad file.
std::optional<DevicePeaks> findDevicePeaks(const std::string& deviceName);

} // namespace ks
