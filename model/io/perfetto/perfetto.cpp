// Perfetto's protobuf: resolves each packet's interned names and clock.

#include "model/core/limits.h"
#include "model/io/file_format.h"
#include "model/io/perfetto/packets.h"
#include "model/io/perfetto/track_events.h"
#include "model/io/protobuf.h"

#include <array>
#include <unordered_map>

namespace ks {
namespace {

enum PacketField {
    kClockSnapshot = 6,
    kTimestamp = 8,
    kSequence = 10,
    kTrackEvent,
    kInternedData,
    kFlags,
    kStateCleared = 41,
    kClockId = 58,
    kDefaults,
    kTrackDescriptor
};
enum EventField {
    kCategoryId = 3,
    kAnnotation,
    kType = 9,
    kNameId,
    kTrack,
    kCategory = 22,
    kName,
    kCounterValue = 30,
    kOldFlow = 36,
    kOldLastFlow = 42,
    kRealCounterValue = 44,
    kFlow = 47,
    kLastFlow
};
enum AnnotationField { kKeyId = 1, kBoolean, kUnsigned, kSigned, kReal, kString, kKey = 10, kStringId = 17 };
enum Interned { kCategories = 1, kNames, kKeys, kStrings = 29 };
constexpr std::uint64_t kBootClock = 6, kFirstOwnClock = 64, kLastOwnClock = 127;

/// Times wrap round in a damaged file, and are then refused.
struct Clock {
    std::uint64_t offsetNs = 0, unitNs = 1;
    std::optional<std::uint64_t> last; ///< Where each time is given from the one before.
};

/// What one writer's packets share.
struct Sequence {
    std::map<std::pair<std::uint32_t, std::uint64_t>, std::string> interned;
    std::map<std::uint64_t, Clock> clocks;
    std::uint64_t clock = kBootClock, track = 0;

    std::string text(Interned kind, std::uint64_t id) const {
        const auto found = interned.find({kind, id});
        return found != interned.end() ? found->second : "";
    }
};

class PerfettoReader {
public:
    void read(std::string_view packet) {
        std::array<Field, kTrackDescriptor + 1> fields;
        forEachField(packet, [&](const Field& field) {
            if (field.tag < fields.size()) fields[field.tag] = field;
        });
        if (!m_sequences.contains(fields[kSequence].number)) keep(sizeof(Sequence));
        Sequence& sequence = m_sequences[fields[kSequence].number];
        if ((fields[kFlags].number & 1) != 0 || fields[kStateCleared].number != 0) sequence = {};
        if (fields[kDefaults].tag != 0) {
            const Field clock = fieldOf(fields[kDefaults].bytes, kClockId);
            sequence.clock = clock.tag != 0 ? clock.number : kBootClock;
            sequence.track = fieldOf(fieldOf(fields[kDefaults].bytes, kTrackEvent).bytes, kTrack).number;
        }
        readClocks(fields[kClockSnapshot].bytes, sequence);
        forEachField(fields[kInternedData].bytes, [&](const Field& entry) {
            if (entry.tag <= kKeys || entry.tag == kStrings)
                keep((sequence.interned[{entry.tag, fieldOf(entry.bytes, 1).number}] = brief(fieldOf(entry.bytes, 2)))
                         .size());
        });
        const std::int64_t timeNs = timeOf(
            fields[kTimestamp].number, fields[kClockId].tag != 0 ? fields[kClockId].number : sequence.clock, sequence);
        if (fields[kTrackDescriptor].tag != 0) readDescriptor(fields[kTrackDescriptor].bytes);
        if (fields[kTrackEvent].tag != 0) events.add(eventOf(fields[kTrackEvent].bytes, timeNs, sequence));
    }

    TrackEvents events;

private:
    /// Each event has its own copy of a text that it only refers to.
    static std::string brief(const Field& field) {
        constexpr std::size_t kLongestText = 8000;
        return validUtf8(field.bytes.substr(0, kLongestText));
    }

    void keep(std::size_t bytes) {
        constexpr std::size_t kEntryBytes = 96;
        m_keptBytes += bytes + kEntryBytes;
        if (m_keptBytes > m_memoryLimit) limits::refuseMemory();
    }

    Clock& clockOf(std::uint64_t id, Sequence& sequence) {
        constexpr std::uint64_t kMostClocks = 256;
        return (id >= kFirstOwnClock && id <= kLastOwnClock ? sequence.clocks : m_clocks)[id % kMostClocks];
    }

    /// It gives one moment by several clocks.
    void readClocks(std::string_view snapshot, Sequence& sequence) {
        std::optional<std::uint64_t> momentNs;
        forEachField(snapshot, [&](const Field& clock) {
            const std::uint64_t id = clock.tag == 1 ? fieldOf(clock.bytes, 1).number : kFirstOwnClock;
            if (id == kBootClock || (!momentNs && id < kFirstOwnClock))
                momentNs = fieldOf(clock.bytes, 2).number + clockOf(id, sequence).offsetNs;
        });
        forEachField(snapshot, [&](const Field& clock) {
            if (clock.tag != 1) return;
            const std::uint64_t value = fieldOf(clock.bytes, 2).number,
                                unitNs = std::max<std::uint64_t>(1, fieldOf(clock.bytes, 4).number);
            clockOf(fieldOf(clock.bytes, 1).number,
                    sequence) = {momentNs ? *momentNs - value * unitNs : 0, unitNs,
                                 fieldOf(clock.bytes, 3).number != 0 ? std::optional(value) : std::nullopt};
        });
    }

    std::int64_t timeOf(std::uint64_t value, std::uint64_t clockId, Sequence& sequence) {
        Clock& clock = clockOf(clockId, sequence);
        return static_cast<std::int64_t>((clock.last ? *clock.last += value : value) * clock.unitNs + clock.offsetNs);
    }

    void readDescriptor(std::string_view message) {
        enum { kUuid = 1, kOwnName, kProcess, kThread, kParent, kStaticName = 10, kProcessName = 6, kThreadName = 5 };
        TrackEvents::Descriptor& track = events.descriptorOf(fieldOf(message, kUuid).number);
        forEachField(message, [&](const Field& field) {
            if (field.tag == kOwnName || field.tag == kStaticName) track.name = brief(field);
            if (field.tag == kParent) track.parent = field.number;
            if (field.tag == kProcess || field.tag == kThread) track.process = fieldOf(field.bytes, 1).integer();
            if (field.tag == kProcess) track.processName = brief(fieldOf(field.bytes, kProcessName));
            if (field.tag == kThread)
                track.name =
                    fmt::format("{} {}", brief(fieldOf(field.bytes, kThreadName)), fieldOf(field.bytes, 2).integer());
        });
        keep(track.name.size() + track.processName.size());
    }

    static void annotate(std::string_view message, const Sequence& sequence, Json& annotations) {
        constexpr std::size_t kMostAnnotations = 64;
        if (annotations.size() == kMostAnnotations) return;
        std::string key;
        Json value;
        forEachField(message, [&](const Field& field) {
            switch (field.tag) {
            case kKeyId: key = sequence.text(kKeys, field.number); break;
            case kKey: key = brief(field); break;
            case kBoolean: value = field.number != 0; break;
            case kUnsigned:
            case kSigned: value = field.integer(); break;
            case kReal: value = field.real(); break;
            case kString: value = brief(field); break;
            case kStringId: value = sequence.text(kStrings, field.number); break;
            default: break;
            }
        });
        annotations[key] = std::move(value);
    }

    static TrackEvent eventOf(std::string_view message, std::int64_t timeNs, const Sequence& sequence) {
        TrackEvent event{.timeNs = timeNs, .track = sequence.track};
        forEachField(message, [&](const Field& field) {
            switch (field.tag) {
            case kType:
                event.type = field.number <= TrackEvent::Counter ? static_cast<TrackEvent::Type>(field.number)
                                                                 : TrackEvent::Unknown;
                break;
            case kTrack: event.track = field.number; break;
            case kName: event.name = brief(field); break;
            case kNameId: event.name = sequence.text(kNames, field.number); break;
            case kCategory: event.category = brief(field); break;
            case kCategoryId: event.category = sequence.text(kCategories, field.number); break;
            case kAnnotation: annotate(field.bytes, sequence, event.annotations); break;
            case kCounterValue: event.value = static_cast<double>(field.integer()); break;
            case kRealCounterValue: event.value = field.real(); break;
            case kOldFlow:
            case kOldLastFlow:
            case kFlow:
            case kLastFlow: event.flow = field.integer(); break;
            default: break;
            }
        });
        return event;
    }

    std::unordered_map<std::uint64_t, Sequence> m_sequences;
    std::map<std::uint64_t, Clock> m_clocks;
    std::size_t m_keptBytes = 0, m_memoryLimit = limits::memoryBytes();
};

TraceBuilder readPerfetto(Input& input, const Progress& progress) {
    PerfettoReader reader;
    const bool isWhole = forEachPacket(input.bytes(), progress, [&](std::string_view packet) { reader.read(packet); });
    return std::move(reader.events).finish(isWhole);
}

constexpr const char* kPatterns = "*.pftrace *.perfetto-trace *.perfetto_trace *.proto";

Fit fitsPerfetto(Input& input) {
    if (startsWithPackets(input.head())) return Fit::Strong;
    return fitIf(!input.isDirectory() && input.isNamed(kPatterns) && (input.head().empty() || !input.startsAsJson()),
                 Fit::Weak);
}

} // namespace

extern constexpr FileFormat kPerfettoTrace{"a Perfetto protobuf trace", kPatterns, fitsPerfetto, readPerfetto};

} // namespace ks
