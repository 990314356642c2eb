#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

namespace ks {

enum class DataType { F64, F32, F16, Bf16, I64, I32, I16, I8, U64, U32, U16, U8 };

/// As workloads write them, in the enum's order.
const std::vector<std::string>& dataTypeNames();
const std::string& nameOf(DataType type);
std::size_t sizeOf(DataType type);
constexpr bool isFloating(DataType type) { return type <= DataType::Bf16; }
constexpr bool isUnsigned(DataType type) { return type >= DataType::U64; }

double loadElement(DataType type, const void* element);

/// Rounds to nearest even; an integer type saturates.
void storeElement(DataType type, double value, void* element);

/// A value passes when |actual - expected| <= atol + rtol * |expected|.
struct Tolerance {
    double rtol = 0;
    double atol = 0;
};

/// A couple of units in the last place for the 16-bit types; for the wider ones, room for another order of summation.
Tolerance defaultTolerance(DataType type);

} // namespace ks
