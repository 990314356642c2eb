#pragma once

#include "model/analysis/memory/memory_profile.h"
#include "model/qt/job.h"

#include <QWidget>

class QComboBox;
class QLabel;
class QSlider;

namespace ks {

class MomentPanel;
class XyView;

/// Memory over time, and what is live at any moment; of a trace or of a snapshot.
class MemoryView : public QWidget {
public:
    /// The owners that have a colour of their own.
    static constexpr std::size_t kBands = 7;

    MemoryView();
    /// There must be at least one. `source` is what their histories read.
    void display(std::vector<MemoryProfile> profiles, std::shared_ptr<const void> source = {});
    std::function<void(EventId)> onEventRequested;

private:
    void showDevice();
    void showMoment();

    std::shared_ptr<const void> m_source;
    std::shared_ptr<const std::vector<MemoryProfile>> m_profiles;
    std::shared_ptr<const MemoryProfile> m_shown;
    QComboBox* m_device;
    QLabel* m_peak;
    XyView* m_chart;
    QSlider* m_moment; ///< Counts the changes.
    QLabel* m_totals;
    MomentPanel* m_panel;
    Job m_examining;
};

} // namespace ks
