#include "tests/app/monkey.h"

#include "app/gui/session/samples.h"
#include "app/gui/window/commands.h"
#include "app/gui/window/document_bar.h"

#include <QAbstractScrollArea>
#include <QApplication>
#include <QLineEdit>
#include <QPointer>

namespace ks::testing {

Monkey::Monkey(unsigned seed) : m_random(seed) {
    qputenv("CUDA_VISIBLE_DEVICES", "-1");
    for (const StartPage::Sample& sample : bundledSamples()) m_files.push_back(sample.files);
    for (const char* name : {"quirks/truncated.json", "quirks/empty.json", "quirks/two_devices.json", "csv/nsight.csv",
                             "formats/run_v1.json", "formats/workload_v2"})
        m_files.push_back({qs(dataFile(name).string())});
    for (const char* rank : {"monkey_job/0.json", "monkey_job/1.json"})
        scratchFile(rank, readFile(dataFile("quirks/categories_2021.json")));
    m_files.push_back({qs(scratchPath("monkey_job").string())});
    m_files.push_back({"gemm"});
    m_dismissing.callOnTimeout(&Monkey::dismissDialogs);
    m_dismissing.start(200);
}

Monkey::~Monkey() { qunsetenv("CUDA_VISIBLE_DEVICES"); }

void Monkey::act() {
    struct Move {
        const char* name;
        void (Monkey::*make)();
        std::size_t weight;
    };
    constexpr Move kMoves[] = {
        {"open", &Monkey::open, 10},          {"close", &Monkey::close, 7},     {"cancel", &Monkey::cancel, 4},
        {"page", &Monkey::turnPage, 12},      {"filter", &Monkey::filter, 8},   {"benchmark", &Monkey::benchmark, 4},
        {"command", &Monkey::runCommand, 15}, {"mouse", &Monkey::useMouse, 20}, {"key", &Monkey::pressKey, 17},
        {"resize", &Monkey::resize, 2},       {"restart", &Monkey::restart, 1}};
    const Move* move = kMoves;
    for (std::size_t draw = below(100); draw >= move->weight; ++move) draw -= move->weight;
    ++m_tally[move->name];
    (this->*move->make)();
    constexpr int kPausesMs[] = {0, 0, 1, 5, 20, 80};
    QTest::qWait(anyOf(kPausesMs));
    dismissDialogs();
}

void Monkey::dismissDialogs() {
    for (QWidget* widget : QApplication::topLevelWidgets()) {
        if (widget->isVisible() && !widget->inherits("QMainWindow")) widget->close();
    }
}

void Monkey::tidyUp() {
    WindowDriver::settle(false);
    do { // Files that were still being looked at open their tabs later.
        while (!window().documents().tabs().empty()) {
            window().cycleTabs(1);
            window().closeCurrentTab();
            QTest::qWait(1);
        }
        dismissDialogs();
        WindowDriver::settle();
    } while (!window().documents().tabs().empty());
    Job::waitForThreads();
    WindowDriver::settle();
}

QWidget* Monkey::anyControl() {
    QWidgetList controls = window().centralWidget()->findChildren<QWidget*>();
    controls.removeIf([](const QWidget* widget) {
        return !widget->isVisible() || widget->accessibleName().isEmpty() || widget->size().isEmpty();
    });
    return anyOf(controls);
}

void Monkey::clickIfShown(const QString& name) const {
    if (m_ui.shows(name)) m_ui.click(name, false);
}

void Monkey::open() { window().open(anyOf(m_files), below(4) == 0 ? std::optional(Page::Compare) : std::nullopt); }

void Monkey::close() { window().closeCurrentTab(); }

void Monkey::cancel() { clickIfShown("Cancel"); }

void Monkey::turnPage() { window().showPage(static_cast<Page>(below(pageTitles().size()))); }

void Monkey::filter() {
    constexpr const char* kTexts[] = {"", "", "gemm", "triton_(poi|red)", "(", "no such name", "<b>", "."};
    const char* name = below(3) == 0 ? "Search" : "Filter";
    if (m_ui.shows(name)) m_ui.find<QLineEdit>(name).setText(anyOf(kTexts));
}

void Monkey::benchmark() {
    window().showPage(Page::Benchmark);
    QTest::qWait(static_cast<int>(below(150))); // Often, but not always, long enough for the devices to be listed.
    clickIfShown(below(4) == 0 ? "Profile" : "Run");
}

void Monkey::runCommand() {
    const std::vector<Command> commands = availableCommands(window());
    if (const Command& command = anyOf(commands); command.text != "File: Quit") command.run();
}

void Monkey::useMouse() {
    QPointer<QWidget> target = anyControl();
    if (auto* area = qobject_cast<QAbstractScrollArea*>(target)) target = area->viewport();
    if (target->size().isEmpty()) return;
    const auto anywhere = [&] { return QPoint(below(target->width()), below(target->height())); };
    const QPoint from = anywhere(), to = anywhere();
    const Qt::KeyboardModifiers shift = below(4) == 0 ? Qt::ShiftModifier : Qt::NoModifier;
    QHelpEvent hover(QEvent::ToolTip, from, target->mapToGlobal(from));
    QContextMenuEvent menu(QContextMenuEvent::Mouse, from, target->mapToGlobal(from));
    QWheelEvent wheel(from, target->mapToGlobal(from), {}, {0, below(2) == 0 ? 360 : -360}, {}, shift, {}, false);
    switch (below(7)) {
    case 0: QCoreApplication::sendEvent(target, &hover); break;
    case 1: QCoreApplication::sendEvent(target, &menu); break;
    case 2: QCoreApplication::sendEvent(target, &wheel); break;
    case 3: QTest::mouseDClick(target, Qt::LeftButton, shift, from); break;
    case 4:
        QTest::mousePress(target, Qt::LeftButton, shift, from);
        if (target) QTest::mouseMove(target, to);
        if (target) QTest::mouseRelease(target, Qt::LeftButton, shift, to);
        break;
    default: QTest::mouseClick(target, Qt::LeftButton, shift, from);
    }
}

void Monkey::pressKey() {
    constexpr Qt::Key kKeys[] = {Qt::Key_Up,     Qt::Key_Down,        Qt::Key_Down, Qt::Key_Left,   Qt::Key_Right,
                                 Qt::Key_Return, Qt::Key_End,         Qt::Key_W,    Qt::Key_Escape, Qt::Key_Space,
                                 Qt::Key_F,      Qt::Key_M,           Qt::Key_P,    Qt::Key_C,      Qt::Key_Plus,
                                 Qt::Key_3,      Qt::Key_BracketRight};
    const QPointer<QWidget> target = anyControl();
    for (int presses = 0; presses < 4 && target && target->isVisible(); ++presses)
        QTest::keyClick(target, anyOf(kKeys), below(3) == 0 ? Qt::ShiftModifier : Qt::NoModifier);
}

void Monkey::resize() { window().resize(static_cast<int>(700 + below(1200)), static_cast<int>(450 + below(600))); }

void Monkey::restart() { m_ui.restart(false); }

} // namespace ks::testing
