#pragma once

#include "model/qt/trace_document.h"

#include <QWidget>

namespace ks {

class DataTable;
class InsideView;

/// The kernels with their causes, and the inside of the one in focus.
class InsidePanel : public QWidget {
public:
    explicit InsidePanel(TraceDocument& document);

protected:
    void showEvent(QShowEvent* event) override;

private:
    void refresh();
    void showKernels(const std::shared_ptr<const TraceAnalysis>& analysis);

    TraceDocument& m_document;
    DataTable* m_kernels;
    InsideView* m_inside;
    std::shared_ptr<const TraceAnalysis> m_listed;
    std::optional<StringId> m_shown;
};

} // namespace ks
