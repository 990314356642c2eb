#include "app/gui/session/samples.h"
#include "app/gui/session/settings.h"
#include "app/gui/session/unsaved_files.h"
#include "app/gui/window/appearance.h"
#include "app/gui/window/document_bar.h"
#include "model/core/system/subprocess.h"
#include "model/io/loading.h"
#include "model/io/runs/run_import.h"
#include "model/report/render/render.h"
#include "tests/app/window_driver.h"
#include "widgets/common/settings_file.h"
#include "widgets/common/theme.h"
#include "widgets/timeline/timeline_view.h"

#include <QApplication>
#include <QClipboard>
#include <QDBusConnection>
#include <QDBusVariant>
#include <QHeaderView>
#include <QLockFile>
#include <QMenu>
#include <QSplitter>
#include <QStandardPaths>
#include <QTabWidget>
#include <QTreeWidget>

using namespace ks;
using namespace ks::testing;

class DesktopHabits : public QObject {
    Q_OBJECT
private slots:
    void everySampleOpensOnItsPageWithNamedControlsAndExports();
    void thePaletteFindsCommandsByTheirWords();
    void chartsAndTheTimelineWorkByKeys();
    void tabsColumnsAndPanesComeBack();
    void aStoredLayoutOpens();
    void theWindowDoesNotWaitForItsSettings();
    void unsavedRunsStayUntilSavedOrDiscarded();
    void aChangedFileOffersAReload();
    void tablesExportAsShownAndNamesStayText();
    void chartsSaveAsPngAndPdf();
    void aStepAndItsReportAreSaved();
    void theThemeFollowsTheDesktop();
};

/// The desktop's side of org.freedesktop.portal.Settings.
class SettingsPortal : public QObject {
    Q_OBJECT
    Q_CLASSINFO("D-Bus Interface", "org.freedesktop.portal.Settings")
public slots:
    QDBusVariant Read(const QString& group, const QString& key) {
        const bool isScheme = group == "org.freedesktop.appearance" && key == "color-scheme";
        return QDBusVariant(QVariant::fromValue(QDBusVariant(isScheme ? 1U : 0U)));
    }
signals:
    void SettingChanged(const QString& group, const QString& key, const QDBusVariant& value);
};

const bool isDesktopHabitsRegistered = registerSuite<DesktopHabits>();

namespace {

/// What is wrong with the controls in view.
QStringList faultsInView(const QWidget& root) {
    QStringList faults;
    for (const QWidget* widget : root.findChildren<QWidget*>()) {
        if (!widget->isVisible() || widget->focusProxy() != nullptr || widget->inherits("QTabBar")) continue;
        const bool takesKeys = (widget->focusPolicy() & Qt::TabFocus) != 0;
        if (takesKeys && widget->accessibleName().isEmpty())
            faults << QString("a %1 has no name").arg(widget->metaObject()->className());
        const bool isData = widget->inherits("QCustomPlot") || widget->inherits("ks::DataTable");
        if (isData && (!takesKeys || widget->actions().size() < 2))
            faults << widget->accessibleName() + " lacks keys or exports";
    }
    return faults;
}

void chooseFromMenu(DataTable& table, const QString& submenu, const QString& item) {
    QContextMenuEvent event(QContextMenuEvent::Keyboard, {5, 5}, {5, 5});
    QCoreApplication::sendEvent(&table, &event);
    QWidget* menu = QApplication::activePopupWidget();
    for (QAction* action : menu->findChild<QMenu*>(submenu)->actions()) {
        if (action->text() == item) action->trigger();
    }
    menu->close();
    table.activateWindow();
    WindowDriver::settle();
}

bool showsColumn(const DataTable& table, const char* title) {
    return !table.isColumnHidden(table.tableModel().columnTitled(title));
}

} // namespace

void DesktopHabits::everySampleOpensOnItsPageWithNamedControlsAndExports() {
    const WindowDriver ui;
    QCOMPARE(faultsInView(*ui.window), QStringList());
    for (const StartPage::Sample& sample : bundledSamples()) {
        ui.command("Sample: " + sample.title);
        QVERIFY2(!ui.shows("Error") && ui.window->currentTab()->page() == sample.page, qPrintable(sample.title));
        QCOMPARE(faultsInView(*ui.window), QStringList());
        VERIFY_CONTAINS(rendered(ui.window->currentTab()->report()(), kHtml), "<table>");
        for (QTabWidget* tabs : ui.window->currentTab()->findChildren<QTabWidget*>()) {
            for (int index = 0; tabs->isVisible() && index < tabs->count(); ++index) {
                tabs->setCurrentIndex(index);
                ui.settle();
                QCOMPARE(faultsInView(*ui.window), QStringList());
            }
        }
    }
}

void DesktopHabits::thePaletteFindsCommandsByTheirWords() {
    const WindowDriver ui;
    ui.command("streams sample");
    QCOMPARE(ui.documents().tabText(0), "four_streams");
    ui.command("view kern");
    ui.command("by name");
    QCOMPARE(ui.cell(ui.table("Kernels"), 0, "Kernel"), "spin_kernel");
    ui.command("go filter");
    QCOMPARE(ui.window->focusWidget()->accessibleName(), "Filter");
    QTest::keyClick(ui.window.get(), Qt::Key_F1);
    VERIFY_CONTAINS(ui.text("Keys of the menus"), "Command palette\nCtrl+K");
}

void DesktopHabits::chartsAndTheTimelineWorkByKeys() {
    const WindowDriver ui;
    ui.drop({sampleFile("four_streams.json.gz")});
    auto& chart = ui.find<QWidget>("Category chart");
    for (int presses = 0; presses < 2; ++presses) QTest::keyClick(&chart, Qt::Key_Down);
    QVERIFY(chart.accessibleDescription().startsWith("Reduction: "));
    QTest::keyClick(&chart, Qt::Key_Return);
    ui.settle();
    QVERIFY(ui.text("Clear category").starts_with("Reduction"));

    ui.drop({scratchFile("walk.json", R"([{"ph":"X","cat":"kernel","name":"a","pid":0,"tid":1,"ts":0,"dur":60},
        {"ph":"X","cat":"kernel","name":"b","pid":0,"tid":1,"ts":70,"dur":30},
        {"ph":"X","cat":"kernel","name":"early","pid":0,"tid":2,"ts":0,"dur":5},
        {"ph":"X","cat":"kernel","name":"late","pid":0,"tid":2,"ts":65,"dur":20}])")});
    ui.goTo("Timeline");
    auto& timeline = ui.find<TimelineView>("Timeline");
    for (const auto& [key, name] :
         {std::pair{Qt::Key_Right, "a"}, {Qt::Key_Right, "b"}, {Qt::Key_Right, "b"}, {Qt::Key_Down, "late"}}) {
        QTest::keyClick(&timeline, key, Qt::ShiftModifier);
        ui.settle();
        QCOMPARE(ui.text("Details title"), name);
    }
    QTest::keyClick(&timeline, Qt::Key_BracketLeft);
    QCOMPARE(timeline.scene().document.trace().tracks[timeline.scene().layout.scrollingRows()[1].track].name,
             "stream 2");
    QTest::keyClick(&timeline, Qt::Key_P);
    QCOMPARE(timeline.scene().layout.pinnedRows().size(), 1U);
    QTest::keyClick(&timeline, Qt::Key_M);
    ui.settle();
    VERIFY_CONTAINS(ui.text("Range figures"), "In these 20.0 µs: 2 launches");
}

void DesktopHabits::tabsColumnsAndPanesComeBack() {
    WindowDriver ui;
    const Path doomed = scratchFile("doomed.json", readFile(dataFile("quirks/two_devices.json")));
    ui.drop({doomed});
    ui.command("sample GEMM config lists");
    ui.command("sample before after");
    ui.command("sample streams");
    ui.goTo("Kernels");
    ui.choose("Group by", "By name");
    chooseFromMenu(ui.table("Kernels"), "Sort by", "Count");
    chooseFromMenu(ui.table("Kernels"), "Columns", "Total");
    QVERIFY(!showsColumn(ui.table("Kernels"), "Category"));
    chooseFromMenu(ui.table("Kernels"), "Columns", "Category");
    QHeaderView* header = ui.table("Kernels").header();
    const int edge = header->sectionSize(0) - 1;
    WindowDriver::drag(header->viewport(), {edge, 8}, {199, 8});
    QSplitter& panes = ui.find<QSplitter>("Details panes");
    WindowDriver::drag(panes.handle(1), {1, 9}, {-59, 9});
    const int detailsWidth = panes.widget(1)->width();
    std::filesystem::remove(doomed);

    ui.restart();
    QCOMPARE(ui.documents().count(), 3);
    QCOMPARE(ui.documents().tabText(0), "Compare");
    QCOMPARE(ui.documents().tabText(1), "block_before → block_after");
    VERIFY_CONTAINS(ui.text("Error"), "doomed.json: cannot open");
    DataTable& kernels = ui.table("Kernels");
    QCOMPARE(ui.cell(kernels, 0, "Count"), "60");
    QVERIFY(!showsColumn(kernels, "Total") && showsColumn(kernels, "Category"));
    QCOMPARE(kernels.columnWidth(0), 200);
    QVERIFY(std::abs(ui.find<QSplitter>("Details panes").widget(1)->width() - detailsWidth) <= 1);
    chooseFromMenu(kernels, "Columns", "Reset the columns");
    QVERIFY(showsColumn(kernels, "Total") && ui.cell(kernels, 0, "Kernel") == "spin_kernel");
}

void DesktopHabits::aStoredLayoutOpens() {
    WindowDriver ui;
    ui.window.reset();
    settings_file::writeNow();
    scratchFile("config/kernelscope/window.ini", replaced(readFile(dataFile("formats/window_v1_layout.ini")),
                                                          "/data/a.json", sampleFile("four_streams.json.gz").string()));
    ui.restart();
    QCOMPARE(ui.cell(ui.table("Kernels"), 0, "Count"), "12");
    QCOMPARE(ui.table("Kernels").header()->visualIndex(ui.table("Kernels").tableModel().columnTitled("Total")), 1);
    QVERIFY(ui.shows("Roofline"));
}

void DesktopHabits::theWindowDoesNotWaitForItsSettings() {
    const WindowDriver ui;
    const Path file = scratchFile("config/kernelscope/window.ini", "[General]\ntheme=dark\n");
    QLockFile anotherWindow(qs(file.string() + ".lock"));
    QVERIFY(anotherWindow.lock());
    for (const char* name : {"four_streams.json.gz", "block_before.json.gz"}) ui.drop({sampleFile(name)});
    QCOMPARE(settings::recentFiles().size(), 2);
    QCOMPARE(settings::theme(), "dark");
    QVERIFY(!contains(readFile(file), "four_streams"));

    // What the other window wrote meanwhile is kept.
    scratchFile("config/kernelscope/window.ini", "[General]\ntheme=light\n");
    anotherWindow.unlock();
    QTRY_VERIFY_WITH_TIMEOUT(contains(readFile(file), "block_before"), 20'000);
    QTRY_COMPARE(settings::theme(), "light");
    QCOMPARE(settings::recentFiles().size(), 2);
}

void DesktopHabits::unsavedRunsStayUntilSavedOrDiscarded() {
    const WindowDriver ui;
    scratchFile("brief/k.cpp", "void quick() {}");
    ui.drop({scratchFile("brief/w.json", R"({"format": "kernelscope-workload", "version": 1, "backend": "cpu",
        "buffers": {}, "kernels": [{"name": "quick", "source": "k.cpp"}]})")});
    for (int runs = 0; runs < 3; ++runs) ui.click("Run");
    QCOMPARE(unsaved::all().size(), 3);
    ui.click("Save…");
    ui.answerFileDialog(scratchPath("third.json"));
    QCOMPARE(ui.documents().tabText(0), "third");
    ui.window->closeCurrentTab();
    ui.settle();
    auto& list = ui.find<QTreeWidget>("Unsaved runs");
    QCOMPARE(list.topLevelItemCount(), 2);
    QTest::mouseClick(list.viewport(), Qt::LeftButton, {}, {9, 9});
    ui.settle();
    QCOMPARE(ui.cell(ui.table("Results"), 0, "Result"), "unverified");
    ui.goTo("Start");
    ui.click("Discard all…");
    QCOMPARE(unsaved::all().size(), 2);
    ui.click("Discard");
    QVERIFY(unsaved::all().isEmpty() && !ui.shows("Unsaved runs"));
    QCOMPARE(importRun(scratchPath("third.json")).cases.size(), 1U);
}

void DesktopHabits::aChangedFileOffersAReload() {
    const WindowDriver ui;
    const Path file = scratchFile("growing.json", readFile(dataFile("quirks/categories_2021.json")));
    ui.drop({file, sampleFile("four_streams.json.gz")});
    ui.command("tab growing");
    QVERIFY(!ui.shows("Changed on disk"));
    writeAtomically(file, "");
    QTRY_VERIFY(ui.shows("Changed on disk"));
    ui.click("Reload");
    VERIFY_CONTAINS(ui.text("Error"), "the file is empty");
    QCOMPARE(ui.text("Launches"), "4");

    writeAtomically(file, readFile(sampleFile("four_streams.json.gz")));
    ui.click("Reload");
    QTRY_COMPARE(ui.documents().count(), 2);
    QCOMPARE(ui.documents().tabText(0), "growing");
    QVERIFY(ui.text("Launches") == "324" && !ui.shows("Changed on disk"));
}

void DesktopHabits::tablesExportAsShownAndNamesStayText() {
    const WindowDriver ui;
    ui.drop({scratchFile("names.json", R"([{"ph":"X","cat":"kernel","name":"k10","pid":0,"tid":1,"ts":0,"dur":4},
        {"ph":"X","cat":"kernel","name":"k9","pid":0,"tid":1,"ts":10,"dur":3},
        {"ph":"X","cat":"kernel","name":"<img src=x>","pid":0,"tid":1,"ts":20,"dur":2},
        {"ph":"X","cat":"kernel","name":"=1+1","pid":0,"tid":1,"ts":30,"dur":1}])")});
    ui.goTo("Kernels");
    ui.choose("Group by", "By category");
    chooseFromMenu(ui.table("Kernels"), "Sort by", "Kernel");
    ui.command("kernels save csv");
    ui.answerFileDialog(scratchPath("kernels.csv"));
    const std::string csv = readFile(scratchPath("kernels.csv"));
    std::vector<std::string> names;
    for (const std::string_view line : split(trimmed(csv), '\n')) names.emplace_back(split(line, ',').at(1));
    QCOMPARE(joined(names, " "), "name <img src=x> '=1+1 k9 k10");
    QVERIFY(csv.starts_with("group,"));
    ui.goTo("Operators");
    ui.command("operator tree copy markdown");
    VERIFY_CONTAINS(QApplication::clipboard()->text().toStdString(), "k10 | kernel | 4.00 µs | 40.0% |");
    QVERIFY(!QApplication::clipboard()->text().contains("| <img"));
}

void DesktopHabits::chartsSaveAsPngAndPdf() {
    const WindowDriver ui;
    const std::pair<const char*, const char*> charts[] = {{"sample GPU waits", "Step chart"},
                                                          {"sample streams", "Timeline"},
                                                          {"sample line ResNet", "Flame graph"},
                                                          {"sample memory", "Memory chart"}};
    for (const auto& [sample, name] : charts) {
        ui.command(sample);
        for (const std::string suffix : {"png", "pdf"}) {
            ui.command(qs(fmt::format("{} save chart {}", name, suffix)));
            ui.answerFileDialog(scratchPath(fmt::format("{}.{}", name, suffix)));
        }
        const QImage picture(qs(scratchPath(name).string() + ".png"));
        QSet<QRgb> colours;
        for (int y = 0; y < picture.height(); y += 3) {
            for (int x = 0; x < picture.width(); x += 3) colours << picture.pixel(x, y);
        }
        QVERIFY2(picture.width() > 1600 && colours.size() > 30, name);
        const std::string pdf = readFile(scratchPath(name).string() + ".pdf");
        QVERIFY2(pdf.starts_with("%PDF-") && contains(pdf, "/FontDescriptor"), name); // Its text is text.
    }
}

void DesktopHabits::aStepAndItsReportAreSaved() {
    const WindowDriver ui;
    ui.drop({sampleFile("gpt2_train_inductor.json.gz")});
    QVERIFY(!ui.shows("Save as a trace…"));
    ui.choose("Step", "ProfilerStep");
    ui.click("Save as a trace…");
    ui.answerFileDialog(scratchPath("step.json.gz"));
    const auto step = loadTrace(scratchPath("step.json.gz"));
    QCOMPARE(Interpretation(step).steps().size(), 1U);
    QCOMPARE(std::to_string(summarise(Interpretation(step), {.step = 0}).gpu.count), ui.text("Launches"));

    QTest::keyClick(ui.window.get(), Qt::Key_E, Qt::ControlModifier);
    ui.answerFileDialog(scratchPath("step.html"));
    VERIFY_CONTAINS(ui.text("News"), "Saved ");
    VERIFY_CONTAINS(readFile(scratchPath("step.html")), "GPU time</span><b>" + ui.text("GPU time") + "</b>");
    VERIFY_CONTAINS(readFile(scratchPath("step.html")), "Only ProfilerStep#");
    QTest::keyClick(ui.window.get(), Qt::Key_E, Qt::ControlModifier);
    ui.answerFileDialog("/proc/report.html");
    VERIFY_CONTAINS(ui.text("Error"), "/proc/report.html: ");
}

void DesktopHabits::theThemeFollowsTheDesktop() {
    if (QStandardPaths::findExecutable("dbus-daemon").isEmpty()) QSKIP("needs dbus-daemon, for a private bus");
    const Subprocess daemon({"dbus-daemon", "--session", "--nofork", "--print-address"}, {});
    QFile printed;
    QVERIFY(printed.open(daemon.output.get(), QIODevice::ReadOnly | QIODevice::Unbuffered));
    const QString address = printed.readLine().trimmed();
    const auto stop = qScopeGuard([] {
        for (const char* name : {"desktop", "window"}) QDBusConnection::disconnectFromBus(name);
    });
    QDBusConnection desktop = QDBusConnection::connectToBus(address, "desktop");
    SettingsPortal portal;
    QVERIFY(desktop.registerObject("/org/freedesktop/portal/desktop", &portal, QDBusConnection::ExportAllContents));
    QVERIFY(desktop.registerService("org.freedesktop.portal.Desktop"));

    Appearance::instance().choose({});
    Appearance::instance().followDesktop(QDBusConnection::connectToBus(address, "window"));
    QTRY_VERIFY(Theme::current().isDark);
    Appearance::instance().choose("light");
    QVERIFY(!Theme::current().isDark);
    Appearance::instance().choose({});
    QVERIFY(Theme::current().isDark);
    emit portal.SettingChanged("org.freedesktop.appearance", "color-scheme", QDBusVariant(0U));
    QTRY_VERIFY(!Theme::current().isDark);
}

#include "desktop_habits_test.moc"
