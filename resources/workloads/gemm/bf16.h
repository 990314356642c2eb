#pragma once

using Bf16 = unsigned short;

inline float widen(Bf16 value) { return __builtin_bit_cast(float, static_cast<unsigned>(value) << 16); }

inline Bf16 narrow(float value) {
    const auto bits = __builtin_bit_cast(unsigned, value);
    return (bits + 0x7FFF + (bits >> 16 & 1)) >> 16;
}
