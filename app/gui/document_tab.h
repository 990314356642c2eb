#pragma once

#include "widgets/pages/page.h"

#include <QWidget>

namespace ks {

/// One open document, and the pages that show it.
class DocumentTab : public QWidget {
    Q_OBJECT
public:
    virtual QString title() const = 0;
    virtual bool hasPage(Page page) const = 0;
    virtual Page page() const = 0;
    virtual void showPage(Page /*page*/) {}
    virtual void find() {}
    virtual void save() {}

    /// Its file, if it has one.
    virtual QString path() const { return {}; }

signals:
    void changed();
    void pageRequested(ks::Page page);
    void failed(const QString& message);
    void closeRequested();
};

} // namespace ks
