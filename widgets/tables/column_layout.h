#pragma once

#include "model/qt/table_model.h"

#include <QTreeView>

#include <set>

class QMenu;

namespace ks {

/// Which of a table's columns show, how wide and in what order, and which one sorts it. The user's choices win over
/// the page's, and are remembered under the table's name.
class ColumnLayout : public QObject {
public:
    /// No column but the first asks for more.
    static constexpr int kWidestLetters = 64;

    ColumnLayout(QTreeView& view, TableModel& model);

    /// By title.
    void setHidden(std::set<std::string> titles);
    /// These have nothing in any row.
    void setBlank(std::set<int> columns) { m_blank = std::move(columns); }
    /// These give way, last first, when the table is too narrow for all.
    void setOptional(std::vector<std::string> titles) { m_optional = std::move(titles); }

    /// Before the model takes these rows: finds the sorting column among theirs.
    void prepareFor(const Table& rows);
    /// What each column's content needs.
    void setNeededWidths(std::vector<int> widths);
    /// Numbers get the room they need; the first column takes what is left.
    void fit();

    void addMenus(QMenu& menu);

protected:
    bool eventFilter(QObject* watched, QEvent* event) override;

private:
    struct Choices {
        QVariantMap shown, widths; ///< By title.
        QStringList order;
        QString sortedBy;
        Qt::SortOrder direction = Qt::DescendingOrder;
    };

    QString titleOf(int column) const;
    /// Zero where the user has chosen none.
    int chosenWidth(int column) const;
    int widthOf(int column) const { return chosenWidth(column) > 0 ? chosenWidth(column) : m_needed[column]; }
    std::vector<bool> chooseShown(int roomForFirst) const;
    void applyOrder();
    void cycleSort(int column);
    void sortBy(int column, Qt::SortOrder direction);
    void noteDrags();
    void remember() const;

    QTreeView& m_view;
    TableModel& m_model;
    Choices m_chosen;
    std::set<std::string> m_hidden;
    std::set<int> m_blank;
    std::vector<std::string> m_optional;
    std::vector<int> m_needed, m_widthsAtPress;
};

} // namespace ks
