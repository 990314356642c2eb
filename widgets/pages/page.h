#pragma once

#include <QStringList>

namespace ks {

enum class Page {
    Start,
    Overview,
    Kernels,
    Steps,
    Timeline,
    Operators,
    Slices,
    Memory,
    Ranks,
    Benchmark,
    Compare,
    Query
};

/// In the enum's order.
inline QStringList pageTitles() {
    return {"Start",  "Overview", "Kernels", "Steps",     "Timeline", "Operators",
            "Slices", "Memory",   "Ranks",   "Benchmark", "Compare",  "Query"};
}

inline const char* iconNameOf(Page page) {
    constexpr const char* kIcons[] = {
        "house",       "speedometer2", "cpu",         "bar-chart", "bar-chart-steps",  "diagram-3",
        "list-nested", "memory",       "hdd-network", "stopwatch", "arrow-left-right", "database"};
    return kIcons[static_cast<int>(page)];
}

constexpr bool isTracePage(Page page) {
    return (page >= Page::Overview && page <= Page::Memory) || page == Page::Query;
}

} // namespace ks
