#pragma once

#include "model/core/progress.h"
#include "model/trace/trace.h"

#include <QFont>
#include <QImage>

#include <unordered_map>

class QPainter;

namespace ks {

/// Slice labels, each rendered once. A frame can hold thousands, and shaping text costs fifty times a copy of it.
class LabelCache {
public:
    explicit LabelCache(const Trace& trace) : m_trace(trace) {}

    void beginFrame(const QFont& font, double pixelRatio);

    /// At the left of `area`, and cut to it with an ellipsis.
    void draw(QPainter& painter, EventId event, QRect area, bool onBrightFill);

    /// "1,200 events" on a plain patch in the middle of `area`.
    void drawCount(QPainter& painter, std::size_t count, QRect area) const;

    /// True if new labels were left for the next frame, to keep this one short.
    bool isBehind() const { return m_isBehind; }

private:
    struct Label {
        QImage image;
        std::vector<int> edges; ///< Where each character ends.
    };
    Label render(const QString& text, bool onBrightFill) const;
    int topIn(QRect area, const Label& label) const;

    const Trace& m_trace;
    QFont m_font;
    double m_pixelRatio = 0;
    std::unordered_map<std::uint64_t, Label> m_labels;
    std::array<Label, 2> m_ellipses;
    std::array<std::vector<Label>, 2> m_countParts; ///< The digits, a comma, and the word.
    double m_renderingSeconds = 0;
    bool m_isBehind = false;
};

} // namespace ks
