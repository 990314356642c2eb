#include "widgets/pages/watch/step_line.h"

#include <algorithm>
#include <utility>

namespace ks {

XyPlot::Line lineOfSteps(const QString& name, const QColor& colour, const std::vector<WatchedStep>& steps,
                         std::int64_t WatchedStep::* member) {
    constexpr std::size_t kMostPoints = 4000;
    constexpr std::int64_t kShortestGapNs = 1'000'000;
    const std::size_t groupSize = steps.size() / kMostPoints + 1;
    XyPlot::Line line{.name = name, .colour = colour, .isStepped = true};
    std::size_t seen = 0;
    const WatchedStep* last = nullptr;
    for (const WatchedStep& step : steps) {
        if (step.process != steps.front().process) continue;
        const auto x = static_cast<double>(step.startNs), y = static_cast<double>(step.*member);
        const WatchedStep* before = std::exchange(last, &step);
        const std::int64_t groupNs = static_cast<std::int64_t>(groupSize - 1) * step.durationNs;
        if (before != nullptr && step.startNs > before->endNs() + std::max(kShortestGapNs, groupNs)) {
            line.x << static_cast<double>(before->endNs()) << static_cast<double>(before->endNs() + 1);
            line.y << line.y.back() << qQNaN();
            seen = 0;
        }
        if (seen++ % groupSize == 0) {
            line.x << x;
            line.y << y;
        } else if (y > line.y.back()) {
            line.x.back() = x;
            line.y.back() = y;
        }
    }
    return line;
}

} // namespace ks
