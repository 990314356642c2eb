#include "widgets/pages/trace/memory/memory_view.h"

#include "model/qt/strings.h"
#include "model/report/memory_report.h"
#include "widgets/charts/xy_plot.h"
#include "widgets/common/controls.h"
#include "widgets/common/theme.h"
#include "widgets/pages/trace/memory/moment_panel.h"

#include <QComboBox>
#include <QSlider>

namespace ks {
namespace {

XyPlot plotOf(const MemoryProfile& profile) {
    XyPlot::Line rest{.name = "Other owners", .colour = seriesColour(0), .isStepped = true, .isStacked = true};
    XyPlot::Line reserved{.name = "Reserved", .colour = colourOf(kSlowerRgb), .isStepped = true, .isDashed = true};
    for (const MemoryProfile::Point& point : profile.points) {
        rest.x << point.timeNs;
        rest.y << point.allocatedBytes;
        const bool repeats = !reserved.y.isEmpty() && reserved.y.back() == point.reservedBytes;
        if (!point.reservedBytes || (repeats && &point != &profile.points.back())) continue;
        reserved.x << point.timeNs;
        reserved.y << *point.reservedBytes;
    }

    XyPlot plot{.x = profile.hasTimes ? XyPlot::Axis{"Time", Format::Time}
                                      : XyPlot::Axis{"Allocations and frees", Format::Count},
                .y = {"Memory", Format::Bytes}};
    for (std::size_t owner = 0; owner < profile.bands.size(); ++owner) {
        const std::vector<double>& band = profile.bands[owner];
        plot.lines.push_back({.name = qs(printable(elided(profile.owners[owner].name, 44))),
                              .colour = colourOfOwner(profile, owner),
                              .x = rest.x,
                              .y = {band.begin(), band.end()},
                              .isStepped = true,
                              .isStacked = true});
        std::ranges::transform(rest.y, band, rest.y.begin(),
                               [](double all, double own) { return std::max(0.0, all - own); });
    }
    // What was there before the recording is a steady floor.
    for (std::size_t owner = 0; owner < profile.bands.size(); ++owner) {
        if (profile.owners[owner].blocks == 0) std::swap(plot.lines[0], plot.lines[owner]);
    }
    plot.lines.push_back(rest);
    if (!reserved.x.isEmpty()) plot.lines.push_back(reserved);
    plot.points.push_back(
        {{profile.peak.timeNs, profile.peak.allocatedBytes}, seriesColour(0), 7, describePeak(profile), "Peak"});
    return plot;
}

} // namespace

MemoryView::MemoryView()
    : m_device(makeComboBox("Memory of")), m_peak(named(makeLabel({}, TextRole::Title), "Memory peak")),
      m_chart(new XyView("Memory chart")), m_moment(named(new QSlider(Qt::Horizontal), "Moment")),
      m_totals(named(makeLabel({}, TextRole::Strong), "Memory at the moment")), m_panel(new MomentPanel) {
    const auto goToPeak = [this] { m_moment->setValue(static_cast<int>(m_shown->peakChange)); };
    QWidget* moment = widgetOf(columnOf({rowOf({{m_totals, 1},
                                                makeLabel("Click the chart, or slide:", TextRole::Label),
                                                {m_moment, 1},
                                                makeButton("Go to the peak", goToPeak)}),
                                         {m_panel, 1}}));
    setLayout(columnOf(
        {rowOf({m_peak, Stretch(), m_device}), {splitOf("Memory", Qt::Vertical, {{m_chart, 5}, {moment, 6}}), 1}}));
    m_moment->setToolTip("An arrow key moves by one allocation or free");
    m_panel->onEventRequested = [this](EventId event) { onEventRequested(event); };
    m_chart->onClicked = [goToPeak](std::size_t /*peak*/) { goToPeak(); };
    m_chart->onPlaceClicked = [this](double timeNs) {
        const auto& changes = m_shown->history->changes;
        const auto after =
            std::ranges::upper_bound(changes, timeNs, {}, [](const auto& one) { return one.after.timeNs; });
        m_moment->setValue(static_cast<int>(after - changes.begin()) - 1);
    };
    connect(m_device, &QComboBox::currentIndexChanged, this, &MemoryView::showDevice);
    connect(m_moment, &QSlider::valueChanged, this, &MemoryView::showMoment);
    setEnabled(false); // Until there is something to show.
}

void MemoryView::display(std::vector<MemoryProfile> profiles, std::shared_ptr<const void> source) {
    m_source = std::move(source);
    m_profiles = std::make_shared<const std::vector<MemoryProfile>>(std::move(profiles));
    for (const MemoryProfile& profile : *m_profiles) m_device->addItem(qs(profile.device));
    m_device->setVisible(m_profiles->size() > 1);
    setEnabled(true);
}

void MemoryView::showDevice() {
    constexpr int kPages = 50;
    m_shown = {m_profiles, &m_profiles->at(m_device->currentIndex())};
    m_peak->setText(qs(describePeak(*m_shown)));
    m_chart->display(plotOf(*m_shown));
    const QSignalBlocker quiet(m_moment);
    m_moment->setRange(0, static_cast<int>(m_shown->history->changes.size()) - 1);
    m_moment->setPageStep(m_moment->maximum() / kPages + 1);
    m_moment->setValue(static_cast<int>(m_shown->peakChange));
    showMoment();
}

void MemoryView::showMoment() {
    const std::size_t change = m_moment->value();
    const MemoryHistory::Point& totals = m_shown->history->changes[change].after;
    m_chart->setCursorAt(totals.timeNs);
    m_totals->setText(qs(describeMoment(totals, m_shown->hasTimes)));
    m_examining.start(
        [history = m_shown->history, change, source = m_source](const Progress& progress) {
            return std::make_shared<const MemoryMoment>(momentOf(*history, change, progress));
        },
        [this](const std::shared_ptr<const MemoryMoment>& moment) { m_panel->display(*m_shown, moment); });
}

} // namespace ks
