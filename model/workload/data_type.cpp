#include "model/workload/data_type.h"

#include <bit>
#include <cmath>
#include <cstring>
#include <limits>

namespace ks {
namespace {

template <class T>
T load(const void* element) {
    T value;
    std::memcpy(&value, element, sizeof value);
    return value;
}

template <class T>
void store(T value, void* element) {
    std::memcpy(element, &value, sizeof value);
}

template <class T>
void storeSaturated(double value, void* element) {
    using Limits = std::numeric_limits<T>;
    if (value >= static_cast<double>(Limits::max())) return store(Limits::max(), element);
    store(value > static_cast<double>(Limits::min()) ? static_cast<T>(std::nearbyint(value)) : Limits::min(), element);
}

double fromHalf(std::uint16_t bits) {
    const int exponent = bits >> 10 & 0x1F;
    const int mantissa = bits & 0x3FF;
    double size = std::ldexp(exponent == 0 ? mantissa : mantissa + 0x400, std::max(exponent, 1) - 25);
    if (exponent == 0x1F) size = mantissa == 0 ? HUGE_VAL : std::nan("");
    return (bits & 0x8000) != 0 ? -size : size;
}

std::uint16_t toHalf(double value) {
    const int sign = std::signbit(value) ? 0x8000 : 0;
    const double size = std::abs(value);
    if (std::isnan(value)) return 0x7E00;
    if (size >= 65520) return sign | 0x7C00;
    const int exponent = std::max(std::ilogb(size), -14);
    // A mantissa that rounds up to 2048 carries into the exponent by itself.
    return sign | (((exponent + 14) << 10) + static_cast<int>(std::nearbyint(std::ldexp(size, 10 - exponent))));
}

std::uint16_t toBfloat(double value) {
    if (std::isnan(value)) return 0x7FC0;
    const auto bits = std::bit_cast<std::uint32_t>(static_cast<float>(value));
    return (bits + 0x7FFF + (bits >> 16 & 1)) >> 16;
}

} // namespace

const std::vector<std::string>& dataTypeNames() {
    static const std::vector<std::string> names = {"fp64", "fp32", "fp16", "bf16", "i64", "i32",
                                                   "i16",  "i8",   "u64",  "u32",  "u16", "u8"};
    return names;
}

const std::string& nameOf(DataType type) { return dataTypeNames()[static_cast<std::size_t>(type)]; }

std::size_t sizeOf(DataType type) {
    constexpr std::size_t kSizes[] = {8, 4, 2, 2, 8, 4, 2, 1, 8, 4, 2, 1};
    return kSizes[static_cast<std::size_t>(type)];
}

double loadElement(DataType type, const void* element) {
    switch (type) {
    case DataType::F64: return load<double>(element);
    case DataType::F32: return load<float>(element);
    case DataType::F16: return fromHalf(load<std::uint16_t>(element));
    case DataType::Bf16: return std::bit_cast<float>(std::uint32_t{load<std::uint16_t>(element)} << 16);
    case DataType::I64: return static_cast<double>(load<std::int64_t>(element));
    case DataType::I32: return load<std::int32_t>(element);
    case DataType::I16: return load<std::int16_t>(element);
    case DataType::I8: return load<std::int8_t>(element);
    case DataType::U64: return static_cast<double>(load<std::uint64_t>(element));
    case DataType::U32: return load<std::uint32_t>(element);
    case DataType::U16: return load<std::uint16_t>(element);
    case DataType::U8: break;
    }
    return load<std::uint8_t>(element);
}

void storeElement(DataType type, double value, void* element) {
    switch (type) {
    case DataType::F64: return store(value, element);
    case DataType::F32: return store(static_cast<float>(value), element);
    case DataType::F16: return store(toHalf(value), element);
    case DataType::Bf16: return store(toBfloat(value), element);
    case DataType::I64: return storeSaturated<std::int64_t>(value, element);
    case DataType::I32: return storeSaturated<std::int32_t>(value, element);
    case DataType::I16: return storeSaturated<std::int16_t>(value, element);
    case DataType::I8: return storeSaturated<std::int8_t>(value, element);
    case DataType::U64: return storeSaturated<std::uint64_t>(value, element);
    case DataType::U32: return storeSaturated<std::uint32_t>(value, element);
    case DataType::U16: return storeSaturated<std::uint16_t>(value, element);
    case DataType::U8: return storeSaturated<std::uint8_t>(value, element);
    }
}

Tolerance defaultTolerance(DataType type) {
    switch (type) {
    case DataType::F64: return {1e-7, 1e-7};
    case DataType::F32: return {1e-4, 1e-5};
    case DataType::F16: return {2e-3, 1e-3};
    case DataType::Bf16: return {1.6e-2, 1e-2};
    default: return {};
    }
}

} // namespace ks
