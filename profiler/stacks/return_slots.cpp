#include "profiler/stacks/return_slots.h"

#include <unwind.h>

namespace ks {
namespace {

constexpr std::size_t kWordBytes = sizeof(Address);

/// A call that pushes arguments has its slot that much lower, and covers the usual one with them.
std::optional<Address> latestReturnInto(GuardedMemory& memory, const ReturnSlots::Slot& slot) {
    constexpr std::size_t kMostPushedBytes = 8 * kWordBytes;
    for (Address place = slot.place + kMostPushedBytes; place >= slot.place; place -= kWordBytes) {
        const auto value = valueAt<Address>(memory, place);
        if (value > slot.functionBegin && value <= slot.functionEnd) return value;
    }
    return std::nullopt;
}

} // namespace

std::optional<ReturnSlots::Call> ReturnSlots::laterCall(GuardedMemory& memory) const {
    constexpr std::size_t kTrailBytes = 1024;
    for (const Slot& slot : slots) {
        const std::optional<Address> value = latestReturnInto(memory, slot);
        if (!value) break;
        if (value == slot.value) continue;
        std::uint64_t trail = *value;
        for (Address place = slot.place - kTrailBytes; place < slot.place; place += kWordBytes)
            trail = mixed(trail, valueAt<Address>(memory, place));
        return Call{&slot, *value, trail};
    }
    return std::nullopt;
}

Address findOnStack(GuardedMemory& memory, Address from, Address value) {
    constexpr std::size_t kLargestFrameBytes = 1 << 20;
    Address word = 0;
    for (Address place = from; place < from + kLargestFrameBytes && memory.copy(place, &word, kWordBytes);
         place += kWordBytes) {
        if (word == value) return place;
    }
    return 0;
}

std::pair<Address, Address> boundsOfFunction(Address returnAddress) {
    constexpr Address kLongestFunction = 1 << 20;
    const auto beginOf = [](Address address) {
        // NOLINTNEXTLINE(performance-no-int-to-ptr)
        return reinterpret_cast<Address>(_Unwind_FindEnclosingFunction(reinterpret_cast<void*>(address)));
    };
    const Address begin = beginOf(returnAddress);
    if (begin == 0) return {};
    Address end = returnAddress;
    for (Address stride = kLongestFunction; stride > 0; stride /= 2) {
        if (beginOf(end + stride) == begin) end += stride;
    }
    return {begin, end};
}

} // namespace ks
