#include "model/qt/trace_document.h"

namespace ks {
namespace {

std::shared_ptr<const TraceAnalysis> analyse(const Trace& trace, const Filter& filter, std::optional<double> peakGbps,
                                             const Progress& progress) {
    TraceAnalysis analysis{PeakRates::of(trace, peakGbps), summarize(trace, filter, progress)};
    analysis.kernels = rankKernels(trace, filter, analysis.peaks, progress);
    analysis.categories = totalsByCategory(analysis.kernels);
    return std::make_shared<const TraceAnalysis>(std::move(analysis));
}

} // namespace

LoadedTrace LoadedTrace::from(std::shared_ptr<const Trace> trace, const Progress& progress) {
    LoadedTrace loaded{.zoom = std::make_shared<const ZoomIndex>(*trace, progress),
                       .analysis = analyse(*trace, {}, std::nullopt, progress)};
    loaded.trace = std::move(trace);
    return loaded;
}

TraceDocument::TraceDocument(LoadedTrace loaded, QObject* parent) : QObject(parent), m_loaded(std::move(loaded)) {
    m_analysing.onFailure = [this](const QString& message) { emit failed(message); };
}

TraceDocument::~TraceDocument() { Job::discard(std::make_shared<const LoadedTrace>(std::move(m_loaded))); }

void TraceDocument::setFilter(const FilterChoice& filter) {
    if (filter == this->filter()) return;
    FilterChoice retyped = this->filter();
    const bool wasTyping = !retyped.text.isEmpty();
    retyped.text = filter.text;
    record({filter, focus()}, wasTyping && !filter.text.isEmpty() && retyped == filter); // One word is one step back.
}

void TraceDocument::setFocus(const Focus& focus) {
    if (focus != this->focus()) record({filter(), focus}, false);
}

void TraceDocument::replaceFocus(const Focus& focus) {
    m_history[m_position].focus = focus;
    emit focusChanged();
}

void TraceDocument::focusEvent(EventId event) {
    setFocus(event == kNoEvent ? Focus()
                               : Focus{trace().events.name[event], event, isGpuWork(trace().events.role[event])});
}

void TraceDocument::record(const State& state, bool replacesCurrent) {
    constexpr std::size_t kLongestHistory = 200;
    const State previous = m_history[m_position];
    m_history.resize(replacesCurrent ? m_position : m_position + 1);
    m_history.push_back(state);
    if (m_history.size() > kLongestHistory) m_history.erase(m_history.begin());
    m_position = m_history.size() - 1;
    announceChangeFrom(previous);
}

void TraceDocument::goBack() {
    if (canGoBack()) announceChangeFrom(State(m_history[m_position--]));
}

void TraceDocument::goForward() {
    if (canGoForward()) announceChangeFrom(State(m_history[m_position++]));
}

void TraceDocument::announceChangeFrom(const State& previous) {
    if (previous.filter != filter()) {
        refresh();
        emit filterChanged();
    }
    if (previous.focus != focus()) emit focusChanged();
    emit historyChanged();
}

void TraceDocument::setScale(BandwidthScale scale) {
    if (std::exchange(m_scale, scale) != scale) emit scaleChanged();
}

void TraceDocument::setUserPeakGbps(std::optional<double> gbps) {
    m_userPeakGbps = gbps;
    refresh();
}

void TraceDocument::refresh() {
    m_analysing.start([trace = m_loaded.trace, choice = filter(), peak = m_userPeakGbps](
                          const Progress& progress) { return analyse(*trace, choice.toFilter(), peak, progress); },
                      [this](std::shared_ptr<const TraceAnalysis> analysis) {
                          m_loaded.analysis = std::move(analysis);
                          emit analysisChanged();
                      });
}

} // namespace ks
