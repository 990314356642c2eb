#pragma once

#include "model/core/files.h"
#include "model/core/string_pool.h"
#include "model/trace/events.h"

#include <optional>

namespace ks {

/// A range of PyTorch's emit_nvtx: "aten::mm, seq = 3, op_id = 17, sizes = [[8, 4], [4, 2]], input_op_ids = …".
struct NvtxOperator {
    std::string_view name, sizes;
    std::int64_t id = -1;
    Role role = Role::Operator; ///< The user's own ranges and steps come so too.

    /// Nothing for any other text.
    static std::optional<NvtxOperator> parse(std::string_view text);
    /// Its sizes as PyTorch's profiler gives them, as the inside of a JSON object. The types are unknown.
    std::string arguments() const;
};

/// Whether a range of PyTorch's is an operator, a step or the user's own.
Role roleOfTorchRange(std::string_view name);

/// The inputs of each operator in a file of PyTorch's ExecutionTraceObserver, which has their types too.
class OperatorInputs {
public:
    OperatorInputs() = default;
    /// A file that is missing or cut short gives what it has.
    explicit OperatorInputs(const Path& path);
    /// As NvtxOperator::arguments(); empty for one that it lacks.
    std::string_view of(std::int64_t id) const;

private:
    StringPool m_texts;
    std::vector<std::pair<std::int64_t, StringId>> m_byId;
};

} // namespace ks
