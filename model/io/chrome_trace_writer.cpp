#include "model/io/chrome_trace_writer.h"

#include "model/io/json.h"

#include <fmt/format.h>

namespace ks {
namespace {

std::string microseconds(std::int64_t ns) {
    return fmt::format("{}{}.{:03}", ns < 0 ? "-" : "", std::abs(ns / 1000), std::abs(ns % 1000));
}

} // namespace

void ChromeTraceWriter::begin(const std::vector<std::pair<int, std::string>>& devices) {
    Json properties = Json::array();
    for (const auto& [id, name] : devices) properties.push_back({{"id", id}, {"name", name}});
    text += fmt::format("{{\"schemaVersion\":1,\"deviceProperties\":{},\"traceEvents\":[\n", dumpJson(properties));
}

void ChromeTraceWriter::end() { text += "\n]}\n"; }

void ChromeTraceWriter::separate() {
    if (std::exchange(m_hasEvents, true)) text += ",\n";
}

void ChromeTraceWriter::slice(std::string_view category, std::string_view name, Row row, TimeRange range,
                              std::string_view arguments) {
    separate();
    text += fmt::format(R"({{"ph":"X","cat":"{}","name":{},"pid":{},"tid":{},"ts":{},"dur":{},"args":{{{}}}}})",
                        category, dumpJson(name), row.process, row.thread, microseconds(range.beginNs),
                        microseconds(range.lengthNs()), arguments);
}

void ChromeTraceWriter::flow(bool starts, std::int64_t id, Row row, std::int64_t timeNs) {
    separate();
    text += fmt::format(R"({{"ph":"{}","cat":"ac2g","name":"ac2g","id":{},"pid":{},"tid":{},"ts":{},"bp":"e"}})",
                        starts ? 's' : 'f', id, row.process, row.thread, microseconds(timeNs));
}

void ChromeTraceWriter::nameProcess(std::int64_t process, std::string_view name, std::string_view label) {
    separate();
    text += fmt::format(R"({{"ph":"M","name":"process_name","pid":{},"tid":0,"args":{{"name":{}}}}})", process,
                        dumpJson(name));
    separate();
    text += fmt::format(R"({{"ph":"M","name":"process_labels","pid":{},"tid":0,"args":{{"labels":{}}}}})", process,
                        dumpJson(label));
}

void ChromeTraceWriter::nameThread(Row row, std::string_view name) {
    separate();
    text += fmt::format(R"({{"ph":"M","name":"thread_name","pid":{},"tid":{},"args":{{"name":{}}}}})", row.process,
                        row.thread, dumpJson(name));
}

std::string ChromeTraceWriter::geometryArguments(const Geometry& geometry) {
    std::string arguments;
    if (geometry.grid[0] > 0)
        arguments +=
            fmt::format(R"(,"grid":[{}],"block":[{}])", fmt::join(geometry.grid, ","), fmt::join(geometry.block, ","));
    if (geometry.registers >= 0) arguments += fmt::format(R"(,"registers per thread":{})", geometry.registers);
    if (geometry.sharedBytes >= 0) arguments += fmt::format(R"(,"shared memory":{})", geometry.sharedBytes);
    return arguments;
}

} // namespace ks
