#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

namespace ks {

/// What starts the engine: nothing, for this machine; or a prefix such as `ssh host`, to which `kernelscope engine` is
/// added. Those two words are all that a remote shell ever sees, so nothing needs quoting for it.
class Launcher {
public:
    Launcher() = default;
    /// A last word that ends in `/kernelscope` says where the command is. Throws Error for an open quote.
    static Launcher parse(const std::string& text);
    /// This machine's engine, under a tool such as a profiler.
    static Launcher under(std::vector<std::string> tool);

    bool isLocal() const { return m_prefix.empty(); }
    std::string text() const;
    std::vector<std::string> engineCommand() const;
    /// For a launcher that ended before any engine spoke. `printed` is all that it said.
    std::string explainFailedStart(std::optional<int> waitStatus, const std::string& printed) const;

    /// Gets what the launcher prints while the engine is slow to start, as in a queue.
    std::function<void(std::string_view)> onWaiting;

private:
    std::vector<std::string> m_prefix;
};

} // namespace ks
