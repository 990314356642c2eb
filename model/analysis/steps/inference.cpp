#include "model/analysis/steps/inference.h"

#include "model/core/statistics.h"

#include <algorithm>

namespace ks {

InferenceFigures inferenceFiguresOf(const Interpretation& meaning) {
    std::vector<double> prefillsNs, decodesNs, batches;
    double tokens = 0, countedNs = 0;
    for (const Step& step : meaning.steps()) {
        const auto ns = static_cast<double>(step.period.lengthNs());
        if (step.phase == Phase::Prefill) prefillsNs.push_back(ns);
        if (step.phase != Phase::Decode) continue;
        decodesNs.push_back(ns);
        if (step.batch) batches.push_back(*step.batch);
        if (step.tokens) std::tie(tokens, countedNs) = std::pair(tokens + *step.tokens, countedNs + ns);
    }
    InferenceFigures figures;
    std::ranges::sort(decodesNs);
    if (!prefillsNs.empty()) figures.firstTokenNs = median(prefillsNs);
    if (!decodesNs.empty())
        std::tie(figures.tokenNs, figures.tokenTailNs) = std::pair(quantile(decodesNs, 0.5), quantile(decodesNs, 0.99));
    if (!batches.empty()) figures.batch = median(batches);
    if (countedNs > 0) figures.tokensPerSecond = 1e9 * tokens / countedNs;
    return figures;
}

} // namespace ks
