#pragma once

#include "model/io/input.h"

namespace ks {

/// Whether this is a report or a CSV of Nsight Compute. A file that cannot be read is neither.
bool isFromNsightCompute(const Path& file);

} // namespace ks
