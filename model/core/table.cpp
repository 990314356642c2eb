#include "model/core/table.h"

#include "model/core/units.h"

#include <fmt/core.h>

#include <cmath>

namespace ks {

std::string Cell::shown(Format format) const {
    if (text() != nullptr) return *text();
    if (!known()) return "–";
    const double value = *number();
    switch (format) {
    case Format::Count: return formatCount(std::llround(value));
    case Format::Time: return formatTime(value);
    case Format::Percent: return formatPercent(value);
    case Format::Bytes: return formatBytes(value);
    case Format::Ratio: return fmt::format("{:.2f}×", value);
    case Format::Text: return fmt::format("{}", value);
    case Format::Number: break;
    }
    return formatNumber(value);
}

} // namespace ks
