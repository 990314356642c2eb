#pragma once

#include "app/gui/document_tab.h"
#include "model/qt/job.h"

#include <optional>

namespace ks {

class TraceView;
struct LoadedTrace;

/// A trace: first its loading, with progress and Cancel, and then its pages.
class TraceTab : public DocumentTab {
    Q_OBJECT
public:
    /// From a file; or, where `contents` is given, from that text, under the name `path`.
    explicit TraceTab(QString path, std::optional<std::string> contents = std::nullopt);

    QString title() const override;
    QString path() const override { return m_contents ? QString() : m_path; }
    bool hasPage(Page page) const override { return isTracePage(page); }
    Page page() const override { return m_page.value_or(Page::Overview); }
    void showPage(Page page) override;
    void find() override;
    void save() override;

signals:
    void loaded();

private:
    void display(LoadedTrace trace);

    QString m_path;
    std::optional<std::string> m_contents;
    std::optional<Page> m_page;
    QWidget* m_loadingPanel;
    TraceView* m_view = nullptr;
    Job m_loading;
};

} // namespace ks
