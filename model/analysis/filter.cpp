#include "model/analysis/filter.h"

#include "model/trace/short_name.h"

namespace ks {

TimeRange windowOf(const Interpretation& meaning, const Filter& filter) {
    const Trace& trace = meaning.trace();
    if (filter.range) return *filter.range;
    return filter.step ? meaning.steps()[*filter.step].range : trace.activity;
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

} // namespace ks
