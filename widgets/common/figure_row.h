#pragma once

#include <QWidget>
#include <vector>

namespace ks {

/// Named values, side by side. Each value's label has its title for a name.
class FigureRow : public QWidget {
public:
    enum class Look { Inline, Stacked, Tiles };
    struct Figure {
        std::string title, value;
        std::string note; ///< Under the value on a tile; otherwise its tooltip.
    };

    explicit FigureRow(Look look);
    void display(const std::vector<Figure>& figures);

private:
    Look m_look;
};

} // namespace ks
