#include "app/gui/session/settings.h"
#include "app/gui/tabs/benchmark_tab.h"
#include "app/gui/window/appearance.h"
#include "app/gui/window/main_window.h"
#include "model/cache/column_cache.h"
#include "model/core/system/locations.h"
#include "model/core/system/output_guard.h"
#include "model/io/loading.h"
#include "model/io/outputs.h"
#include "model/qt/strings.h"
#include "widgets/common/settings_file.h"

#include <QApplication>
#include <QCommandLineParser>
#include <QDBusConnection>
#include <QRegularExpression>
#include <QScreen>
#include <QTimer>

#include <QBuffer>
#include <cstdio>

namespace ks {
namespace {

constexpr int kBadInput = 2;

struct Options {
    QStringList files;
    std::optional<Page> page;
    std::optional<QSize> size;
    QString theme, screenshot, list, output;
    bool run = false;
};

void printError(const QString& message) {
    std::fprintf(stderr, "kernelscope-ui: %s\n", printableLines(message.toStdString()).c_str());
}

/// On a server, Qt warns of things that do not matter to an offscreen window.
void printUnlessNoise(QtMsgType /*type*/, const QMessageLogContext& /*context*/, const QString& message) {
    if (!message.startsWith("This plugin does not support") && !message.contains("XDG_RUNTIME_DIR"))
        printError(message);
}

/// Nothing once help or the version is printed. Needs no display.
std::optional<Options> parseOptions(const QStringList& arguments) {
    const QStringList pages = pageTitles().join(' ').toLower().split(' ');
    QCommandLineParser parser;
    parser.setApplicationDescription("Kernelscope's window. Example: kernelscope-ui trace.json.gz --page timeline");
    parser.addPositionalArgument(
        "FILE",
        "Traces, runs, workloads, snapshots or their directories, here or as HOST:PATH; suite and gemm are built in.",
        "[FILE...]");
    parser.addOptions({{{"h", "help"}, "Print this help."},
                       {"version", "Print the version."},
                       {"page", "The first page: " + pages.join(", ") + ".", "NAME"},
                       {"theme", "light or dark.", "NAME"},
                       {"size", "The window's size.", "WxH"},
                       {"screenshot", "Save the page once it is fully drawn, and exit.", "PNG"},
                       {"run", "Benchmark the workload at once."},
                       {"configs", "For --run: only this config list.", "LIST"},
                       {{"o", "output"}, "For --run: save the run here.", "RUN"}});
    if (!parser.parse(arguments)) throw Error("{}", parser.errorText().toStdString());
    if (parser.isSet("help") || parser.isSet("version")) {
        std::fputs(parser.isSet("help") ? qUtf8Printable(parser.helpText())
                                        : "kernelscope-ui " KERNELSCOPE_VERSION "\n",
                   stdout);
        return std::nullopt;
    }
    Options options{.files = parser.positionalArguments(),
                    .theme = parser.value("theme"),
                    .screenshot = parser.value("screenshot"),
                    .list = parser.value("configs"),
                    .output = parser.value("output"),
                    .run = parser.isSet("run")};
    if (parser.isSet("theme") && options.theme != "light" && options.theme != "dark")
        throw Error("--theme: expected light or dark");
    if (parser.isSet("page")) {
        if (!pages.contains(parser.value("page")))
            throw Error("--page: expected one of {}", pages.join(", ").toStdString());
        options.page = static_cast<Page>(pages.indexOf(parser.value("page")));
    }
    if (parser.isSet("size")) {
        const auto match = QRegularExpression(R"(^([1-9]\d{2,3})x([1-9]\d{2,3})$)").match(parser.value("size"));
        if (!match.hasMatch()) throw Error("--size: expected a size such as 1280x720");
        options.size = QSize(match.captured(1).toInt(), match.captured(2).toInt());
    }
    return options;
}

/// Waits until no job has run for a few turns of the event loop: one job's result may start another.
void screenshotWhenIdle(MainWindow& window, const QString& path) {
    auto* timer = new QTimer(&window);
    const auto hasFailed = std::make_shared<bool>(false);
    QObject::connect(&window, &MainWindow::failed, timer, [hasFailed](const QString& message) {
        printError(message);
        *hasFailed = true;
    });
    QObject::connect(timer, &QTimer::timeout, timer, [&window, path, hasFailed, idleTicks = 0]() mutable {
        constexpr int kIdleTicks = 6;
        idleTicks = Job::anyRunning() ? 0 : idleTicks + 1;
        if (idleTicks < kIdleTicks) return;
        try {
            QBuffer png;
            png.open(QIODevice::WriteOnly);
            window.grab().save(&png, "PNG");
            // The picture of an error is worth having, but not in the place of a good one.
            if (!*hasFailed || !holdsAnything(path.toStdString()))
                writeAtomically(path.toStdString(), png.data().toStdString());
        } catch (const Error& error) {
            printError(error.what());
            *hasFailed = true;
        }
        QApplication::exit(*hasFailed ? kBadInput : 0);
    });
    timer->start(20);
}

void claimOutputs(const Options& options) {
    if (options.output.isEmpty() && options.screenshot.isEmpty()) return;
    OutputGuard guard;
    for (const QString& file : options.files) guard.protect(filesBehind(file.toStdString()));
    if (!options.output.isEmpty()) claimOutput(guard, options.output.toStdString(), OutputKind::Run);
    if (!options.screenshot.isEmpty()) claimOutput(guard, options.screenshot.toStdString(), OutputKind::Picture);
}

int run(int argc, char** argv) {
    std::optional<Options> options;
    {
        const QCoreApplication withoutDisplay(argc, argv);
        options = parseOptions(QCoreApplication::arguments());
    }
    if (!options) return 0;
    tidyUpOnSignals();
    claimOutputs(*options);
    if (environment("QT_QPA_PLATFORM").empty() && environment("DISPLAY").empty() &&
        environment("WAYLAND_DISPLAY").empty()) {
        if (options->screenshot.isEmpty())
            throw Error("there is no display; `kernelscope` does the same work in a terminal");
        qputenv("QT_QPA_PLATFORM", "offscreen");
    }
    qInstallMessageHandler(printUnlessNoise);
    const QApplication application(argc, argv);
    QApplication::setDesktopFileName("kernelscope");
    QApplication::setWindowIcon(QIcon(qs((resourceDirectory() / "icon.png").string())));
    const bool isInteractive = options->screenshot.isEmpty();
    remembered::setEnabled(isInteractive);
    Appearance::instance().choose(options->theme.isEmpty() ? settings::theme() : options->theme);
    if (isInteractive) Appearance::instance().followDesktop(QDBusConnection::sessionBus());
    int exitCode = 0;
    ColumnCache cache(ColumnCache::Owner::Window);
    {
        MainWindow window(&cache);
        const QSize usual =
            isInteractive ? QSize(1440, 900).boundedTo(window.screen()->availableSize()) : QSize(1280, 800);
        window.resize(options->size.value_or(usual));
        if (!options->size) window.restoreGeometry(remembered::value("geometry").toByteArray());
        window.show();
        if (options->files.isEmpty() && !options->page && !options->run) {
            window.restoreWorkspace();
        } else {
            window.open(options->files, options->page, [&] {
                if (options->run) window.benchmarkTab().runWhenReady(options->list, options->output);
            });
        }
        if (!options->screenshot.isEmpty()) screenshotWhenIdle(window, options->screenshot);
        exitCode = QApplication::exec();
    }
    Job::waitForThreads();
    settings_file::writeNow();
    return exitCode;
}

} // namespace
} // namespace ks

int main(int argc, char** argv) try { return ks::run(argc, argv); } catch (const std::exception& error) {
    ks::printError(error.what());
    return ks::kBadInput;
}
