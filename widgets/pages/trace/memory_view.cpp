#include "widgets/pages/trace/memory_view.h"

#include "model/qt/strings.h"
#include "model/report/memory_report.h"
#include "widgets/charts/xy_plot.h"
#include "widgets/common/controls.h"
#include "widgets/common/fact_sheet.h"
#include "widgets/common/theme.h"
#include "widgets/tables/data_table.h"

#include <QComboBox>

namespace ks {
namespace {

XyPlot plotOf(const MemoryProfile& profile) {
    XyPlot::Line allocated{.name = "Allocated", .colour = seriesColour(1), .isStepped = true, .isFilled = true};
    XyPlot::Line reserved{.name = "Reserved", .colour = seriesColour(2), .isStepped = true, .isDashed = true};
    for (const MemoryProfile::Point& point : profile.points) {
        allocated.x << point.timeNs;
        allocated.y << point.allocatedBytes;
        const bool repeats = !reserved.y.isEmpty() && reserved.y.back() == point.reservedBytes;
        if (!point.reservedBytes || (repeats && &point != &profile.points.back())) continue;
        reserved.x << point.timeNs;
        reserved.y << *point.reservedBytes;
    }
    XyPlot plot{.x = profile.hasTimes ? XyPlot::Axis{"Time", Format::Time}
                                      : XyPlot::Axis{"Allocations and frees", Format::Count},
                .y = {"Memory", Format::Bytes},
                .lines = {allocated}};
    if (!reserved.x.isEmpty()) plot.lines.push_back(reserved);
    plot.points.push_back(
        {{profile.peak.timeNs, profile.peak.allocatedBytes}, seriesColour(1), 9, describePeak(profile), "Peak"});
    return plot;
}

} // namespace

MemoryView::MemoryView()
    : m_device(makeComboBox("Memory of")), m_peak(named(makeLabel({}, TextRole::Heading), "Memory peak")),
      m_chart(new XyView("Memory chart")), m_owners(new DataTable("Memory owners")),
      m_stack(named(new FactSheet, "Allocation stack")) {
    setLayout(columnOf(
        {rowOf({m_peak, Stretch(), m_device}),
         {splitOf("Memory", Qt::Vertical,
                  {{m_chart, 1}, {splitOf("Memory owners", Qt::Horizontal, {{m_owners, 3}, {m_stack, 2}}), 1}}),
          1}}));
    connect(m_device, &QComboBox::currentIndexChanged, this, &MemoryView::showDevice);
    connect(m_owners, &DataTable::rowSelected, this, [this](RowRef row) {
        const MemoryProfile::Owner& owner = m_shown->owners.at(row.index);
        m_stack->begin();
        m_stack->addHeading("Its stack, innermost first");
        m_stack->addText(owner.stack.empty() ? "None was recorded." : elided(owner.stack, 8000));
        if (owner.event != kNoEvent)
            m_stack->addTextAndLink("", "Show on the timeline",
                                    [this, event = owner.event] { onEventRequested(event); });
        m_stack->finish();
    });
}

void MemoryView::display(std::vector<MemoryProfile> profiles) {
    m_profiles = std::make_shared<const std::vector<MemoryProfile>>(std::move(profiles));
    for (const MemoryProfile& profile : *m_profiles) m_device->addItem(qs(profile.device));
    m_device->setVisible(m_profiles->size() > 1);
}

void MemoryView::showDevice() {
    m_shown = {m_profiles, &m_profiles->at(m_device->currentIndex())};
    m_peak->setText(qs(describePeak(*m_shown)));
    m_chart->display(plotOf(*m_shown));
    m_owners->setContent({.rows = {sharedMember(m_shown, &MemoryProfile::owners), memoryOwnerColumns()},
                          .style =
                              [shown = m_shown](RowRef row, const Heading& heading) {
                                  return heading.key == "percent"
                                             ? CellStyle{.barFraction = shown->owners[row.index].percent / 100}
                                             : CellStyle();
                              },
                          .toolTip =
                              [shown = m_shown](RowRef row, const Heading& heading) {
                                  return heading.key == "owner" ? elided(shown->owners[row.index].stack, 1500) : "";
                              }});
    m_owners->setCurrentIndex({});
    m_owners->setCurrentIndex(m_owners->model()->index(0, 0));
}

} // namespace ks
