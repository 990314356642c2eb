#pragma once

#include "model/interpretation/classification.h"
#include "model/interpretation/work/work.h"

namespace ks {

/// One launch's share of its operator's work.
struct Credit {
    std::int64_t bytes = -1; ///< As the file states them, or else as estimated; negative when unknown.
    double flops = -1;
    std::uint32_t work = 0; ///< An index into CreditedWork::works.
    WorkSource source = WorkSource::None;
    Precision precision = Precision::Half;
    bool isShared = false; ///< With its operator's other kernels.
};

struct CreditedWork {
    std::vector<Work> works;           ///< The first is for events with no operator.
    Flat<Credit> credits = {Credit()}; ///< The first is for all the events of which nothing is known.
    Flat<std::uint32_t> ofGpuEvent;    ///< An index into those.
};

CreditedWork creditWork(const Trace& trace, const GraphReplays& graphs, const Classification& classification,
                        const Progress& progress);

} // namespace ks
