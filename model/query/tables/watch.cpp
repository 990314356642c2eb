#include "model/query/tables/tables.h"

namespace ks {

Catalogue catalogueOf(const std::shared_ptr<const WatchHistory>& history) {
    const auto ofStep = [&steps = history->steps](const char* name, const char* help,
                                                  std::int64_t WatchedStep::* member) {
        return fieldOf(name, help, [&steps, member](std::size_t row) { return steps[row].*member; });
    };
    const auto ofEvent = [&events = history->events](const char* name, const char* help, auto member) {
        return fieldOf(name, help, [&events, member](std::size_t row) { return events[row].*member; });
    };
    return {
        {{.name = "steps",
          .help = "A row for each step of the watched program.",
          .prepare = [count = history->steps.size()](const Progress&) { return count; },
          .fields = {ofStep("process", "Counted from 0.", &WatchedStep::process),
                     ofStep("step", "Counted from 1, in its process.", &WatchedStep::number).indexed(),
                     ofStep("start_ns", "Nanoseconds from the command's start.", &WatchedStep::startNs).indexed(),
                     ofStep("duration_ns", "Nanoseconds.", &WatchedStep::durationNs),
                     ofStep("busy_ns", "Nanoseconds in which the GPU worked.", &WatchedStep::busyNs),
                     ofStep("launches", "Its kernels, copies and memsets.", &WatchedStep::launches),
                     ofStep("memory_bytes", "What the process had taken from the driver.", &WatchedStep::memoryBytes)}},
         {.name = "captures",
          .help = "A row for each kind of thing that the watch noticed, or was asked to save.",
          .prepare = [count = history->events.size()](const Progress&) { return count; },
          .fields = {ofEvent("kind", "Its cause, in a word.", &WatchEvent::kind),
                     ofEvent("message", "What the first of them was, in a sentence.", &WatchEvent::message),
                     ofEvent("file", "Of the line at fault.", &WatchEvent::file),
                     ofEvent("line", "Counted from 1; 0 for none.", &WatchEvent::line),
                     ofEvent("step", "Of the first.", &WatchEvent::step),
                     ofEvent("time_ns", "Of the first, from the command's start.", &WatchEvent::timeNs),
                     ofEvent("count", "How often it came.", &WatchEvent::count),
                     ofEvent("last_time_ns", "Of the last.", &WatchEvent::lastTimeNs),
                     ofEvent("trace", "The file in the directory that holds it.", &WatchEvent::trace)}}},
        history};
}

} // namespace ks
