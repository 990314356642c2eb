#pragma once

#include "widgets/pages/page.h"

#include <QJsonObject>
#include <vector>

namespace ks {

/// The open documents, as they come back after a restart.
struct Workspace {
    struct Document {
        QStringList files;
        Page page = Page::Overview;
        bool isCurrent = false;
        QJsonObject choices;
    };

    std::vector<Document> documents;

    static Workspace recall();
    void remember() const;
};

} // namespace ks
