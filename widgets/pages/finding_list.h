#pragma once

#include "model/analysis/findings/findings.h"

#include <QWidget>
#include <functional>

class QCheckBox;

namespace ks {

/// Findings as cards, each with its gain, its evidence, its next action and links to its events. In several columns,
/// one row shows until the user asks for the rest.
class FindingList : public QWidget {
public:
    explicit FindingList(int columns);

    void display(std::vector<Finding> findings, bool isPerStep = true);
    /// Ticks the boxes of the findings whose keys it accepts.
    void tick(std::function<bool(const std::string&)> isTried);

    std::function<void(const Finding&)> onLine, onKernels, onTimeline;
    /// Without it, there are no boxes. The changes are empty once a box is cleared.
    std::function<void(const std::string& key, const Changes&)> onTried;

private:
    void arrange(std::size_t count);
    QWidget* makeCard(const Finding& finding);

    int m_columns;
    bool m_isPerStep = true;
    std::vector<Finding> m_findings;
    std::function<bool(const std::string&)> m_isTried;
    std::vector<std::pair<std::string, QCheckBox*>> m_boxes;
};

} // namespace ks
