#pragma once

#include "model/qt/trace_document.h"
#include "widgets/charts/xy_plot.h"

namespace ks {

/// A document's kernels under the device's roofs. Its selection is the document's focus, as the table's is.
class Roofline : public XyView {
public:
    explicit Roofline(TraceDocument& document);
    static bool canPlot(const KernelRow& kernel);

protected:
    void showEvent(QShowEvent* event) override;

private:
    void refresh(bool keepsView);

    TraceDocument& m_document;
    std::vector<StringId> m_plotted;
};

} // namespace ks
