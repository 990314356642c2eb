#pragma once

#include "model/analysis/filter.h"

namespace ks {

/// What a server's users feel. Each is unknown where the trace has no such steps, or does not say.
struct InferenceFigures {
    std::optional<double> firstTokenNs;         ///< The median prompt, with all its chunks.
    std::optional<double> tokenNs, tokenTailNs; ///< A decode step's median, and its 99th percentile.
    /// Under speculative decoding a step is a round, and the trace does not say how many of its drafts were accepted.
    /// A token then takes from `leastTokenNs`, if all were, to the median round.
    std::optional<double> roundNs, leastTokenNs;
    std::optional<double> batch;           ///< Its median.
    std::optional<double> tokensPerSecond; ///< While decoding.
    bool isKnown() const { return firstTokenNs || tokenNs || roundNs; }
};

InferenceFigures inferenceFiguresOf(const Interpretation& meaning);

} // namespace ks
