#pragma once

#include "model/analysis/kernels/kernel_details.h"
#include "model/qt/trace_document.h"

#include <QWidget>

namespace ks {

class ElidedLabel;
class FactSheet;
class PlotView;

/// All that is known of the focused kernel or event.
class DetailsPanel : public QWidget {
    Q_OBJECT
public:
    explicit DetailsPanel(TraceDocument& document);

signals:
    void eventRequested(ks::EventId event);

protected:
    void showEvent(QShowEvent* event) override;

private:
    void refresh();
    void showKernel(const KernelRow& kernel, const KernelDetails& details);
    void showSlice(EventId event, const std::vector<std::pair<std::string, std::string>>& arguments);
    void addEventLink(std::string_view name, EventId event);
    void addOrigin(const GpuEvent& gpu);
    void addCounters(const GpuEvent& gpu);
    void addBenchmark(const KernelRow& kernel);
    void showSource();
    void addFullName(std::string_view name);

    TraceDocument& m_document;
    ElidedLabel* m_title;
    PlotView* m_histogram;
    FactSheet* m_facts;
    QWidget* m_actions;
    AttachedKernel m_attached; ///< What the actions are about.
    Job m_describing;
};

} // namespace ks
