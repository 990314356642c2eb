#include "widgets/pages/start_page.h"

#include "model/qt/strings.h"
#include "widgets/common/card_button.h"
#include "widgets/common/controls.h"
#include "widgets/common/icons.h"

#include <QAction>
#include <QFileInfo>
#include <QGridLayout>
#include <QHeaderView>
#include <QMessageBox>
#include <QTreeWidget>

namespace ks {
namespace {

constexpr int kFilesRole = Qt::UserRole;

void addEntry(QTreeWidget& list, const QString& first, const QString& second, const QStringList& files) {
    auto* item = new QTreeWidgetItem(
        &list, {qs(elided(printable(first.toStdString()), 44)), qs(printable(second.toStdString()))});
    item->setData(0, kFilesRole, files);
    for (const int column : {0, 1}) item->setToolTip(column, plainToolTip(files.join('\n').toStdString()));
    constexpr int kMostRowsInView = 4;
    item->setSizeHint(1, {0, kControlHeight});
    item->setFont(0, fontOf(TextRole::Strong));
    item->setIcon(0, iconNamed("file-earmark-bar-graph"));
    list.setFixedHeight(std::min(list.topLevelItemCount(), kMostRowsInView) * kControlHeight + 2 * list.frameWidth());
}

QLayout* makeRecipe(const QString& heading, const QString& code) {
    QLabel* recipe = makeLabel(code);
    recipe->setFont(fontOf(TextRole::Code));
    recipe->setTextInteractionFlags(Qt::TextSelectableByMouse);
    recipe->setMinimumWidth(1);
    return columnOf({cardOf(columnOf({makeLabel(heading, TextRole::Label), recipe, Stretch()}))});
}

} // namespace

StartPage::StartPage(const std::vector<Sample>& samples)
    : m_recent(makeFileList("Recent files")), m_unsaved(makeFileList("Unsaved runs")),
      m_recentPanel(widgetOf(columnOf({makeLabel("Recent files", TextRole::Heading), m_recent}))),
      m_unsavedPanel(makeUnsavedPanel()) {
    const auto way = [this](const char* icon, const char* title, const char* about, void (StartPage::*signal)()) {
        return new CardButton(icon, title, about, CardButton::Size::Large, [this, signal] { emit(this->*signal)(); });
    };
    QBoxLayout* content = columnOf(
        {makeLabel("Where does your GPU program's time go?", TextRole::Title),
         makeLabel("Drop files anywhere on this window. Ctrl+K finds any command, and F1 lists the keys.",
                   TextRole::Muted, true),
         rowOf({way("folder2-open", "Open files…", "A PyTorch trace, an Nsight Systems report, or a tuner's results",
                    &StartPage::browseRequested),
                way("record-circle", "Record a program…", "Any CUDA program, unchanged, with each kernel's bandwidth",
                    &StartPage::recordRequested),
                way("stopwatch", "Benchmark a workload", "Race a kernel's configs, and check each one's output",
                    &StartPage::benchmarkRequested)}),
         m_recentPanel, m_unsavedPanel,
         rowOf({makeLabel("Samples", TextRole::Heading),
                makeLabel("recorded on an H200 or H100 unless simulated", TextRole::Label), Stretch()}),
         makeSamples(samples),
         rowOf({{makeRecipe("To record any CUDA program from a terminal",
                            "kernelscope record -o trace.json.gz -- python train.py"),
                 1},
                {makeRecipe("To record in PyTorch, with operators and shapes",
                            "with torch.profiler.profile(record_shapes=True) as profile:\n"
                            "    train_step()\n"
                            "profile.export_chrome_trace(\"trace.json.gz\")"),
                 1}}),
         Stretch()});
    content->setSpacing(kGap + 2);
    QWidget* column = widgetOf(content);
    column->setMaximumWidth(200 * fontMetrics().averageCharWidth());
    setLayout(rowOf({scrollingPageOf(rowOf({Stretch(), {column, 1000}, Stretch()}, kPageMargin))}));
    m_unsavedPanel->hide();
}

QWidget* StartPage::makeSamples(const std::vector<Sample>& samples) {
    constexpr int kColumns = 4;
    auto* grid = new QGridLayout;
    grid->setContentsMargins({});
    grid->setSpacing(kGap);
    for (int index = 0; index < std::ssize(samples); ++index) {
        const Sample& sample = samples[index];
        auto* card =
            new CardButton(iconNameOf(sample.page), pageTitles().at(static_cast<int>(sample.page)), sample.title,
                           CardButton::Size::Small, [this, sample] { emit openRequested(sample.files, sample.page); });
        grid->addWidget(named(card, "Sample: " + sample.title), index / kColumns, index % kColumns);
    }
    return named(widgetOf(grid), "Samples");
}

QTreeWidget* StartPage::makeFileList(const QString& name) {
    auto* list = named(new QTreeWidget, name);
    list->setColumnCount(2);
    list->setHeaderHidden(true);
    list->setRootIsDecorated(false);
    list->setAllColumnsShowFocus(true);
    list->header()->setSectionResizeMode(0, QHeaderView::ResizeToContents);
    list->setCursor(Qt::PointingHandCursor);
    list->setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
    // Queued, since opening a file rebuilds the list that was clicked.
    const auto open = [this](const QTreeWidgetItem* item) {
        QMetaObject::invokeMethod(
            this, [this, paths = item->data(0, kFilesRole).toStringList()] { emit openRequested(paths, std::nullopt); },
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

void StartPage::setRecentFiles(const QStringList& paths, const QStringList& verdicts) {
    m_recent->clear();
    for (qsizetype index = 0; index < paths.size(); ++index) {
        const QFileInfo file(paths[index]);
        const QString origin = originOf(paths[index]);
        const bool isHere = origin == paths[index];
        addEntry(*m_recent, isHere ? file.fileName() : origin,
                 verdicts.value(index).isEmpty() && isHere ? file.path() : verdicts.value(index), {paths[index]});
    }
    m_recentPanel->setHidden(paths.isEmpty());
}

void StartPage::setUnsavedFiles(const QStringList& paths) {
    m_unsavedPanel->setVisible(!paths.isEmpty());
    if (std::exchange(m_unsavedPaths, paths) == paths) return;
    m_unsaved->clear();
    for (const QString& path : paths) addEntry(*m_unsaved, QFileInfo(path).completeBaseName(), {}, {path});
}

} // namespace ks
