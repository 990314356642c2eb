#pragma once

#include "model/analysis/diff/trace_diff.h"
#include "widgets/tables/data_table.h"

namespace ks {

/// A diff's kernels, filtered and in groups.
class ChangeTable : public DataTable {
public:
    enum class Grouping { None, Category, Operator, Verdict };

    explicit ChangeTable(std::shared_ptr<const TraceDiff> diff);

    /// `text` is looked for in names, operators and shapes.
    void display(Grouping grouping, const QString& text, bool onlyChanged);
    const PieceChange& changeAt(RowRef row) const;

private:
    std::shared_ptr<const TraceDiff> m_diff;
};

} // namespace ks
