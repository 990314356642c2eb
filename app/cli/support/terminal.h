#pragma once

#include "model/core/progress.h"
#include "model/core/text/json_document.h"
#include "model/report/report.h"
#include "profiler/process/launcher.h"

#include <mutex>

namespace ks::cli {

/// To stdout, as it is. Throws Error if it cannot be written.
void print(std::string_view text);

/// A line that may hold text from a file: control bytes are made visible.
void printLine(std::string_view text = {});
/// From now on, printReport() cuts the lists of JSON to this length.
void boundJson(std::size_t mostItems);
void printReport(const Report& report, Medium medium);
void printError(std::string_view message) noexcept;

/// Whether stdout is a terminal, and NO_COLOR is not set.
bool coloursOutput();
/// One line on stderr that rewrites itself and is gone at the end. Silent unless stderr is a terminal.
class StatusLine {
public:
    StatusLine() = default;
    StatusLine(const StatusLine&) = delete;
    StatusLine& operator=(const StatusLine&) = delete;
    ~StatusLine();

    void show(std::string_view activity, double fraction);

private:
    std::mutex m_mutex;
    Stopwatch m_sinceShown;
    bool m_isShown = false;
};

/// From now on, Ctrl-C and SIGTERM request this stop instead of ending the process.
std::stop_token stopOnInterrupt();

/// One that says here what it prints while it waits.
Launcher launcherFrom(const std::string& text);

} // namespace ks::cli
