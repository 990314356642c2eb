#include "model/interpretation/device_peaks.h"

#include "model/core/error.h"
#include "model/core/json_document.h"
#include "model/core/locations.h"
#include "model/core/pattern.h"

namespace ks {

std::optional<double> DevicePeaks::tflopsFor(Precision precision) const {
    if (const auto& own = tflops[static_cast<std::size_t>(precision)]) return own;
    if (precision == Precision::Tf32) return tflopsFor(Precision::Fp32);
    return precision == Precision::Fp8 ? tflopsFor(Precision::Half) : std::nullopt;
}

std::optional<DevicePeaks> findDevicePeaks(const std::string& deviceName) {
    for (const Path& file : settingsFiles("devices.json")) {
        const JsonNode root = JsonNode::read(file);
        root.requireFormat("kernelscope-devices", 1);
        for (const JsonNode& device : root["devices"].items()) {
            device.allowOnly(
                {"name", "match", "gbps", "fp64_tflops", "fp32_tflops", "tf32_tflops", "half_tflops", "fp8_tflops"});
            const std::string expression = device["match"].text();
            Pattern pattern;
            try {
                pattern = Pattern(expression, Pattern::Case::Ignored);
            } catch (const Error& error) {
                device["match"].fail(error.what());
            }
            if (!pattern.foundIn(deviceName)) continue;
            const auto rate = [&](std::string_view key) {
                if (device.numberIf(key).value_or(1) <= 0) device[key].expected("a rate above zero");
                return device.numberIf(key);
            };
            return DevicePeaks{device.textOr("name", deviceName),
                               rate("gbps"),
                               {rate("fp64_tflops"), rate("fp32_tflops"), rate("tf32_tflops"), rate("half_tflops"),
                                rate("fp8_tflops")}};
        }
    }
    return std::nullopt;
}

} // namespace ks
