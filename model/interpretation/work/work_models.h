#pragma once

#include "model/interpretation/work/operator_call.h"
#include "model/interpretation/work/work.h"

#include <map>

namespace ks {

/// What else is known of an operator's call.
struct CallContext {
    std::string_view kernelCategory; ///< Of the longest kernel that it launched.
    int listElementBytes = 4;
    bool isContiguous = false; ///< The kernel is one that only contiguous tensors get.
    const OperatorCall* parent = nullptr;
    /// By input and weight: a convolution's output, learnt from backward calls, for traces that record no strides.
    const std::map<std::pair<Extents, Extents>, std::optional<Extents>>* convolutionOutputs = nullptr;
    bool comparesWithItself = false; ///< Its two operands are one tensor.
};

/// The least that a call must move and compute. docs/figures.md lists the models.
Work modelWork(const OperatorCall& call, const CallContext& context);

Precision precisionOf(ElementType type);
/// A complex product is four real ones.
double realProductsOf(ElementType type);

// The families, each of which returns nothing for an operator that is not its own.
std::optional<Work> modelMatrixProduct(const OperatorCall& call, const CallContext& context);
std::optional<Work> modelAttention(const OperatorCall& call, const CallContext& context);
std::optional<Work> modelConvolution(const OperatorCall& call, const CallContext& context);

} // namespace ks
