#pragma once

#include <QKeySequence>
#include <QStringList>

namespace ks {

class TraceDocument;
class TracePage;

/// In the order of the list in page.cpp, which says all else about each.
enum class Page {
    Start,
    Overview,
    Kernels,
    Steps,
    Timeline,
    Operators,
    Slices,
    Memory,
    Code,
    Ranks,
    Watch,
    Benchmark,
    Compare,
    Query
};

struct PageInfo {
    const char* title;
    const char* icon;
    const char* shortcut;
    // Both are null for a page that is not about a trace.
    TracePage* (*make)(TraceDocument&) = nullptr;
    bool (*hasSomethingFor)(const TraceDocument&) = nullptr;
};

const PageInfo& infoOf(Page page);
/// In the enum's order.
QStringList pageTitles();

inline const char* iconNameOf(Page page) { return infoOf(page).icon; }
inline QKeySequence shortcutFor(Page page) { return {infoOf(page).shortcut}; }
inline bool isTracePage(Page page) { return infoOf(page).make != nullptr; }

} // namespace ks
