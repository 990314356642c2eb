#include "model/io/chrome/event_decoder.h"

#include "model/core/limits.h"
#include "model/core/text.h"
#include "model/core/units.h"
#include "model/io/chrome/event_fields.h"
#include "model/io/chrome/json_repair.h"
#include "model/io/chrome/kineto_operands.h"

#include <simdjson.h>

namespace ks {
namespace {

namespace json = simdjson::ondemand;

static_assert(EventDecoder::kPadding >= simdjson::SIMDJSON_PADDING);

[[noreturn]] void reject() { throw simdjson::simdjson_error(simdjson::TAPE_ERROR); }

std::string_view withoutTrailingSpace(std::string_view token) {
    while (!token.empty() &&
           (token.back() == ' ' || token.back() == '\n' || token.back() == '\r' || token.back() == '\t')) {
        token.remove_suffix(1);
    }
    return token;
}

/// Keys are short and rarely escaped, and reading one in place is faster than simdjson's copy.
std::string_view readKey(json::field& field) {
    const char* begin = field.key().raw();
    const char* end = begin;
    while (*end != '"' && *end != '\\') ++end;
    return *end == '"' ? std::string_view(begin, end) : std::string_view(field.unescaped_key());
}

/// Validates a value, since On Demand does not check what it skips. Returns a scalar's text; a container gives a null
/// view.
std::string_view readValue(json::value& value, int depth) {
    const std::string_view token = value.raw_json_token();
    switch (token.front()) {
    case '"': return value.get_string();
    case '{':
        if (depth >= limits::kNesting) refuseNesting();
        for (json::field field : value.get_object()) {
            readKey(field);
            readValue(field.value(), depth + 1);
        }
        return {};
    case '[':
        if (depth >= limits::kNesting) refuseNesting();
        for (json::value item : value.get_array()) readValue(item, depth + 1);
        return {};
    default:
        const std::string_view bare = withoutTrailingSpace(token);
        if (!isJsonNumber(bare) && bare != "true" && bare != "false" && bare != "null") reject();
        return bare;
    }
}

bool startsWith(json::value& value, char byte) { return value.raw_json_token().front() == byte; }

class ListDecoder {
public:
    ListDecoder(json::document& document, std::vector<EventFields::Argument>& arguments)
        : m_document(document), m_arguments(arguments) {}

    EventFields readEvent(json::object event) {
        EventFields fields;
        m_arguments.clear();
        for (json::field field : event) {
            fields.hasMembers = true;
            const std::string_view key = readKey(field);
            json::value& value = field.value();
            if (key == "args" && startsWith(value, '{'))
                readArguments(value, fields);
            else if (key == "id2" && startsWith(value, '{'))
                readScopedId(value, fields);
            else
                assign(fields, key, readValue(value, 1));
        }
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

    static void readScopedId(json::value& value, EventFields& fields) {
        for (json::field field : value.get_object()) {
            fields.idIsLocal = std::string_view(field.unescaped_key()) == "local";
            fields.id = readValue(field.value(), 2);
        }
    }

    static void readExtents(json::value& value, std::array<std::int32_t, 3>& extents) {
        std::size_t axis = 0;
        for (json::value item : value.get_array()) {
            const std::int64_t extent = parseScaled(readValue(item, 3), 0).value_or(0);
            if (axis < extents.size())
                extents[axis++] = static_cast<std::int32_t>(std::clamp<std::int64_t>(extent, 0, INT32_MAX));
        }
    }

    void readArguments(json::value& object, EventFields& fields) {
        const char* begin = object.raw_json_token().data();
        m_facts.clear();
        for (json::field field : object.get_object()) {
            const std::string_view key = readKey(field);
            json::value& value = field.value();
            const std::string_view token = value.raw_json_token();
            if ((key == "grid" || key == "block") && startsWith(value, '[')) {
                readExtents(value, key == "grid" ? fields.grid : fields.block);
            } else if (const std::string_view text = readValue(value, 2); text.data() != nullptr) {
                m_arguments.push_back({key, text});
            }
            if (!isOperatorFact(key)) continue;
            const bool isScalar = token.front() != '[' && token.front() != '{';
            m_facts.append(m_facts.empty() ? "{\"" : ",\"").append(key).append("\":");
            const char* first = token.data();
            m_facts +=
                withoutTrailingSpace(isScalar ? token : std::string_view(first, m_document.current_location().value()));
        }
        if (!m_facts.empty()) fields.facts = m_facts += '}';
        fields.argumentsJson = withoutTrailingSpace({begin, m_document.current_location().value()});
    }

    json::document& m_document;
    std::string m_facts;
    std::vector<EventFields::Argument>& m_arguments;
};

} // namespace

struct EventDecoder::Buffers {
    json::parser parser;
    std::vector<EventFields::Argument> arguments;
    std::string argumentTexts;
};

EventDecoder::EventDecoder() : m_buffers(std::make_unique<Buffers>()) {}
EventDecoder::~EventDecoder() = default;

std::optional<ChromeEvents> EventDecoder::decode(std::string_view list) try {
    ChromeEvents batch;
    m_buffers->argumentTexts.clear();
    EventRecorder recorder(batch, m_buffers->argumentTexts);
    json::document document = m_buffers->parser.iterate(list.data(), list.size(), list.size() + kPadding);
    ListDecoder decoder(document, m_buffers->arguments);
    for (json::value item : document.get_array()) {
        const char* begin = item.raw_json_token().data();
        const auto fault = recorder.record(decoder.readEvent(item.get_object()));
        if (fault && batch.raw.faults.count(*fault)) {
            batch.raw.faults.setFirst(
                *fault, {batch.raw.end.event - 1,
                         static_cast<std::size_t>(std::ranges::count(list.substr(0, begin - list.data()), '\n'))});
        }
    }
    if (document.current_location().error() != simdjson::OUT_OF_BOUNDS) return std::nullopt; // Text follows the list.
    batch.raw.arguments.addBlock(0, m_buffers->argumentTexts);
    return batch;
} catch (const simdjson::simdjson_error&) {
    return std::nullopt;
}

} // namespace ks
