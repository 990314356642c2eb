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
            slot.sampling = new DeviceSampling(device, m_metrics, m_intervalNs, m_atExit, slot.isEarly);
    }
}

void Samplers::sampleFromFirstLaunch(int device) {
    if (m_metrics.empty() || device >= kMostDevices) return;
    m_slots[device].isEarly = true;
    for (int end = m_earlyDevicesEnd; end <= device && !m_earlyDevicesEnd.compare_exchange_weak(end, device + 1);) {
    }
}

void Samplers::awaitSetUp() noexcept try {
    for (int device = 0; device < m_earlyDevicesEnd; ++device) {
        Slot& slot = m_slots[device];
        if (!slot.isEarly) continue;
        if (slot.sampling == nullptr) {
            const std::lock_guard lock(m_mutex);
            if (m_hasFinished) return;
            if (slot.sampling == nullptr)
                slot.sampling = new DeviceSampling(device, m_metrics, m_intervalNs, m_atExit, true);
        }
        slot.sampling.load()->awaitSetUp();
    }
} catch (const std::exception&) { // NOLINT(bugprone-empty-catch): prepare() then tries, and reports.
}

bool Samplers::mayHoldLaunch() const noexcept {
    return std::any_of(m_slots.begin(), m_slots.begin() + m_earlyDevicesEnd, [](const Slot& slot) {
        const DeviceSampling* sampling = slot.sampling;
        return slot.isEarly && (sampling == nullptr || sampling->mayHoldLaunch());
    });
}

void Samplers::beforeLaunch() noexcept {
    awaitSetUp();
    for (int device = 0; device < m_earlyDevicesEnd; ++device) {
        if (DeviceSampling* sampling = m_slots[device].sampling) sampling->beforeLaunch();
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
