#pragma once

#include <cstddef>
#include <functional>

namespace ks {

/// The cores this process may run on.
unsigned coreCount();

/// Calls `work` for 0..count-1 on every core. The first exception stops the rest and is rethrown.
void parallelFor(std::size_t count, const std::function<void(std::size_t)>& work);

} // namespace ks
