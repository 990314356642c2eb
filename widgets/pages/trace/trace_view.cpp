#include "widgets/pages/trace/trace_view.h"

#include "model/qt/strings.h"
#include "widgets/common/controls.h"
#include "widgets/pages/trace/details_panel.h"
#include "widgets/pages/trace/filter_bar.h"
#include "widgets/pages/trace/kernels_page.h"
#include "widgets/pages/trace/memory_page.h"
#include "widgets/pages/trace/operators_page.h"
#include "widgets/pages/trace/overview_page.h"
#include "widgets/pages/trace/prediction_bar.h"
#include "widgets/pages/trace/slices_page.h"
#include "widgets/pages/trace/steps_page.h"
#include "widgets/pages/trace/timeline_page.h"

#include <QPlainTextEdit>
#include <QStyle>

namespace ks {
namespace {

TracePage* makePage(Page page, TraceDocument& document) {
    switch (page) {
    case Page::Kernels: return new KernelsPage(document);
    case Page::Timeline: return new TimelinePage(document);
    case Page::Steps: return new StepsPage(document);
    case Page::Operators: return new OperatorsPage(document);
    case Page::Slices: return new SlicesPage(document);
    case Page::Memory: return new MemoryPage(document);
    default: return new OverviewPage(document);
    }
}

} // namespace

TraceView::TraceView(LoadedTrace loaded)
    : m_document(std::make_unique<TraceDocument>(std::move(loaded))), m_filter(new FilterBar(*m_document)),
      m_stack(new QStackedWidget), m_details(new DetailsPanel(*m_document)) {
    QWidget* splitter = splitOf("Details", Qt::Horizontal, {{m_stack, 29}, {m_details, 10}});
    m_details->hide();
    auto* prediction = new PredictionBar(*m_document, [this] {
        emit pageRequested(Page::Timeline);
        auto& timeline = static_cast<TimelinePage&>(pageFor(Page::Timeline));
        QMetaObject::invokeMethod(&timeline, [&timeline] { timeline.showOutlook(); }, Qt::QueuedConnection);
    });
    setLayout(columnOf({m_filter, {splitter, 1}, prediction, makeFooter()}, 8));
    connect(m_document.get(), &TraceDocument::focusChanged, this, &TraceView::updateDetails);
    connect(m_details, &DetailsPanel::eventRequested, this, &TraceView::revealEvent);
}

// The widgets refer to the document, so they go first.
TraceView::~TraceView() { qDeleteAll(findChildren<QWidget*>(Qt::FindDirectChildrenOnly)); }

QWidget* TraceView::makeFooter() {
    const Trace& trace = m_document->trace();
    auto* source = new ElidedLabel;
    source->setLine(qs(describeSource(trace)));
    if (trace.notes.empty()) return source;

    auto* notes = named(new QPlainTextEdit, "Notes");
    notes->setReadOnly(true);
    notes->setMaximumHeight(7 * fontMetrics().height());
    for (const Note& note : trace.notes) notes->appendPlainText("• " + qs(printable(note.message)));
    notes->moveCursor(QTextCursor::Start);
    QPushButton* toggle = makeButton("Show notes", [notes] { notes->setHidden(!notes->isHidden()); });
    toggle->setText(qs(counted(trace.notes.size(), "note")) + " on this file");
    toggle->setIcon(style()->standardIcon(QStyle::SP_MessageBoxWarning));
    toggle->setToolTip("What was repaired, skipped or is doubtful");
    toggle->setCheckable(true);
    notes->hide();
    return widgetOf(columnOf({notes, rowOf({toggle, {source, 1}})}));
}

TracePage& TraceView::pageFor(Page page) {
    TracePage*& made = m_pages[page];
    if (made != nullptr) return *made;
    made = makePage(page, *m_document);
    m_stack->addWidget(made);
    connect(made, &TracePage::pageRequested, this, &TraceView::pageRequested);
    connect(made, &TracePage::eventRequested, this, &TraceView::revealEvent);
    return *made;
}

void TraceView::showPage(Page page) {
    m_page = page;
    m_stack->setCurrentWidget(&pageFor(page));
    if (page == Page::Timeline) m_stack->currentWidget()->setFocus();
    updateDetails();
}

void TraceView::focusSearch() {
    if (!pageFor(m_page).focusSearch()) m_filter->focusText();
}

void TraceView::revealEvent(EventId event) {
    m_document->focusEvent(event);
    emit pageRequested(Page::Timeline);
    // Queued, so that the timeline has its final size.
    auto& timeline = static_cast<TimelinePage&>(pageFor(Page::Timeline));
    QMetaObject::invokeMethod(&timeline, [&timeline, event] { timeline.reveal(event); }, Qt::QueuedConnection);
}

void TraceView::updateDetails() {
    const Focus& focus = m_document->focus();
    m_details->setVisible(m_page == Page::Kernels
                              ? focus.isKernel
                              : (m_page == Page::Timeline || m_page == Page::Slices) && focus.event != kNoEvent);
}

} // namespace ks
