#pragma once

#include "model/columns/schema.h"
#include "model/trace/events.h"

namespace ks {

/// A kernel whose inside is known. Its samples are in `stalls`, and its source in `source_lines`.
struct ProfiledKernel {
    StringId kernel = kEmptyString;
    StringId details = kEmptyString; ///< The rest of a KernelProfile, as JSON.

    static constexpr const char* kTable = "kernel_profiles";
    static constexpr auto schema() {
        return std::tuple(member<Holds::Text>(&ProfiledKernel::kernel, "kernel"),
                          member<Holds::Text>(&ProfiledKernel::details, "details"));
    }
};

} // namespace ks
