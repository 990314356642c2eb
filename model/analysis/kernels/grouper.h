#pragma once

#include "model/analysis/kernels/kernel_ranking.h"

#include <unordered_map>

namespace ks {

/// Gives each GPU event's group a dense number and a label.
class Grouper {
public:
    Grouper(const Interpretation& meaning, GroupBy by) : m_meaning(meaning), m_by(by) {}
    StringId groupOf(const GpuEvent& gpu);

    StringPool labels;

private:
    std::string labelOf(const GpuEvent& gpu) const;

    const Interpretation& m_meaning;
    GroupBy m_by;
    std::unordered_map<std::uint64_t, StringId> m_groups;
};

} // namespace ks
