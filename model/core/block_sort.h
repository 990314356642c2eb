#pragma once

#include "model/core/progress.h"

#include <algorithm>
#include <vector>

namespace ks {

/// A stable sort that can be cancelled, and is close to linear on the nearly ordered columns of a trace.
template <class Items, class Less>
void blockSort(Items&& items, Less less, const Progress& progress) {
    constexpr std::size_t kBlock = 64;
    const auto at = [&](std::size_t index) { return items.begin() + std::min(index, items.size()); };
    for (std::size_t first = 0; first < items.size(); first += kBlock) {
        progress.checkCancelAt(first);
        if (!std::is_sorted(at(first), at(first + kBlock), less)) std::stable_sort(at(first), at(first + kBlock), less);
    }
    for (std::size_t width = kBlock; width < items.size(); width *= 2) {
        for (std::size_t first = 0; first + width < items.size(); first += 2 * width) {
            progress.checkCancelAt(first);
            const auto middle = at(first + width);
            if (!less(*middle, *(middle - 1))) continue;
            // Only the parts of the two runs that interleave need to move.
            std::inplace_merge(std::upper_bound(at(first), middle, *middle, less), middle,
                               std::lower_bound(middle, at(first + 2 * width), *(middle - 1), less), less);
        }
    }
}

} // namespace ks
