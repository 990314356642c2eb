#pragma once

#include "model/analysis/findings/findings.h"

#include <QScrollArea>

#include <functional>

class QCheckBox;

namespace ks {

/// Findings as cards, each with its gain, its evidence, its next action and a link to its events.
class FindingList : public QScrollArea {
public:
    FindingList();
    void display(const std::vector<Finding>& findings, const std::string& advice = {});
    /// Ticks the boxes of the findings whose keys it accepts.
    void tick(const std::function<bool(const std::string&)>& isTried);

    std::function<void(const Finding&)> onFollowed;
    /// Without it, there are no boxes. The changes are empty once a box is cleared.
    std::function<void(const std::string& key, const Changes&)> onTried;

private:
    QWidget* makeCard(const Finding& finding);

    std::vector<std::pair<std::string, QCheckBox*>> m_boxes;
};

} // namespace ks
