#pragma once

#include "model/trace/assembly/raw_trace.h"

#include <memory>
#include <optional>

namespace ks {

/// Strict, fast decoding of a JSON list of trace events. One for each thread: it keeps its buffers.
class EventDecoder {
public:
    /// How many readable bytes must follow the text.
    static constexpr std::size_t kPadding = 64;

    EventDecoder();
    ~EventDecoder();
    EventDecoder(const EventDecoder&) = delete;
    EventDecoder& operator=(const EventDecoder&) = delete;

    /// Nothing unless all of `list` is valid JSON: every value is checked, also those that are not needed.
    std::optional<RawTrace> decode(std::string_view list);

private:
    struct Buffers;
    std::unique_ptr<Buffers> m_buffers;
};

/// The members of a valid JSON object as text, for showing. Nested objects give dotted keys; numbers keep their digits.
std::vector<std::pair<std::string, std::string>> flattenArguments(std::string_view json);

} // namespace ks
