#include "app/cli/support/terminal.h"

#include "model/core/system/locations.h"
#include "model/core/text/json.h"
#include "model/core/text/text.h"
#include "model/report/render/render.h"

#include <csignal>
#include <sys/ioctl.h>
#include <thread>
#include <unistd.h>
#include <utility>

namespace ks::cli {
namespace {

std::size_t mostJsonItems = SIZE_MAX;

} // namespace

void print(std::string_view text) {
    if (std::fwrite(text.data(), 1, text.size(), stdout) != text.size() || std::fflush(stdout) != 0) {
        throw Error("cannot write the output: {}", systemError());
    }
}

void printLine(std::string_view text) { print(printable(text) + '\n'); }

void boundJson(std::size_t mostItems) { mostJsonItems = mostItems; }

void printReport(const Report& report, Medium medium) {
    constexpr std::size_t kBlockBytes = 1 << 16;
    std::string pending;
    render(report, medium,
           [&](std::string_view piece) {
               pending += piece;
               if (pending.size() > kBlockBytes) print(std::exchange(pending, {}));
           },
           {coloursOutput(), isatty(STDOUT_FILENO) != 0, mostJsonItems});
    print(pending);
}

void printError(std::string_view message) noexcept {
    std::fprintf(stderr, "kernelscope: %s\n", printableLines(message).c_str());
}

bool coloursOutput() {
    static const bool coloured =
        isatty(STDOUT_FILENO) != 0 && environment("NO_COLOR").empty() && environment("TERM") != "dumb";
    return coloured;
}

StatusLine::~StatusLine() {
    if (m_isShown) std::fputs("\r\x1b[K", stderr);
}

void StatusLine::show(std::string_view activity, double fraction) {
    static const bool onTerminal = isatty(STDERR_FILENO) != 0;
    const std::lock_guard lock(m_mutex);
    if (!onTerminal || m_sinceShown.seconds() < 0.1) return;
    winsize size = {};
    const std::size_t columns = ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 20 ? size.ws_col : 80;
    std::fprintf(stderr, "\r\x1b[K%3.0f%% %s", 100 * fraction, elided(printable(activity), columns - 6).c_str());
    m_sinceShown = {};
    m_isShown = true;
}

std::stop_token stopOnInterrupt() {
    const std::stop_source source;
    sigset_t signals;
    sigemptyset(&signals);
    for (const int number : {SIGINT, SIGTERM}) sigaddset(&signals, number);
    struct sigaction onHangUp = {};
    sigaction(SIGHUP, nullptr, &onHangUp);
    if (onHangUp.sa_handler != SIG_IGN) sigaddset(&signals, SIGHUP); // Unless it runs under nohup.
    pthread_sigmask(SIG_BLOCK, &signals, nullptr);
    std::thread([source, signals] {
        int number = 0;
        sigwait(&signals, &number);
        source.request_stop();
    }).detach();
    return source.get_token();
}

Launcher launcherFrom(const std::string& text) {
    Launcher launcher = Launcher::parse(text);
    launcher.onWaiting = [](std::string_view line) { printError(fmt::format("waiting: {}", line)); };
    return launcher;
}

} // namespace ks::cli
