#include "widgets/pages/trace/memory/memory_page.h"

#include "widgets/common/controls.h"
#include "widgets/common/messages.h"
#include "widgets/pages/trace/memory/memory_view.h"

namespace ks {

MemoryPage::MemoryPage(TraceDocument& document) : TracePage(document) {
    auto* view = new MemoryView;
    view->onEventRequested = [this](EventId event) { emit eventRequested(event); };
    setContent(rowOf({view}));
    showEmptyState().setReason("hourglass-split", "Reading the memory events…", {});
    m_reading.start(
        [trace = document.sharedTrace()](const Progress& progress) {
            return memoryOfTrace(*trace, progress, MemoryView::kBands);
        },
        [this, view](std::vector<MemoryProfile> profiles) {
            if (profiles.empty()) {
                return showEmptyState().setReason(
                    "info-circle", "This trace has no memory events",
                    "Give PyTorch's profiler profile_memory=True. Or open a memory snapshot (.pickle), which "
                    "`kernelscope export --memory-snapshot` and torch.cuda.memory._dump_snapshot() write.");
            }
            view->display(std::move(profiles), this->document().sharedTrace());
            showContent();
        });
}

} // namespace ks
