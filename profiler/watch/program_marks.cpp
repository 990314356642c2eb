#include "profiler/watch/program_marks.h"

#include "profiler/record/part_lines.h"

namespace ks {

void ProgramMarks::receive(int connection, std::string_view bytes) {
    // A process that never uses a GPU has nobody to take its marks.
    constexpr std::size_t kMostProcesses = 256, kMostLines = 4000, kLongestMark = 300;
    std::string& text = m_unfinished[connection] += bytes;
    std::size_t begin = 0;
    for (std::size_t end = 0; (end = text.find('\n', begin)) != std::string::npos; begin = end + 1) {
        const std::string_view line = std::string_view(text).substr(begin, end + 1 - begin);
        const std::string process(part::valueIn(line, R"(,"pid":)"));
        const bool hasRoom =
            m_lines.contains(process) ? m_lines[process].size() < kMostLines : m_lines.size() < kMostProcesses;
        if (!process.empty() && hasRoom && line.size() <= kLongestMark) m_lines[process].emplace_back(line);
    }
    text.erase(0, text.size() - begin > kLongestMark ? std::string::npos : begin);
    if (bytes.empty()) m_unfinished.erase(connection);
}

std::vector<std::string> ProgramMarks::take(const std::string& processId, std::int64_t untilNs) {
    const auto endOf = [](const std::string& line) {
        return part::timeIn(line, R"(,"ts":)").value_or(0) + part::timeIn(line, R"(,"dur":)").value_or(0);
    };
    std::vector<std::string> taken;
    std::deque<std::string>& lines = m_lines[processId];
    for (; !lines.empty() && endOf(lines.front()) <= untilNs; lines.pop_front()) taken.push_back(lines.front());
    if (lines.empty()) m_lines.erase(processId);
    return taken;
}

} // namespace ks
