#pragma once

#include "model/analysis/filter.h"

namespace ks {

/// What a server's users feel. Each is unknown where the trace has no such steps, or does not say.
struct InferenceFigures {
    std::optional<double> firstTokenNs;         ///< The median prefill.
    std::optional<double> tokenNs, tokenTailNs; ///< A decode step's median, and its 99th percentile.
    std::optional<double> batch;                ///< Its median.
    std::optional<double> tokensPerSecond;      ///< While decoding.
    bool isKnown() const { return firstTokenNs || tokenNs; }
};

InferenceFigures inferenceFiguresOf(const Interpretation& meaning);

} // namespace ks
