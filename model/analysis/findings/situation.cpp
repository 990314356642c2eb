#include "model/analysis/findings/situation.h"

#include "model/analysis/steps/interruption_words.h"
#include "model/core/text/text.h"

#include <algorithm>

namespace ks {
namespace {

class CallCounter {
public:
    CallCounter(const Interpretation& meaning, const StepBreakdown& steps) : m_meaning(meaning), m_steps(steps) {}

    CallPattern count() && {
        for (const HostCall& call : m_dependencies.calls) {
            if (call.workCount > 0) addLaunch(call);
            if (m_step == kOutsideSteps) continue;
            const bool blocks = call.blocks == HostCall::Blocks::InWait || call.blocks == HostCall::Blocks::InCopy;
            if (blocks && m_trace.events.kind[call.event] != Kind::Frees)
                addWait(m_trace.events.range(call.event), call.event);
            if (const Spin* spin = m_dependencies.spinAfter(call)) addWait(spin->range, spin->poll);
        }
        endStep();
        const double steps = std::max(1.0, m_stepCount);
        for (double* total : {&m_pattern.launches, &m_pattern.replayed, &m_pattern.innerWaits, &m_pattern.innerWaitNs,
                              &m_pattern.longestRun, &m_pattern.blockingCopies, &m_pattern.blockedInCopiesNs,
                              &m_pattern.blockingUploads})
            *total /= steps;
        return m_pattern;
    }

private:
    /// The waits since the last kernel's launch.
    struct Pending {
        bool waits = false;
        double ns = 0;
        EventId call = kNoEvent, smallCopy = kNoEvent;
    };

    void endStep() {
        m_pattern.longestRun += std::max(std::exchange(m_longestRun, 0), std::exchange(m_run, 0));
        m_pending = {};
        m_hasKernel = false;
    }

    void addLaunch(const HostCall& call) {
        constexpr std::int64_t kSmallCopyNs = 20'000;
        const GpuEvent& gpu = m_trace.gpuEvents[m_dependencies.work[call.firstWork]];
        const bool counts = isInPhase(m_meaning, gpu, m_steps.phase) && m_steps.isTypical[m_meaning.stepOf(gpu)];
        const std::int32_t step = counts ? m_meaning.stepOf(gpu) : kOutsideSteps;
        m_upload = kNoEvent;
        if (step != m_step) endStep();
        m_step = step;
        if (!counts) return;
        if (step > m_lastStep) ++m_stepCount;
        m_lastStep = std::max(m_lastStep, step);
        m_pattern.launches += call.workCount;
        if (m_trace.events.kind[call.event] == Kind::LaunchesGraph) m_pattern.replayed += call.workCount;
        if (call.workCount > 1 || m_trace.events.role[gpu.event] == Role::Kernel) {
            if (m_pending.waits && m_hasKernel) addInnerWait();
            m_pending = {};
            m_hasKernel = true;
        } else if (m_trace.events.role[gpu.event] == Role::Memcpy &&
                   m_trace.events.durationNs[gpu.event] < kSmallCopyNs &&
                   (gpu.route != CopyRoute::WithinDevice || call.blocks == HostCall::Blocks::InCopy)) {
            m_pending.smallCopy = call.event;
            if (gpu.route == CopyRoute::ToDevice) m_upload = call.event;
            if (m_trace.events.kind[call.event] == Kind::CopiesAndWaits) noteWaitForUpload();
        }
        m_run += call.workCount;
    }

    void noteWaitForUpload() {
        if (m_upload == kNoEvent) return;
        ++m_pattern.blockingUploads;
        m_pattern.lastUpload = std::exchange(m_upload, kNoEvent);
    }

    /// What it waited for before the step's period began is another step's time.
    void addWait(TimeRange range, EventId call) {
        const std::int64_t beginNs = std::max(range.beginNs, m_meaning.steps()[m_step].period.beginNs);
        noteWaitForUpload();
        m_pending.waits = true;
        m_pending.ns += static_cast<double>(std::max<std::int64_t>(0, range.endNs - beginNs));
        if (m_pending.call == kNoEvent) m_pending.call = call;
    }

    void addInnerWait() {
        m_longestRun = std::max(m_longestRun, std::exchange(m_run, 0));
        ++m_pattern.innerWaits;
        m_pattern.innerWaitNs += m_pending.ns;
        if (m_pending.ns >= m_longestWaitNs) {
            m_longestWaitNs = m_pending.ns;
            m_pattern.longestInnerWait = m_pending.call;
        }
        if (m_pending.smallCopy == kNoEvent) return;
        ++m_pattern.blockingCopies;
        m_pattern.blockedInCopiesNs += m_pending.ns;
        if (m_pending.ns >= m_longestCopyNs) {
            m_longestCopyNs = m_pending.ns;
            m_pattern.longestCopy = m_pending.smallCopy;
        }
    }

    const Interpretation& m_meaning;
    const Trace& m_trace = m_meaning.trace();
    const Dependencies& m_dependencies = m_meaning.dependencies();
    const StepBreakdown& m_steps;
    CallPattern m_pattern;
    std::int32_t m_step = kOutsideSteps, m_lastStep = kOutsideSteps;
    double m_stepCount = 0, m_run = 0, m_longestRun = 0, m_longestWaitNs = 0, m_longestCopyNs = 0;
    bool m_hasKernel = false;
    Pending m_pending;
    EventId m_upload = kNoEvent; ///< The last launch, if that is a small upload.
};

} // namespace

const std::string& Remedy::in(const Interpretation& meaning) const {
    const auto ownOrOther = [&](const std::string* own) -> const std::string& { return own->empty() ? other : *own; };
    switch (meaning.framework()) {
    case Framework::PyTorch: return ownOrOther(&pytorch);
    case Framework::Jax: return ownOrOther(&jax);
    case Framework::CuPy: return ownOrOther(&cupy);
    case Framework::Cuda: return ownOrOther(&cuda);
    default: return other;
    }
}

Situation::Situation(const Interpretation& interpretation, const StepBreakdown& breakdown)
    : meaning(interpretation), steps(breakdown), calls(CallCounter(meaning, steps).count()),
      host(findHostCauses(meaning, steps)) {}

bool Situation::blames(const IdleOwner& owner) const {
    const double leastShare = owner.kind == Kind::LoadsData ? kLeastShare : kHostBoundShare;
    return !host.areSampled() && owner.isRange && owner.cause == IdleCause::HostLate &&
           idleNs(owner) >= leastShare * stepNs();
}

double Situation::unnamedWorkNs() const {
    if (host.areSampled()) return 0;
    double totalNs = 0;
    for (const IdleOwner& owner : steps.owners) totalNs += owner.isOwnWork && !blames(owner) ? idleNs(owner) : 0;
    return totalNs >= kHostBoundShare * stepNs() ? totalNs : 0;
}

std::string Situation::share(double ns) const {
    return fmt::format("{:.0f}%", std::min(100.0, 100 * ns / std::max(1.0, stepNs())));
}

const char* Situation::unit() const {
    constexpr const char* kUnits[] = {"each step", "each prefill", "each decode step", "the other work"};
    if (!meaning.hasSteps()) return "the trace";
    const bool isInterrupted = steps.judged.wallNs > (1 + kLeastShare) * steps.typical.wallNs;
    return isInterrupted && steps.phase == Phase::Step ? "the loop" : kUnits[static_cast<std::size_t>(steps.phase)];
}

std::string Situation::describeLines(const TimeByLine& time) const {
    constexpr std::size_t kMostNamed = 3;
    constexpr double kNearlyAll = 0.9, kLeastShareOfLine = 0.05;
    std::vector<std::string> parts;
    for (const TimeByLine::Part& part : time.largest()) {
        const double share = part.ns / time.ns;
        if (parts.size() == kMostNamed || share < kLeastShareOfLine) break;
        if (share >= kNearlyAll) return {};
        parts.push_back(fmt::format("`{}` ({:.0f}%)", host.stacks->usersLineOf(part.frame).place(), 100 * share));
    }
    return parts.empty() ? "" : " Most is at " + joined(parts, ", ") + '.';
}

std::optional<ProgramLine> Situation::lineOfWaits(EventId wait) const {
    const std::vector<TimeByLine::Part> lines = host.afterWaits.largest();
    if (!lines.empty()) return host.stacks->usersLineOf(lines.front().frame);
    return usersLineOf(meaning, wait);
}

std::string Situation::placeOfWaits(EventId wait) const {
    const std::optional<ProgramLine> line = lineOfWaits(wait);
    return line ? fmt::format(" at `{}`", line->place()) : sourceLineOf(meaning, wait);
}

std::string Situation::named(const std::string& name) const {
    if (const std::string hash = compiledGraphId(name); !hash.empty()) return "the compiled graph " + hash;
    if (!name.starts_with('(')) return '`' + elided(name, 70) + '`';
    return meaning.trace().hasOperators ? "Python between operators" : "the program's own code";
}

} // namespace ks
