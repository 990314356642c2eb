#pragma once

#include "widgets/pages/page.h"

#include <QListWidget>
#include <functional>

namespace ks {

/// The icons down the side. A row's number is its Page.
class PageRail : public QListWidget {
public:
    PageRail();
    /// The current page shows whether it is offered or not.
    void display(Page current, const std::function<bool(Page)>& isOffered);
};

} // namespace ks
