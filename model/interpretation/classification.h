#pragma once

#include "model/core/progress.h"
#include "model/interpretation/categories.h"
#include "model/interpretation/graph_captures.h"
#include "model/trace/trace.h"

namespace ks {

/// Category rules, applied to one trace.
struct Classification {
    std::vector<Category> categories;
    std::vector<CategoryId> ofGpuEvent;
    std::vector<std::optional<CategoryId>> ofOperatorName; ///< By StringId: that of its longest kernel.
};

Classification classify(const Trace& trace, const GraphReplays& graphs, const CategoryRules& rules,
                        const Progress& progress);

} // namespace ks
