#pragma once

#include "model/analysis/inside/kernel_lines.h"
#include "widgets/pages/trace/code/source_view.h"

namespace ks {

/// A kernel's source or its instructions, with each row's samples in the margin, coloured by what they wait for.
class StallView : public SourceView {
public:
    StallView();

    /// `samples` go by a line's number.
    void display(std::vector<Line> lines, std::map<int, SampledLine> samples);

protected:
    int marginWidth() const override { return kMarginWidth; }
    void paintHeading(QPainter& painter, QRect area) const override;
    bool paintMargin(QPainter& painter, QRect area, const Line& line) const override;

private:
    static constexpr int kMarginWidth = 130;
    std::map<int, SampledLine> m_samples;
    std::array<bool, kWaitGroups> m_isInUse{};
    double m_mostSamples = 1;
};

} // namespace ks
