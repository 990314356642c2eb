#pragma once

#include <QAbstractButton>
#include <functional>

namespace ks {

/// A card that is clicked as a whole: an icon, a title, and a line or two under that.
class CardButton : public QAbstractButton {
public:
    enum class Size { Small, Large };

    CardButton(const QString& icon, const QString& title, QString about, Size size,
               const std::function<void()>& onClick);

    QSize sizeHint() const override { return {220, m_size == Size::Large ? 92 : 62}; }

protected:
    void paintEvent(QPaintEvent* event) override;

private:
    QString m_about;
    Size m_size;
};

} // namespace ks
