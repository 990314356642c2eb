// Perfetto's protobuf: resolves each packet's interned names and clock.

#include "model/core/limits.h"
#include "model/io/file_format.h"
#include "model/io/perfetto/packets.h"
#include "model/io/perfetto/render_stages.h"
#include "model/io/perfetto/track_events.h"
#include "model/io/protobuf.h"
#include "model/io/reported_losses.h"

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
    kStatistics = 35,
    kStateCleared = 41,
    kPreviousDropped,
    kRenderStage = 53,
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
enum AnnotationField {
    kKeyId = 1,
    kBoolean,
    kUnsigned,
    kSigned,
    kReal,
    kString,
    kKey = 10,
    kMember,
    kItem,
    kStringId = 17
};
using Interned = PacketSequence::Interned;
constexpr std::size_t kMostAnnotations = 64;

class PerfettoReader {
public:
    void read(std::string_view packet) {
        std::array<Field, kTrackDescriptor + 1> fields;
        forEachField(packet, [&](const Field& field) {
            if (field.tag < fields.size()) fields[field.tag] = field;
        });
        const bool isFirst = !m_sequences.contains(fields[kSequence].number);
        if (isFirst) keep(sizeof(PacketSequence));
        // The service marks each sequence's first packet too, since it cannot know what came before.
        if (fields[kPreviousDropped].number != 0 && !isFirst) ++m_markedLosses;
        PacketSequence& sequence = m_sequences[fields[kSequence].number];
        if ((fields[kFlags].number & 1) != 0 || fields[kStateCleared].number != 0) {
            sequence = {};
            sequence.generation = ++m_generations;
        }
        if (fields[kDefaults].tag != 0) {
            const Field clock = fieldOf(fields[kDefaults].bytes, kClockId);
            sequence.clock = clock.tag != 0 ? clock.number : PerfettoClock::kBoot;
            sequence.track = fieldOf(fieldOf(fields[kDefaults].bytes, kTrackEvent).bytes, kTrack).number;
        }
        readClocks(fields[kClockSnapshot].bytes, sequence);
        forEachField(fields[kInternedData].bytes, [&](const Field& entry) { readInterned(entry, sequence); });
        readStatistics(fields[kStatistics].bytes);
        const std::int64_t timeNs = timeOf(
            fields[kTimestamp].number, fields[kClockId].tag != 0 ? fields[kClockId].number : sequence.clock, sequence);
        if (fields[kTrackDescriptor].tag != 0) readDescriptor(fields[kTrackDescriptor].bytes);
        if (fields[kTrackEvent].tag != 0) m_events.add(eventOf(fields[kTrackEvent].bytes, timeNs, sequence));
        if (fields[kRenderStage].tag == 0) return;
        if (const auto stage = readRenderStage(fields[kRenderStage].bytes, sequence)) m_events.add(*stage, timeNs);
    }

    TraceBuilder finish(bool isWhole) && {
        TraceBuilder builder = std::move(m_events).finish(isWhole);
        ReportedLosses losses;
        if (const std::uint64_t places = std::max(m_markedLosses, m_countedLosses); places > 0)
            losses.add(fmt::format("packets were lost in {}, so the totals are too low.", counted(places, "place")));
        losses.addNotesTo(builder, "Perfetto");
        return builder;
    }

private:
    void readInterned(const Field& entry, PacketSequence& sequence) {
        enum { kId = 1, kText, kDemangled, kContextProcess = 2, kContexts = 23 };
        const auto idOf = [&] { return fieldOf(entry.bytes, kId).number; };
        if (entry.tag == kContexts) {
            keep(0);
            sequence.processOfContext[idOf()] = fieldOf(entry.bytes, kContextProcess).integer();
        }
        if (entry.tag > Interned::kKeys && entry.tag != Interned::kStrings &&
            entry.tag != Interned::kGpuSpecifications && entry.tag != Interned::kKernels &&
            entry.tag != Interned::kKernelArguments)
            return;
        const bool isDemangled = entry.tag == Interned::kKernels && fieldOf(entry.bytes, kDemangled).tag != 0;
        const std::string text = briefText(fieldOf(entry.bytes, isDemangled ? kDemangled : kText));
        keep(text.size());
        sequence.interned[{entry.tag, idOf()}] = text;
    }

    /// The service's own count, which grows from one such packet to the next.
    void readStatistics(std::string_view statistics) {
        enum { kBuffer = 1, kOverwritten = 3, kDiscarded = 18, kLostByWriters };
        std::uint64_t losses = 0;
        forEachField(statistics, [&](const Field& buffer) {
            if (buffer.tag != kBuffer) return;
            for (const int counter : {kOverwritten, kDiscarded, kLostByWriters})
                losses += fieldOf(buffer.bytes, counter).number;
        });
        m_countedLosses = std::max(m_countedLosses, losses);
    }

    void keep(std::size_t bytes) {
        constexpr std::size_t kEntryBytes = 96;
        m_keptBytes += bytes + kEntryBytes;
        if (m_keptBytes > m_memoryLimit) limits::refuseMemory();
    }

    PerfettoClock& clockOf(std::uint64_t id, PacketSequence& sequence) {
        constexpr std::uint64_t kMostClocks = 256;
        return (id >= PerfettoClock::kFirstOwn && id <= PerfettoClock::kLastOwn ? sequence.clocks
                                                                                : m_clocks)[id % kMostClocks];
    }

    /// It gives one moment by several clocks.
    void readClocks(std::string_view snapshot, PacketSequence& sequence) {
        std::optional<std::uint64_t> momentNs;
        forEachField(snapshot, [&](const Field& clock) {
            const std::uint64_t id = clock.tag == 1 ? fieldOf(clock.bytes, 1).number : PerfettoClock::kFirstOwn;
            if (id == PerfettoClock::kBoot || (!momentNs && id < PerfettoClock::kFirstOwn))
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

    std::int64_t timeOf(std::uint64_t value, std::uint64_t clockId, PacketSequence& sequence) {
        PerfettoClock& clock = clockOf(clockId, sequence);
        return static_cast<std::int64_t>((clock.last ? *clock.last += value : value) * clock.unitNs + clock.offsetNs);
    }

    void readDescriptor(std::string_view message) {
        enum { kUuid = 1, kOwnName, kProcess, kThread, kParent, kStaticName = 10, kProcessName = 6, kThreadName = 5 };
        enum { kCounter = 8, kMultiplier = 4, kIsIncremental };
        TrackEvents::Descriptor& track = m_events.descriptorOf(fieldOf(message, kUuid).number);
        forEachField(message, [&](const Field& field) {
            if (field.tag == kOwnName || field.tag == kStaticName) track.name = briefText(field);
            if (field.tag == kCounter) {
                const std::int64_t multiplier = fieldOf(field.bytes, kMultiplier).integer();
                track.scale = multiplier != 0 ? static_cast<double>(multiplier) : 1;
                track.isIncremental = fieldOf(field.bytes, kIsIncremental).number != 0;
            }
            if (field.tag == kParent) track.parent = field.number;
            if (field.tag == kProcess || field.tag == kThread) track.process = fieldOf(field.bytes, 1).integer();
            if (field.tag == kProcess) track.processName = briefText(fieldOf(field.bytes, kProcessName));
            if (field.tag == kThread)
                track.name = fmt::format("{} {}", briefText(fieldOf(field.bytes, kThreadName)),
                                         fieldOf(field.bytes, 2).integer());
        });
        keep(track.name.size() + track.processName.size());
    }

    /// Its key, and its value, which may be a list or a dictionary of others.
    static std::pair<std::string, Json> annotationOf(std::string_view message, const PacketSequence& sequence,
                                                     int depth) {
        constexpr int kDeepest = 6;
        std::string key;
        Json value;
        forEachField(message, [&](const Field& field) {
            switch (field.tag) {
            case kKeyId: key = sequence.text(Interned::kKeys, field.number); break;
            case kKey: key = briefText(field); break;
            case kBoolean: value = field.number != 0; break;
            case kUnsigned:
            case kSigned: value = field.integer(); break;
            case kReal: value = field.real(); break;
            case kString: value = briefText(field); break;
            case kStringId: value = sequence.text(Interned::kStrings, field.number); break;
            case kMember:
                if (!value.is_object()) value = Json::object();
                if (depth < kDeepest) annotate(field.bytes, sequence, value, depth + 1);
                break;
            case kItem:
                if (!value.is_array()) value = Json::array();
                if (depth < kDeepest && value.size() < kMostAnnotations)
                    value.push_back(annotationOf(field.bytes, sequence, depth + 1).second);
                break;
            default: break;
            }
        });
        return {key, value.is_null() ? Json::array() : value}; // An empty list is written as no value at all.
    }

    static void annotate(std::string_view message, const PacketSequence& sequence, Json& annotations, int depth = 0) {
        if (annotations.size() == kMostAnnotations) return;
        auto [key, value] = annotationOf(message, sequence, depth);
        annotations[key] = std::move(value);
    }

    static TrackEvent eventOf(std::string_view message, std::int64_t timeNs, const PacketSequence& sequence) {
        TrackEvent event{.timeNs = timeNs, .track = sequence.track, .generation = sequence.generation};
        forEachField(message, [&](const Field& field) {
            switch (field.tag) {
            case kType:
                event.type = field.number <= TrackEvent::Counter ? static_cast<TrackEvent::Type>(field.number)
                                                                 : TrackEvent::Unknown;
                break;
            case kTrack: event.track = field.number; break;
            case kName: event.name = briefText(field); break;
            case kNameId: event.name = sequence.text(Interned::kNames, field.number); break;
            case kCategory: event.category = briefText(field); break;
            case kCategoryId: event.category = sequence.text(Interned::kCategories, field.number); break;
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

    TrackEvents m_events;
    std::uint64_t m_markedLosses = 0, m_countedLosses = 0, m_generations = 0;
    std::unordered_map<std::uint64_t, PacketSequence> m_sequences;
    std::map<std::uint64_t, PerfettoClock> m_clocks;
    std::size_t m_keptBytes = 0, m_memoryLimit = limits::memoryBytes();
};

TraceBuilder readPerfetto(Input& input, const Progress& progress) {
    PerfettoReader reader;
    const bool isWhole = forEachPacket(input.bytes(), progress, [&](std::string_view packet) { reader.read(packet); });
    return std::move(reader).finish(isWhole);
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
