#include "model/qt/stored_choices.h"

#include "model/core/error.h"
#include "model/qt/strings.h"

#include <QJsonArray>

namespace ks {

QJsonObject storedChoices(const TraceDocument& document) {
    if (document.choicesToRestore()) return *document.choicesToRestore();
    const FilterChoice& filter = document.filter();
    const Interpretation& meaning = document.meaning();
    const Assumptions& assumed = document.assumptions();
    QJsonObject stored;
    if (!filter.text.isEmpty()) stored["text"] = filter.text;
    if (filter.step) stored["step"] = qs(meaning.steps()[*filter.step].name);
    if (filter.phase) stored["phase"] = nameOf(*filter.phase);
    if (filter.device) stored["device"] = static_cast<int>(*filter.device);
    if (filter.category) stored["category"] = qs(meaning.categories()[*filter.category].name);
    if (filter.selection) stored["finding"] = qs(filter.selection->label);
    if (const qint64 originNs = meaning.trace().extent.beginNs; filter.range)
        stored["rangeNs"] = QJsonArray{filter.range->beginNs - originNs, filter.range->endNs - originNs};
    if (assumed.steps.mode != StepRule::Mode::Auto) stored["steps"] = qs(assumed.steps.text());
    if (assumed.unprofiledNs) stored["unprofiledNs"] = *assumed.unprofiledNs;
    if (assumed.peaks.gbps) stored["peakGbps"] = *assumed.peaks.gbps;
    if (assumed.peaks.tflops) stored["peakTflops"] = *assumed.peaks.tflops;
    if (!document.attachedFiles().isEmpty())
        stored["attachments"] = QJsonArray::fromStringList(document.attachedFiles());
    return stored;
}

void recallAssumptions(const QJsonObject& choices, Assumptions& assumptions) {
    const auto positive = [&](const char* key) {
        return choices[key].toDouble() > 0 ? std::optional(choices[key].toDouble()) : std::nullopt;
    };
    assumptions.unprofiledNs = positive("unprofiledNs");
    assumptions.peaks = {positive("peakGbps"), positive("peakTflops")};
    try {
        assumptions.steps = StepRule::parse(choices["steps"].toString().toStdString());
    } catch (const Error&) {
        assumptions.steps = {}; // The settings file was edited by hand.
    }
}

QStringList recallAttachments(const QJsonObject& choices) { return choices["attachments"].toVariant().toStringList(); }

FilterChoice recallFilter(const QJsonObject& choices, const TraceAnalysis& analysis) {
    const Interpretation& meaning = analysis.meaning;
    const auto indexOf = [&](const char* key, const auto& all, auto nameOfOne) -> std::optional<std::size_t> {
        const auto found = std::ranges::find(all, choices[key].toString().toStdString(), nameOfOne);
        return choices.contains(key) && found != all.end() ? std::optional<std::size_t>(found - all.begin())
                                                           : std::nullopt;
    };
    FilterChoice filter{.step = indexOf("step", meaning.steps(), &Step::name),
                        .category = indexOf("category", meaning.categories(), &Category::name),
                        .text = choices["text"].toString()};
    if (const auto phase = indexOf("phase", meaning.loop().phases, [](Phase one) { return nameOf(one); }))
        filter.phase = meaning.loop().phases[*phase];
    if (const int device = choices["device"].toInt(-1); device >= 0 && device < std::ssize(meaning.trace().devices))
        filter.device = device;
    const std::vector<Finding>& findings = analysis.diagnosis.findings;
    if (const auto finding =
            indexOf("finding", findings, [](const Finding& one) { return one.kernels ? one.kernels->label : ""; }))
        filter.selection = findings[*finding].kernels;

    const TimeRange extent = meaning.trace().extent;
    const auto endAt = [&](int index) {
        return extent.beginNs + std::clamp<qint64>(choices["rangeNs"][index].toInteger(), 0, extent.lengthNs());
    };
    if (endAt(1) > endAt(0)) filter.range = {endAt(0), endAt(1)};
    return filter;
}

} // namespace ks
