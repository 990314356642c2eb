#pragma once

#include <QStringList>

namespace ks {

enum class Page { Start, Overview, Kernels, Timeline, Slices, Benchmark, Compare };

/// In the enum's order.
inline QStringList pageTitles() {
    return {"Start", "Overview", "Kernels", "Timeline", "Slices", "Benchmark", "Compare"};
}

constexpr bool isTracePage(Page page) { return page >= Page::Overview && page <= Page::Slices; }

} // namespace ks
