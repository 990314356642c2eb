#include "widgets/pages/page.h"

#include "widgets/pages/query/query_page.h"
#include "widgets/pages/trace/code/code_page.h"
#include "widgets/pages/trace/kernels/kernels_page.h"
#include "widgets/pages/trace/memory/memory_page.h"
#include "widgets/pages/trace/operators_page.h"
#include "widgets/pages/trace/overview/overview_page.h"
#include "widgets/pages/trace/slices_page.h"
#include "widgets/pages/trace/steps_page.h"
#include "widgets/pages/trace/timeline/timeline_page.h"
#include "widgets/timeline/track_names.h"

namespace ks {
namespace {

template <class Made>
TracePage* makePage(TraceDocument& document) {
    return new Made(document);
}

bool hasGpuWork(const TraceDocument& document) { return !document.trace().gpuEvents.empty(); }
bool hasStepsToShow(const TraceDocument& document) {
    return hasGpuWork(document) && document.analysis()->summary.hasTimeline;
}
bool hasTimes(const TraceDocument& document) { return !document.trace().origin.hasNoTimes; }
bool hasAllocations(const TraceDocument& document) { return !document.trace().rows<Allocation>().empty(); }
bool hasLines(const TraceDocument& document) { return hasGpuWork(document) && Stacks::areIn(document.trace()); }
bool hasTables(const TraceDocument& /*document*/) { return true; }

bool hasLaunchers(const TraceDocument& document) {
    const Trace& trace = document.trace();
    return hasGpuWork(document) &&
           (trace.hasOperators || Stacks::areIn(trace) ||
            !document.meaning().assumptions().attachments.captures.empty() || trace.events.hasAny(Role::Annotation));
}

bool hasHostSlices(const TraceDocument& document) {
    const Trace& trace = document.trace();
    return hasTimes(document) && std::ranges::any_of(trace.tracks, [&](const Track& track) {
               return track.kind == TrackKind::Thread && !isBookkeeping(trace, track);
           });
}

constexpr PageInfo kPageList[] = {
    {"Start", "house", "Ctrl+1"},
    {"Overview", "speedometer2", "Ctrl+2", makePage<OverviewPage>, hasGpuWork},
    {"Kernels", "cpu", "Ctrl+3", makePage<KernelsPage>, hasGpuWork},
    {"Steps", "bar-chart", "Ctrl+4", makePage<StepsPage>, hasStepsToShow},
    {"Timeline", "bar-chart-steps", "Ctrl+5", makePage<TimelinePage>, hasTimes},
    {"Operators", "diagram-3", "Ctrl+6", makePage<OperatorsPage>, hasLaunchers},
    {"Slices", "list-nested", "Ctrl+7", makePage<SlicesPage>, hasHostSlices},
    {"Memory", "memory", "Ctrl+8", makePage<MemoryPage>, hasAllocations},
    {"Code", "code-slash", "Ctrl+G", makePage<CodePage>, hasLines},
    {"Ranks", "hdd-network", "Ctrl+9"},
    {"Watch", "activity", "Ctrl+T"},
    {"Benchmark", "stopwatch", "Ctrl+B"},
    {"Compare", "arrow-left-right", "Ctrl+0"},
    {"Query", "database", "Ctrl+L", makePage<QueryPage>, hasTables},
};
static_assert(std::size(kPageList) == static_cast<std::size_t>(Page::Query) + 1);

} // namespace

const PageInfo& infoOf(Page page) { return kPageList[static_cast<std::size_t>(page)]; }

QStringList pageTitles() {
    QStringList titles;
    for (const PageInfo& page : kPageList) titles << page.title;
    return titles;
}

} // namespace ks
