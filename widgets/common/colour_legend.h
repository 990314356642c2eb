#pragma once

#include "model/report/bandwidth_colour.h"
#include "widgets/common/theme.h"

#include <QWidget>

namespace ks {

/// What the grades' colours, or a heat map's, mean.
class ColourLegend : public QWidget {
public:
    ColourLegend();

    void showGrades(BandwidthScale scale);
    void showRamp(const QString& weakest, const QString& strongest, Theme::Role hue = &Theme::accent);

    QSize sizeHint() const override;
    QSize minimumSizeHint() const override { return sizeHint(); }

protected:
    void paintEvent(QPaintEvent* event) override;

private:
    struct Key {
        Theme::Role colour;
        QString after, before; ///< Only a ramp has text before it.
    };

    void setKeys(std::vector<Key> keys);
    int widthOf(const Key& key) const;

    std::vector<Key> m_keys;
};

} // namespace ks
