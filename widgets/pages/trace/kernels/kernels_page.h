#pragma once

#include "widgets/pages/trace/trace_page.h"

class QTabWidget;

namespace ks {

class KernelTable;

class KernelsPage : public TracePage {
public:
    explicit KernelsPage(TraceDocument& document);

    /// Of the kernel in focus.
    void showInside();

protected:
    void showEvent(QShowEvent* event) override;

private:
    QLayout* makeToolbar(KernelTable& table, QWidget& roofline, QWidget* scope);
    QLayout* makeFooter(QWidget* source);
    void keepAKernelSelected();

    QTabWidget* m_views;
    std::optional<StringId> m_chosenForUser; ///< Such a choice follows the top of the list.
};

} // namespace ks
