#include "model/query/relation.h"

#include <algorithm>

namespace ks {

std::optional<std::string_view> textIn(const SqlValue& value) {
    if (const auto* view = std::get_if<std::string_view>(&value)) return *view;
    if (const auto* text = std::get_if<std::string>(&value)) return *text;
    return std::nullopt;
}

SqlField SqlField::sorted() && {
    index = Index::Sorted;
    return std::move(*this);
}

SqlField SqlField::indexed() && {
    index = Index::OnDemand;
    return std::move(*this);
}

SqlField SqlField::keyedBy(std::size_t count, std::function<std::uint32_t(std::size_t)> key) && {
    keyCount = count;
    keyOf = std::move(key);
    return std::move(*this).indexed();
}

SqlField SqlField::idOf(std::string table) && {
    referent = std::move(table);
    return std::move(*this);
}

const SqlField* Relation::find(std::string_view field) const {
    const auto found = std::ranges::find(fields, field, &SqlField::name);
    return found != fields.end() ? &*found : nullptr;
}

} // namespace ks
