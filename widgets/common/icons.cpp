#include "widgets/common/icons.h"

#include <QFile>
#include <QIconEngine>
#include <QPainter>
#include <QSvgRenderer>
#include <map>

namespace ks {
namespace {

class TintedIcon : public QIconEngine {
public:
    TintedIcon(QString name, Theme::Role colour) : m_name(std::move(name)), m_colour(colour) {}

    QIconEngine* clone() const override { return new TintedIcon(m_name, m_colour); }

    void paint(QPainter* painter, const QRect& area, QIcon::Mode mode, QIcon::State /*state*/) override {
        painter->drawImage(area, imageOf(area.size() * painter->device()->devicePixelRatioF(), mode));
    }

    QPixmap pixmap(const QSize& size, QIcon::Mode mode, QIcon::State /*state*/) override {
        return QPixmap::fromImage(imageOf(size, mode));
    }

private:
    const QImage& imageOf(QSize size, QIcon::Mode mode) const {
        static std::map<std::tuple<QString, int, int, QRgb>, QImage> drawn;
        const Theme& theme = Theme::current();
        const QColor colour =
            mode == QIcon::Disabled ? QColor(blend(theme.window.rgb(), theme.muted.rgb(), 100)) : theme.*m_colour;
        QImage& image = drawn[{m_name, size.width(), size.height(), colour.rgb()}];
        if (!image.isNull() || size.isEmpty()) return image;

        QFile file(":/icons/" + m_name + ".svg");
        if (!file.open(QIODevice::ReadOnly)) qWarning("no icon is named %s", qUtf8Printable(m_name));
        QSvgRenderer drawing(file.readAll().replace("currentColor", colour.name().toLatin1()));
        drawing.setAspectRatioMode(Qt::KeepAspectRatio);
        image = QImage(size, QImage::Format_ARGB32_Premultiplied);
        image.fill(Qt::transparent);
        QPainter painter(&image);
        drawing.render(&painter);
        return image;
    }

    QString m_name;
    Theme::Role m_colour;
};

} // namespace

QIcon iconNamed(const QString& name, Theme::Role colour) { return QIcon(new TintedIcon(name, colour)); }

void IconLabel::setIcon(const QIcon& icon) {
    m_icon = icon;
    update();
}

void IconLabel::paintEvent(QPaintEvent* /*event*/) {
    QPainter painter(this);
    m_icon.paint(&painter, rect());
}

} // namespace ks
