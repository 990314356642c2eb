#include "profiler/watch/step_judge.h"

#include "model/core/statistics.h"
#include "model/core/text/units.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

namespace ks {
namespace {

constexpr std::size_t kRecentSteps = 200;
constexpr std::int64_t kFewestToJudge = 5;
/// A host that is merely busy delays a step by a few of its scheduler's turns.
constexpr std::int64_t kLeastExcessNs = 50'000'000;

} // namespace

void StepJudge::updateUsual() {
    for (const auto member :
         {&WatchedStep::durationNs, &WatchedStep::busyNs, &WatchedStep::launches, &WatchedStep::memoryBytes}) {
        std::vector<double> values(m_recent.size());
        std::ranges::transform(m_recent, values.begin(),
                               [&](const CutStep& step) { return static_cast<double>(step.*member); });
        m_usual.*member = std::llround(median(std::move(values)));
    }
}

/// The same kernels on the same grids have been quick before.
bool StepJudge::hasUsualWork(const CutStep& step) const {
    return std::ranges::any_of(m_recent, [&](const CutStep& other) {
        return other.signature == step.signature && 4 * other.busyNs <= 5 * m_usual.busyNs;
    });
}

std::int64_t StepJudge::excessOf(const CutStep& step) const {
    if (2 * step.durationNs < 3 * m_usual.durationNs) return 0;
    if (hasUsualWork(step)) return step.durationNs - m_usual.durationNs;
    // An evaluation or a long prompt has more to do, and each further launch brings its share of idle time.
    const double launches =
        static_cast<double>(step.launches) / static_cast<double>(std::max<std::int64_t>(1, m_usual.launches));
    const double allowedNs = launches > 1.5 ? launches * static_cast<double>(m_usual.durationNs)
                                            : static_cast<double>(m_usual.durationNs - m_usual.busyNs);
    return step.durationNs - step.busyNs - std::llround(allowedNs);
}

StepJudge::Verdict StepJudge::add(const CutStep& step) {
    constexpr std::int64_t kStepsBetweenUpdates = 16;
    Verdict verdict;
    const std::int64_t excessNs = m_count >= kFewestToJudge ? excessOf(step) : 0;
    if (2 * excessNs < m_usual.durationNs || excessNs <= 0) {
        m_run.reset();
    } else {
        if (!m_run) {
            m_run = SlowSteps{.worst = step, .range = {step.startNs}, .usual = m_usual};
            m_runExcessNs = 0;
            m_hasToldOfRun = false;
        }
        if (step.durationNs >= m_run->worst.durationNs) {
            m_run->worst = step;
            m_run->isGpuSlower = hasUsualWork(step) && 2 * (step.busyNs - m_usual.busyNs) > excessNs;
        }
        m_run->range.endNs = step.endNs();
        ++m_run->count;
        m_runExcessNs += excessNs;
        if (m_runExcessNs >= std::max(kLeastExcessNs, m_usual.durationNs) && !std::exchange(m_hasToldOfRun, true))
            verdict.slow = m_run;
    }
    m_recent.push_back(step);
    if (m_recent.size() > kRecentSteps) m_recent.pop_front();
    ++m_count;
    if (m_count <= kStepsBetweenUpdates || m_count % kStepsBetweenUpdates == 0) updateUsual();
    if (m_count % static_cast<std::int64_t>(kRecentSteps) == 0) verdict.drifts = findDrifts(step);
    return verdict;
}

/// A host's speed wanders by a fifth, and an allocator's pool grows in a few jumps. Neither is a drift.
std::vector<Drift> StepJudge::findDrifts(const CutStep& step) {
    constexpr double kSlower = 1.3, kLarger = 1.1;
    constexpr int kFewestLooks = 3, kFewestRises = 5;
    std::vector<Drift> drifts;
    if (!m_first || m_usual.launches != m_first->launches) {
        m_first = m_usual;
        m_first->number = step.number;
        std::tie(m_toldNs, m_toldBytes, m_lastBytes) =
            std::tuple(m_usual.durationNs, step.memoryBytes, step.memoryBytes);
        m_first->memoryBytes = step.memoryBytes;
        m_slowLooks = m_rises = 0;
        return drifts;
    }
    const auto exceeds = [](std::int64_t now, double factor, std::int64_t before) {
        return static_cast<double>(now) > factor * static_cast<double>(before);
    };
    m_slowLooks = exceeds(m_usual.durationNs, kSlower, m_toldNs) ? m_slowLooks + 1 : 0;
    if (m_slowLooks >= kFewestLooks) {
        m_toldNs = m_usual.durationNs;
        drifts.push_back(
            {"time_drift", fmt::format("The usual step has grown from {} at step {} to {} at step {}.",
                                       formatTime(static_cast<double>(m_first->durationNs)), m_first->number,
                                       formatTime(static_cast<double>(m_toldNs)), step.number)});
    }
    if (step.memoryBytes != m_lastBytes) m_rises = step.memoryBytes > m_lastBytes ? m_rises + 1 : 0;
    m_lastBytes = step.memoryBytes;
    if (m_rises >= kFewestRises && exceeds(step.memoryBytes, kLarger, m_toldBytes)) {
        m_toldBytes = step.memoryBytes;
        drifts.push_back(
            {"memory_drift", fmt::format("GPU memory keeps growing, from {} at step {} to {} at step {}.",
                                         formatBytes(static_cast<double>(m_first->memoryBytes)), m_first->number,
                                         formatBytes(static_cast<double>(m_toldBytes)), step.number)});
    }
    return drifts;
}

} // namespace ks
