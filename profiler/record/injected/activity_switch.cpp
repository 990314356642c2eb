#include "profiler/record/injected/activity_switch.h"

#include "profiler/record/injected/part_writer.h"

namespace ks {

void ActivitySwitch::set(bool isOn) const {
    // Work is recorded for longer than calls at both ends, or a call would seem to have lost its kernel.
    if (isOn) setWork(true);
    setCalls(CUPTI_CB_DOMAIN_RUNTIME_API, CUPTI_ACTIVITY_KIND_RUNTIME, "cuptiActivityEnableRuntimeApi", isOn);
    setCalls(CUPTI_CB_DOMAIN_DRIVER_API, CUPTI_ACTIVITY_KIND_DRIVER, "cuptiActivityEnableDriverApi", isOn);
    if (!isOn) setWork(false);
}

void ActivitySwitch::setKind(CUpti_ActivityKind kind, bool isOn) const {
    m_cupti.check(isOn ? m_cupti.enable(kind) : m_cupti.disable(kind), "record activity");
}

void ActivitySwitch::setWork(bool isOn) const {
    for (const CUpti_ActivityKind kind :
         {CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL, CUPTI_ACTIVITY_KIND_MEMCPY, CUPTI_ACTIVITY_KIND_MEMSET,
          CUPTI_ACTIVITY_KIND_MEMORY2, CUPTI_ACTIVITY_KIND_MARKER})
        setKind(kind, isOn);
    if (m_options.tracesWholeGraphs) setKind(CUPTI_ACTIVITY_KIND_GRAPH_TRACE, isOn);
    if (m_peerCopies != nullptr) m_peerCopies->setRecorded(m_cupti, isOn);
}

/// Only the calls worth recording, where this CUPTI can choose. Once the program runs, a choice alone records none.
void ActivitySwitch::setCalls(CUpti_CallbackDomain domain, CUpti_ActivityKind kind, const char* chooserName,
                              bool isOn) const {
    const auto choose =
        reinterpret_cast<CUptiResult (*)(CUpti_CallbackId, std::uint8_t)>(m_cupti.library.find(chooserName));
    const bool setsAll = choose == nullptr || m_options.startsLate;
    if (setsAll) setKind(kind, isOn);
    if (choose == nullptr || (setsAll && !isOn)) return;
    const char* name = nullptr;
    for (CUpti_CallbackId id = 1; id < kMostCallIds; ++id) {
        if (m_cupti.callName(domain, id, &name) != CUPTI_SUCCESS || name == nullptr) continue;
        if (const bool isWorth = isWorthRecording(name); isWorth || setsAll) choose(id, isOn && isWorth ? 1 : 0);
    }
}

} // namespace ks
