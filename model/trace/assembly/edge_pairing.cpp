// Joins begin and end events into slices.
#include "model/core/block_sort.h"
#include "model/core/limits.h"
#include "model/trace/assembly/assembly.h"

namespace ks {
namespace {

using Edge = RawTrace::Edge;

class Pairer {
public:
    explicit Pairer(Assembly& assembly) : m_assembly(assembly), m_events(assembly.trace.events) {}

    /// `edges` are those of one thread or async operation, by time and then in file order.
    void pairSequence(std::span<const Edge> edges) {
        // Where the file is in time order, its order settles what happens at one instant.
        const bool fileOrder = std::ranges::is_sorted(edges, {}, &Edge::event);
        while (!edges.empty()) {
            std::size_t count = 1;
            while (!fileOrder && count < edges.size() && timeOf(edges[count]) == timeOf(edges[0])) ++count;
            pairSimultaneous(edges.first(count));
            edges = edges.subspan(count);
        }
        unclosed.insert(unclosed.end(), m_open.begin(), m_open.end());
        m_open.clear();
    }

    std::vector<EventId> unopened, unclosed, tooLong;

private:
    std::int64_t timeOf(const Edge& edge) const { return m_events.startNs[edge.event]; }

    /// Ends close what is open, then begins open, and the ends left over make slices of no length.
    void pairSimultaneous(std::span<const Edge> edges) {
        m_waiting.clear();
        for (const Edge& edge : edges) {
            if (!edge.begins) m_waiting.push_back(edge.event);
        }
        constexpr std::ptrdiff_t kSearched = 64;
        while (!m_open.empty() && !m_waiting.empty()) {
            const auto last = m_waiting.rbegin() + std::min(std::ssize(m_waiting), kSearched);
            const auto end = std::find_if(m_waiting.rbegin(), last, [&](EventId id) {
                return m_events.name[id] == kEmptyString || namesake(id) != m_open.rend();
            });
            if (end == last) break;
            close(*end);
            m_waiting.erase(std::next(end).base());
        }
        for (const Edge& edge : edges) {
            if (edge.begins) m_open.push_back(edge.event);
        }
        for (const EventId end : m_waiting) {
            if (m_open.empty())
                unopened.push_back(end);
            else
                close(end);
        }
    }

    /// Slices that began together may have been opened in any order; the end's name tells them apart.
    std::vector<EventId>::reverse_iterator namesake(EventId end) {
        for (auto open = m_open.rbegin(); open != m_open.rend() && open - m_open.rbegin() < 64; ++open) {
            if (m_events.startNs[*open] != m_events.startNs[m_open.back()]) break;
            if (m_events.name[*open] == m_events.name[end]) return open;
        }
        return m_open.rend();
    }

    void close(EventId end) {
        auto open = namesake(end);
        if (open == m_open.rend()) open = m_open.rbegin();
        const EventId begin = *open;
        m_open.erase(std::next(open).base());
        const std::int64_t durationNs = m_events.startNs[end] - m_events.startNs[begin];
        if (durationNs > limits::kDurationNs) {
            tooLong.push_back(begin);
            m_events.role[begin] = Role::Hidden;
            return;
        }
        m_events.durationNs[begin] = durationNs;
        m_assembly.trace.pairedEnds.emplace_back(begin, end);
    }

    Assembly& m_assembly;
    EventColumns& m_events;
    std::vector<EventId> m_open;
    std::vector<EventId> m_waiting;
};

} // namespace

void pairEdges(Assembly& assembly) {
    Flat<Edge> edges = std::move(assembly.raw.edges);
    if (edges.empty()) return;
    EventColumns& events = assembly.trace.events;
    for (Edge& edge : edges) {
        if (edge.key == 0) edge.key = events.track[edge.event];
    }
    const auto order = [&](const Edge& edge) { return std::pair(edge.key, events.startNs[edge.event]); };
    blockSort(edges, [&](const Edge& a, const Edge& b) { return order(a) < order(b); }, assembly.progress);

    Pairer pairer(assembly);
    for (auto first = edges.begin(); first != edges.end();) {
        assembly.progress.checkCancel();
        const auto last = std::find_if(first, edges.end(), [&](const Edge& edge) { return edge.key != first->key; });
        pairer.pairSequence({first, last});
        first = last;
    }
    blockSort(assembly.trace.pairedEnds, std::less<>(), assembly.progress);

    std::int64_t lastNs = INT64_MIN;
    for (EventId id = 0; id < events.size(); ++id) lastNs = std::max(lastNs, events.endNs(id));
    for (const EventId id : pairer.unclosed) {
        const std::int64_t durationNs = lastNs - events.startNs[id];
        if (isGpuWork(events.role[id]) || durationNs > limits::kDurationNs)
            events.role[id] = Role::Hidden;
        else
            events.durationNs[id] = durationNs;
    }
    assembly.note("unmatched_end", "An end event with no begin was dropped", pairer.unopened);
    assembly.note("unmatched_begin",
                  "A begin event with no end runs to the end of the trace, or is dropped if it is GPU work",
                  pairer.unclosed);
    assembly.note("bad_duration", "A begin and end over 30 days apart were dropped", pairer.tooLong);
}

} // namespace ks
