#pragma once

#include "profiler/stacks/frame_table.h"
#include "profiler/stacks/own_memory.h"

#include <vector>

namespace ks {

/// Where the functions of one native stack keep the return addresses of their calls. Whatever a function calls next
/// puts its own in the same place, so another thread can see where that stack has got to, with no signal.
class ReturnSlots {
public:
    struct Slot {
        Address place = 0, value = 0;
        Address functionBegin = 0, functionEnd = 0;
        FrameNumber caller = 0; ///< The frames outside that function.
        std::string file;
        Address fileBase = 0;
    };
    /// The outermost first.
    std::vector<Slot> slots;

    struct Call {
        const Slot* slot = nullptr;
        Address value = 0;
        std::uint64_t trail = 0; ///< A hash of it and of the stack below. That changes only while a callee runs.
    };
    /// The latest call of the outermost function that has made another since. It may have returned.
    std::optional<Call> laterCall(GuardedMemory& memory) const;
};

/// The first word at or above `from` that holds `value`; 0 if none is near.
Address findOnStack(GuardedMemory& memory, Address from, Address value);
/// Of the function that a call returns into; empty where that has no table for unwinding.
std::pair<Address, Address> boundsOfFunction(Address returnAddress);

} // namespace ks
