#include "profiler/cuda/nvml_monitor.h"

namespace ks {

template <class... Arguments>
bool NvmlMonitor::call(const char* name, Arguments... arguments) const {
    void* function = m_library ? m_library->find(name) : nullptr;
    return function != nullptr && reinterpret_cast<int (*)(Arguments...)>(function)(arguments...) == 0;
}

NvmlMonitor::NvmlMonitor(const std::string& uuid) {
    try {
        m_library.emplace("libnvidia-ml.so.1");
    } catch (const DeviceError&) {
        return;
    }
    if (!call("nvmlInit_v2") || !call("nvmlDeviceGetHandleByUUID", uuid.c_str(), &m_device)) m_device = nullptr;
}

std::string NvmlMonitor::driverVersion() const {
    char version[96] = {};
    return call("nvmlSystemGetDriverVersion", &version[0], unsigned{sizeof version}) ? version : "";
}

Health NvmlMonitor::health() const {
    Health health;
    if (m_device == nullptr) return health;
    constexpr int kSmClock = 1;
    if (unsigned mhz = 0; call("nvmlDeviceGetClockInfo", m_device, kSmClock, &mhz))
        health.clockMhz = static_cast<int>(mhz);

    // Idleness and clocks that an administrator set are steady, and taint nothing.
    constexpr std::pair<unsigned long long, const char*> kReasons[] = {{0x04, "its power cap"},
                                                                       {0x08, "a hardware slowdown"},
                                                                       {0x20 | 0x40, "its temperature"},
                                                                       {0x80, "the power brake"}};
    unsigned long long reasons = 0;
    if (!call("nvmlDeviceGetCurrentClocksEventReasons", m_device, &reasons))
        call("nvmlDeviceGetCurrentClocksThrottleReasons", m_device, &reasons);
    for (const auto& [bits, text] : kReasons) {
        if ((reasons & bits) != 0) health.throttleReasons.emplace_back(text);
    }
    // With no room for the list the call fails, but gives its length. In a container the ids would mean nothing anyway.
    unsigned processes = 0;
    call("nvmlDeviceGetComputeRunningProcesses_v3", m_device, &processes, static_cast<void*>(nullptr));
    health.otherProcesses = processes > 1 ? static_cast<int>(processes) - 1 : 0;
    return health;
}

} // namespace ks
