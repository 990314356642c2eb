#include "model/core/text/look_alikes.h"

#include <algorithm>

namespace ks {
namespace {

std::size_t sharedLength(const std::string& first, const std::string& second) {
    return std::ranges::mismatch(first, second).in1 - first.begin();
}

} // namespace

std::string withoutSharedStart(const std::string& name, const std::set<std::string>& lookAlikes) {
    constexpr const char* kSeparators = "_ <>,:(/.";
    const auto [same, after] = lookAlikes.equal_range(name);
    std::size_t shared = after != lookAlikes.end() ? sharedLength(name, *after) : 0;
    if (same != lookAlikes.begin()) shared = std::max(shared, sharedLength(name, *std::prev(same)));

    // The first word stays, and so does the one before the word that differs.
    const std::size_t firstEnd = name.find_first_of(kSeparators);
    if (shared <= firstEnd) return name;
    const std::size_t beforeDifferent = name.find_last_of(kSeparators, shared - 1);
    if (beforeDifferent == firstEnd) return name;
    const std::size_t beforeKept = name.find_last_of(kSeparators, beforeDifferent - 1);
    return beforeKept == firstEnd ? name : name.substr(0, firstEnd) + "…" + name.substr(beforeKept + 1);
}

} // namespace ks
