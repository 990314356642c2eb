#include "widgets/timeline/slice_menu.h"

#include "widgets/timeline/timeline_view.h"

#include <QMenu>

namespace ks {

void addSliceActions(QMenu& menu, TimelineView& view, TraceDocument& document, EventId event) {
    const Trace& trace = document.trace();
    const std::string name(trace.nameOf(event));
    const auto addJump = [&](const QString& title, EventId target) {
        if (target == kNoEvent) return;
        menu.addAction(title, &view, [&view, &document, target] {
            document.focusEvent(target);
            view.reveal(target);
        });
    };
    menu.addAction("Zoom to it", &view, &TimelineView::fitSelection);
    menu.addAction("Find all like it", &view, [&view, event] { emit view.likesRequested(event); });
    if (const GpuEvent* gpu = trace.gpuEventOf(event)) {
        addJump("Go to its launch", gpu->launch);
        menu.addAction("What if it were twice as fast", &view, [&document, kernel = Pattern::exactly(name)] {
            document.setTrial(kernel, {.speedups = {{false, kernel, 2}}});
        });
        menu.addAction("Begin each step with it", &view, [&document, name] {
            document.setStepRule({.mode = StepRule::Mode::Kernel, .expression = Pattern::exactly(name)});
        });
        return;
    }
    const std::vector<Flow> arrows = document.zoom().arrowsThrough(event, 8);
    const auto launched =
        std::ranges::find_if(arrows, [&](const Flow& arrow) { return isGpuWork(trace.events.role[arrow.to]); });
    addJump("Go to its kernel", launched != arrows.end() ? launched->to : kNoEvent);
    const Role role = trace.events.role[event];
    if (role == Role::Overhead || role > Role::Launch ||
        trace.tracks[trace.events.track[event]].kind == TrackKind::StreamMarkers)
        return;
    menu.addAction("Make it the step", &view,
                   [&document, name] { document.setStepRule(StepRule::parse(Pattern::withAnyNumbers(name))); });
    menu.addAction("What if it were gone", &view, [&document, name] {
        document.setTrial("range " + name, {.removedRanges = {Pattern::exactly(name)}});
    });
}

} // namespace ks
