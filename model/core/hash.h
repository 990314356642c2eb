#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace ks {

std::uint64_t hash64(std::string_view bytes, std::uint64_t seed = 0);

/// 32 hexadecimal digits: a cache key or a checksum, not a signature.
std::string digest(std::string_view bytes);

} // namespace ks
