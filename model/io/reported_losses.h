#pragma once

#include "model/trace/assembly/trace_builder.h"

#include <map>

namespace ks {

/// What a profiler wrote into its own file about events that it lost, or trouble that it had.
class ReportedLosses {
public:
    void add(std::string_view message);
    /// One note for each of the first few messages.
    void addNotesTo(TraceBuilder& builder, std::string_view profiler) const;

private:
    std::map<std::string, std::size_t> m_counts;
    std::size_t m_others = 0;
};

} // namespace ks
