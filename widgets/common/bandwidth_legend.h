#pragma once

#include "model/qt/trace_document.h"

#include <QWidget>

namespace ks {

/// What the bandwidth colours mean.
class BandwidthLegend : public QWidget {
public:
    BandwidthLegend();
    /// `brightest` says what the gradient ends at.
    void setScale(BandwidthScale scale, const QString& brightest = "100% of peak");
    QSize sizeHint() const override;
    QSize minimumSizeHint() const override { return sizeHint(); }

protected:
    void paintEvent(QPaintEvent* event) override;

private:
    struct Key {
        std::optional<std::uint32_t> rgb; ///< Nothing for the gradient.
        QString before, after;
    };
    std::vector<Key> keys() const;
    int widthOf(const Key& key) const;

    QString m_brightest = "100% of peak";
    BandwidthScale m_scale = BandwidthScale::PercentOfPeak;
};

} // namespace ks
