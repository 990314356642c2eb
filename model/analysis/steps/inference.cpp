#include "model/analysis/steps/inference.h"

#include "model/core/statistics.h"

#include <algorithm>

namespace ks {
namespace {

/// Whether prefills in a row hold more prompts than then begin to decode, so that some were read in chunks.
bool holdsChunks(std::span<const Step> prefills, const Step* before, const Step& after) {
    if (after.phase != Phase::Decode) return false;
    if (!after.batch) return true;
    double prompts = 0;
    for (const Step& step : prefills) prompts += step.batch.value_or(1) - step.generating.value_or(0);
    const double running = before != nullptr && before->phase == Phase::Decode ? before->batch.value_or(0) : 0;
    return prompts > std::max(1.0, *after.batch - prefills.front().generating.value_or(running));
}

/// A chunk that does not end its prompt is as large as chunks get, and no more requests generate after it.
bool goesOn(const Step& step, const Step& next, double mostTokens) {
    if (next.generating > step.generating) return false;
    return !step.tokens || *step.tokens + step.generating.value_or(0) >= mostTokens;
}

/// From the start of each prompt's first chunk to the end of its last.
std::vector<double> promptTimesNs(const std::vector<Step>& steps) {
    double mostTokens = 0;
    for (const Step& step : steps) {
        if (step.phase == Phase::Prefill) mostTokens = std::max(mostTokens, step.tokens.value_or(0));
    }
    std::vector<double> timesNs;
    for (std::size_t first = 0, end = 0; first < steps.size(); first = std::max(end, first + 1)) {
        end = first;
        while (end < steps.size() && steps[end].phase == Phase::Prefill) ++end;
        if (end == first) continue;
        const bool isChunked = end < steps.size() && holdsChunks(std::span(steps).subspan(first, end - first),
                                                                 first > 0 ? &steps[first - 1] : nullptr, steps[end]);
        std::int64_t beginNs = steps[first].period.beginNs;
        for (std::size_t i = first; i < end; ++i) {
            if (isChunked && i + 1 < end && goesOn(steps[i], steps[i + 1], mostTokens)) continue;
            timesNs.push_back(static_cast<double>(steps[i].period.endNs - beginNs));
            if (i + 1 < end) beginNs = steps[i + 1].period.beginNs;
        }
    }
    return timesNs;
}

} // namespace

InferenceFigures inferenceFiguresOf(const Interpretation& meaning) {
    std::vector<double> decodesNs, batches, leastTokensNs;
    double tokens = 0, countedNs = 0;
    std::size_t rounds = 0;
    for (const Step& step : meaning.steps()) {
        if (step.phase != Phase::Decode) continue;
        const auto ns = static_cast<double>(step.period.lengthNs());
        decodesNs.push_back(ns);
        if (step.batch) batches.push_back(*step.batch);
        if (step.drafts) ++rounds;
        if (step.drafts > 0) leastTokensNs.push_back(ns / (*step.drafts + 1));
        if (!step.tokens) continue;
        tokens += *step.tokens;
        countedNs += ns;
    }
    InferenceFigures figures;
    if (std::vector<double> promptsNs = promptTimesNs(meaning.steps()); !promptsNs.empty())
        figures.firstTokenNs = median(std::move(promptsNs));
    if (!batches.empty()) figures.batch = median(batches);
    if (decodesNs.empty()) return figures;
    std::ranges::sort(decodesNs);
    if (2 * rounds > decodesNs.size()) {
        figures.roundNs = quantile(decodesNs, 0.5);
        if (!leastTokensNs.empty()) figures.leastTokenNs = median(leastTokensNs);
        return figures;
    }
    figures.tokenNs = quantile(decodesNs, 0.5);
    figures.tokenTailNs = quantile(decodesNs, 0.99);
    if (countedNs > 0) figures.tokensPerSecond = 1e9 * tokens / countedNs;
    return figures;
}

} // namespace ks
