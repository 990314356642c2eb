#pragma once

#include "model/interpretation/work/work.h"
#include "model/trace/device.h"

#include <array>

namespace ks {

/// Data-sheet figures from devices.json.
struct DevicePeaks {
    std::string name;
    std::optional<double> gbps;
    bool isStated = false; ///< The bandwidth is the file's own.
    std::array<std::optional<double>, static_cast<std::size_t>(Precision::Count)> tflops; ///< Dense.

    /// A device with no tf32 runs it as fp32, and one with no fp8 as 16 bits. Where int8 is not listed, it is as fp8.
    std::optional<double> tflopsFor(Precision precision) const;
};

/// From the user's devices.json, or else the bundled one: the entry that fits the hardware and the name, or the
/// hardware alone, or the share that a slice has of the named GPU. A bandwidth in `hardware` wins. Throws Error for a
/// bad file.
std::optional<DevicePeaks> findDevicePeaks(const std::string& deviceName, const Hardware& hardware = {});

} // namespace ks
