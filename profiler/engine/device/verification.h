#pragma once

#include "model/workload/data_type.h"

#include <optional>
#include <string_view>

namespace ks {

struct Mismatch {
    std::size_t count = 0;
    std::size_t total = 0;
    double largestError = 0; ///< Infinite where only one side is NaN or infinite; 0 where it was not looked for.
    std::size_t index = 0;   ///< Of the first element with the largest error, or else of the first that differs.
    double actual = 0, expected = 0;

    /// `shape` turns the index into coordinates.
    std::string describe(std::string_view bufferName, const std::vector<std::int64_t>& shape) const;
};

/// NaN equals NaN, and an infinity equals the same infinity; neither equals anything else.
std::optional<Mismatch> compareElements(DataType type, std::string_view actual, std::string_view expected,
                                        Tolerance tolerance);

} // namespace ks
