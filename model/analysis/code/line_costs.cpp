#include "model/analysis/code/line_costs.h"

#include "model/analysis/code/activity_words.h"
#include "model/core/text/text.h"
#include "model/core/text/units.h"

#include <fmt/core.h>

#include <algorithm>

namespace ks {
namespace {

class LineCoster {
public:
    LineCoster(const Interpretation& meaning, const Filter& filter, WhichLines which)
        : m_meaning(meaning), m_filter(filter), m_which(which), m_stacks(stacksOf(meaning)) {
        const Account& account = meaning.account();
        m_window = filter.range ? *filter.range : filter.step ? meaning.steps()[*filter.step].period : account.loop;
        m_result.isPerStep = meaning.hasSteps() && !filter.range && !filter.step;
        m_result.areOfFunctions = m_stacks->areOfCalls;
        // The main phase of a training run is all of its loop.
        if (filter.phase != Phase::Step) m_phase = filter.phase;
        const auto steps = std::span(meaning.steps()).subspan(account.firstStep, account.endStep - account.firstStep);
        if (m_result.isPerStep)
            m_steps =
                std::max<double>(1, m_phase ? static_cast<double>(std::ranges::count(steps, *m_phase, &Step::phase))
                                            : static_cast<double>(account.stepCount));
    }

    void addGpuWork(const Progress& progress) {
        Filter filter = m_filter;
        filter.phase = m_phase;
        forEachGpuEvent(m_meaning, filter, progress, [&](const GpuEvent& gpu) {
            const std::int64_t startNs = m_events.startNs[gpu.event], durationNs = m_events.durationNs[gpu.event];
            if (m_result.isPerStep && !m_window.overlaps(startNs, startNs + durationNs)) return;
            LineCost& cost = costOf(m_stacks->of(gpu));
            cost.gpuNs += static_cast<double>(durationNs) / m_steps;
            cost.launches += 1 / m_steps;
            if (cost.longestEvent == kNoEvent || durationNs > m_events.durationNs[cost.longestEvent])
                cost.longestEvent = gpu.event;
        });
    }

    void addIdleTime(const Progress& progress) {
        HostTime time(*m_stacks);
        forEachIdlePiece(m_meaning, m_window, progress, [&](const IdlePiece& piece, EventId call) {
            if (isInPhase(piece.range.beginNs)) time.add(piece.range, call);
        });
        const auto devices = std::max<std::ptrdiff_t>(1, std::ranges::count(m_meaning.dependencies().isWorking, true));
        std::map<LineCost*, std::map<HostActivity, double>> activities;
        for (const HostTime::Share& share : time.shares()) {
            LineCost& cost = costOf(share.frame);
            cost.idleNs += share.ns / m_steps / static_cast<double>(devices);
            if (share.longest.lengthNs() > cost.longestIdle.lengthNs()) cost.longestIdle = share.longest;
            activities[&cost][share.activity] += share.ns;
        }
        for (const auto& [cost, times] : activities)
            cost->activity = std::ranges::max_element(times, {}, [](const auto& one) { return one.second; })->first;
    }

    void addWaits() {
        const Dependencies& dependencies = m_meaning.dependencies();
        const auto add = [&](EventId call, TimeRange range) {
            const std::int64_t ns = std::min(range.endNs, m_window.endNs) - std::max(range.beginNs, m_window.beginNs);
            if (ns > 0 && isInPhase(range.endNs))
                costOf(m_stacks->of(call)).waitNs += static_cast<double>(ns) / m_steps;
        };
        for (const HostCall& call : dependencies.calls) {
            if (call.blocks != HostCall::Blocks::Never) add(call.event, m_events.range(call.event));
        }
        // A wait that is in no call shows only in the samples.
        HostTime time(*m_stacks);
        for (const Spin& spin : dependencies.spins) {
            if (m_window.overlaps(spin.range.beginNs, spin.range.beginNs + 1) && isInPhase(spin.range.beginNs))
                time.add(spin.range, dependencies.calls[spin.call].event);
        }
        for (const HostTime::Share& share : time.shares()) costOf(share.frame).waitNs += share.ns / m_steps;
    }

    LineCosts finish() && {
        for (auto& [place, cost] : m_costs) {
            m_result.gpuNs += cost.gpuNs;
            m_result.idleNs += cost.idleNs;
            if (cost.line.number > 0) m_result.lines.push_back(std::move(cost));
        }
        std::ranges::stable_sort(m_result.lines, std::greater(), &LineCost::costNs);
        return std::move(m_result);
    }

private:
    bool isInPhase(std::int64_t timeNs) const {
        if (!m_phase) return true;
        const std::optional<std::size_t> step = m_meaning.stepAt(timeNs);
        return step && m_meaning.steps()[*step].phase == m_phase;
    }

    /// A comprehension or a lambda shares its line with the function round it.
    LineCost& costOf(FrameIndex index) {
        const ProgramLine& line = lineOf(*m_stacks, index, m_which);
        const auto [entry, isNew] = m_costs.try_emplace({line.file, line.number});
        if (isNew) entry->second.line = line;
        return entry->second;
    }

    const Interpretation& m_meaning;
    const EventColumns& m_events = m_meaning.trace().events;
    const Filter& m_filter;
    const WhichLines m_which;
    const std::shared_ptr<const Stacks> m_stacks;
    TimeRange m_window;
    std::optional<Phase> m_phase;
    double m_steps = 1;
    std::map<std::pair<std::string_view, int>, LineCost> m_costs;
    LineCosts m_result;
};

} // namespace

double LineCosts::percentOfGpuWithLine() const {
    double withLineNs = 0;
    for (const LineCost& cost : lines) withLineNs += cost.gpuNs;
    return gpuNs > 0 ? 100 * withLineNs / gpuNs : 0;
}

LineCosts costLines(const Interpretation& meaning, const Filter& filter, WhichLines which, const Progress& progress) {
    if (!Stacks::areIn(meaning.trace())) return {};
    LineCoster coster(meaning, filter, which);
    coster.addGpuWork(progress);
    coster.addIdleTime(progress);
    coster.addWaits();
    return std::move(coster).finish();
}

std::string describeCost(const LineCost& cost) {
    if (cost.waitNs > cost.costNs()) return "The host waits here for " + formatTime(cost.waitNs);
    const bool onlyLaunches = cost.activity == HostActivity::OwnWork && cost.launches >= 1;
    if (cost.idleNs > cost.gpuNs && !onlyLaunches)
        return fmt::format("The GPU idles while it {}", wordsFor(cost.activity).doing);
    return counted(static_cast<std::size_t>(std::ceil(cost.launches - 0.01)), "launch");
}

std::string describeLineChange(const Interpretation& before, const Interpretation& after, const Progress& progress) {
    // What the host does drifts by a fifth between two recordings.
    constexpr double kLeastShareOfStep = 0.05, kLeastShareOfLine = 0.3;
    if (before.trace().rows<StackFrame>().empty() || after.trace().rows<StackFrame>().empty()) return {};
    struct Pair {
        std::string place;
        std::array<double, 2> gpuNs{}, idleNs{};
        double ns(std::size_t side) const { return gpuNs[side] + idleNs[side]; }
    };
    std::map<std::string, Pair> pairs;
    double stepNs = 0;
    for (const std::size_t side : {0, 1}) {
        const LineCosts costs = costLines(side == 0 ? before : after, {}, WhichLines::Users, progress);
        stepNs = std::max(stepNs, costs.gpuNs + costs.idleNs);
        for (const LineCost& cost : costs.lines) {
            const ProgramLine& line = cost.line;
            Pair& pair =
                pairs[line.function + ' ' + (line.text.empty() ? line.place() : std::string(trimmed(line.text)))];
            pair.place = line.place();
            pair.gpuNs[side] += cost.gpuNs;
            pair.idleNs[side] += cost.idleNs;
        }
    }
    std::vector<std::string> sentences;
    for (const double sign : {1, -1}) {
        const auto changeOf = [&](const auto& entry) { return sign * (entry.second.ns(1) - entry.second.ns(0)); };
        const auto most = std::ranges::max_element(pairs, {}, changeOf);
        if (most == pairs.end()) break;
        const Pair& pair = most->second;
        if (changeOf(*most) <
            std::max(kLeastShareOfStep * stepNs, kLeastShareOfLine * std::min(pair.ns(0), pair.ns(1))))
            continue;
        const bool isOnGpu = std::abs(pair.gpuNs[1] - pair.gpuNs[0]) > std::abs(pair.idleNs[1] - pair.idleNs[0]);
        sentences.push_back(fmt::format("`{}` {} most: {} → {} a step, mostly in {}.", pair.place,
                                        sign > 0 ? "grew" : "shrank", formatTime(pair.ns(0)), formatTime(pair.ns(1)),
                                        isOnGpu ? "its GPU work" : "the GPU's idle time"));
    }
    return joined(sentences, " ");
}

} // namespace ks
