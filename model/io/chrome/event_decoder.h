#pragma once

#include "model/io/chrome/chrome_events.h"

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
    std::optional<ChromeEvents> decode(std::string_view list);

private:
    struct Buffers;
    std::unique_ptr<Buffers> m_buffers;
};

} // namespace ks
