#pragma once

#include <cstddef>
#include <cstring>

#ifdef __SSE2__
#include <emmintrin.h>
#endif

namespace ks {

/// Sixteen bytes that operators work on at once.
using ByteLanes [[gnu::vector_size(16)]] = unsigned char;
using LaneAnswers = decltype(ByteLanes() == ByteLanes());

inline ByteLanes lanesAt(const char* bytes) {
    ByteLanes lanes;
    std::memcpy(&lanes, bytes, sizeof lanes);
    return lanes;
}

/// A bit for each lane of a comparison, with the first byte's lowest.
inline unsigned bitsOf(LaneAnswers answers) {
#ifdef __SSE2__
    return _mm_movemask_epi8(reinterpret_cast<__m128i>(answers));
#else
    unsigned bits = 0;
    for (std::size_t lane = 0; lane < sizeof answers; ++lane) bits |= (answers[lane] & 1U) << lane;
    return bits;
#endif
}

} // namespace ks
