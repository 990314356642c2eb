#include "model/analysis/filter.h"

#include "model/trace/short_name.h"

#include <algorithm>

namespace ks {

TimeRange windowOf(const Interpretation& meaning, const Filter& filter) {
    const Trace& trace = meaning.trace();
    if (filter.range) return *filter.range;
    if (filter.step) return meaning.steps()[*filter.step].range;
    TimeRange span{INT64_MAX, INT64_MIN};
    for (const Step& step : meaning.steps()) {
        if (step.phase == filter.phase) span = {std::min(span.beginNs, step.range.beginNs), step.period.endNs};
    }
    return span.beginNs <= span.endNs ? span : trace.activity;
}

NameMatcher::NameMatcher(const Trace& trace, Pattern pattern)
    : m_trace(trace), m_pattern(std::move(pattern)), m_verdicts(m_pattern.empty() ? 0 : trace.strings.size()) {}

bool NameMatcher::matches(EventId event) {
    if (m_pattern.empty()) return true;
    std::optional<bool>& verdict = m_verdicts[m_trace.events.name[event]];
    if (!verdict) {
        const std::string_view name = m_trace.nameOf(event);
        verdict =
            m_pattern.foundIn(name) || (isGpuWork(m_trace.events.role[event]) && m_pattern.foundIn(shortName(name)));
    }
    return *verdict;
}

Phase judgedPhase(const Interpretation& meaning, const Filter& filter) {
    if (filter.phase) return *filter.phase;
    if (filter.step) return meaning.steps()[*filter.step].phase;
    for (const Phase phase : meaning.loop().phases) {
        const auto isInView = [&](const Step& step) {
            return step.phase == phase &&
                   (!filter.range || filter.range->overlaps(step.period.beginNs, step.period.endNs));
        };
        if (std::ranges::any_of(meaning.steps(), isInView)) return phase;
    }
    return meaning.mainPhase();
}

StepCounter::StepCounter(const Interpretation& meaning, const Filter& filter)
    : m_meaning(meaning), m_phase(judgedPhase(meaning, filter)) {
    const bool isChosen = filter.step || filter.range;
    const auto isSteady = [&](const Step& step) { return step.phase == m_phase && step.mark != StepMark::WarmUp; };
    m_countsWarmUp = isChosen || std::ranges::none_of(meaning.steps(), isSteady);
    for (const Step& step : meaning.steps()) m_seen.push_back(isSteady(step) && !isChosen);
}

bool StepCounter::add(const GpuEvent& gpu) {
    if (!isInPhase(m_meaning, gpu, m_phase))
        return !m_meaning.trace().hasLaunches && m_meaning.loop().source == StepSource::Markers;
    const std::int32_t step = m_meaning.stepOf(gpu);
    if (!m_countsWarmUp && m_meaning.steps()[step].mark == StepMark::WarmUp) return false;
    m_seen[step] = true;
    return true;
}

double StepCounter::count() const {
    return static_cast<double>(std::max<std::ptrdiff_t>(1, std::ranges::count(m_seen, true)));
}

} // namespace ks
