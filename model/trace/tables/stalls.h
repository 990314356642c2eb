#pragma once

#include "model/columns/schema.h"
#include "model/trace/events.h"

namespace ks {

struct Stall {
    std::int64_t samples = 0;
    StringId kernel = kEmptyString;
    std::int32_t offset = 0;
    StringId instruction = kEmptyString;
    StringId file = kEmptyString;
    std::int32_t line = 0;
    StringId reason = kEmptyString;

    static constexpr const char* kTable = "stalls";
    static constexpr const char* kHelp = "A row for each reason for which warps waited at an instruction of a kernel.";
    static constexpr auto schema() {
        return std::tuple(
            member<Holds::Text>(&Stall::kernel, "kernel", "Its full name, as in `launches`."),
            member(&Stall::offset, "address", "Bytes from the kernel's first instruction."),
            member<Holds::Text>(&Stall::instruction, "instruction", "Its mnemonic, where that is known."),
            member<Holds::Text>(&Stall::file, "file", "The source file; empty for a kernel with no lines."),
            member(&Stall::line, "line", "Counted from 1; 0 for none."),
            member<Holds::Text>(&Stall::reason, "reason", "As NVIDIA names it; `selected` is no wait."),
            member(&Stall::samples, "samples", "How many samples found a warp there."));
    }
};

} // namespace ks
