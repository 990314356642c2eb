#pragma once

#include "profiler/record/injected/peer_copies.h"

namespace ks {

/// Switches CUPTI's records of calls and of work on, and off for good. With CUPTI 13.0, a busy thread's kernels can
/// stay missing if they are switched on a second time. It throws DeviceError.
class ActivitySwitch {
public:
    struct Options {
        bool startsLate = false; ///< The program has made calls before it is switched on.
        bool tracesWholeGraphs = false;
    };
    /// With no `peerCopies`, those are not recorded.
    ActivitySwitch(const Cupti& cupti, const PeerCopies* peerCopies, Options options)
        : m_cupti(cupti), m_peerCopies(peerCopies), m_options(options) {}

    void set(bool isOn) const;

private:
    void setKind(CUpti_ActivityKind kind, bool isOn) const;
    void setWork(bool isOn) const;
    void setCalls(CUpti_CallbackDomain domain, CUpti_ActivityKind kind, const char* chooserName, bool isOn) const;

    const Cupti& m_cupti;
    const PeerCopies* const m_peerCopies;
    const Options m_options;
};

} // namespace ks
