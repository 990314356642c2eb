#pragma once

#include "model/core/progress.h"
#include "profiler/process/protocol.h"
#include "profiler/process/subprocess.h"

namespace ks {

/// One engine process, from its greeting to its end.
class EngineConnection {
public:
    EngineConnection(const std::vector<std::string>& command, const EngineEvents& events, std::stop_token stop);
    EngineConnection(const EngineConnection&) = delete;
    EngineConnection& operator=(const EngineConnection&) = delete;
    ~EngineConnection() { close(); }

    /// Throws the engine's Error or DeviceError; or EngineFault or Cancelled, after which the process is gone.
    Json request(const char* name, Json with, std::string_view bytes = {});

    bool isAlive() const { return m_isAlive; }

private:
    void send(std::string_view bytes);
    Message receive();

    /// Waits briefly for the child, and takes what it wrote. True if its input has room.
    bool pump(bool wantsToWrite);
    void setDeadline(std::optional<double> launchSeconds);
    [[noreturn]] void failAfterExit();
    void close();

    Subprocess m_child;
    const EngineEvents& m_events;
    std::stop_token m_stop;
    MessageReader m_reader;
    std::string m_errorText; ///< The end of what it printed during this request.
    bool m_isAlive = true;
    bool m_outputEnded = false;
    Stopwatch m_sinceDeadlineSet;
    std::optional<double> m_launchSeconds;
};

} // namespace ks
