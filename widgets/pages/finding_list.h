#pragma once

#include "model/analysis/findings/findings.h"
#include "widgets/common/fact_sheet.h"

namespace ks {

/// Findings, each with its evidence, its next action and, where it has events, a link to them.
class FindingList : public FactSheet {
public:
    FindingList();
    void display(const std::vector<Finding>& findings, const std::string& advice = {});
    std::function<void(const Finding&)> onFollowed;
};

} // namespace ks
