#pragma once

#include "app/gui/tabs/change_watch.h"
#include "model/report/report.h"
#include "widgets/pages/page.h"

#include <QJsonObject>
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
    /// Of those, the ones that have something to show.
    virtual bool offersPage(Page page) const { return hasPage(page); }
    virtual Page page() const = 0;
    /// Empty while there is nothing to report on.
    virtual ReportMaker report() const = 0;
    /// What it has read beside files(), which no output may replace either.
    virtual QStringList otherInputs() const { return {}; }
    /// Its answer in one sentence, for the list of recent files.
    virtual QString verdict() const { return {}; }
    /// Its part of the window's top bar; null for none.
    virtual QWidget* tools() const { return nullptr; }
    /// Its filters and attachments, which a tab that is still loading can take up again.
    virtual QJsonObject choices() const { return {}; }
    virtual void restore(const QJsonObject& /*choices*/) {}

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
