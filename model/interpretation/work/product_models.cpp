// The work of matrix products.

#include "model/interpretation/work/work_models.h"

#include <fmt/core.h>

#include <algorithm>

namespace ks {
namespace {

/// Positions among an operator's inputs.
struct ProductForm {
    std::string_view name;
    std::size_t left = 0; ///< The right operand follows it; a bias that comes first is at 0.
    std::optional<std::size_t> resultType;
    bool isGrouped = false;
};
constexpr ProductForm kProductForms[] = {{"mm", 0, 2},
                                         {"bmm", 0, 2},
                                         {"mv"},
                                         {"dot"},
                                         {"vdot"},
                                         {"matmul"},
                                         {"_int_mm"},
                                         {"addmm", 1},
                                         {"addmm_", 1},
                                         {"baddbmm", 1},
                                         {"baddbmm_", 1},
                                         {"addmv", 1},
                                         {"addmv_", 1},
                                         {"_addmm_activation", 1},
                                         {"_scaled_mm", 0, 6},
                                         {"_scaled_mm_v2", 0, 9},
                                         {"_grouped_mm", 0, 4, true},
                                         {"_scaled_grouped_mm", 0, 7, true},
                                         {"_scaled_grouped_mm_v2", 0, 10, true}};

/// By the numbers of c10::ScalarType.
std::optional<int> bytesOfScalarType(std::optional<double> number) {
    switch (static_cast<int>(std::clamp(number.value_or(-1), -1.0, 255.0))) {
    case 7: return 8;
    case 3:
    case 6: return 4;
    case 5:
    case 15: return 2;
    case 1:
    case 23:
    case 24:
    case 25:
    case 26:
    case 45: return 1;
    default: return std::nullopt;
    }
}

int resultBytesOf(const OperatorCall& call, const ProductForm& form, const Tensor& left) {
    if (call.name == "_int_mm") return 4;
    // The overloads of addmm and baddbmm that name a type have it before beta and alpha.
    const bool namesTypeFirst = form.left == 1 && call.name != "_addmm_activation" && call.number(5);
    const std::optional<std::size_t> position = namesTypeFirst ? 3 : form.resultType;
    return bytesOfScalarType(position ? call.number(*position) : std::nullopt).value_or(std::max(2, left.elementBytes));
}

/// Libraries use their fast kernels only where every row starts on 16 bytes.
void checkAlignment(const Tensor& left, const Tensor& right, Work& work) {
    work.alignment = std::max(1, 16 / std::max(1, left.elementBytes));
    const auto rowLength = [](const Tensor& matrix) {
        return matrix.strides.size() < 2 ? matrix.extents.back()
                                         : std::max(matrix.strides.back(), matrix.strides[matrix.strides.size() - 2]);
    };
    for (const std::int64_t extent : {rowLength(left), rowLength(right), right.extents.back()}) {
        if (extent > work.alignment && extent % work.alignment != 0) work.misalignedExtent = extent;
    }
}

} // namespace

Precision precisionOf(ElementType type) {
    using enum ElementType;
    switch (type) {
    case Fp64:
    case C128: return Precision::Fp64;
    case Fp32:
    case C64: return Precision::Fp32;
    case Fp16:
    case Bf16: return Precision::Half;
    case Fp8: return Precision::Fp8;
    case Fp4Pair: return Precision::Fp4;
    case I8:
    case U8: return Precision::Int8;
    default: return Precision::None;
    }
}

double realProductsOf(ElementType type) { return type == ElementType::C64 || type == ElementType::C128 ? 4 : 1; }

std::optional<Work> modelMatrixProduct(const OperatorCall& call, const CallContext& /*context*/) {
    const auto* form = std::ranges::find(kProductForms, call.name, &ProductForm::name);
    if (form == std::end(kProductForms)) return std::nullopt;
    const Tensor *left = call.tensor(form->left), *right = call.tensor(form->left + 1);
    if (left == nullptr || right == nullptr || left->extents.empty() || right->extents.empty()) return std::nullopt;
    const double stored = left->fromEnd(0), m = left->fromEnd(1), n = right->extents.size() > 1 ? right->fromEnd(0) : 1;
    const double k = stored * (left->type == ElementType::Fp4Pair ? 2 : 1);
    double batch =
        std::max(left->elements() / std::max(1.0, m * stored), right->elements() / std::max(1.0, stored * n));
    double results = batch * m * n, operandBytes = left->distinctBytes() + right->distinctBytes();
    if (form->isGrouped && (left->extents.size() == 2 || right->extents.size() == 2)) {
        // Offsets divide the matrix's rows, columns or depth among the groups, so each element meets one group.
        const Tensor* offsets = call.tensor(call.name == "_grouped_mm" ? 2 : call.name.ends_with("v2") ? 8 : 4);
        const bool dividesDepth = left->extents.size() == right->extents.size();
        batch = 1;
        results = m * n * (dividesDepth && offsets != nullptr ? offsets->elements() : 1);
    }
    const Tensor* bias = form->left == 1 ? call.tensor(0) : nullptr;
    if (bias != nullptr) operandBytes += bias->distinctBytes();
    const double real = realProductsOf(left->type);
    Work work{.bytes = operandBytes + results * resultBytesOf(call, *form, *left),
              .flops = batch * m * n * (2 * k * real + static_cast<double>(form->left)),
              .formula = fmt::format(
                  "FLOPs = {}{}·M·N·K{} with M={:.0f} N={:.0f} K={:.0f}; bytes = each operand and the result once",
                  batch > 1 ? fmt::format("{:.0f} × ", batch) : "", 2 * real, form->left == 1 ? " + M·N" : "", m, n, k),
              .mayOverstate = form->isGrouped, // A group with no rows is not read.
              .precision = precisionOf(left->type)};
    if (m > 1 && n > 1) checkAlignment(*left, *right, work);
    return work;
}

} // namespace ks
