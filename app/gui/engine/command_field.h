#pragma once

#include "widgets/common/controls.h"

#include <QLineEdit>

namespace ks {

/// For a command that splitWords() takes apart.
inline QLineEdit* makeCommandField(const QString& name, const QString& example) {
    auto* field = named(new QLineEdit, name);
    field->setPlaceholderText(example);
    field->setToolTip("Quotes group words. No shell runs it, so there are no pipes or variables.");
    return field;
}

} // namespace ks
