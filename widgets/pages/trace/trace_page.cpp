#include "widgets/pages/trace/trace_page.h"

#include "model/qt/strings.h"
#include "widgets/common/controls.h"
#include "widgets/common/messages.h"

namespace ks {

TracePage::TracePage(TraceDocument& document) : m_document(document), m_empty(new EmptyState) { addWidget(m_empty); }

void TracePage::setContent(QLayout* layout) { setCurrentIndex(addWidget(widgetOf(layout))); }

EmptyState& TracePage::showEmptyState() {
    setCurrentWidget(m_empty);
    return *m_empty;
}

void TracePage::showNoMatch() {
    showEmptyState().setReason("funnel", "Nothing matches the filter",
                               "No event is in this step or range with this name and category.");
    m_empty->setAction("Clear the filter", [this] { m_document.setFilter({}); });
}

void TracePage::showContentIfGpuWork() {
    if (m_document.analysis()->summary.gpu.count > 0) return showContent();
    if (!m_document.trace().gpuEvents.empty()) return showNoMatch();
    showEmptyState().setReason(
        "info-circle", "This trace has no GPU work",
        qs(describeSource(m_document.trace())) + ", over " + timeText(m_document.trace().activity.lengthNs()) +
            ". The Timeline and Slices pages show what the host did. To record kernels in PyTorch, "
            "give the profiler ProfilerActivity.CUDA.");
    m_empty->setAction("Show the host's slices", [this] { emit pageRequested(Page::Slices); });
}

} // namespace ks
