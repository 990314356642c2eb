#include "widgets/pages/query/query_library.h"

#include "model/qt/strings.h"
#include "model/query/examples.h"
#include "model/query/functions.h"
#include "widgets/common/controls.h"
#include "widgets/common/settings_file.h"

#include <QContextMenuEvent>
#include <QJsonDocument>
#include <QJsonObject>
#include <QMenu>

namespace ks {
namespace {

constexpr int kQueryRole = Qt::UserRole, kNameRole = Qt::UserRole + 1;
constexpr const char *kSavedKey = "savedQueries", *kHistoryKey = "queryHistory";

QJsonObject savedQueries() {
    return QJsonDocument::fromJson(settings_file::value(kSavedKey).toString().toUtf8()).object();
}

void putSavedQueries(const QJsonObject& queries) {
    settings_file::put(kSavedKey, QString(QJsonDocument(queries).toJson(QJsonDocument::Compact)));
}

QTreeWidgetItem* addSection(QTreeWidget& tree, const QString& title) {
    auto* section = new QTreeWidgetItem(&tree, {title});
    section->setFont(0, fontOf(TextRole::Strong));
    section->setExpanded(true);
    return section;
}

void addQueryEntry(QTreeWidgetItem& section, const QString& title, const QString& query) {
    auto* item = new QTreeWidgetItem(&section, {title});
    item->setData(0, kQueryRole, query);
    item->setToolTip(0, plainToolTip(query.toStdString()));
}

QTreeWidgetItem* addNameEntry(QTreeWidgetItem& parent, const QString& name, const std::string& help) {
    auto* item = new QTreeWidgetItem(&parent, {name});
    item->setData(0, kNameRole, name);
    item->setFont(0, fontOf(TextRole::Code));
    item->setToolTip(0, plainToolTip(help));
    return item;
}

} // namespace

QueryLibrary::QueryLibrary(const Catalogue& catalogue) {
    named(this, "Examples and tables");
    setHeaderHidden(true);
    setIndentation(2 * kGap);
    QTreeWidgetItem* examples = addSection(*this, "Examples");
    for (const QueryExample& example : examplesFor(catalogue)) addQueryEntry(*examples, example.title, example.query);
    m_saved = addSection(*this, "Saved");
    QTreeWidgetItem* tables = addSection(*this, "Tables");
    for (const Relation& relation : catalogue.relations) {
        QTreeWidgetItem* table = addNameEntry(*tables, qs(relation.name), relation.help);
        for (const SqlField& field : relation.fields) addNameEntry(*table, qs(field.name), field.help);
    }
    QTreeWidgetItem* functions = addSection(*this, "Functions");
    for (const SqlFunction& function : kSqlFunctions) addNameEntry(*functions, function.usage, function.help);
    m_history = addSection(*this, "History");
    connect(this, &QTreeWidget::itemActivated, this, [this](const QTreeWidgetItem* item) { choose(*item); });
    connect(this, &QTreeWidget::itemClicked, this, [this](const QTreeWidgetItem* item) {
        if (item->data(0, kQueryRole).isValid()) choose(*item);
    });
}

void QueryLibrary::choose(const QTreeWidgetItem& item) const {
    if (const QVariant query = item.data(0, kQueryRole); query.isValid()) return onQuery(query.toString());
    if (const QVariant name = item.data(0, kNameRole); name.isValid()) onName(name.toString());
}

void QueryLibrary::listStoredQueries() {
    for (QTreeWidgetItem* section : {m_saved, m_history}) qDeleteAll(section->takeChildren());
    const QJsonObject saved = savedQueries();
    for (const QString& name : saved.keys()) addQueryEntry(*m_saved, name, saved[name].toString());
    for (const QString& query : remembered::value(kHistoryKey).toStringList())
        addQueryEntry(*m_history, query.simplified(), query);
    for (QTreeWidgetItem* section : {m_saved, m_history}) section->setHidden(section->childCount() == 0);
}

bool QueryLibrary::hasSaved(const QString& name) { return savedQueries().contains(name); }

void QueryLibrary::save(const QString& name, const QString& query) {
    QJsonObject saved = savedQueries();
    saved[name] = query;
    putSavedQueries(saved);
    listStoredQueries();
}

void QueryLibrary::addToHistory(const QString& query) {
    constexpr qsizetype kLongestHistory = 30;
    QStringList history = remembered::value(kHistoryKey).toStringList();
    if (history.contains(query)) return;
    history.prepend(query);
    remembered::put(kHistoryKey, history.mid(0, kLongestHistory));
    listStoredQueries();
}

void QueryLibrary::showEvent(QShowEvent* event) {
    QTreeWidget::showEvent(event);
    listStoredQueries(); // Another tab may have added some.
}

void QueryLibrary::contextMenuEvent(QContextMenuEvent* event) {
    const QTreeWidgetItem* item = currentItem();
    if (item == nullptr || item->parent() != m_saved) return;
    auto* menu = new QMenu(this);
    menu->setAttribute(Qt::WA_DeleteOnClose);
    menu->addAction("Delete this query", this, [this, name = item->text(0)] {
        QJsonObject saved = savedQueries();
        saved.remove(name);
        putSavedQueries(saved);
        listStoredQueries();
    });
    menu->popup(event->globalPos());
}

} // namespace ks
