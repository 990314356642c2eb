#include "profiler/stacks/native_walker.h"

#include <fmt/format.h>

#include <dlfcn.h>
#include <link.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <ranges>
#include <utility>

namespace ks {
namespace {

struct LoadedFile {
    std::string path;
    Address base = 0;
};

/// Nothing for code that is in no file.
std::optional<LoadedFile> fileAt(const void* address) {
    Dl_info found;
    link_map* library = nullptr;
    if (dladdr1(address, &found, reinterpret_cast<void**>(&library), RTLD_DL_LINKMAP) == 0) return std::nullopt;
    std::error_code ignored;
    const auto file =
        std::filesystem::canonical(*library->l_name != '\0' ? library->l_name : "/proc/self/exe", ignored);
    return LoadedFile{file, library->l_addr};
}

/// Of the call itself, which lies just before where it returns to.
CodePlace placeOfReturn(const std::string& file, Address fileBase, Address address) {
    return {file, fmt::format("{:#x}", address - 1 - fileBase)};
}

using Backtrace = int (*)(void** addresses, int most);

/// libunwind remembers each function's frame, and so takes a twentieth of the time that the compiler's unwinder does.
/// It is loaded only here, since its own libraries could then stand in for a Python program's.
Backtrace unwinder() {
    static void* const library = dlopen("libunwind.so.8", RTLD_NOW | RTLD_LOCAL);
    static const auto found =
        reinterpret_cast<Backtrace>(library != nullptr ? dlsym(library, "unw_backtrace") : nullptr);
    return found;
}

bool isOfTheTools(const std::string& file) {
    const std::string name = std::filesystem::path(file).filename();
    return name.starts_with("libcuda.so") || name.starts_with("libcupti") || name.starts_with("libkernelscope_");
}

} // namespace

bool NativeWalker::isAvailable() { return unwinder() != nullptr; }

FrameNumber NativeWalker::walk() {
    if (!isAvailable()) return 0;
    std::array<void*, 128> room; // NOLINT(cppcoreguidelines-pro-type-member-init): it is filled at once.
    const auto addresses = std::span(room).first(std::max(0, unwinder()(room.data(), room.size())));
    std::uint64_t key = 1;
    for (const void* address : addresses) key = mixed(key, reinterpret_cast<std::uintptr_t>(address));
    const FrameNumber stack = m_stacks.get(key, [&] {
        FrameNumber caller = 0;
        for (const void* address : addresses | std::views::reverse) {
            if (const auto file = fileAt(address); file && !isOfTheTools(file->path))
                caller = m_table.add(caller, placeOfReturn(file->path, file->base, reinterpret_cast<Address>(address)));
        }
        return caller;
    });
    constexpr std::size_t kMostKnownStacks = 2000;
    auto known = m_slots.find(stack);
    // The first address returns into this function, and the others lie above its frame.
    if (known == m_slots.end() && m_slots.size() < kMostKnownStacks && !addresses.empty())
        known =
            m_slots.emplace(stack, slotsOf(addresses.subspan(1), reinterpret_cast<Address>(__builtin_frame_address(0))))
                .first;
    m_lastSlots.store(known != m_slots.end() ? &known->second : nullptr, std::memory_order_release);
    return stack;
}

ReturnSlots NativeWalker::slotsOf(std::span<void* const> addresses, Address innermostSlot) {
    const auto memory = std::make_unique<GuardedMemory>();
    ReturnSlots found;
    Address from = innermostSlot;
    for (const void* address : addresses) {
        const auto value = reinterpret_cast<Address>(address);
        const Address place = findOnStack(*memory, from, value);
        if (place == 0) return {};
        from = place + sizeof place;
        const std::optional<LoadedFile> file = fileAt(address);
        if (!file || isOfTheTools(file->path)) continue;
        const auto [begin, end] = boundsOfFunction(value);
        found.slots.push_back({place, value, begin, end, 0, file->path, file->base});
    }
    std::ranges::reverse(found.slots);
    FrameNumber caller = 0;
    for (ReturnSlots::Slot& slot : found.slots) {
        slot.caller = caller;
        caller = m_table.add(caller, placeOfReturn(slot.file, slot.fileBase, slot.value));
    }
    std::erase_if(found.slots, [](const ReturnSlots::Slot& slot) { return slot.functionBegin == 0; });
    return found;
}

FrameNumber NativeWalker::sample(GuardedMemory& memory, bool isInSystemCall) {
    const ReturnSlots* slots = m_lastSlots.load(std::memory_order_acquire);
    memory.forget();
    const std::optional<ReturnSlots::Call> call = slots != nullptr ? slots->laterCall(memory) : std::nullopt;
    if (!call) return 0;
    const bool hasCalleeRun = std::exchange(m_lastTrail, call->trail) != call->trail;
    if (!hasCalleeRun && !isInSystemCall) return 0;
    return m_table.add(call->slot->caller, placeOfReturn(call->slot->file, call->slot->fileBase, call->value));
}

} // namespace ks
