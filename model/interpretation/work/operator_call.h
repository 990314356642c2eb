#pragma once

#include "model/trace/trace.h"

#include <vector>

namespace ks {

/// One call of an operator, as the work models read it.
struct OperatorCall : Operands {
    std::string name; ///< Without "aten::".
    bool isAten = false;

    /// The types in a list of tensors are not recorded, so `listElementBytes` stands for them.
    static OperatorCall of(const Trace& trace, EventId event, int listElementBytes = 4);

    /// Null unless that input is one tensor.
    const Tensor* tensor(std::size_t index) const;
    std::vector<const Tensor*> tensors() const;
    std::string_view value(std::size_t index) const;
    /// A scalar input, where True is 1.
    std::optional<double> number(std::size_t index) const;
    /// "[3, 3]", "3" or "[True, False]" as numbers.
    Extents numbers(std::size_t index) const;
    std::string shapes() const;
};

} // namespace ks
