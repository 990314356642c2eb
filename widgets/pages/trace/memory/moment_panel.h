#pragma once

#include "model/analysis/memory/memory_profile.h"

#include <QWidget>

class QLabel;

namespace ks {

class DataTable;
class FactSheet;
class PlotView;

/// The colour of one of the owners at the peak, in the chart and under it.
QColor colourOfOwner(const MemoryProfile& profile, std::size_t owner);

/// What is live at one moment: by owner, block by block, and where it lies.
class MomentPanel : public QWidget {
public:
    MomentPanel();
    void display(const MemoryProfile& profile, const std::shared_ptr<const MemoryMoment>& moment);
    std::function<void(EventId)> onEventRequested;

private:
    void showStack(const MemoryOwner& owner, EventId event);

    std::shared_ptr<const MemoryMoment> m_moment;
    DataTable *m_owners, *m_blocks;
    QLabel* m_fragmentation;
    PlotView* m_segments;
    FactSheet* m_stack;
};

} // namespace ks
