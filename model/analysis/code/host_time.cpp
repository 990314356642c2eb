#include "model/analysis/code/host_time.h"

#include "model/analysis/host/idle_stretches.h"

#include <algorithm>
#include <fmt/core.h>

namespace ks {

std::shared_ptr<const Stacks> stacksOf(const Interpretation& meaning) {
    return meaning.remembered("stacks", [&] { return Stacks(meaning.trace()); });
}

void HostTime::credit(Shares& shares, FrameIndex frame, HostActivity activity, std::int64_t ns, TimeRange stretch) {
    if (ns <= 0) return;
    Share& share = shares.try_emplace({frame, activity}, Share{frame, activity}).first->second;
    share.ns += static_cast<double>(ns);
    if (ns > share.longestNs) std::tie(share.longestNs, share.longest) = std::pair(ns, stretch);
}

void HostTime::add(TimeRange stretch, EventId next) {
    const std::span<const Stacks::Sample> samples = m_stacks.samplesIn(m_stacks.sampledThreadFor(next), stretch);
    const auto shared = [&](const Stacks::Sample& sample) {
        return TimeRange{std::max(sample.range.beginNs, stretch.beginNs), std::min(sample.range.endNs, stretch.endNs)};
    };
    if (m_stacks.areOfCalls || stretch.lengthNs() >= 4 * kSamplePeriodNs) {
        std::int64_t restNs = stretch.lengthNs();
        for (const Stacks::Sample& sample : samples) {
            credit(m_ofLong, sample.frame, sample.activity, shared(sample).lengthNs(), stretch);
            restNs -= shared(sample).lengthNs();
        }
        return credit(m_ofLong, 0, HostActivity::OwnWork, restNs, stretch);
    }
    m_shortNs += stretch.lengthNs();
    credit(m_ofNextCalls, m_stacks.of(next), HostActivity::OwnWork, stretch.lengthNs(), stretch);
    for (const Stacks::Sample& sample : samples) {
        // A row's looks are evenly spread, and the last is at its end.
        const std::int64_t lengthNs = std::max<std::int64_t>(1, sample.range.lengthNs());
        const std::int64_t apartNs =
            lengthNs / std::max<std::int64_t>(1, (lengthNs + kSamplePeriodNs / 3) / kSamplePeriodNs);
        const auto looksUpTo = [&](std::int64_t timeNs) { return (timeNs - sample.range.beginNs) / apartNs; };
        const std::int64_t looks = looksUpTo(shared(sample).endNs) - looksUpTo(shared(sample).beginNs);
        credit(m_ofShort, sample.frame, sample.activity, looks * apartNs, stretch);
        m_shortSamples += looks;
    }
}

std::vector<HostTime::Share> HostTime::shares() const {
    constexpr std::int64_t kFewestSamples = 20;
    const Shares& ofShort = m_shortSamples >= kFewestSamples ? m_ofShort : m_ofNextCalls;
    double sampledNs = 0;
    for (const auto& [key, share] : ofShort) sampledNs += share.ns;
    std::vector<Share> all;
    all.reserve(m_ofLong.size() + ofShort.size());
    for (const auto& [key, share] : m_ofLong) all.push_back(share);
    for (const auto& [key, share] : ofShort) all.emplace_back(share).ns *= static_cast<double>(m_shortNs) / sampledNs;
    return all;
}

EventId callAfter(const Interpretation& meaning, std::int64_t timeNs) {
    const Flat<HostCall>& calls = meaning.dependencies().calls;
    const auto startOf = [&](const HostCall& call) { return meaning.trace().events.startNs[call.event]; };
    const auto found = std::ranges::lower_bound(calls, timeNs, {}, startOf);
    return found != calls.end() ? found->event : calls.empty() ? kNoEvent : calls.back().event;
}

namespace {

std::optional<HostTime::Share> findMainShare(const Interpretation& meaning, TimeRange interruption) {
    const auto stacks = stacksOf(meaning);
    HostTime time(*stacks);
    time.add(interruption, callAfter(meaning, interruption.endNs));
    std::map<std::pair<LineIndex, HostActivity>, HostTime::Share> byLine;
    for (HostTime::Share share : time.shares()) {
        share.frame = stacks->answeringFor(share.frame, share.activity);
        const auto [entry, isNew] = byLine.try_emplace({stacks->frames[share.frame].usersLine, share.activity}, share);
        if (!isNew) entry->second.ns += share.ns;
    }
    const auto most = std::ranges::max_element(byLine, {}, [](const auto& entry) { return entry.second.ns; });
    return most != byLine.end() && most->first.first != 0 ? std::optional(most->second) : std::nullopt;
}

} // namespace

std::optional<HostTime::Share> mainShareOf(const Interpretation& meaning, TimeRange interruption) {
    if (meaning.trace().rows<StackSample>().empty()) return std::nullopt;
    return *meaning.remembered(fmt::format("host from {} to {}", interruption.beginNs, interruption.endNs),
                               [&] { return findMainShare(meaning, interruption); });
}

void forEachIdlePiece(const Interpretation& meaning, TimeRange range, const Progress& progress,
                      const std::function<void(const IdlePiece&, EventId)>& visit) {
    const Trace& trace = meaning.trace();
    IdleExplainer explainer(meaning);
    forEachGap(meaning, progress, [&](TimeRange gap, std::uint16_t, const GpuEvent* before, const GpuEvent* after) {
        const GpuEvent* neighbour = after != nullptr ? after : before;
        if (gap.endNs <= range.beginNs || gap.beginNs >= range.endNs || neighbour == nullptr) return;
        const EventId call = after != nullptr && after->launch != kNoEvent
                                 ? meaning.dependencies().queuedSince[trace.indexOf(*after)]
                                 : neighbour->launch;
        for (IdlePiece piece : explainer.explain(gap, before, after)) {
            piece.range = {std::max(piece.range.beginNs, range.beginNs), std::min(piece.range.endNs, range.endNs)};
            if (piece.range.lengthNs() > 0) visit(piece, call);
        }
    });
}

} // namespace ks
