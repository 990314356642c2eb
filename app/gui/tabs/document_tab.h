#pragma once

#include "app/gui/tabs/change_watch.h"
#include "model/report/report.h"
#include "widgets/pages/page.h"

#include <QWidget>

namespace ks {

/// One open document, and the pages that show it.
class DocumentTab : public QWidget {
    Q_OBJECT
public:
    /// Makes an HTML report. It holds what it needs, and runs on another thread.
    using ReportMaker = std::function<Report()>;

    DocumentTab();

    virtual QString title() const = 0;
    /// Opening these on page() gives this tab again.
    virtual QStringList files() const = 0;
    virtual bool hasPage(Page page) const = 0;
    virtual Page page() const = 0;
    /// Empty while there is nothing to report on.
    virtual ReportMaker report() const = 0;
    /// What it has read beside files(), which no output may replace either.
    virtual QStringList otherInputs() const { return {}; }
    virtual void showPage(Page /*page*/) {}
    virtual void find() {}
    virtual void save() {}

    ChangeWatch& watch() { return m_watch; }

signals:
    void changed();
    void pageRequested(ks::Page page);
    void failed(const QString& message);
    void closeRequested();

private:
    ChangeWatch m_watch;
};

} // namespace ks
