#pragma once

#include "widgets/common/theme.h"

#include <QIcon>
#include <QWidget>

namespace ks {

/// One of the Bootstrap Icons, by its name there. It takes the theme's colour each time that it is drawn.
QIcon iconNamed(const QString& name, Theme::Role colour = &Theme::muted);

class IconLabel : public QWidget {
public:
    explicit IconLabel(int pixels, QIcon icon = {}) : m_icon(std::move(icon)) { setFixedSize(pixels, pixels); }
    void setIcon(const QIcon& icon);

protected:
    void paintEvent(QPaintEvent* event) override;

private:
    QIcon m_icon;
};

} // namespace ks
