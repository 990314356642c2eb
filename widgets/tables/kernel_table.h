#pragma once

#include "model/qt/trace_document.h"
#include "widgets/tables/data_table.h"

namespace ks {

/// A document's kernels. It follows the document's filter, and its selection is the document's focus.
class KernelTable : public DataTable {
    Q_OBJECT
public:
    KernelTable(TraceDocument& document, const QString& name);

    void setGrouping(GroupBy by);

    /// Only the first rows, with the counts and times of one step.
    void showTopOfEachStep(std::size_t rows);

    const KernelRow& kernelAt(RowRef row) const;

protected:
    void showEvent(QShowEvent* event) override;

private:
    struct Shown;

    void refresh();
    void display(const std::shared_ptr<const Shown>& shown);
    void followFocus();

    TraceDocument& m_document;
    GroupBy m_grouping = GroupBy::Name;
    Job m_groupingJob;
    bool m_isStale = true;
    std::optional<std::size_t> m_topRows;
};

/// How to fill the columns that the trace leaves empty; empty if there is nothing to add.
QString adviceOnColumns(const TraceAnalysis& analysis);

/// Whether there are steps, with kernels of their own, to divide by.
bool hasKernelsPerStep(const TraceAnalysis& analysis);

/// Copies always have a size, but a few of them are no reason for columns in which every kernel has a dash.
bool hasRates(const std::vector<KernelRow>& rows);

} // namespace ks
