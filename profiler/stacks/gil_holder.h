#pragma once

#include "profiler/stacks/own_memory.h"

namespace ks {

/// The state of the thread that holds the GIL; 0 if none does. `awaited` is the word on which a thread sleeps that
/// wants it, and `waiter` is that thread's state.
///
/// That word is in the lock's condition variable, whose layout is the C library's. In every CPython from 3.10 to 3.14,
/// the holder and a flag come shortly before that, and a thread's state has its interpreter in its third word.
inline Address holderOfGil(GuardedMemory& memory, Address awaited, Address waiter) {
    constexpr std::size_t kWord = sizeof(Address), kInterpreter = 2 * kWord, kFarthest = 20 * kWord;
    const auto interpreter = valueAt<Address>(memory, waiter + kInterpreter);
    for (Address place = awaited / kWord * kWord; interpreter != 0 && place + kFarthest > awaited; place -= kWord) {
        const auto state = valueAt<Address>(memory, place);
        const bool isLocked = valueAt<int>(memory, place + kWord) == 1;
        if (isLocked && state % kWord == 0 && valueAt<Address>(memory, state + kInterpreter) == interpreter)
            return state != waiter ? state : 0;
    }
    return 0;
}

} // namespace ks
