#include "model/query/functions.h"

#include "model/core/statistics.h"

#include <sqlite3.h>

#include <algorithm>

namespace ks {
namespace {

/// What an aggregate has seen of one group. It lies in SQLite's own memory, which begins as zeros and has a limit.
template <class Item>
struct Gathered {
    Item* items;
    std::size_t count, capacity;
    double percent;

    static Gathered* of(sqlite3_context* call) {
        return static_cast<Gathered*>(sqlite3_aggregate_context(call, sizeof(Gathered)));
    }

    static void add(sqlite3_context* call, Item item) {
        Gathered* group = of(call);
        if (group != nullptr && group->count == group->capacity) {
            const std::size_t capacity = 2 * group->capacity + 16;
            void* grown = sqlite3_realloc64(group->items, capacity * sizeof(Item));
            if (grown == nullptr) return sqlite3_result_error_nomem(call);
            group->items = static_cast<Item*>(grown);
            group->capacity = capacity;
        }
        if (group == nullptr) return sqlite3_result_error_nomem(call);
        group->items[group->count++] = item;
    }
};

bool isSqlNumber(sqlite3_value* value) {
    const int type = sqlite3_value_numeric_type(value);
    return type == SQLITE_INTEGER || type == SQLITE_FLOAT;
}

void addToPercentile(sqlite3_context* call, int count, sqlite3_value** arguments) {
    const double percent = count == 1 ? 50 : isSqlNumber(arguments[1]) ? sqlite3_value_double(arguments[1]) : -1;
    if (percent < 0 || percent > 100)
        return sqlite3_result_error(call, "percentile() takes a percent from 0 to 100", -1);
    if (sqlite3_value_type(arguments[0]) == SQLITE_NULL) return;
    if (!isSqlNumber(arguments[0])) return sqlite3_result_error(call, "percentile() and median() take numbers", -1);
    Gathered<double>::add(call, sqlite3_value_double(arguments[0]));
    if (auto* group = Gathered<double>::of(call)) group->percent = percent;
}

void finishPercentile(sqlite3_context* call) {
    const auto* group = Gathered<double>::of(call);
    if (group == nullptr || group->count == 0) return;
    const std::span values(group->items, group->count);
    std::ranges::sort(values);
    sqlite3_result_double(call, quantile(values, group->percent / 100));
    sqlite3_free(group->items);
}

struct SqlInterval {
    std::int64_t begin, end;
};

void addToUnionLength(sqlite3_context* call, int /*count*/, sqlite3_value** arguments) {
    constexpr double kLargest = 2e18; // So that no sum or difference overflows.
    if (sqlite3_value_type(arguments[0]) == SQLITE_NULL || sqlite3_value_type(arguments[1]) == SQLITE_NULL) return;
    if (!isSqlNumber(arguments[0]) || !isSqlNumber(arguments[1]) ||
        std::abs(sqlite3_value_double(arguments[0])) > kLargest || sqlite3_value_double(arguments[1]) < 0 ||
        sqlite3_value_double(arguments[1]) > kLargest)
        return sqlite3_result_error(call, "union_length() takes a start and a duration that is not negative", -1);
    const std::int64_t begin = sqlite3_value_int64(arguments[0]);
    Gathered<SqlInterval>::add(call, {begin, begin + sqlite3_value_int64(arguments[1])});
}

void finishUnionLength(sqlite3_context* call) {
    const auto* group = Gathered<SqlInterval>::of(call);
    if (group == nullptr) return;
    const std::span intervals(group->items, group->count);
    std::ranges::sort(intervals, {}, &SqlInterval::begin);
    std::int64_t length = 0, reached = INT64_MIN;
    for (const auto [begin, end] : intervals) {
        length += std::max<std::int64_t>(0, end - std::max(begin, reached));
        reached = std::max(reached, end);
    }
    sqlite3_result_int64(call, length);
    sqlite3_free(group->items);
}

bool liesWithin(const Ancestry& ancestry, std::int64_t slice, std::int64_t ancestor) {
    const SqlField &ids = *ancestry.slices->find("id"), &parents = *ancestry.slices->find("parent");
    const FieldIndex& index = ancestry.tables.indexOf(*ancestry.slices, ids);
    const std::size_t size = ancestry.tables.sizeOf(*ancestry.slices);
    for (SqlValue id = slice; id != SqlValue(ancestor);) {
        const std::size_t row = index.boundOf(id, false);
        if (row == size || ids.read(row) != id) return false;
        id = parents.read(row);
    }
    return true;
}

void answerIsWithin(sqlite3_context* call, int /*count*/, sqlite3_value** arguments) noexcept {
    const auto& ancestry = *static_cast<const Ancestry*>(sqlite3_user_data(call));
    if (!isSqlNumber(arguments[0]) || !isSqlNumber(arguments[1])) return;
    try {
        const bool answer = liesWithin(ancestry, sqlite3_value_int64(arguments[0]), sqlite3_value_int64(arguments[1]));
        sqlite3_result_int(call, answer ? 1 : 0);
    } catch (...) {
        ancestry.tables.failure = std::current_exception();
        sqlite3_result_error_code(call, SQLITE_ERROR);
    }
}

} // namespace

void addFunctions(sqlite3* connection, Ancestry& ancestry) {
    using Step = void (*)(sqlite3_context*, int, sqlite3_value**);
    const auto add = [&](const char* name, int count, Step whole, Step step, void (*finish)(sqlite3_context*)) {
        if (sqlite3_create_function(connection, name, count, SQLITE_UTF8 | SQLITE_DETERMINISTIC, &ancestry, whole, step,
                                    finish) != SQLITE_OK)
            throw Error("cannot make the function {}: {}", name, sqlite3_errmsg(connection));
    };
    add("percentile", 2, nullptr, addToPercentile, finishPercentile);
    add("median", 1, nullptr, addToPercentile, finishPercentile);
    add("union_length", 2, nullptr, addToUnionLength, finishUnionLength);
    if (ancestry.slices != nullptr) add("is_within", 2, answerIsWithin, nullptr, nullptr);
}

} // namespace ks
