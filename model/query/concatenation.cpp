#include "model/query/relation.h"

#include <algorithm>

namespace ks {
namespace {

/// One table of every part.
struct Stack {
    std::vector<const Relation*> parts;
    std::vector<std::size_t> firstRows; ///< Of each part, and then the number of all. Empty until it is prepared.

    std::size_t prepare(const Progress& progress) {
        if (!firstRows.empty()) return firstRows.back();
        std::vector<std::size_t> firsts{0};
        for (const Relation* part : parts) firsts.push_back(firsts.back() + part->prepare(progress));
        firstRows = std::move(firsts);
        return firstRows.back();
    }

    /// The part, and the row in that.
    std::pair<std::size_t, std::size_t> locate(std::size_t row) const {
        const std::size_t part = std::ranges::upper_bound(firstRows, row) - firstRows.begin() - 1;
        return {part, row - firstRows[part]};
    }
};

std::vector<std::int64_t> firstIdsOf(const std::vector<Catalogue>& parts, const std::string& table) {
    std::vector<std::int64_t> firsts{0};
    for (const Catalogue& part : parts) {
        const auto relation = std::ranges::find(part.relations, table, &Relation::name);
        firsts.push_back(firsts.back() + (relation != part.relations.end() ? relation->idCount : 0));
    }
    return firsts;
}

SqlField stackedField(const std::shared_ptr<Stack>& stack, std::size_t column, const std::vector<Catalogue>& parts) {
    SqlField field = stack->parts.front()->fields[column];
    field.read = [stack, column, firstIds = firstIdsOf(parts, field.referent)](std::size_t row) {
        const auto [part, ownRow] = stack->locate(row);
        SqlValue value = stack->parts[part]->fields[column].read(ownRow);
        if (auto* id = std::get_if<std::int64_t>(&value)) *id += firstIds[part];
        return value;
    };
    if (field.index == SqlField::Index::Sorted && field.referent.empty()) field.index = SqlField::Index::OnDemand;
    if (!field.keyOf) return field;
    std::vector<std::uint32_t> firstKeys{0};
    for (const Relation* part : stack->parts) firstKeys.push_back(firstKeys.back() + part->fields[column].keyCount);
    field.keyCount = firstKeys.back();
    field.keyOf = [stack, column, firstKeys](std::size_t row) {
        const auto [part, ownRow] = stack->locate(row);
        return firstKeys[part] + stack->parts[part]->fields[column].keyOf(ownRow);
    };
    return field;
}

} // namespace

Catalogue concatenate(std::vector<Catalogue> parts) {
    const auto kept = std::make_shared<const std::vector<Catalogue>>(std::move(parts));
    Catalogue whole{.owner = kept};
    for (std::size_t table = 0; table < kept->front().relations.size(); ++table) {
        const auto stack = std::make_shared<Stack>();
        for (const Catalogue& part : *kept) stack->parts.push_back(&part.relations[table]);
        const Relation& first = *stack->parts.front();
        Relation relation{.name = first.name,
                          .help = first.help,
                          .prepare = [stack](const Progress& progress) { return stack->prepare(progress); },
                          .idCount = firstIdsOf(*kept, first.name).back()};
        for (std::size_t column = 0; column < first.fields.size(); ++column)
            relation.fields.push_back(stackedField(stack, column, *kept));
        whole.relations.push_back(std::move(relation));
    }
    return whole;
}

} // namespace ks
