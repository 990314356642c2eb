#include "model/io/nsight/nsys_samples.h"

#include "model/core/statistics.h"
#include "model/core/text/json.h"

#include <algorithm>
#include <ranges>

namespace ks {

void NsightSamples::add(TrackId thread, std::int64_t timeNs, const std::string& payload) {
    if (payload.empty()) {
        ++m_withoutPayload;
        return;
    }
    m_database.keep(0);
    m_samples[thread].push_back({timeNs, stackOf(payload)});
}

StackId NsightSamples::stackOf(const std::string& payload) try {
    const Json sample = Json::parse(payload);
    StackId caller = kNoStack;
    for (const Json& frame : sample.at(std::string(kDomain)).at("Frames") | std::views::reverse) {
        const std::int64_t file = frame.at("File"), function = frame.at("Function"), line = frame.at("Line");
        const auto [entry, isNew] = m_frames.try_emplace({caller, file, function, line}, std::ssize(m_frames) + 1);
        if (isNew) {
            m_database.keep(sizeof(StackFrame));
            m_builder.addRow(StackFrame{entry->second, caller, m_builder.intern(textOf(m_strings, file)),
                                        m_builder.intern(textOf(m_strings, function)),
                                        static_cast<std::int32_t>(std::clamp<std::int64_t>(line, 0, INT32_MAX))});
        }
        caller = entry->second;
    }
    return caller;
} catch (const Json::exception&) {
    return kNoStack; // The sample's time then stands on no line.
}

void NsightSamples::addRowsOf(TrackId thread, std::vector<Sample>& samples) {
    std::ranges::stable_sort(samples, {}, &Sample::timeNs);
    std::vector<double> gapsNs;
    gapsNs.reserve(samples.size());
    for (std::size_t i = 1; i < samples.size(); ++i)
        gapsNs.push_back(static_cast<double>(samples[i].timeNs - samples[i - 1].timeNs));
    // A sample stands for the time since the one before, unless the sampler missed some.
    constexpr double kMostPeriods = 5;
    const double longestNs = kMostPeriods * median(gapsNs);
    for (std::size_t i = 1; i < samples.size(); ++i) {
        const auto lengthNs = static_cast<std::int64_t>(std::min(gapsNs[i - 1], longestNs));
        // Its own word for the state is of no use: a thread in time.sleep() is "Running".
        m_builder.addRow(StackSample{samples[i].timeNs - lengthNs, lengthNs, samples[i].stack, thread, kEmptyString});
    }
}

void NsightSamples::finish() {
    for (auto& [thread, samples] : m_samples) addRowsOf(thread, samples);
    if (m_withoutPayload > 0)
        m_builder.addNote({"no_stacks",
                           "The report has Python samples, but this export lacks their stacks. Open the report itself, "
                           "or give nsys export --include-json=true.",
                           m_withoutPayload});
}

} // namespace ks
