#include "widgets/tables/column_layout.h"

#include "model/qt/strings.h"
#include "widgets/common/controls.h"
#include "widgets/common/settings_file.h"

#include <QEvent>
#include <QHeaderView>
#include <QJsonDocument>
#include <QMenu>

namespace ks {
namespace {

QString keyFor(const QTreeView& view) { return "columns/" + view.objectName(); }

} // namespace

ColumnLayout::ColumnLayout(QTreeView& view, TableModel& model) : QObject(&view), m_view(view), m_model(model) {
    const QVariantMap stored =
        QJsonDocument::fromJson(remembered::value(keyFor(view)).toString().toUtf8()).toVariant().toMap();
    m_chosen = {stored["shown"].toMap(), stored["widths"].toMap(), stored["order"].toStringList(),
                stored["sortedBy"].toString(), stored["ascending"].toBool() ? Qt::AscendingOrder : Qt::DescendingOrder};

    QHeaderView* header = view.header();
    header->setStretchLastSection(false);
    header->setSortIndicator(-1, Qt::DescendingOrder);
    header->setSortIndicatorShown(true);
    header->setSectionsClickable(true);
    header->viewport()->installEventFilter(this);
    connect(header, &QHeaderView::sectionClicked, this, &ColumnLayout::cycleSort);
}

void ColumnLayout::remember() const {
    const QVariantMap stored{{"shown", m_chosen.shown},
                             {"widths", m_chosen.widths},
                             {"order", m_chosen.order},
                             {"sortedBy", m_chosen.sortedBy},
                             {"ascending", m_chosen.direction == Qt::AscendingOrder}};
    remembered::put(keyFor(m_view), QString(QJsonDocument::fromVariant(stored).toJson(QJsonDocument::Compact)));
}

QString ColumnLayout::titleOf(int column) const { return qs(m_model.headingAt(column).title); }

void ColumnLayout::setHidden(std::set<std::string> titles) {
    m_hidden = std::move(titles);
    fit();
}

void ColumnLayout::prepareFor(const Table& rows) {
    QStringList titles;
    for (const Heading& heading : rows.headings()) {
        if (!heading.title.empty()) titles << qs(heading.title);
    }
    // Several columns can have one title.
    const int last = m_view.header()->sortIndicatorSection();
    const int column = titles.value(last) == m_chosen.sortedBy && !m_chosen.sortedBy.isEmpty()
                           ? last
                           : static_cast<int>(titles.indexOf(m_chosen.sortedBy));
    m_view.header()->setSortIndicator(column, m_chosen.direction);
    m_model.sortNextContent(column, m_chosen.direction);
}

void ColumnLayout::setNeededWidths(std::vector<int> widths) {
    m_needed = std::move(widths);
    applyOrder();
    fit();
}

void ColumnLayout::applyOrder() {
    QHeaderView* header = m_view.header();
    int position = 1; // The names stay first, with their tree.
    for (const QString& title : std::as_const(m_chosen.order)) {
        for (int from = position; from < header->count(); ++from) {
            if (titleOf(header->logicalIndex(from)) != title) continue;
            header->moveSection(from, position++);
            break;
        }
    }
}

int ColumnLayout::chosenWidth(int column) const {
    return std::clamp(m_chosen.widths.value(titleOf(column)).toInt(), 0, 4000);
}

std::vector<bool> ColumnLayout::chooseShown(int roomForFirst) const {
    std::vector<bool> shown(m_needed.size(), true);
    int room = m_view.viewport()->width() - roomForFirst;
    for (int column = 1; column < std::ssize(shown); ++column) {
        shown[column] =
            !m_blank.contains(column) &&
            m_chosen.shown.value(titleOf(column), !m_hidden.contains(m_model.headingAt(column).title)).toBool();
        if (shown[column]) room -= widthOf(column);
    }
    for (auto title = m_optional.rbegin(); title != m_optional.rend() && room < 0; ++title) {
        const int column = m_model.columnTitled(*title);
        if (column < 1 || !shown[column] || m_chosen.shown.contains(qs(*title))) continue;
        shown[column] = false;
        room += widthOf(column);
    }
    return shown;
}

void ColumnLayout::fit() {
    if (m_needed.empty() || std::ssize(m_needed) != m_model.columnCount()) return;
    const int letter = m_view.fontMetrics().averageCharWidth();
    const int narrowestFirst = chosenWidth(0) > 0 ? chosenWidth(0) : std::min(m_needed[0], 32 * letter);
    // What tells two names apart is often in their middle, so they get a third before any optional column does.
    const int wishedFirst = chosenWidth(0) > 0 ? 0 : std::min(m_needed[0], m_view.viewport()->width() / 3);
    const std::vector<bool> shown = chooseShown(std::max(narrowestFirst, wishedFirst));
    int room = m_view.viewport()->width();
    for (int column = 1; column < std::ssize(shown); ++column) room -= shown[column] ? widthOf(column) : 0;

    // On a wide screen, spare room is shared, so that a name stays near its numbers. Sentences that were cut get it
    // all.
    const int last = m_model.columnCount() - 1, unused = std::max(0, room - std::max(m_needed[0], narrowestFirst) - 20);
    const auto spareFor = [&](int column) {
        if (m_needed[last] >= kWidestLetters * letter && shown[last]) return column == last ? unused : 0;
        return unused / static_cast<int>(std::ranges::count(shown, true));
    };
    for (int column = 1; column < std::ssize(shown); ++column) {
        m_view.setColumnHidden(column, !shown[column]);
        if (!shown[column]) continue;
        const int spare = chosenWidth(column) > 0 ? 0 : spareFor(column);
        m_view.setColumnWidth(column, widthOf(column) + spare);
        room -= spare;
    }
    m_view.setColumnWidth(0,
                          chosenWidth(0) > 0 ? chosenWidth(0) : std::max(room, std::min(narrowestFirst, 28 * letter)));
}

/// Numbers sort largest first, names from A; a third click restores the table's own order.
void ColumnLayout::cycleSort(int column) {
    const bool isText = m_model.headingAt(column).format == Format::Text;
    const Qt::SortOrder usual = isText ? Qt::AscendingOrder : Qt::DescendingOrder;
    if (m_model.sortColumn() != column)
        sortBy(column, usual);
    else
        sortBy(m_chosen.direction == usual ? column : -1, isText ? Qt::DescendingOrder : Qt::AscendingOrder);
}

void ColumnLayout::sortBy(int column, Qt::SortOrder direction) {
    m_chosen.sortedBy = column >= 0 ? titleOf(column) : QString();
    m_chosen.direction = direction;
    m_view.header()->setSortIndicator(column, direction);
    m_model.sort(column, direction);
    remember();
}

bool ColumnLayout::eventFilter(QObject* /*watched*/, QEvent* event) {
    if (event->type() == QEvent::MouseButtonPress) {
        m_widthsAtPress.clear();
        for (int column = 0; column < m_model.columnCount(); ++column)
            m_widthsAtPress.push_back(m_view.columnWidth(column));
    }
    if (event->type() != QEvent::MouseButtonRelease) return false;
    // Only the user's drag changes one width alone.
    std::vector<int> changed;
    for (int column = 0; column < std::min<int>(m_model.columnCount(), std::ssize(m_widthsAtPress)); ++column) {
        if (m_view.columnWidth(column) != m_widthsAtPress[column]) changed.push_back(column);
    }
    if (changed.size() == 1) m_chosen.widths[titleOf(changed[0])] = m_view.columnWidth(changed[0]);
    QMetaObject::invokeMethod(this, &ColumnLayout::noteDrags, Qt::QueuedConnection); // Once the header has moved it.
    return false;
}

void ColumnLayout::noteDrags() {
    const QHeaderView* header = m_view.header();
    if (header->sectionsMoved()) {
        m_chosen.order.clear();
        for (int position = 1; position < header->count(); ++position)
            m_chosen.order << titleOf(header->logicalIndex(position));
    }
    remember();
}

void ColumnLayout::addMenus(QMenu& menu) {
    QMenu* sorting = named(menu.addMenu("Sort by"), "Sort by");
    QMenu* columns = named(menu.addMenu("Columns"), "Columns");
    for (int column = 0; column < m_model.columnCount(); ++column) {
        const QString title = titleOf(column), text = withoutMnemonic(qs(printable(title.toStdString())));
        QAction* sorts = sorting->addAction(text, this, [this, column] {
            if (column < m_model.columnCount()) cycleSort(column);
        });
        sorts->setCheckable(true);
        sorts->setChecked(m_model.sortColumn() == column);
        if (column == 0) continue;
        QAction* shows = columns->addAction(text, this, [this, title](bool on) {
            m_chosen.shown[title] = on;
            fit();
            remember();
        });
        shows->setCheckable(true);
        shows->setChecked(!m_view.isColumnHidden(column));
        shows->setEnabled(!m_blank.contains(column));
    }
    columns->addSeparator();
    columns->addAction("Reset the columns", this, [this] {
        m_chosen = {};
        for (int column = 0; column < m_model.columnCount(); ++column)
            m_view.header()->moveSection(m_view.header()->visualIndex(column), column);
        sortBy(-1, Qt::DescendingOrder);
    });
}

} // namespace ks
