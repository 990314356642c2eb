// An instruction has 128 bits. The numbers here were read off nvdisasm's listings for sm_75 to sm_120.

#include "model/kernel/sass.h"

#include <algorithm>
#include <cstring>

namespace ks {
namespace {

struct Opcode {
    std::uint16_t number; ///< The lowest nine bits. The next three only say what kinds of operands it has.
    const char* mnemonic;
    Operation operation = Operation::Other;
};

using enum Operation;
// clang-format off
constexpr Opcode kOpcodes[] = {
    {0x002, "MOV"}, {0x003, "P2R"}, {0x004, "R2P"}, {0x005, "CS2R"}, {0x006, "VOTE"}, {0x007, "SEL"}, {0x008, "FSEL"},
    {0x009, "FMNMX"}, {0x00b, "FSETP"}, {0x00c, "ISETP"}, {0x010, "IADD3"}, {0x011, "LEA"}, {0x012, "LOP3"},
    {0x013, "IABS"}, {0x016, "PRMT"}, {0x017, "IMNMX"}, {0x019, "SHF"}, {0x01c, "PLOP3"}, {0x020, "FMUL", Float},
    {0x021, "FADD", Float}, {0x023, "FFMA", Float}, {0x024, "IMAD"}, {0x025, "IMAD"}, {0x026, "IDP"}, {0x027, "IMAD"},
    {0x028, "DMUL", Double}, {0x029, "DADD", Double}, {0x02a, "DSETP", Double}, {0x02b, "DFMA", Double},
    {0x030, "HADD2", Float}, {0x031, "HFMA2", Float}, {0x032, "HMUL2", Float}, {0x036, "VIADD"},
    {0x037, "IMMA", Tensor}, {0x03b, "LDSM", Shared}, {0x03c, "HMMA", Tensor}, {0x03e, "F2FP"}, {0x03f, "DMMA", Tensor},
    {0x044, "STSM", Shared}, {0x045, "I2FP"}, {0x046, "VIADDMNMX"}, {0x048, "VIMNMX"}, {0x049, "FFMA2", Float},
    {0x082, "UMOV"}, {0x086, "VOTEU"}, {0x087, "USEL"}, {0x08c, "UISETP"}, {0x090, "UIADD3"}, {0x091, "ULEA"},
    {0x092, "ULOP3"}, {0x096, "UPRMT"}, {0x099, "USHF"}, {0x0a4, "UIMAD"}, {0x0a5, "UIMAD"}, {0x0b9, "ULDC"},
    {0x0ca, "R2UR"}, {0x100, "FLO"}, {0x101, "BREV"}, {0x102, "FCHK", Reciprocal}, {0x104, "F2F"}, {0x105, "F2I"},
    {0x106, "I2F"}, {0x107, "FRND"}, {0x108, "MUFU"}, {0x109, "POPC"}, {0x110, "F2F", DoubleConversion}, {0x111, "F2I"},
    {0x112, "I2F"}, {0x113, "FRND", Double}, {0x118, "NOP"}, {0x119, "S2R"}, {0x11a, "DEPBAR"}, {0x11d, "BAR", Barrier},
    {0x141, "BSYNC"}, {0x142, "BREAK"}, {0x143, "CALL"}, {0x144, "CALL", Call}, {0x145, "BSSY"}, {0x146, "YIELD"},
    {0x147, "BRA", Branch}, {0x148, "WARPSYNC"}, {0x149, "BRX", Branch}, {0x14d, "EXIT", Exit}, {0x150, "RET", Exit},
    {0x15d, "NANOSLEEP"}, {0x160, "TEX", GlobalLoad}, {0x166, "TLD", GlobalLoad}, {0x180, "LD", GlobalLoad},
    {0x181, "LDG", GlobalLoad}, {0x182, "LDC"}, {0x183, "LDL", Local}, {0x184, "LDS", Shared},
    {0x185, "ST", GlobalStore}, {0x186, "STG", GlobalStore}, {0x187, "STL", Local}, {0x188, "STS", Shared},
    {0x189, "SHFL"}, {0x18a, "ATOM", GlobalAtomic}, {0x18b, "ATOM", GlobalAtomic}, {0x18c, "ATOMS", SharedAtomic},
    {0x18d, "ATOMS", SharedAtomic}, {0x18e, "RED", GlobalAtomic}, {0x192, "MEMBAR"}, {0x1a1, "MATCH"},
    {0x1a2, "ATOM", GlobalAtomic}, {0x1a3, "ATOMG", GlobalAtomic}, {0x1a6, "RED", GlobalAtomic}, {0x1a7, "SYNCS"},
    {0x1a8, "ATOMG", GlobalAtomic}, {0x1a9, "ATOMG", GlobalAtomic}, {0x1ac, "LDCU"}, {0x1ae, "LDGSTS", AsyncCopy},
    {0x1af, "LDGDEPBAR"}, {0x1b2, "SYNCS"}, {0x1b4, "UTMALDG", AsyncCopy}, {0x1b5, "UTMASTG", AsyncCopy},
    {0x1c3, "S2UR"}, {0x1c4, "REDUX"}, {0x1c5, "WARPGROUP"}, {0x1c6, "FENCE"}, {0x1f0, "HGMMA", Tensor},
    {0x1f3, "QGMMA", Tensor}};
// clang-format on

class Encoding {
public:
    explicit Encoding(const char* bytes) { std::memcpy(&m_bits, bytes, sizeof m_bits); }

    std::int64_t field(int first, int count) const {
        return static_cast<std::int64_t>(m_bits >> first) & ((std::int64_t{1} << count) - 1);
    }
    std::int64_t signedField(int first, int count) const {
        return field(first, count) - (field(first + count - 1, 1) << count);
    }
    /// Scoreboard 7 stands for none.
    std::uint8_t scoreboardAt(int first) const { return 1 << field(first, 3) & 0x3F; }

    /// From the next instruction to its target, in bytes.
    std::int64_t distance(int architecture) const {
        constexpr int kHopper = 90;
        return 4 * (architecture >= kHopper ? signedField(34, 48) * 256 + field(16, 8) : signedField(34, 48));
    }

private:
    __extension__ unsigned __int128 m_bits = 0;
};

Instruction decode(const Encoding& encoding) {
    Instruction instruction{.holds = static_cast<std::uint8_t>(encoding.scoreboardAt(110) | encoding.scoreboardAt(113)),
                            .awaits = static_cast<std::uint8_t>(encoding.field(116, 6))};
    const auto* opcode = std::ranges::lower_bound(kOpcodes, encoding.field(0, 9), {}, &Opcode::number);
    if (opcode == std::end(kOpcodes) || opcode->number != encoding.field(0, 9)) return instruction;
    instruction.mnemonic = opcode->mnemonic;
    instruction.operation = opcode->operation;
    constexpr int kReciprocal = 4, kDoubleReciprocal = 6;
    if (instruction.mnemonic == "MUFU" &&
        (encoding.field(74, 4) == kReciprocal || encoding.field(74, 4) == kDoubleReciprocal))
        instruction.operation = Reciprocal;
    constexpr int kWideFromInteger = 0x112, kToDouble = 3;
    if (opcode->number == kWideFromInteger && encoding.field(75, 2) == kToDouble)
        instruction.operation = DoubleConversion;
    constexpr int kWidths[] = {1, 1, 2, 2, 4, 8, 16, 16}, kMatrixBytes = 16;
    if (instruction.operation >= GlobalLoad && instruction.operation <= SharedAtomic)
        instruction.accessBytes = instruction.mnemonic.ends_with("SM") ? kMatrixBytes : kWidths[encoding.field(73, 3)];
    return instruction;
}

} // namespace

std::vector<Instruction> decodeInstructions(std::string_view code, int architecture) {
    constexpr int kVolta = 70;
    const auto count = static_cast<std::int64_t>(architecture >= kVolta ? code.size() / kInstructionBytes : 0);
    std::vector<Instruction> instructions;
    instructions.reserve(count);
    for (std::int64_t index = 0; index < count; ++index) {
        const Encoding encoding(&code[index * kInstructionBytes]);
        Instruction& instruction = instructions.emplace_back(decode(encoding));
        if (instruction.mnemonic != "BRA" && instruction.operation != Call) continue;
        const std::int64_t target = index + 1 + encoding.distance(architecture) / kInstructionBytes;
        if (target >= 0 && target < count) instruction.target = target;
    }
    return instructions;
}

} // namespace ks
