#include "widgets/pages/start_page.h"

#include "model/qt/strings.h"
#include "widgets/common/controls.h"

#include <QAction>
#include <QFileInfo>
#include <QFontDatabase>
#include <QHeaderView>
#include <QMessageBox>
#include <QTreeWidget>

namespace ks {
namespace {

constexpr int kFilesRole = Qt::UserRole, kPageRole = Qt::UserRole + 1;

QTreeWidgetItem* addEntry(QTreeWidget& list, const QString& first, const QString& second, const QStringList& files) {
    auto* item = new QTreeWidgetItem(
        &list, {qs(elided(printable(first.toStdString()), 44)), qs(printable(second.toStdString()))});
    item->setData(0, kFilesRole, files);
    for (const int column : {0, 1}) item->setToolTip(column, plainToolTip(files.join('\n').toStdString()));
    item->setSizeHint(1, {0, list.fontMetrics().height() + 10});
    return item;
}

QLayout* makeRecipe(const QString& heading, const QString& code) {
    QLabel* recipe = makeLabel(code);
    recipe->setFont(QFontDatabase::systemFont(QFontDatabase::FixedFont));
    recipe->setTextInteractionFlags(Qt::TextSelectableByMouse);
    recipe->setFrameShape(QFrame::StyledPanel);
    recipe->setMargin(8);
    return columnOf({makeLabel(heading, TextRole::Heading), recipe});
}

} // namespace

StartPage::StartPage(const std::vector<Sample>& samples)
    : m_recent(makeFileList("Recent files")), m_unsaved(makeFileList("Unsaved runs")),
      m_unsavedPanel(makeUnsavedPanel()) {
    QTreeWidget* sampleList = makeFileList("Samples");
    for (const Sample& sample : samples) {
        const int page = static_cast<int>(sample.page);
        addEntry(*sampleList, pageTitles().at(page), sample.title, sample.files)->setData(0, kPageRole, page);
    }
    QBoxLayout* content = columnOf({
        makeLabel("Kernelscope", TextRole::Title),
        makeLabel("Where a GPU program's time goes, and which kernel config wins. Drop traces, runs or a workload "
                  "anywhere on this window.\nCtrl+K finds any command, and F1 lists the keys.",
                  TextRole::Muted, true),
        rowOf({makeButton("Open files…", [this] { emit browseRequested(); }),
               makeButton("Record a program…", [this] { emit recordRequested(); }),
               makeButton("Benchmark a workload", [this] { emit benchmarkRequested(); }), Stretch()}),
        {rowOf({{columnOf({makeLabel("Recent files", TextRole::Heading), {m_recent, 1}, {m_unsavedPanel, 1}}), 1},
                {columnOf({makeLabel("Samples, recorded on an H200 or H100 unless simulated", TextRole::Heading),
                           sampleList}),
                 1}}),
         1},
        makeRecipe("To record a trace in PyTorch, with operators and shapes",
                   "with torch.profiler.profile(record_shapes=True) as profile:\n"
                   "    train_step()\n"
                   "profile.export_chrome_trace(\"trace.json.gz\")"),
        makeRecipe("To record any CUDA program, unmodified", "kernelscope record -o trace.json.gz -- python train.py"),
    });
    content->setSpacing(12);
    QWidget* column = widgetOf(content);
    column->setMaximumSize(145 * fontMetrics().averageCharWidth(), 46 * fontMetrics().height());
    setLayout(rowOf({Stretch(), {column, 100}, Stretch()}, 20));
}

QTreeWidget* StartPage::makeFileList(const QString& name) {
    auto* list = named(new QTreeWidget, name);
    list->setColumnCount(2);
    list->setHeaderHidden(true);
    list->setRootIsDecorated(false);
    list->setAllColumnsShowFocus(true);
    list->header()->setSectionResizeMode(0, QHeaderView::ResizeToContents);
    list->setTextElideMode(Qt::ElideMiddle);
    list->setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
    // Queued, since opening a file rebuilds the list that was clicked.
    const auto open = [this](const QTreeWidgetItem* item) {
        const QVariant page = item->data(0, kPageRole);
        QMetaObject::invokeMethod(
            this,
            [this, page, paths = item->data(0, kFilesRole).toStringList()] {
                emit openRequested(paths,
                                   page.isValid() ? std::optional(static_cast<Page>(page.toInt())) : std::nullopt);
            },
            Qt::QueuedConnection);
    };
    connect(list, &QTreeWidget::itemClicked, this, open);
    connect(list, &QTreeWidget::itemActivated, this, open);
    return list;
}

QWidget* StartPage::makeUnsavedPanel() {
    QAction* discard = m_unsaved->addAction("Discard…", QKeySequence::Delete, this, [this] {
        if (const QTreeWidgetItem* item = m_unsaved->currentItem())
            askToDiscard(item->data(0, kFilesRole).toStringList());
    });
    discard->setShortcutContext(Qt::WidgetShortcut);
    m_unsaved->setContextMenuPolicy(Qt::ActionsContextMenu);
    return widgetOf(columnOf({rowOf({makeLabel("Unsaved runs and profiles", TextRole::Heading), Stretch(),
                                     makeButton("Discard all…", [this] { askToDiscard(m_unsavedPaths); })}),
                              m_unsaved}));
}

void StartPage::askToDiscard(const QStringList& paths) {
    const QString what =
        paths.size() == 1 ? QFileInfo(paths.front()).completeBaseName() : qs(counted(paths.size(), "unsaved file"));
    auto* question =
        new QMessageBox(QMessageBox::Warning, "Discard", {}, QMessageBox::Discard | QMessageBox::Cancel, this);
    question->setAttribute(Qt::WA_DeleteOnClose);
    question->setTextFormat(Qt::PlainText);
    question->setText("Delete " + what + " for good?");
    question->setDefaultButton(QMessageBox::Cancel);
    connect(named(question->button(QMessageBox::Discard), "Discard"), &QAbstractButton::clicked, this,
            [this, paths] { emit discardRequested(paths); });
    question->open();
}

void StartPage::setRecentFiles(const QStringList& paths) {
    m_recent->clear();
    for (const QString& path : paths) addEntry(*m_recent, QFileInfo(path).fileName(), QFileInfo(path).path(), {path});
    if (paths.isEmpty())
        addEntry(*m_recent, "Files that you open will be listed here.", {}, {})->setFlags(Qt::NoItemFlags);
}

void StartPage::setUnsavedFiles(const QStringList& paths) {
    m_unsavedPanel->setVisible(!paths.isEmpty());
    if (std::exchange(m_unsavedPaths, paths) == paths) return;
    m_unsaved->clear();
    for (const QString& path : paths) addEntry(*m_unsaved, QFileInfo(path).completeBaseName(), {}, {path});
}

} // namespace ks
