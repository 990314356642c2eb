#pragma once

#include "model/qt/table_model.h"

#include <QTreeView>

#include <set>

class QMenu;

namespace ks {

/// The one table widget. It keeps its selection, scroll position and open groups when its content is replaced.
class DataTable : public QTreeView {
    Q_OBJECT
public:
    explicit DataTable(const QString& name);

    void setContent(TableContent content) { m_model.setContent(std::move(content)); }
    const TableModel& tableModel() const { return m_model; }

    /// By title.
    void setHiddenColumns(std::set<std::string> titles);

    /// These give way, last first, when the table is too narrow for all.
    void setOptionalColumns(std::vector<std::string> titles) { m_optional = std::move(titles); }
    void setGroupsStartOpen(bool open) { m_groupsStartOpen = open; }

    /// Does not emit rowSelected().
    void selectRow(bool isGroup, std::optional<std::uint64_t> identity);
    std::optional<RowRef> selectedRow() const;

    std::function<void(QMenu&)> extendMenu;

signals:
    void rowSelected(ks::RowRef row);
    void rowClicked(ks::RowRef row);
    /// By a double click or Enter.
    void rowActivated(ks::RowRef row);

protected:
    void resizeEvent(QResizeEvent* event) override;
    void contextMenuEvent(QContextMenuEvent* event) override;
    void keyPressEvent(QKeyEvent* event) override;
    void currentChanged(const QModelIndex& current, const QModelIndex& previous) override;

private:
    void restoreAfterReset();
    void measureColumns();
    void fitColumns();
    void copySelectedRow() const;

    TableModel m_model;
    std::set<std::string> m_hidden;
    std::vector<std::string> m_optional;
    std::vector<int> m_widths;
    std::optional<std::pair<bool, std::uint64_t>> m_selected;
    std::map<std::uint64_t, bool> m_openGroups;
    bool m_groupsStartOpen = true;
    bool m_isRestoring = false;
    int m_scrollPosition = 0;
};

} // namespace ks
