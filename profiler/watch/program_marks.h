#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <string>
#include <vector>

namespace ks {

/// The lines that the Python module sends. They wait here until their process's own records have come as far, since a
/// step whose work is still on its way would seem empty.
class ProgramMarks {
public:
    bool has(int connection) const { return m_unfinished.contains(connection); }
    /// No bytes end the connection.
    void receive(int connection, std::string_view bytes);
    /// Those of a process that have ended by a time.
    std::vector<std::string> take(const std::string& processId, std::int64_t untilNs);

private:
    std::map<int, std::string> m_unfinished;                ///< By connection.
    std::map<std::string, std::deque<std::string>> m_lines; ///< By process.
};

} // namespace ks
