#pragma once

#include "model/interpretation/work/work.h"

#include <vector>

namespace ks {

using Extents = std::vector<std::int64_t>;

struct Tensor {
    Extents extents, strides; ///< The strides may be absent.
    std::string type;         ///< "bf16".
    int elementBytes = 0;

    double elements() const;
    double bytes() const { return elements() * elementBytes; }
    /// Less than bytes() where it is broadcast.
    double distinctBytes() const;
};

/// An operator's inputs as PyTorch's profiler records them.
struct OperatorCall {
    struct Input {
        std::vector<Tensor> tensors; ///< One, or a list's.
        bool isList = false;
        std::string value; ///< A scalar's, or a list of scalars'.
    };
    std::string name; ///< Without "aten::".
    bool isAten = false;
    std::vector<Input> inputs;
    std::string hash, config;
    std::optional<Collective> collective;

    /// `facts` is a JSON object of the event's arguments. The types in a list of tensors are not recorded, so
    /// `listElementBytes` stands for them. What is malformed is left out.
    static OperatorCall parse(std::string_view name, std::string_view facts, int listElementBytes);

    /// Null unless that input is one tensor.
    const Tensor* tensor(std::size_t index) const;
    std::vector<const Tensor*> tensors() const;
    std::string_view value(std::size_t index) const;
    /// "[3, 3]", "3" or "[True, False]" as numbers.
    Extents numbers(std::size_t index) const;
    std::string shapes() const;
};

/// The arguments that parse() reads. A reader keeps these, and only these, close at hand.
bool isOperatorFact(std::string_view key);

} // namespace ks
