#include "widgets/common/figure_row.h"

#include "model/qt/strings.h"
#include "widgets/common/controls.h"

namespace ks {

FigureRow::FigureRow(Look look) : m_look(look) {
    setLayout(rowOf({}));
    if (look == Look::Inline) layout()->setSpacing(2 * kGap);
}

void FigureRow::display(const std::vector<Figure>& figures) {
    clearLayout(*layout());
    for (const Figure& figure : figures) {
        QLabel* title = makeLabel(qs(figure.title), TextRole::Label);
        QLabel* value = named(makeLabel(qs(figure.value), m_look == Look::Tiles ? TextRole::Title : TextRole::Strong),
                              qs(figure.title));
        QBoxLayout* box = m_look == Look::Inline ? rowOf({title, value}) : columnOf({title, value});
        box->setSpacing(m_look == Look::Inline ? 5 : 0);
        if (m_look == Look::Tiles) box->addWidget(makeLabel(qs(figure.note), TextRole::Label));
        QWidget* shown = m_look == Look::Tiles ? cardOf(box) : widgetOf(box);
        shown->setToolTip(plainToolTip(figure.note));
        layout()->addWidget(shown);
        shown->show();
    }
}

} // namespace ks
