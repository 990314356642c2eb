#pragma once

#include <QColor>
#include <QWidget>
#include <functional>
#include <optional>

namespace ks {

/// One bar cut into parts, with as many of their names and values under it as fit. The last part is always named.
class PartsBar : public QWidget {
public:
    struct Part {
        QString label, value;
        double size = 0;
        std::optional<QColor> colour; ///< Nothing for time in which nothing ran.
    };

    explicit PartsBar(const QString& name);

    void display(std::vector<Part> parts);
    QSize sizeHint() const override { return {200, 70}; }

    std::function<void(std::size_t part)> onClicked;

protected:
    bool event(QEvent* event) override;
    void paintEvent(QPaintEvent* event) override;
    void mouseReleaseEvent(QMouseEvent* event) override;
    void keyPressEvent(QKeyEvent* event) override;

private:
    struct Places {
        QRectF segment, key; ///< The key is empty where there is no room for it.
    };

    std::vector<Places> places() const;
    std::optional<std::size_t> partAt(QPoint point) const;
    QString describe(std::size_t part) const { return m_parts[part].label + ": " + m_parts[part].value; }

    std::vector<Part> m_parts;
    std::optional<std::size_t> m_chosen; ///< By the keys.
};

} // namespace ks
