// Draws each thread's samples as slices on a track of their own, with the frameworks' frames folded.

#include "model/core/text/text.h"
#include "model/trace/assembly/assembly.h"
#include "model/trace/code_origin.h"

#include <fmt/core.h>

namespace ks {
namespace {

class SampleDrawer {
public:
    explicit SampleDrawer(RawTrace& raw) : m_raw(raw), m_category(raw.strings.intern(kSampledFrameCategory)) {
        for (const SourceLine& row : raw.stated.of<SourceLine>()) m_texts[{row.file, row.line}] = row.text;
        for (const StackFrame& frame : raw.stated.of<StackFrame>()) addFrame(frame);
    }

    void add(const StackSample& sample) {
        const auto shown = m_shown.find(sample.stack);
        if (shown == m_shown.end() || shown->second.names.empty()) return;
        std::vector<StringId> names = shown->second.names;
        if (sample.state != kEmptyString && m_raw.strings[sample.state] != kRunning) names.push_back(sample.state);
        const auto [entry, isNew] = m_threads.try_emplace(sample.track);
        Thread& thread = entry->second;
        if (isNew) thread.track = trackBeside(sample.track);

        EventColumns& events = m_raw.events;
        std::size_t kept = 0;
        while (kept < std::min(names.size(), thread.open.size()) && events.name[thread.open[kept]] == names[kept] &&
               events.endNs(thread.open[kept]) == sample.startNs)
            events.durationNs[thread.open[kept++]] += sample.durationNs;
        thread.open.resize(kept);
        for (const StringId name : std::span(names).subspan(kept))
            thread.open.push_back(
                m_raw.addEvent(sample.startNs, sample.durationNs, name, m_category, thread.track, Role::Overhead));
    }

private:
    struct Shown {
        std::vector<StringId> names; ///< The outermost first.
        bool endsInPackage = false;
    };
    struct Thread {
        TrackId track = 0;
        std::vector<EventId> open;
    };

    /// Of the frames in packages, only the one that the user's code called is shown.
    void addFrame(const StackFrame& frame) {
        constexpr std::size_t kDeepest = 12;
        const auto caller = m_shown.find(frame.caller);
        Shown shown = caller != m_shown.end() ? caller->second : Shown();
        const auto [origin, isNew] = m_origins.try_emplace(frame.file);
        if (isNew) origin->second = originOfFile(m_raw.strings[frame.file]);
        const bool isUsers = origin->second == CodeOrigin::User, isCollector = frame.file == kEmptyString;
        if (isUsers && shown.endsInPackage) shown.names.pop_back();
        if (isUsers) shown.endsInPackage = false;
        if ((isUsers || isCollector || (!shown.endsInPackage && !shown.names.empty())) &&
            shown.names.size() < kDeepest) {
            shown.names.push_back(m_raw.strings.intern(labelOf(frame, isUsers)));
            shown.endsInPackage = !isUsers;
        }
        m_shown[frame.id] = std::move(shown);
    }

    std::string labelOf(const StackFrame& frame, bool isUsers) const {
        const std::string_view file = m_raw.strings[frame.file], function = m_raw.strings[frame.function];
        if (file.empty()) return std::string(function);
        const auto text = isUsers ? m_texts.find({frame.file, frame.line}) : m_texts.end();
        return fmt::format("{}:{}  {}", file.substr(file.rfind('/') + 1), frame.line,
                           text != m_texts.end() ? trimmed(m_raw.strings[text->second]) : function);
    }

    TrackId trackBeside(TrackId thread) {
        const TrackKey key = m_raw.tracks[thread];
        const std::string id(m_raw.strings[key.thread]);
        const TrackId track = m_raw.tracks.intern({key.process, m_raw.strings.intern(id + " stacks")});
        const std::string name = key.thread == key.process ? "Main thread's code" : fmt::format("Thread {}'s code", id);
        m_raw.labels.push_back({track, RawTrace::LabelKind::ThreadName, m_raw.strings.intern(name)});
        m_raw.labels.push_back({track, RawTrace::LabelKind::ThreadOrder, key.thread});
        return track;
    }

    RawTrace& m_raw;
    const StringId m_category;
    std::map<std::pair<StringId, int>, StringId> m_texts;
    std::unordered_map<StringId, CodeOrigin> m_origins;
    std::unordered_map<StackId, Shown> m_shown;
    std::map<TrackId, Thread> m_threads;
};

} // namespace

void drawSampledStacks(RawTrace& raw, const Progress& progress) {
    if (raw.stated.of<StackSample>().empty()) return;
    const EventId first = raw.events.size();
    SampleDrawer drawer(raw);
    for (const StackSample& sample : raw.stated.of<StackSample>()) {
        progress.checkCancel();
        drawer.add(sample);
    }
    raw.arguments.addBlock(first, std::string(raw.events.size() - first, '\0'));
}

} // namespace ks
