#include "widgets/pages/compare/change_table.h"

#include "model/report/diff_report.h"
#include "model/report/palette.h"

#include <deque>

namespace ks {
namespace {

struct Shown {
    std::shared_ptr<const TraceDiff> diff;
    std::vector<PieceChange> rows, groups;
    std::deque<Piece> groupNames; ///< What the groups point to.

    const PieceChange& at(RowRef row) const { return (row.isGroup ? groups : rows)[row.index]; }
};

std::string groupNameOf(const PieceChange& change, ChangeTable::Grouping grouping) {
    if (grouping == ChangeTable::Grouping::Category) return change.either().category.label;
    if (grouping == ChangeTable::Grouping::Verdict) return nameOf(change.verdict);
    return change.either().operatorName.empty() ? "(no operator)" : change.either().operatorName;
}

/// The largest change first. Returns each row's group.
std::vector<std::size_t> addGroups(Shown& shown, ChangeTable::Grouping grouping) {
    std::map<std::string, PieceChange> sums;
    for (const PieceChange& row : shown.rows) {
        const auto [entry, isNew] = sums.try_emplace(groupNameOf(row, grouping));
        if (isNew) entry->second.after = &shown.groupNames.emplace_back(Piece{.shortName = entry->first});
        entry->second.beforeNs += row.beforeNs;
        entry->second.afterNs += row.afterNs;
    }
    for (const auto& entry : sums) shown.groups.push_back(entry.second);
    std::ranges::stable_sort(shown.groups, std::greater(),
                             [](const PieceChange& group) { return std::abs(group.deltaNs()); });
    std::map<std::string, std::size_t> indexOf;
    for (const PieceChange& group : shown.groups) indexOf.emplace(group.after->shortName, indexOf.size());
    std::vector<std::size_t> groupOf;
    std::ranges::transform(shown.rows, std::back_inserter(groupOf),
                           [&](const PieceChange& row) { return indexOf.at(groupNameOf(row, grouping)); });
    return groupOf;
}

/// A group has sums, but no verdict of its own.
std::vector<Column<PieceChange>> groupColumns() {
    std::vector<Column<PieceChange>> columns = pieceColumns();
    for (Column<PieceChange>& column : columns) {
        const std::string& key = column.heading.key;
        if (key == "before_us")
            column.value = &PieceChange::beforeNs;
        else if (key == "after_us")
            column.value = &PieceChange::afterNs;
        else if (key != "kernel" && key != "delta_us")
            column.value = [](const PieceChange&) { return ""; };
    }
    return columns;
}

CellStyle styleOf(const Shown& shown, RowRef row, const Heading& heading) {
    const PieceChange& change = shown.at(row);
    if (heading.key == "kernel")
        return row.isGroup ? CellStyle{.strong = true}
                           : CellStyle{.swatchRgb = change.either().category.rgb, .isCode = true};
    CellStyle style{.muted = change.verdict == Verdict::Same,
                    .trouble = heading.key == "status" &&
                               (change.verdict == Verdict::Slower || change.verdict == Verdict::Added)};
    if (heading.key == "delta_us" && change.deltaNs() != 0) {
        style.barFraction = std::abs(change.deltaNs()) / std::abs(shown.at({!shown.groups.empty(), 0}).deltaNs());
        style.barRgb = style.muted ? kNeutralRgb : change.deltaNs() > 0 ? kSlowerRgb : kFasterRgb;
    }
    return style;
}

} // namespace

ChangeTable::ChangeTable(std::shared_ptr<const TraceDiff> diff)
    : DataTable("Changed kernels"), m_diff(std::move(diff)) {
    setGroupsStartOpen(false);
}

const PieceChange& ChangeTable::changeAt(RowRef row) const {
    return std::static_pointer_cast<const Shown>(tableModel().content().owner)->at(row);
}

void ChangeTable::display(Grouping grouping, const QString& text, bool onlyChanged) {
    const Pattern pattern = Pattern::lenient(text.toStdString());
    const auto shown = std::make_shared<Shown>(Shown{m_diff});
    for (const PieceChange& change : m_diff->pieces) {
        const Piece& piece = change.either();
        if (onlyChanged && change.verdict == Verdict::Same) continue;
        if (pattern.foundIn(piece.name) || pattern.foundIn(piece.shortName) || pattern.foundIn(piece.operatorName) ||
            pattern.foundIn(piece.shapes))
            shown->rows.push_back(change);
    }

    TableContent content{.owner = shown};
    if (grouping != Grouping::None) content.groupOf = addGroups(*shown, grouping);
    const std::shared_ptr<const Shown> done = shown;
    content.rows = {sharedMember(done, &Shown::rows), pieceColumns()};
    if (grouping != Grouping::None) content.groups = Table(sharedMember(done, &Shown::groups), groupColumns());
    content.identity = [done](RowRef row) {
        return std::hash<std::string>()(done->at(row).either().shortName + done->at(row).either().shapes);
    };
    content.style = [done](RowRef row, const Heading& heading) { return styleOf(*done, row, heading); };
    content.toolTip = [done](RowRef row, const Heading& heading) {
        const Piece& piece = done->at(row).either();
        return heading.key == "kernel" && !row.isGroup
                   ? fmt::format("{}\n{} {}", piece.name, piece.operatorName, piece.shapes)
                   : "";
    };
    setContent(std::move(content));
}

} // namespace ks
