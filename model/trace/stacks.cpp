#include "model/trace/stacks.h"

#include "model/core/text/pattern.h"
#include "model/trace/call_activities.h"

#include <fmt/core.h>

#include <algorithm>

namespace ks {

std::string ProgramLine::place() const { return fmt::format("{}:{}", file.substr(file.rfind('/') + 1), number); }

bool Stacks::areIn(const Trace& trace) {
    return !trace.rows<StackFrame>().empty() || trace.events.hasAny(Role::Python);
}

Stacks::Stacks(const Trace& trace, const Progress& progress)
    : areOfCalls(trace.rows<StackFrame>().empty()), m_trace(trace) {
    if (!areOfCalls) {
        readTables();
    } else if (trace.events.hasAny(Role::Python)) {
        m_ofEvent.resize(trace.events.size());
        for (const TrackId thread : trace.trackOrder) readPythonCalls(thread, progress);
    }
    std::erase_if(samples, [](const auto& entry) { return std::ranges::none_of(entry.second, &Sample::frame); });
    findMainThreads();
}

FrameIndex Stacks::addFrame(FrameIndex caller, std::string_view file, std::string_view function, int line) {
    const auto [place, isNew] = m_places.try_emplace({file, function, line});
    if (isNew) {
        place->second = {static_cast<LineIndex>(lines.size()), activityOfFrame(file, function)};
        // A script that was given with -c, or typed in.
        const bool isScript = caller == 0 && (file == "<string>" || file == "<stdin>");
        const CodeOrigin origin = isScript ? CodeOrigin::User : line > 0 ? originOfFile(file) : CodeOrigin::Platform;
        lines.push_back(
            {.file = std::string(file), .number = line, .function = std::string(function), .origin = origin});
    }
    const auto [own, activity] = place->second;
    const auto index = static_cast<FrameIndex>(frames.size());
    const bool skipsCaller = isLaunchStub(function) && !isLaunchStub(lines[frames[caller].line].function);
    Frame frame = frames[skipsCaller ? frames[caller].caller : caller];
    frame.caller = skipsCaller ? frames[caller].caller : caller;
    frame.line = own;
    if (lines[own].origin == CodeOrigin::User && !isLaunchStub(function)) frame.usersLine = own;
    if (lines[own].origin != CodeOrigin::Platform && !isLaunchStub(function)) frame.tellingLine = own;
    if (!moduleOfFunction(function).empty()) frame.module = index;
    frame.isOfGilHolder = frame.isOfGilHolder || function == kHoldingGil;
    const bool isUsersOnHolder = frame.isOfGilHolder && frame.usersLine == own;
    if (const HostActivity shown = isUsersOnHolder ? HostActivity::HoldingGil : activity; shown > frame.activity)
        std::tie(frame.activity, frame.entry) = std::pair(shown, index);
    frame.isInBackward = frame.isInBackward || runsBackward(file);
    frames.push_back(frame);
    return index;
}

void Stacks::readTables() {
    const StringPool& strings = m_trace.strings;
    const auto indexOf = [&](StackId id) {
        const auto found = m_indices.find(id);
        return found != m_indices.end() ? found->second : 0;
    };
    // A caller comes before its callees, so no file can make a cycle of them.
    for (const StackFrame& row : m_trace.rows<StackFrame>()) {
        const FrameIndex frame = addFrame(indexOf(row.caller), strings[row.file], strings[row.function], row.line);
        if (row.id != kNoStack) m_indices[row.id] = frame;
    }
    std::map<std::pair<std::string_view, int>, std::string_view> texts;
    for (const SourceLine& row : m_trace.rows<SourceLine>()) texts[{strings[row.file], row.line}] = strings[row.text];
    for (ProgramLine& line : lines) {
        if (const auto text = texts.find({line.file, line.number}); text != texts.end()) line.text = text->second;
    }

    for (const StackSample& row : m_trace.rows<StackSample>()) {
        const FrameIndex frame = indexOf(row.stack);
        const HostActivity state = activityOfState(strings[row.state]);
        // It is meant to sleep there, while another thread works.
        const bool onlyWaits = frames[frame].isInBackward && state == HostActivity::Sleeping;
        samples[row.track].push_back({{row.startNs, row.startNs + row.durationNs},
                                      frame,
                                      onlyWaits ? frames[frame].activity : std::max(frames[frame].activity, state)});
    }
    for (auto& [thread, own] : samples) {
        std::ranges::stable_sort(own, {}, [](const Sample& sample) { return sample.range.beginNs; });
        for (std::size_t i = 1; i < own.size(); ++i)
            own[i - 1].range.endNs = std::min(own[i - 1].range.endNs, own[i].range.beginNs);
        addActivitiesOfCalls(m_trace, *this, thread, own);
    }
}

void Stacks::readPythonCalls(TrackId thread, const Progress& progress) {
    static const Pattern form(R"(^(.*)\((\d{1,9})\): (.*)$)");
    const EventColumns& events = m_trace.events;
    std::vector<EventId> open;
    std::int64_t doneNs = 0;
    const auto sampleUntil = [&](std::int64_t timeNs) {
        const FrameIndex frame = open.empty() ? 0 : m_ofEvent[open.back()];
        if (frame != 0 && timeNs > doneNs) samples[thread].push_back({{doneNs, timeNs}, frame, frames[frame].activity});
        doneNs = open.empty() ? timeNs : std::max(doneNs, timeNs);
    };
    const auto closeUntil = [&](std::int64_t timeNs) {
        for (; !open.empty() && events.endNs(open.back()) <= timeNs; open.pop_back())
            sampleUntil(events.endNs(open.back()));
    };
    for (const EventId id : m_trace.tracks[thread].events) {
        progress.checkCancelAt(id);
        const FrameIndex caller = m_trace.parents[id] != kNoEvent ? m_ofEvent[m_trace.parents[id]] : 0;
        m_ofEvent[id] = caller;
        if (events.role[id] != Role::Python) continue;
        const auto [known, isNew] = m_indices.try_emplace(std::uint64_t{caller} << 32 | events.name[id]);
        if (isNew) {
            const std::string_view name = m_trace.nameOf(id);
            const std::vector<std::string> parts = form.captures(name);
            known->second = parts.empty() ? addFrame(caller, "", name, 0)
                                          : addFrame(caller, name.substr(0, parts[0].size()),
                                                     name.substr(name.size() - parts[2].size()), std::stoi(parts[1]));
        }
        m_ofEvent[id] = known->second;
        closeUntil(events.startNs[id]);
        sampleUntil(events.startNs[id]);
        open.push_back(id);
    }
    closeUntil(INT64_MAX);
}

void Stacks::findMainThreads() {
    for (const auto& [thread, own] : samples) {
        const auto [main, isNew] = m_mainThreads.try_emplace(m_trace.tracks[thread].processId, thread);
        if (own.size() > samples.at(main->second).size()) main->second = thread;
    }
}

FrameIndex Stacks::of(EventId event) const {
    if (event == kNoEvent) return 0;
    if (areOfCalls) return m_ofEvent.empty() ? 0 : m_ofEvent[event];
    const EventStack* row = entryFor(m_trace.rows<EventStack>(), event);
    const auto found = row != nullptr ? m_indices.find(row->stack) : m_indices.end();
    return found != m_indices.end() ? found->second : 0;
}

FrameIndex Stacks::of(const GpuEvent& gpu) const {
    if (const FrameIndex captured = of(gpu.event)) return captured;
    const EventId call = gpu.launch != kNoEvent ? gpu.launch : gpu.launcher;
    if (const FrameIndex called = of(call); called != 0 || call == kNoEvent) return called;
    // Other threads launch a backward pass, and what a compiler tries out, while the one that asked for it waits.
    const std::int64_t timeNs = m_trace.events.startNs[call];
    const std::span<const Sample> meanwhile = samplesIn(sampledThreadFor(call), {timeNs, timeNs + 1});
    const FrameIndex waiting = meanwhile.empty() ? 0 : meanwhile.front().frame;
    return frames[waiting].isInBackward || frames[waiting].activity == HostActivity::Compiling ? waiting : 0;
}

FrameIndex Stacks::answeringFor(FrameIndex frame, HostActivity activity) const {
    const Frame &top = frames[frame], &entry = frames[top.entry];
    const bool callsBack = activity == top.activity && !top.isOfGilHolder && entry.usersLine != top.usersLine;
    const Frame& beginner = frames[entry.caller];
    return callsBack && entry.usersLine != 0 && beginner.tellingLine == beginner.usersLine ? entry.caller : frame;
}

std::string_view Stacks::moduleOf(FrameIndex frame) const {
    return moduleOfFunction(lines[frames[frames[frame].module].line].function);
}

TrackId Stacks::sampledThreadFor(EventId call) const {
    if (call == kNoEvent) return 0;
    const TrackId own = m_trace.events.track[call];
    if (samples.contains(own)) return own;
    const auto main = m_mainThreads.find(m_trace.tracks[own].processId);
    return main != m_mainThreads.end() ? main->second : 0;
}

std::span<const Stacks::Sample> Stacks::samplesIn(TrackId thread, TimeRange range) const {
    const auto own = samples.find(thread);
    if (own == samples.end()) return {};
    const auto first =
        std::ranges::upper_bound(own->second, range.beginNs, {}, [](const Sample& one) { return one.range.endNs; });
    return {first, std::ranges::lower_bound(first, own->second.end(), range.endNs, {},
                                            [](const Sample& one) { return one.range.beginNs; })};
}

} // namespace ks
