#include "model/query/field_index.h"

#include "model/core/block_sort.h"
#include "model/core/parallel.h"

#include <algorithm>
#include <numeric>
#include <ranges>

namespace ks {
namespace {

/// NULL, then numbers, then text. A long double holds every whole number exactly.
std::tuple<int, long double, std::string_view> placeOf(const SqlValue& value) {
    if (const auto* whole = std::get_if<std::int64_t>(&value)) return {1, static_cast<long double>(*whole), {}};
    if (const auto* real = std::get_if<double>(&value)) return {1, *real, {}};
    const std::optional<std::string_view> text = textIn(value);
    return {text ? 2 : 0, 0, text.value_or("")};
}

} // namespace

FieldIndex::FieldIndex(const SqlField& field, std::size_t rowCount, const Progress& progress)
    : m_field(field), m_rowCount(rowCount) {
    if (rowCount > UINT32_MAX) throw Error("the table of `{}` has too many rows to be searched", field.name);
    if (field.keyOf)
        sortByKeys(progress);
    else if (field.index != SqlField::Index::Sorted)
        sortByValues(progress);
}

/// A counting sort, so that only one row of each key has its value read. It goes by runs of rows with one key.
void FieldIndex::sortByKeys(const Progress& progress) {
    constexpr std::size_t kRowsInTask = 1 << 16;
    struct KeyRun {
        std::uint32_t key, firstRow, count;
    };
    std::vector<std::vector<KeyRun>> blocks(m_rowCount / kRowsInTask + 1);
    parallelFor(blocks.size(), [&](std::size_t block) {
        progress.checkCancel();
        std::vector<KeyRun> runs;
        for (std::size_t row = block * kRowsInTask; row < std::min(m_rowCount, (block + 1) * kRowsInTask); ++row) {
            const std::uint32_t key = m_field.keyOf(row);
            if (runs.empty() || runs.back().key != key) runs.push_back({key, static_cast<std::uint32_t>(row), 0});
            ++runs.back().count;
        }
        blocks[block] = std::move(runs);
    });
    std::vector<std::uint32_t> places(m_field.keyCount);
    std::vector<std::pair<SqlValue, std::uint32_t>> keys;
    for (const KeyRun& run : blocks | std::views::join) {
        if (places[run.key] == 0) keys.emplace_back(m_field.read(run.firstRow), run.key);
        places[run.key] += run.count;
    }
    std::ranges::stable_sort(keys, {}, [](const auto& key) { return placeOf(key.first); });
    std::uint32_t next = 0;
    for (const auto& [value, key] : keys) next += std::exchange(places[key], next);
    m_rows.resize(m_rowCount);
    for (const KeyRun& run : blocks | std::views::join) {
        for (std::uint32_t i = 0; i < run.count; ++i) m_rows[places[run.key]++] = run.firstRow + i;
    }
}

void FieldIndex::sortByValues(const Progress& progress) {
    Flat<std::int64_t> values(m_rowCount);
    for (std::size_t row = 0; row < m_rowCount; ++row) {
        progress.checkCancelAt(row);
        const SqlValue value = m_field.read(row);
        values[row] = std::holds_alternative<std::int64_t>(value) ? std::get<std::int64_t>(value) : INT64_MIN;
    }
    if (std::ranges::is_sorted(values)) return;
    m_rows.resize(m_rowCount);
    std::iota(m_rows.begin(), m_rows.end(), 0);
    blockSort(
        m_rows, [&](std::uint32_t a, std::uint32_t b) { return std::pair(values[a], a) < std::pair(values[b], b); },
        progress);
}

std::size_t FieldIndex::boundOf(const SqlValue& value, bool isAbove) const {
    const auto wanted = placeOf(value);
    const auto positions = std::views::iota(std::size_t{0}, m_rowCount);
    const auto isBefore = [&](std::size_t position) {
        const SqlValue own = m_field.read(rowAt(position));
        return isAbove ? placeOf(own) <= wanted : placeOf(own) < wanted;
    };
    return std::ranges::partition_point(positions, isBefore) - positions.begin();
}

} // namespace ks
