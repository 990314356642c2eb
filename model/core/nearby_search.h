#pragma once

#include <algorithm>

namespace ks {

/// A binary search that starts from its last answer. A trace's lookups come nearly in order, so most take a step or
/// two, where a search of the whole column would miss the cache twenty times.
class NearbySearch {
public:
    /// The index of the first item of which `isBefore` is false.
    template <class Items, class IsBefore>
    std::size_t operator()(const Items& items, IsBefore isBefore) {
        std::size_t low = std::min(m_last, items.size()), high = low;
        for (std::size_t stride = 1; high < items.size() && isBefore(items[high]); stride *= 2) {
            low = high + 1;
            high = std::min(high + stride, items.size());
        }
        for (std::size_t stride = 1; low > 0 && !isBefore(items[low - 1]); stride *= 2) {
            high = low - 1;
            low -= std::min(stride, low);
        }
        return m_last = std::partition_point(items.begin() + low, items.begin() + high, isBefore) - items.begin();
    }

    /// As std::ranges::lower_bound.
    template <class Items, class Key, class KeyOf>
    auto firstFrom(Items& items, Key key, KeyOf keyOf) {
        return items.begin() +
               static_cast<std::ptrdiff_t>((*this)(items, [&](const auto& item) { return keyOf(item) < key; }));
    }

    /// The item for `event` in a table that is in the order of events, or null.
    template <class Table, class Event>
    const typename Table::value_type* entryFor(const Table& table, Event event) {
        const std::size_t index = (*this)(table, [&](const auto& entry) { return entry.event < event; });
        return index < table.size() && table[index].event == event ? &table[index] : nullptr;
    }

private:
    std::size_t m_last = 0;
};

} // namespace ks
