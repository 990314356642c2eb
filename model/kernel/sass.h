#pragma once

// As much of NVIDIA's machine code, from Volta on, as tells what an instruction does and what it waits for.

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

namespace ks {

constexpr std::uint32_t kInstructionBytes = 16;

enum class Operation : std::uint8_t {
    Other,
    GlobalLoad, ///< Or one through a generic pointer, or of a texture.
    GlobalStore,
    GlobalAtomic,
    AsyncCopy,
    Local,
    Shared,
    SharedAtomic,
    Float,
    Double,
    DoubleConversion,
    Tensor,
    Reciprocal, ///< With which every division begins.
    Barrier,
    Branch,
    Call,
    Exit ///< Or a return.
};

struct Instruction {
    std::string_view mnemonic; ///< Empty for one that is not known here.
    Operation operation = Operation::Other;
    int accessBytes = 0; ///< For each thread of a load or a store.
    // A bit for each of a warp's six scoreboards.
    std::uint8_t holds = 0;  ///< Those that stay set until its result has come, or its operands have been read.
    std::uint8_t awaits = 0; ///< Those that must be clear before it issues.
    std::optional<std::size_t> target; ///< The index of the instruction that it branches to, or calls.
};

/// `architecture` is 90 for sm_90. Code for a GPU before Volta gives no instructions.
std::vector<Instruction> decodeInstructions(std::string_view code, int architecture);

} // namespace ks
