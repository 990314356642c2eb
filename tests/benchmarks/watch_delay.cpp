// `benchmark_watch_delay` prints how long after a step's end the Watch page shows it. The program is simulated.

#include "model/core/statistics.h"
#include "model/core/text/text.h"
#include "model/io/watch_files.h"
#include "model/run/config_text.h"
#include "tests/app/window_driver.h"
#include "tests/support/recorder.h"

using namespace ks;
using namespace ks::testing;

class WatchDelay : public QObject {
    Q_OBJECT
private slots:
    void measure_data();
    void measure();
};
const bool isWatchDelayRegistered = registerSuite<WatchDelay>();

void WatchDelay::measure_data() {
    QTest::addColumn<QString>("launcher");
    QTest::newRow("here") << QString();
    QTest::newRow("launched") << "env " + qs((programDirectory() / "kernelscope").string());
}

void WatchDelay::measure() {
    constexpr double kSeconds = 20;
    QFETCH(const QString, launcher);
    const Path directory = scratchPath(QTest::currentDataTag());
    const Path end = directory.string() + ".end", times = directory.string() + ".times";
    const WindowDriver ui;
    ui.command("Watch a long run");
    if (!launcher.isEmpty()) ui.addMachine(launcher);
    ui.type("Directory of the watch", qs(directory.string()));
    ui.type(
        "Command to watch",
        qs(shellLine(simulatedProgram({"--steps", "300", "--kernels", "100", "--until-file", end, "--times", times}))));
    ui.click("Start the watch");
    QTRY_VERIFY_WITH_TIMEOUT(contains(ui.text("State of the watch"), "typically"), 60'000);

    std::map<std::size_t, std::int64_t> shownNs; // By the count of steps on the page.
    for (const Stopwatch watching; watching.seconds() < kSeconds; QTest::qWait(5)) {
        std::string state = ui.text("State of the watch");
        std::erase(state, ',');
        shownNs.try_emplace(std::stoul(state), steadyNowNs());
    }
    writeAtomically(end, "now");
    QTRY_VERIFY_WITH_TIMEOUT(!loadWatch(directory).isRunning, 60'000);

    const std::vector<WatchedStep> steps = loadWatch(directory).steps;
    const std::string text = readFile(times);
    const std::vector<std::string_view> endsNs = split(text, '\n');
    std::vector<double> delaysMs;
    for (std::size_t row = shownNs.begin()->first; row < shownNs.rbegin()->first; ++row) {
        const std::int64_t endNs = std::stoll(std::string(endsNs.at(steps.at(row).number - 1)));
        delaysMs.push_back(static_cast<double>(shownNs.upper_bound(row)->second - endNs) / 1e6);
    }
    fmt::print("{} steps: median {:.0f} ms, worst {:.0f} ms\n", delaysMs.size(), median(delaysMs),
               std::ranges::max(delaysMs));
}

#include "watch_delay.moc"
