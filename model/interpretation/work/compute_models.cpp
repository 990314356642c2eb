// The operators whose FLOPs matter: matrix products, attention and convolutions.

#include "model/core/pattern.h"
#include "model/core/text.h"
#include "model/interpretation/work/work_models.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

namespace ks {
namespace {

Precision precisionOf(const Tensor& tensor) {
    switch (tensor.elementBytes) {
    case 1: return Precision::Fp8;
    case 2: return Precision::Half;
    case 4: return Precision::Fp32;
    default: return Precision::Fp64;
    }
}

double fromEnd(const Tensor& tensor, std::size_t axis) {
    return axis < tensor.extents.size() ? static_cast<double>(tensor.extents[tensor.extents.size() - 1 - axis]) : 1;
}

/// Libraries use their fast kernels only where every row starts on 16 bytes.
void checkAlignment(const Tensor& left, const Tensor& right, Work& work) {
    work.alignment = std::max(1, 16 / left.elementBytes);
    const auto rowLength = [](const Tensor& matrix) {
        return matrix.strides.size() < 2 ? matrix.extents.back()
                                         : std::max(matrix.strides.back(), matrix.strides[matrix.strides.size() - 2]);
    };
    for (const std::int64_t extent : {rowLength(left), rowLength(right), right.extents.back()}) {
        if (extent > work.alignment && extent % work.alignment != 0) work.misalignedExtent = extent;
    }
}

struct AttentionForm {
    std::string_view name;
    std::size_t query, causal; ///< Positions among the inputs.
    std::optional<std::size_t> mask;
    bool headsFirst; ///< [batch, heads, length, size] rather than [batch, length, heads, size].
};

constexpr AttentionForm kAttentionForms[] = {{"_flash_attention_forward", 0, 8, {}, false},
                                             {"_flash_attention_backward", 1, 11, {}, false},
                                             {"_efficient_attention_forward", 0, 9, 3, false},
                                             {"_efficient_attention_backward", 1, 14, 4, false},
                                             {"_cudnn_attention_forward", 0, 10, 3, true},
                                             {"_cudnn_attention_backward", 1, 14, 8, true},
                                             {"_scaled_dot_product_cudnn_attention", 0, 6, 3, true},
                                             {"_scaled_dot_product_cudnn_attention_backward", 1, 14, 8, true},
                                             {"_scaled_dot_product_flash_attention", 0, 4, {}, true},
                                             {"_scaled_dot_product_efficient_attention", 0, 6, 3, true},
                                             {"scaled_dot_product_attention", 0, 5, 3, true}};

struct ConvolutionForm {
    std::string_view name;
    std::size_t stride, padding, dilation;
    std::optional<std::size_t> transposed;
};

constexpr ConvolutionForm kConvolutionForms[] = {{"cudnn_convolution", 3, 2, 4},
                                                 {"cudnn_convolution_relu", 3, 4, 5},
                                                 {"cudnn_convolution_transpose", 4, 2, 5},
                                                 {"miopen_convolution", 4, 3, 5},
                                                 {"miopen_depthwise_convolution", 4, 3, 5},
                                                 {"miopen_convolution_transpose", 5, 3, 6},
                                                 {"_conv_depthwise2d", 4, 5, 6},
                                                 {"convolution", 3, 4, 5, 6},
                                                 {"_convolution", 3, 4, 5, 6}};

std::optional<Extents> convolutionOutput(const OperatorCall& call, const ConvolutionForm& form, bool transposed,
                                         const CallContext& context) {
    const Extents &input = call.tensor(0)->extents, &weight = call.tensor(1)->extents;
    const Extents strides = call.numbers(form.stride), paddings = call.numbers(form.padding),
                  dilations = call.numbers(form.dilation);
    if (strides.empty() || paddings.empty() || dilations.empty()) {
        if (context.convolutionOutputs == nullptr) return std::nullopt;
        const auto learnt = context.convolutionOutputs->find({input, weight});
        return learnt != context.convolutionOutputs->end() ? learnt->second : std::nullopt;
    }
    Extents output{input[0], weight[transposed ? 1 : 0]};
    for (std::size_t axis = 2; axis < input.size(); ++axis) {
        const auto at = [&](const Extents& values) {
            return static_cast<double>(values[std::min(axis - 2, values.size() - 1)]);
        };
        const double reach = at(dilations) * static_cast<double>(weight[axis] - 1) + 1,
                     size = static_cast<double>(input[axis]);
        const double extent = transposed
                                  ? (size - 1) * at(strides) - 2 * at(paddings) + reach
                                  : std::floor((size + 2 * at(paddings) - reach) / std::max(1.0, at(strides))) + 1;
        output.push_back(static_cast<std::int64_t>(std::clamp(extent, 0.0, 1e15)));
    }
    return output;
}

/// `products` is 1 going forward, and one for each gradient going back.
Work convolutionWork(const Tensor& input, const Tensor& weight, const Tensor& output, bool transposed, int products) {
    const double positions = transposed ? input.elements() : output.elements();
    const double taps =
        weight.elements() / std::max(1.0, static_cast<double>(weight.extents.empty() ? 1 : weight.extents[0]));
    return {.bytes = products * (input.bytes() + weight.bytes() + output.bytes()) - (products - 1) * output.bytes(),
            .flops = 2 * products * positions * taps,
            .formula = fmt::format(
                "FLOPs = {} × {:.0f} outputs × {:.0f} weights for each; bytes = each operand and result once",
                2 * products, positions, taps),
            .precision = precisionOf(weight)};
}

std::optional<Work> backwardConvolution(const OperatorCall& call, const CallContext& context) {
    if (call.name == "convolution_backward" && call.tensor(0) != nullptr && call.tensor(1) != nullptr &&
        call.tensor(2) != nullptr) {
        const Extents wanted = call.numbers(10);
        const int products = wanted.size() < 2 ? 2 : std::max(1, (wanted[0] != 0) + (wanted[1] != 0));
        return convolutionWork(*call.tensor(1), *call.tensor(2), *call.tensor(0), call.value(7) == "True", products);
    }
    // Before 2022 each gradient had an operator, which was not shown all three tensors; its parent was.
    const OperatorCall* parent = context.parent;
    if (!contains(call.name, "convolution_backward_") || parent == nullptr ||
        !parent->name.ends_with("convolution_backward"))
        return std::nullopt;
    if (parent->tensor(0) == nullptr || parent->tensor(1) == nullptr || parent->tensor(2) == nullptr)
        return std::nullopt;
    return convolutionWork(*parent->tensor(0), *parent->tensor(2), *parent->tensor(1), false, 1);
}

} // namespace

std::optional<Work> modelMatrixProduct(const OperatorCall& call, const CallContext& /*context*/) {
    static const Pattern plain("mm|bmm|mv|dot|matmul|_int_mm|_scaled_mm"),
        biased("addmm_?|baddbmm_?|addmv_?|_addmm_activation");
    const bool hasBias = biased.matchesWhole(call.name);
    if (!hasBias && !plain.matchesWhole(call.name)) return std::nullopt;
    const Tensor *left = call.tensor(hasBias ? 1 : 0), *right = call.tensor(hasBias ? 2 : 1);
    if (left == nullptr || right == nullptr || left->extents.empty() || right->extents.empty()) return std::nullopt;
    const double k = fromEnd(*left, 0), m = fromEnd(*left, 1), n = right->extents.size() > 1 ? fromEnd(*right, 0) : 1;
    const double batch = std::max(left->elements() / std::max(1.0, m * k), right->elements() / std::max(1.0, k * n));
    const int resultBytes = call.name == "_int_mm" ? 4 : std::max(2, left->elementBytes);
    const Tensor* bias = hasBias ? call.tensor(0) : nullptr;
    Work work{.bytes = left->distinctBytes() + right->distinctBytes() + batch * m * n * resultBytes +
                       (bias != nullptr ? bias->distinctBytes() : 0),
              .flops = batch * m * n * (2 * k + (hasBias ? 1 : 0)),
              .formula = fmt::format(
                  "FLOPs = {}2·M·N·K{} with M={:.0f} N={:.0f} K={:.0f}; bytes = each operand and the result once",
                  batch > 1 ? fmt::format("{:.0f} × ", batch) : "", hasBias ? " + M·N" : "", m, n, k),
              .precision = precisionOf(*left)};
    if (m > 1 && n > 1) checkAlignment(*left, *right, work);
    return work;
}

std::optional<Work> modelAttention(const OperatorCall& call, const CallContext& /*context*/) {
    const auto* form = std::ranges::find(kAttentionForms, call.name, &AttentionForm::name);
    if (form == std::end(kAttentionForms)) return std::nullopt;
    const Tensor *query = call.tensor(form->query), *key = call.tensor(form->query + 1),
                 *value = call.tensor(form->query + 2);
    if (query == nullptr || key == nullptr || value == nullptr) return std::nullopt;
    const bool backward = form->query == 1;
    const Tensor* mask = form->mask ? call.tensor(*form->mask) : nullptr;
    const double outputBytes = query->bytes() / std::max(1.0, fromEnd(*query, 0)) * fromEnd(*value, 0);
    Work work{.bytes = (backward ? 2 : 1) * (query->bytes() + key->bytes() + value->bytes() + outputBytes) +
                       (mask != nullptr ? mask->distinctBytes() : 0),
              .precision = precisionOf(*query)};
    if (query->extents.size() != 4 || key->extents.size() != 4) {
        work.formula =
            "bytes = q, k, v and the output once; the FLOPs depend on sequence lengths that are not recorded";
        work.isLowerBound = true;
        return work;
    }
    const double queries = fromEnd(*query, form->headsFirst ? 1 : 2), keys = fromEnd(*key, form->headsFirst ? 1 : 2);
    const double heads = fromEnd(*query, form->headsFirst ? 2 : 1), batch = fromEnd(*query, 3);
    // With a cache of keys, a causal mask hides almost nothing.
    const bool causal = call.numbers(form->causal).size() == 1 && call.numbers(form->causal)[0] != 0 && queries == keys;
    work.flops = 2 * batch * heads * queries * keys * (fromEnd(*query, 0) + fromEnd(*value, 0)) * (causal ? 0.5 : 1) *
                 (backward ? 2.5 : 1);
    work.formula = fmt::format("FLOPs = 4 × batch {:.0f} × heads {:.0f} × {:.0f} queries × {:.0f} keys × size "
                               "{:.0f}{}{}; bytes = q, k, v and the output once{}",
                               batch, heads, queries, keys, fromEnd(*query, 0), causal ? ", halved as causal" : "",
                               backward ? ", × 2.5 going back" : "", backward ? ", and their gradients" : "");
    work.hasDenseMask = mask != nullptr && mask->distinctBytes() >= queries * keys && queries > 1;
    return work;
}

std::optional<Work> modelConvolution(const OperatorCall& call, const CallContext& context) {
    if (contains(call.name, "backward")) return backwardConvolution(call, context);
    const auto* form = std::ranges::find(kConvolutionForms, call.name, &ConvolutionForm::name);
    const Tensor *input = call.tensor(0), *weight = call.tensor(1);
    if (form == std::end(kConvolutionForms) || input == nullptr || weight == nullptr) return std::nullopt;
    if (input->extents.size() < 3 || weight->extents.size() != input->extents.size()) return std::nullopt;
    const bool transposed =
        call.name.ends_with("transpose") || (form->transposed && call.value(*form->transposed) == "True");
    if (const auto output = convolutionOutput(call, *form, transposed, context))
        return convolutionWork(*input, *weight, {*output, {}, input->type, input->elementBytes}, transposed, 1);
    return Work{
        .bytes = input->bytes() + weight->bytes(),
        .formula =
            "bytes = the input and the weights; the stride is not recorded, so the output and the FLOPs are unknown",
        .isLowerBound = true};
}

} // namespace ks
