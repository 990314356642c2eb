#pragma once

#include "model/analysis/memory/memory_profile.h"
#include "model/report/report.h"

namespace ks {

std::vector<Column<MemoryProfile::Owner>> memoryOwnerColumns();
/// "GPU 0: a peak of 1.2 GB allocated, 12 ms in; at most 1.5 GB reserved."
std::string describeMoment(const MemoryHistory::Point& totals, bool hasTimes);
std::string describeFragmentation(const MemoryMoment& moment);
std::string describePeak(const MemoryProfile& profile);

Report memoryReport(const std::string& source, std::vector<MemoryProfile> profiles,
                    std::size_t printedOwners = kGlance);

} // namespace ks
