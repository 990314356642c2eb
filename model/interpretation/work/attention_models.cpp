// The work of attention.

#include "model/interpretation/work/work_models.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

namespace ks {
namespace {

using Position = std::optional<std::size_t>;

/// Positions among an operator's inputs.
struct AttentionForm {
    std::string_view name;
    std::size_t query = 0, causal = 0;
    bool headsFirst = true; ///< [batch, heads, length, size] rather than [batch, length, heads, size].
    Position mask, offsets, window, usedKeys;
};
constexpr AttentionForm kAttentionForms[] = {{"_flash_attention_forward", 0, 8, false, {}, 3, 11, 13},
                                             {"_flash_attention_backward", 1, 11, false, {}, 6, 15},
                                             {"_efficient_attention_forward", 0, 9, false, 3, 4, 13, 12},
                                             {"_efficient_attention_backward", 1, 14, false, 4, 6, 18},
                                             {"_cudnn_attention_forward", 0, 10, true, 3, 4, {}, 13},
                                             {"_cudnn_attention_backward", 1, 14, true, 8, 9},
                                             {"_scaled_dot_product_cudnn_attention", 0, 6, true, 3},
                                             {"_scaled_dot_product_cudnn_attention_backward", 1, 14, true, 8},
                                             {"_scaled_dot_product_flash_attention", 0, 4},
                                             {"_scaled_dot_product_flash_attention_backward", 1, 11},
                                             {"_scaled_dot_product_efficient_attention", 0, 6, true, 3},
                                             {"_scaled_dot_product_efficient_attention_backward", 1, 11, true, 4},
                                             {"scaled_dot_product_attention", 0, 5, true, 3}};

/// The keys that a query sees: from `left` before the diagonal to `right` after it.
struct Band {
    double left = HUGE_VAL, right = HUGE_VAL;
    bool endsAtLastKey = false; ///< The diagonal passes through the bottom right corner, not the top left.
};

Band bandOf(const OperatorCall& call, const AttentionForm& form) {
    const bool isFlash = form.name.starts_with("_flash");
    // The quantised overload has three scales more.
    const std::size_t shift = isFlash && form.query == 0 && call.tensor(10) != nullptr ? 3 : 0;
    const auto limit = [&](std::size_t offset) {
        const double keys = form.window ? call.number(*form.window + shift + offset).value_or(-1) : -1;
        return keys < 0 ? HUGE_VAL : keys;
    };
    const double causal = call.number(form.causal).value_or(0);
    if (isFlash) return {limit(0), causal != 0 ? 0 : limit(1), true};
    // The efficient kernel's window includes the diagonal, and its mask of type 2 is the one from the bottom right.
    return {limit(0) > 0 ? limit(0) - 1 : HUGE_VAL, causal != 0 ? 0 : HUGE_VAL, causal == 2};
}

/// The area of the band within the rectangle of queries and keys. A causal square counts as half, as is customary.
double visiblePairs(double queries, double keys, const Band& band) {
    const double diagonal = band.endsAtLastKey ? keys - queries : 0;
    const auto areaLeftOf = [&](double offset) {
        const auto integral = [&](double x) { return x <= 0 ? 0 : x <= keys ? x * x / 2 : keys * (x - keys / 2); };
        const double start = std::clamp(diagonal + offset, -queries, keys);
        return integral(start + queries) - integral(start);
    };
    const double area = areaLeftOf(band.right) - areaLeftOf(-band.left - 1);
    return std::max(area, std::min(queries, keys));
}

} // namespace

std::optional<Work> modelAttention(const OperatorCall& call, const CallContext& /*context*/) {
    const auto* form = std::ranges::find(kAttentionForms, call.name, &AttentionForm::name);
    if (form == std::end(kAttentionForms)) return std::nullopt;
    const Tensor *query = call.tensor(form->query), *key = call.tensor(form->query + 1),
                 *value = call.tensor(form->query + 2);
    if (query == nullptr || key == nullptr || value == nullptr) return std::nullopt;
    const auto tensorAt = [&](Position position) {
        const Tensor* tensor = position ? call.tensor(*position) : nullptr;
        return tensor != nullptr && !tensor->extents.empty() && tensor->elements() > 0 ? tensor : nullptr;
    };
    const bool backward = form->query == 1;
    const Tensor *mask = tensorAt(form->mask), *offsets = tensorAt(form->offsets);
    const double outputBytes = query->bytes() / std::max(1.0, query->fromEnd(0)) * value->fromEnd(0);
    const bool isQuantised = query->type == ElementType::Fp8 && form->name.starts_with("_flash");
    if (tensorAt(isQuantised ? Position(16) : form->usedKeys) != nullptr)
        return Work{.bytes = query->bytes() + outputBytes,
                    .formula =
                        "bytes = at least q and the output; how much of the cache of keys is used is not recorded",
                    .isLowerBound = true};
    Work work{.bytes = (backward ? 2 : 1) * (query->bytes() + key->bytes() + value->bytes() + outputBytes) +
                       (mask != nullptr ? mask->distinctBytes() : 0),
              .precision = precisionOf(query->type)};
    const bool isPacked =
        offsets != nullptr && offsets->elements() > 1 && query->extents.size() >= 3 && query->fromEnd(3) == 1;
    if (!isPacked && (query->extents.size() != 4 || key->extents.size() != 4)) {
        work.formula =
            "bytes = q, k, v and the output once; the FLOPs depend on sequence lengths that are not recorded";
        work.isLowerBound = true;
        return work;
    }
    // Only the number of packed sequences is recorded. Equal lengths give the least work.
    const double sequences = isPacked ? offsets->elements() - 1 : 1;
    const std::size_t lengthAxis = form->headsFirst && query->extents.size() == 4 ? 1 : 2;
    const double queries = query->fromEnd(lengthAxis) / sequences, keys = key->fromEnd(lengthAxis) / sequences;
    const double heads = query->fromEnd(3 - lengthAxis), batch = query->fromEnd(3) * sequences;
    const Band band = bandOf(call, *form);
    const double pairs = visiblePairs(queries, keys, band);
    work.flops = 2 * batch * heads * pairs * (query->fromEnd(0) + value->fromEnd(0)) * (backward ? 2.5 : 1);
    work.formula = fmt::format("FLOPs = 4 × batch {:.0f} × heads {:.0f} × {:.0f} queries × {:.0f} keys × size "
                               "{:.0f}{}{}{}; bytes = q, k, v and the output once{}",
                               batch, heads, queries, keys, query->fromEnd(0),
                               pairs < queries * keys ? fmt::format(", of which the {} leaves {:.3g}%",
                                                                    std::isinf(band.left) ? "causal mask" : "window",
                                                                    100 * pairs / (queries * keys))
                                                      : "",
                               isPacked ? ", if the packed sequences are equally long" : "",
                               backward ? ", × 2.5 going back" : "", backward ? ", and their gradients" : "");
    work.hasDenseMask = mask != nullptr && mask->distinctBytes() >= queries * keys && queries > 1;
    return work;
}

} // namespace ks
