#include "model/qt/trace_document.h"

#include "model/documents/attachment_loader.h"

#include <algorithm>
#include <utility>

namespace ks {

LoadedTrace LoadedTrace::from(std::shared_ptr<const Trace> trace, const Progress& progress) {
    auto zoom = std::make_shared<const ZoomIndex>(*trace, progress);
    return {std::move(zoom), std::make_shared<const TraceAnalysis>(
                                 analyse(Interpretation(std::move(trace), {}, progress), {}, progress))};
}

TraceDocument::TraceDocument(LoadedTrace loaded, QObject* parent) : QObject(parent), m_loaded(std::move(loaded)) {
    for (Job* job : {&m_analysing, &m_reading})
        job->onFailure = [this](const QString& message) { emit failed(message); };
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

void TraceDocument::setUserPeaks(const UserPeaks& peaks) {
    m_assumptions.peaks = peaks;
    refresh();
}

void TraceDocument::setUnprofiledNs(std::optional<double> ns) {
    m_assumptions.unprofiledNs = ns;
    refresh();
}

void TraceDocument::setOpenElsewhere(const Attachments& open) {
    if (std::exchange(m_openElsewhere, open) != open) link();
}

void TraceDocument::attachFiles(const QStringList& paths) {
    m_reading.start(
        [attached = m_attached, paths](const Progress&) {
            Attachments more = attached;
            for (const QString& path : paths) attachFile(path.toStdString(), more);
            return more;
        },
        [this, paths](Attachments more) {
            m_attachedFiles += paths;
            m_attached = std::move(more);
            link();
        });
}

void TraceDocument::link() {
    Attachments all = m_attached;
    std::ranges::copy(m_openElsewhere.workloads, std::back_inserter(all.workloads));
    std::ranges::copy(m_openElsewhere.runs, std::back_inserter(all.runs));
    m_assumptions.attachments = std::move(all);
    refresh();
}

void TraceDocument::requestBenchmark(const AttachedKernel& kernel, bool tunes) {
    emit benchmarkRequested(QString::fromStdString(kernel.workload->files.origin),
                            QString::fromStdString(kernel.spec->id), tunes);
}

void TraceDocument::refresh() {
    m_analysing.start(
        [last = meaning(), choice = filter(), assumed = m_assumptions](const Progress& progress) {
            return std::make_shared<const TraceAnalysis>(
                analyse(last.with(assumed, progress), choice.toFilter(), progress));
        },
        [this](std::shared_ptr<const TraceAnalysis> analysis) {
            m_loaded.analysis = std::move(analysis);
            emit analysisChanged();
        });
}

} // namespace ks
