#pragma once

#include <set>
#include <string>

namespace ks {

/// For a name that would look like others once it is cut to fit. Leaves out most of the start that it shares with the
/// nearest of them, so that a cut keeps what differs: "cudnn…flash_bprop_f16". `lookAlikes` may hold the name itself.
std::string withoutSharedStart(const std::string& name, const std::set<std::string>& lookAlikes);

} // namespace ks
