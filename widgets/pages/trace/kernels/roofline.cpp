#include "widgets/pages/trace/kernels/roofline.h"

#include "model/qt/strings.h"
#include "widgets/common/theme.h"

#include <cmath>

namespace ks {
namespace {

constexpr std::size_t kMostPoints = 200;
/// A kernel that moves a few bytes would stretch the axis over many empty decades.
constexpr double kLeastPercentOfTime = 0.1;
/// The roofs reach this far to the left at the least, which shows the slope below every ridge.
constexpr double kLeastIntensity = 16;

void addRoofs(XyPlot& plot, const DevicePeaks& peaks, double leastIntensity, double mostIntensity) {
    const double slope = *peaks.gbps / 1e3, left = leastIntensity / 2;
    bool hasRoof = false;
    for (const auto& [precision, name] :
         {std::pair{Precision::Half, "16-bit"}, {Precision::Tf32, "tf32"}, {Precision::Fp32, "fp32"}}) {
        const std::optional<double> tflops = peaks.tflops[static_cast<std::size_t>(precision)];
        if (!tflops) continue;
        const double ridge = std::max(*tflops / slope, left), right = 2 * std::max(mostIntensity, ridge);
        plot.lines.push_back(
            {.name = qs(fmt::format("{} roof, {} TFLOP/s", name, formatNumber(*tflops))),
             .colour = hasRoof ? seriesColour(precision == Precision::Tf32 ? 5 : 0) : Theme::current().text,
             .x = {left, ridge, right},
             .y = {left * slope, *tflops, *tflops},
             .isDashed = hasRoof});
        hasRoof = true;
    }
    if (!hasRoof)
        plot.lines.push_back({"Memory roof",
                              Theme::current().text,
                              {left, 2 * mostIntensity},
                              {left * slope, 2 * mostIntensity * slope}});
}

} // namespace

Roofline::Roofline(TraceDocument& document) : XyView("Roofline"), m_document(document) {
    onClicked = [this](std::size_t point) { m_document.setFocus({.name = m_plotted.at(point), .isKernel = true}); };
    connect(&document, &TraceDocument::analysisChanged, this, [this] { refresh(false); });
    connect(&document, &TraceDocument::focusChanged, this, [this] { refresh(true); });
}

bool Roofline::canPlot(const KernelRow& kernel) {
    return kernel.gbps > 0 && kernel.tflops > 0 && kernel.source != WorkSource::LowerBound &&
           kernel.source != WorkSource::Copy;
}

void Roofline::showEvent(QShowEvent* /*event*/) { refresh(false); }

void Roofline::refresh(bool keepsView) {
    if (!isVisible()) return;
    const TraceAnalysis& analysis = *m_document.analysis();
    XyPlot plot{.x = {"FLOPs for each byte", Format::Number, true}, .y = {"TFLOP/s", Format::Number, true}};
    m_plotted.clear();
    double leastIntensity = kLeastIntensity, mostIntensity = 1;
    for (const KernelRow& kernel : analysis.kernels) {
        if (!canPlot(kernel) || ((m_plotted.size() >= kMostPoints || kernel.percent < kLeastPercentOfTime) &&
                                 kernel.nameId != m_document.focus().name))
            continue;
        const double intensity = *kernel.tflops * 1e3 / *kernel.gbps;
        leastIntensity = std::min(leastIntensity, intensity);
        mostIntensity = std::max(mostIntensity, intensity);
        m_plotted.push_back(kernel.nameId);
        plot.points.push_back(
            {{intensity, intensity * *kernel.gbps / 1e3},
             colourOf(kernel.category.rgb),
             7 + 3 * std::sqrt(kernel.percent),
             fmt::format("{}\n{} of GPU time, {} of its peak", kernel.shortName, formatPercent(kernel.percent),
                         Cell(kernel.percentOfPeak).shown(Format::Percent)),
             kernel.nameId == m_document.focus().name ? qs(printable(elided(kernel.shortName, 36))) : QString()});
    }
    const std::size_t device = m_document.filter().device.value_or(0);
    if (device < analysis.meaning.basis().peaks.size() && analysis.meaning.basis().peaks[device].gbps)
        addRoofs(plot, analysis.meaning.basis().peaks[device], leastIntensity, mostIntensity);
    if (plot.points.empty())
        plot = {.message = "No kernel has both its bytes and its FLOPs known. Record with shapes for those."};
    if (const std::size_t leftOut = analysis.kernels.size() - m_plotted.size(); leftOut > 0 && !m_plotted.empty())
        plot.note = qs(fmt::format("{} of {} left out: their FLOPs are unknown, or they take under {}% of the time.",
                                   leftOut, counted(analysis.kernels.size(), "kernel"), kLeastPercentOfTime));
    display(std::move(plot), keepsView);
}

} // namespace ks
