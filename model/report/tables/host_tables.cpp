#include "model/report/tables/host_tables.h"

#include <ranges>

namespace ks {

std::vector<Column<SliceRow>> sliceColumns() {
    using Row = SliceRow;
    return {
        {{"Slice", "name", Format::Text, "Name as in the file"}, &Row::name},
        {{"Count", "count", Format::Count, "Slices of this name on host threads"}, &Row::count},
        {{"Self", "self_us", Format::Time, "Time not inside any child slice"}, &Row::selfNs},
        {{"% self", "self_percent", Format::Percent, "Its share of all self time in view", Heading::Data::OnlyCsv},
         &Row::selfPercent,
         [](const Row& row) { return CellStyle{.barFraction = row.selfPercent / 100}; }},
        {{"Total", "total_us", Format::Time, "Time with its children; a recursive call counts once"}, &Row::totalNs},
        {{"Mean", "", Format::Time, "The length of one, with its children"}, &Row::meanNs}};
}

Table operatorTable(const std::shared_ptr<const OperatorTree>& tree, double leastPercent) {
    struct Row {
        const OperatorTree::Node* node;
        std::size_t depth;
    };
    const auto percent = [tree](const Row& row) { return percentOf(row.node->timeNs, tree->nodes[0].timeNs); };
    std::vector<Row> rows, pending{{tree->nodes.data(), 0}};
    while (!pending.empty()) {
        const Row row = pending.back();
        pending.pop_back();
        if (percent(row) < leastPercent) continue;
        if (row.depth > 0) rows.push_back(row);
        for (const std::size_t child : row.node->children | std::views::reverse)
            pending.push_back({&tree->nodes[child], row.depth + 1});
    }
    const auto indented = [](const Row& row) {
        std::string name;
        for (std::size_t level = 1; level < row.depth; ++level) name += "· ";
        return name + row.node->name;
    };
    const std::vector<Column<Row>> columns = {
        {{"", "depth", Format::Count}, &Row::depth},
        {{"", "name"}, [](const Row& row) { return row.node->name; }},
        {{"Name"}, indented},
        {{"Kind", "kind"}, [](const Row& row) { return nameOf(row.node->kind); }},
        {{"GPU time", "time_us", Format::Time}, [](const Row& row) { return row.node->timeNs; }},
        {{"% time", "percent", Format::Percent}, percent},
        {{"Backward", "backward_us", Format::Time}, [](const Row& row) { return row.node->backwardNs; }},
        {{"Launches", "count", Format::Count}, [](const Row& row) { return row.node->count; }}};
    return {std::move(rows), columns};
}

} // namespace ks
