#include "model/io/chrome/event_decoder.h"

#include "model/core/units.h"
#include "model/io/chrome/event_fields.h"
#include "model/io/chrome/json_scanner.h"
#include "model/io/chrome/kineto_operands.h"

#include <algorithm>
#include <simdjson.h>

namespace ks {
namespace {

class ListDecoder {
public:
    ListDecoder(JsonScanner& scanner, std::vector<EventFields::Argument>& arguments)
        : m_scanner(scanner), m_arguments(arguments) {}

    EventFields readEvent() {
        EventFields fields;
        m_arguments.clear();
        m_scanner.forEachMember([&](std::string_view key) {
            fields.hasMembers = true;
            const bool isObject = m_scanner.peek() == '{';
            if (isObject && key == "args")
                readArguments(fields);
            else if (isObject && key == "id2")
                readScopedId(fields);
            else
                assign(fields, key, m_scanner.readValue(1));
        });
        fields.arguments = m_arguments;
        return fields;
    }

private:
    static void assign(EventFields& fields, std::string_view key, std::string_view text) {
        if (key == "ph")
            fields.phase = text;
        else if (key == "ts")
            fields.time = text;
        else if (key == "cat")
            fields.category = text;
        else if (key == "pid")
            fields.process = text;
        else if (key == "tid")
            fields.thread = text;
        else if (key == "dur")
            fields.duration = text;
        else if (key == "name")
            fields.name = text;
        else if (key == "id")
            fields.id = text;
        else if (key == "bp")
            fields.bindingPoint = text;
        else if (key == "bind_id")
            fields.bindId = text;
        else if (key == "flow_in")
            fields.flowIn = text == "true";
        else if (key == "flow_out")
            fields.flowOut = text == "true";
    }

    void readScopedId(EventFields& fields) {
        m_scanner.forEachMember([&](std::string_view key) {
            fields.idIsLocal = key == "local";
            fields.id = m_scanner.readValue(2);
        });
    }

    void readExtents(std::array<std::int32_t, 3>& extents) {
        std::size_t axis = 0;
        m_scanner.forEachItem([&] {
            const std::int64_t extent = parseScaled(m_scanner.readValue(3), 0).value_or(0);
            if (axis < extents.size())
                extents[axis++] = static_cast<std::int32_t>(std::clamp<std::int64_t>(extent, 0, INT32_MAX));
        });
    }

    void readArguments(EventFields& fields) {
        const char* begin = m_scanner.position();
        m_facts.clear();
        m_scanner.forEachMember([&](std::string_view key) {
            const bool isList = m_scanner.peek() == '[';
            const char* value = m_scanner.position();
            if (isList && (key == "grid" || key == "block"))
                readExtents(key == "grid" ? fields.grid : fields.block);
            else if (const std::string_view text = m_scanner.readValue(2); text.data() != nullptr)
                m_arguments.push_back({key, text});
            if (isOperatorFact(key))
                m_facts.append(m_facts.empty() ? "{\"" : ",\"", 2)
                    .append(key)
                    .append("\":")
                    .append(value, m_scanner.position() - value);
        });
        if (!m_facts.empty()) fields.facts = m_facts += '}';
        fields.argumentsJson = {begin, m_scanner.position()};
    }

    JsonScanner& m_scanner;
    std::string m_facts;
    std::vector<EventFields::Argument>& m_arguments;
};

} // namespace

struct EventDecoder::Buffers {
    std::vector<EventFields::Argument> arguments;
    std::string argumentTexts;
};

EventDecoder::EventDecoder() : m_buffers(std::make_unique<Buffers>()) {}
EventDecoder::~EventDecoder() = default;

std::optional<ChromeEvents> EventDecoder::decode(std::string_view list) try {
    if (!simdjson::validate_utf8(list)) return std::nullopt;
    ChromeEvents batch;
    m_buffers->argumentTexts.clear();
    EventRecorder recorder(batch, m_buffers->argumentTexts);
    JsonScanner scanner(list);
    ListDecoder decoder(scanner, m_buffers->arguments);
    scanner.forEachItem([&] {
        scanner.peek();
        const std::string_view before = list.substr(0, scanner.position() - list.data());
        const auto fault = recorder.record(decoder.readEvent());
        if (fault && batch.raw.faults.count(*fault))
            batch.raw.faults.setFirst(
                *fault, {batch.raw.end.event - 1, static_cast<std::size_t>(std::ranges::count(before, '\n'))});
    });
    if (!scanner.isAtEnd()) return std::nullopt;
    batch.raw.arguments.addBlock(0, m_buffers->argumentTexts);
    return batch;
} catch (const JsonScanner::Invalid&) {
    return std::nullopt;
}

} // namespace ks
