#include "model/report/replay_report.h"

#include "model/core/text/text.h"
#include "model/core/text/units.h"

#include <fmt/core.h>

namespace ks {
namespace {

/// As in the headline, the GPU is not named alone where the host takes half as long.
const char* describeLimit(const CriticalPath& path) {
    constexpr const char* kLimitWords[] = {"the GPU", "the host", "communication", "copying", "unknown"};
    if (path.limit() == Limit::Gpu && 2 * path.timeOf(PathKind::Host) >= path.timeOf(PathKind::Gpu))
        return "shared by the GPU and the host";
    return kLimitWords[static_cast<std::size_t>(path.limit())];
}

/// Whether interruptions set the mean step well apart from the typical one.
bool hasMeanApart(const Prediction& prediction) {
    constexpr double kNoticeableShare = 0.1;
    return prediction.meanPredictedNs &&
           std::abs(*prediction.meanMeasuredNs / *prediction.measuredNs - 1) >= kNoticeableShare;
}

const char* labelOf(PathKind kind) {
    constexpr const char* kLabels[] = {"GPU", "host", "communication", "copies", "latency"};
    return kLabels[static_cast<std::size_t>(kind)];
}

void addFit(Report& report, const Prediction& prediction) {
    report.addSentence(describeFit(prediction));
    report.addValue("phase", nameOf(prediction.phase));
    report.addValue("steps", prediction.steps);
    report.addValue("measured_us", prediction.measuredNs, Format::Time);
    report.addValue("replayed_us", prediction.replayedNs, Format::Time);
    report.addValue("misfit_percent", prediction.misfit ? Cell(100 * *prediction.misfit) : Cell());
    report.addValue("withheld", Cell::textOrUnknown(prediction.doubt));
    report.addSentence(prediction.caveat).named("caveat");
}

} // namespace

std::vector<Column<CriticalPath::Part>> pathColumns(double lengthNs) {
    using Row = CriticalPath::Part;
    return {
        {{"On the path", "name", Format::Text, "A kernel, or the range or operator that the host was in"}, &Row::name},
        {{"Kind"}, [](const Row& row) { return labelOf(row.kind); }},
        {{"", "kind"}, [](const Row& row) { return nameOf(row.kind); }},
        {{"Count", "count", Format::Count}, &Row::count},
        {{"Time", "time_us", Format::Time}, &Row::timeNs},
        {{"% of step", "percent", Format::Percent},
         [lengthNs](const Row& row) { return 100 * row.timeNs / lengthNs; },
         [lengthNs](const Row& row) { return CellStyle{.barFraction = row.timeNs / lengthNs}; }}};
}

std::string describePath(const CriticalPath& path) {
    std::vector<std::pair<double, PathKind>> kinds;
    kinds.reserve(std::size(kPathKinds));
    for (std::size_t i = 0; i < std::size(kPathKinds); ++i)
        kinds.emplace_back(path.timeOf(static_cast<PathKind>(i)), static_cast<PathKind>(i));
    std::ranges::sort(kinds, std::greater());
    std::vector<std::string> parts;
    for (const auto& [ns, kind] : kinds) {
        if (200 * ns > path.lengthNs)
            parts.push_back(fmt::format("{} {:.0f}%", labelOf(kind), 100 * ns / path.lengthNs));
    }
    return joined(parts, ", ");
}

std::string describePrediction(const Prediction& prediction) {
    if (!prediction.predictedNs) return prediction.doubt;
    const double beforeNs = *prediction.replayedNs, afterNs = *prediction.predictedNs;
    const std::string change =
        std::abs(afterNs - beforeNs) < 0.005 * beforeNs
            ? "as it does now"
            : fmt::format("not {}: {:.2f}× as fast", formatTime(beforeNs), beforeNs / std::max(1.0, afterNs));
    const std::string step = fmt::format("{} {}step", prediction.isUnprofiled ? "Without the profiler, the" : "The",
                                         hasMeanApart(prediction) ? "typical " : "");
    std::string typical = afterNs < 1 ? step + " would have nothing left to do."
                                      : fmt::format("{} would take {}, {}. The limit is then {}.", step,
                                                    formatTime(afterNs), change, describeLimit(prediction.path));
    if (!hasMeanApart(prediction)) return typical;
    return fmt::format("The mean step, interruptions included, would take {}; it was measured at {}. {}",
                       formatTime(*prediction.meanPredictedNs), formatTime(*prediction.meanMeasuredNs), typical);
}

std::string describeFit(const Prediction& prediction) {
    if (!prediction.misfit) return {};
    return fmt::format("Unchanged, the replay of {} is within {:.1f}% of the measured {}.",
                       counted(prediction.steps, "step"), 100 * std::abs(*prediction.misfit),
                       formatTime(*prediction.measuredNs));
}

Report pathReport(const Prediction& prediction) {
    constexpr std::size_t kPrintedParts = 25;
    const CriticalPath& path = prediction.path;
    Report report;
    report.addLead(path.parts.empty() ? prediction.doubt
                                      : fmt::format("The critical path of {} is {} long: {}.", path.step,
                                                    formatTime(path.lengthNs), describePath(path)));
    if (!path.parts.empty()) report.addSentence(prediction.doubt);
    report.addValue("step", Cell::textOrUnknown(path.step));
    report.addValue("length_us", path.parts.empty() ? Cell() : Cell(std::round(path.lengthNs)), Format::Time);
    // The running total is what is rounded, so that the parts add up to the nanosecond.
    std::vector<CriticalPath::Part> parts = path.parts;
    double totalNs = 0;
    for (CriticalPath::Part& part : parts) {
        const double fromNs = std::exchange(totalNs, &part == &parts.back() ? path.lengthNs : totalNs + part.timeNs);
        part.timeNs = std::round(totalNs) - std::round(fromNs);
    }
    report.addRows({std::move(parts), pathColumns(path.lengthNs)})
        .named("parts")
        .alsoCsv()
        .limit(kPrintedParts, kLongTable);
    addFit(report, prediction);
    return report;
}

Report predictionReport(const Prediction& prediction) {
    Report report;
    report.addLead(describePrediction(prediction)).named("headline");
    if (prediction.predictedNs >= 1)
        report.addSentence(fmt::format("Its critical path would be: {}.", describePath(prediction.path)));
    report.addValue("predicted_us", prediction.predictedNs, Format::Time);
    report.addValue("mean_measured_us", prediction.meanMeasuredNs, Format::Time);
    report.addValue("mean_predicted_us", prediction.meanPredictedNs, Format::Time);
    report.addValue("limit", prediction.predictedNs ? Cell(nameOf(prediction.path.limit())) : Cell());
    addFit(report, prediction);
    std::vector<std::string> warnings;
    warnings.reserve(prediction.unused.size());
    for (const std::string& change : prediction.unused)
        warnings.push_back(fmt::format("Nothing in these steps matches {}.", change));
    report.addSentences(std::move(warnings), "Warning: ").named("warnings");
    return report;
}

} // namespace ks
