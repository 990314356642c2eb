#pragma once

#include "model/query/relation.h"

#include <QTreeWidget>

namespace ks {

/// What stands beside the editor: examples, saved and recent queries, and the tables with their columns.
class QueryLibrary : public QTreeWidget {
public:
    explicit QueryLibrary(const Catalogue& catalogue);

    /// It takes the place of any of that name.
    void save(const QString& name, const QString& query);
    void addToHistory(const QString& query);
    static bool hasSaved(const QString& name);

    std::function<void(const QString& query)> onQuery;
    std::function<void(const QString& name)> onName;

protected:
    void showEvent(QShowEvent* event) override;
    void contextMenuEvent(QContextMenuEvent* event) override;

private:
    void listStoredQueries();
    void choose(const QTreeWidgetItem& item) const;

    QTreeWidgetItem* m_saved;
    QTreeWidgetItem* m_history;
};

} // namespace ks
