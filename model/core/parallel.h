#pragma once

#include <cstddef>
#include <functional>

namespace ks {

/// The cores this process may run on.
unsigned coreCount();

/// Calls `work` for 0..count-1, on this thread and on those of the one shared pool that are free; so no call may wait
/// for another to begin. The first exception stops the rest and is rethrown.
void parallelFor(std::size_t count, const std::function<void(std::size_t)>& work);

/// parallelFor() over different tasks.
template <class... Tasks>
void sideBySide(const Tasks&... tasks) {
    const std::function<void()> all[] = {std::cref(tasks)...};
    parallelFor(sizeof...(tasks), [&](std::size_t index) { all[index](); });
}

} // namespace ks
