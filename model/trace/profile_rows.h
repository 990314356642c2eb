#pragma once

#include "model/kernel/kernel_profile.h"
#include "model/trace/trace.h"

namespace ks {

/// A kernel's profile, as the rows that a trace holds. Its source is not among them.
struct ProfileRows {
    ProfiledKernel kernel;
    std::vector<Stall> stalls;
};
ProfileRows rowsOf(KernelProfile profile, const std::function<StringId(std::string_view)>& intern);

/// One for each kernel; one that is malformed is left out.
std::vector<KernelProfile> profilesIn(const Trace& trace);

} // namespace ks
