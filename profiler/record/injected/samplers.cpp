#include "profiler/record/injected/samplers.h"

#include "profiler/cuda/driver.h"

#include <algorithm>

namespace ks {

void Samplers::prepare() {
    const std::lock_guard lock(m_mutex);
    if (m_metrics.empty() || m_hasFinished) return;
    static const Driver driver;
    int count = 0;
    driver.deviceCount(&count);
    for (int device = 0; device < std::min(count, kMostDevices); ++device) {
        Slot& slot = m_slots[device];
        if (slot.sampling != nullptr) continue;
        unsigned flags = 0;
        int isActive = 0;
        driver.contextState(device, &flags, &isActive);
        if (isActive != 0 || slot.hasKernels)
            slot.sampling = new DeviceSampling(device, m_metrics, m_intervalNs, m_atExit);
    }
}

void Samplers::addKernel(int device, std::uint64_t name, std::uint64_t variant, std::int64_t startNs) {
    if (device >= kMostDevices) return;
    m_slots[device].hasKernels = true;
    if (DeviceSampling* sampling = m_slots[device].sampling) sampling->addKernel(name, variant, startNs);
}

void Samplers::consider(std::int64_t nowNs) {
    for (const Slot& slot : m_slots) {
        if (DeviceSampling* sampling = slot.sampling) sampling->consider(nowNs);
    }
}

bool Samplers::writeSome(PartWriter& writer) {
    return std::ranges::any_of(m_slots, [&](const Slot& slot) {
        DeviceSampling* sampling = slot.sampling;
        return sampling != nullptr && sampling->writeSome(writer);
    });
}

void Samplers::finish() {
    const std::lock_guard lock(m_mutex);
    m_hasFinished = true;
    for (const Slot& slot : m_slots) {
        if (DeviceSampling* sampling = slot.sampling) sampling->finish();
    }
}

} // namespace ks
