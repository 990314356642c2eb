#include "model/report/step_parts.h"

#include "model/core/text.h"

namespace ks {

std::vector<StepPart> stepParts(const Interpretation& meaning, const TimeSplit& mean) {
    constexpr std::uint32_t kIdleRgb[kIdleCauses] = {0xe9c46a, 0xd98a4e, 0x9c8f7a, 0xb8bcc4, 0x777d88};
    const auto rgbOf = [&](const char* category) { return meaning.categories()[meaning.categoryNamed(category)].rgb; };
    std::vector<StepPart> parts{{"Compute", 0x2f8f83, &TimeSplit::computeNs},
                                {"Exposed communication", rgbOf("communication"), &TimeSplit::communicationNs},
                                {"Copies", rgbOf("memcpy"), &TimeSplit::copyNs}};
    for (std::size_t cause = 0; cause < kIdleCauses; ++cause)
        parts.push_back({"Idle: " + lowercase(kIdleCauseLabels[cause]), kIdleRgb[cause],
                         [cause](const TimeSplit& split) { return split.idleNs[cause]; }});
    std::erase_if(parts, [&](const StepPart& part) { return part.ns(mean) == 0; });
    return parts;
}

} // namespace ks
