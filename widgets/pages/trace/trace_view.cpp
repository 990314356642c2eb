#include "widgets/pages/trace/trace_view.h"

#include "model/analysis/steps/step_portrait.h"
#include "model/qt/strings.h"
#include "widgets/common/controls.h"
#include "widgets/common/icons.h"
#include "widgets/pages/trace/code/code_page.h"
#include "widgets/pages/trace/filter_bar.h"
#include "widgets/pages/trace/kernels/kernels_page.h"
#include "widgets/pages/trace/prediction_bar.h"
#include "widgets/pages/trace/timeline/timeline_page.h"

#include <QPlainTextEdit>
#include <QStyle>

namespace ks {

TraceView::TraceView(LoadedTrace loaded, const QJsonObject& choices)
    : m_document(std::make_unique<TraceDocument>(std::move(loaded))), m_filter(new FilterBar(*m_document)),
      m_stack(new QStackedWidget) {
    m_document->restore(choices);
    // Inference has two phases, and choosing one would hide the other.
    if (choices.isEmpty() && m_document->meaning().mainPhase() == Phase::Step &&
        m_document->analysis()->shareOutsideSteps > kNoticeableShareOutside)
        m_document->setFilter(&FilterChoice::phase, Phase::Step);
    auto* prediction = new PredictionBar(*m_document, [this] {
        emit pageRequested(Page::Timeline);
        auto& timeline = static_cast<TimelinePage&>(pageFor(Page::Timeline));
        QMetaObject::invokeMethod(&timeline, [&timeline] { timeline.showOutlook(); }, Qt::QueuedConnection);
    });
    setLayout(columnOf({{m_stack, 1}, prediction, makeFooter()}));
    layout()->setContentsMargins(kPageMargin, kGap + 2, kPageMargin, 4);
    layout()->setSpacing(4);
}

// The widgets refer to the document, so they go first.
TraceView::~TraceView() {
    delete m_filter;
    qDeleteAll(findChildren<QWidget*>(Qt::FindDirectChildrenOnly));
}

QWidget* TraceView::filterBar() const { return m_filter; }

bool TraceView::offers(Page page) const { return isTracePage(page) && infoOf(page).hasSomethingFor(*m_document); }

QWidget* TraceView::makeFooter() {
    const Trace& trace = m_document->trace();
    auto* source = new ElidedLabel(TextRole::Label);
    source->setLine(qs(describeSource(trace)));
    if (trace.notes.empty()) return source;

    auto* notes = named(new QPlainTextEdit, "Notes");
    notes->setReadOnly(true);
    notes->setMaximumHeight(7 * fontMetrics().height());
    for (const Note& note : trace.notes) notes->appendPlainText("• " + qs(printable(note.message)));
    notes->moveCursor(QTextCursor::Start);
    QPushButton* toggle = makeLink("Show notes", [notes] { notes->setHidden(!notes->isHidden()); });
    toggle->setText(qs(counted(trace.notes.size(), "note")) + " on this file");
    toggle->setIcon(iconNamed("exclamation-triangle", &Theme::warning));
    toggle->setFont(fontOf(TextRole::Label));
    toggle->setToolTip("What was repaired, skipped or is doubtful");
    toggle->setCheckable(true);
    notes->hide();
    return widgetOf(columnOf({notes, rowOf({toggle, {source, 1}})}));
}

TracePage& TraceView::pageFor(Page page) {
    TracePage*& made = m_pages[page];
    if (made != nullptr) return *made;
    made = infoOf(isTracePage(page) ? page : Page::Overview).make(*m_document);
    m_stack->addWidget(made);
    connect(made, &TracePage::pageRequested, this, &TraceView::pageRequested);
    connect(made, &TracePage::eventRequested, this, &TraceView::revealEvent);
    connect(made, &TracePage::rangeRequested, this, &TraceView::revealRange);
    connect(made, &TracePage::lineRequested, this, [this](const ProgramLine& line) {
        emit pageRequested(Page::Code);
        static_cast<CodePage&>(pageFor(Page::Code)).showLine(line);
    });
    connect(made, &TracePage::insideRequested, this, [this](EventId launch) {
        m_document->setFocus({.name = m_document->trace().events.name[launch], .isKernel = true});
        emit pageRequested(Page::Kernels);
        static_cast<KernelsPage&>(pageFor(Page::Kernels)).showInside();
    });
    return *made;
}

/// A server's kernels would be led by the loading of its weights. The other pages show both of its phases.
void TraceView::narrowForKernels(bool isOnKernels) {
    const FilterChoice main{.phase = m_document->meaning().mainPhase()};
    if (!isOnKernels) {
        if (std::exchange(m_isNarrowed, false) && m_document->filter() == main) m_document->setFilter({});
    } else if (m_page != Page::Kernels && main.phase != Phase::Step && m_document->filter() == FilterChoice() &&
               m_document->analysis()->shareOutsideSteps > kNoticeableShareOutside &&
               m_document->focus().event == kNoEvent) {
        m_isNarrowed = true;
        m_document->setFilter(main);
    }
}

void TraceView::showPage(Page page) {
    narrowForKernels(page == Page::Kernels);
    m_page = page;
    m_stack->setCurrentWidget(&pageFor(page));
    if (page == Page::Timeline) m_stack->currentWidget()->setFocus();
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

void TraceView::revealRange(TimeRange range) {
    emit pageRequested(Page::Timeline);
    auto& timeline = static_cast<TimelinePage&>(pageFor(Page::Timeline));
    QMetaObject::invokeMethod(&timeline, [&timeline, range] { timeline.showRange(range); }, Qt::QueuedConnection);
}

} // namespace ks
