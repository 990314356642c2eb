#pragma once

#include "model/core/table.h"

#include <cstdint>

namespace ks {

/// The colours of the window and of the HTML report, as 0xRRGGBB. Categories have theirs in categories.json.
struct Palette {
    std::uint32_t background, panel, raised, line, text, soft, accent, tint, good, warning, bad;

    constexpr std::uint32_t of(Grade grade) const {
        return grade == Grade::Good ? good : grade == Grade::Warning ? warning : grade == Grade::Bad ? bad : soft;
    }
};

constexpr Palette kDarkPalette{0x0f1217, 0x171b22, 0x20252e, 0x2b313c, 0xe7eaf0, 0x98a2b3,
                               0x6ea8ff, 0x1b2a44, 0x4cc38a, 0xf5b84b, 0xf4706b};
constexpr Palette kLightPalette{0xf4f5f8, 0xffffff, 0xeceff4, 0xdde1e8, 0x161a22, 0x5d6778,
                                0x2563d9, 0xe5eeff, 0x168253, 0xa86a00, 0xcc3a35};

/// The four sizes of type, in pixels at 96 to the inch.
constexpr int kVerdictPixels = 22, kHeadingPixels = 15, kBodyPixels = 13, kLabelPixels = 12;

// What is not a category, but is the same in every chart and in both themes.
constexpr std::uint32_t kNeutralRgb = 0x8a93a5, kComputeRgb = 0x4c8dff, kCommunicationRgb = 0xd4579b,
                        kCopiesRgb = 0xcdbf9a, kHostRgb = 0xf0b23e, kFasterRgb = 0x35ab77, kSlowerRgb = 0xe45f5a;

/// Whether dark text reads better on this colour than white.
constexpr bool isBright(std::uint32_t rgb) {
    return 299 * (rgb >> 16 & 0xFF) + 587 * (rgb >> 8 & 0xFF) + 114 * (rgb & 0xFF) > 120'000;
}

} // namespace ks
