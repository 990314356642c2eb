#pragma once

#include "widgets/pages/trace_page.h"

namespace ks {

class KernelsPage : public TracePage {
public:
    explicit KernelsPage(TraceDocument& document);

protected:
    void showEvent(QShowEvent* event) override;

private:
    void keepAKernelSelected();
};

} // namespace ks
