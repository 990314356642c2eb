#include "widgets/pages/inside/inside_view.h"

#include "model/io/cubin/disassembly.h"
#include "model/kernel/occupancy.h"
#include "model/qt/strings.h"
#include "model/report/kernel_inside_report.h"
#include "widgets/common/controls.h"
#include "widgets/common/fact_sheet.h"
#include "widgets/common/figure_row.h"
#include "widgets/pages/inside/stall_view.h"

#include <QCheckBox>
#include <QTabWidget>

namespace ks {

struct InsideView::Listing {
    std::vector<SourceView::Line> lines;
    std::map<int, SampledLine> samples;
    std::vector<KernelPlace> places; ///< Of instructions.
};

namespace {

KernelPlace placeOfCause(const KernelInside& inside) {
    return inside.causes.empty() ? KernelPlace() : inside.causes.front().place;
}

} // namespace

InsideView::Subject InsideView::subjectOf(const Interpretation& meaning, StringId kernel, double ns) {
    return {[meaning, kernel] { return insideOf(meaning, kernel); },
            [trace = meaning.sharedTrace()](const std::string& file) { return sourceIn(*trace, file); }, ns};
}

InsideView::InsideView()
    : m_headline(named(makeLabel({}, TextRole::Heading, true), "Cause of the kernel")),
      m_remedy(named(makeLabel({}, TextRole::Muted, true), "Remedy for the kernel")),
      m_noCode(
          makeLabel("Its source and its instructions come with “record --stalls”, or with a report of Nsight Compute.",
                    TextRole::Muted, true)),
      m_figures(new FigureRow(FigureRow::Look::Inline)), m_files(makeComboBox("File of the kernel")),
      m_instructions(named(new QCheckBox("Instructions"), "Instructions")), m_source(new StallView),
      m_code(widgetOf(columnOf({rowOf({m_files, Stretch(), m_instructions}), {m_source, 1}}))),
      m_tabs(named(new QTabWidget, "Views inside the kernel")), m_line(named(new FactSheet, "Line of the kernel")),
      m_facts(named(new FactSheet, "Facts of the kernel")), m_advice(named(new FactSheet, "Advice of Nsight Compute")) {
    m_tabs->addTab(m_line, "This line");
    m_tabs->addTab(m_facts, "The kernel");
    m_tabs->addTab(m_advice, "Nsight Compute's advice");
    m_files->setSizeAdjustPolicy(QComboBox::AdjustToContents);
    m_instructions->setToolTip("They have their operands if nvdisasm is on the PATH.");
    setLayout(columnOf({m_headline,
                        m_remedy,
                        rowOf({m_figures, Stretch()}),
                        m_noCode,
                        {splitOf("Kernel source and line", Qt::Vertical, {{m_code, 5}, {m_tabs, 2}}), 1}}));
    connect(m_files, &QComboBox::activated, this, &InsideView::list);
    connect(m_instructions, &QCheckBox::clicked, this, &InsideView::list);
    m_source->onChosen = [this](int number) {
        describeLine(m_placesOfInstructions.empty()
                         ? KernelPlace{m_files->currentData().toString().toStdString(), number}
                         : m_placesOfInstructions.at(number - 1));
    };
}

void InsideView::display(Subject subject) {
    m_subject = std::move(subject);
    m_listing.cancel();
    m_describing.cancel();
    m_finding.start(
        [find = m_subject.inside](const Progress&) {
            const std::shared_ptr<const KernelInside> inside = find();
            return std::pair(inside, sampleLines(inside->profile, LinePlacing::InUsersCode));
        },
        [this](const auto& found) {
            const auto& [inside, lines] = found;
            // The file of the cause first, and then by their samples.
            std::vector<KernelPlace> places{placeOfCause(*inside)};
            std::ranges::transform(lines, std::back_inserter(places), &SampledLine::place);
            places.push_back(inside->profile.ownerOf(0).users);
            m_files->clear();
            for (const KernelPlace& place : places) {
                if (place.line > 0 && m_files->findData(qs(place.file)) < 0)
                    m_files->addItem(qs(printable(Path(place.file).filename().string())), qs(place.file));
            }
            showInside(inside);
        });
}

void InsideView::showInside(const std::shared_ptr<const KernelInside>& inside) {
    m_inside = inside;
    const bool hasCode = !inside->profile.code.empty(), hasLines = m_files->count() > 0;
    m_headline->setText(qs(printable(withQuotes(headlineOf(*inside)))));
    m_remedy->setText(inside->causes.empty() ? "" : qs(inside->causes.front().remedy));
    m_remedy->setHidden(inside->causes.empty());
    m_code->setVisible(hasCode);
    m_noCode->setHidden(hasCode);
    m_files->setVisible(hasLines);
    m_instructions->setEnabled(hasLines);
    m_instructions->setChecked(!hasLines);
    m_tabs->setTabVisible(m_tabs->indexOf(m_line), hasLines);
    m_tabs->setTabVisible(m_tabs->indexOf(m_advice), !inside->profile.advice.empty());
    m_tabs->setCurrentWidget(hasLines ? m_line : m_facts);
    showFigures();
    showFacts();
    if (hasCode) list();
}

void InsideView::showFigures() {
    const LaunchFacts& launch = m_inside->profile.launch;
    std::vector<FigureRow::Figure> figures;
    if (const auto share = m_inside->causes.empty() ? std::nullopt : m_inside->causes.front().share)
        figures.push_back({"A launch could gain", formatTime(*share * m_subject.ns), "At most"});
    if (launch.memoryPercent)
        figures.push_back({"Memory", formatPercent(*launch.memoryPercent), "Of the peak bandwidth"});
    if (const auto occupancy = occupancyOf(launch))
        figures.push_back({"Occupancy", fmt::format("{:.0f}%", occupancy->percent),
                           fmt::format("At most; limited by {}", occupancy->limitName())});
    if (launch.registers > 0) figures.push_back({"Registers", std::to_string(launch.registers), "For each thread"});
    m_figures->display(figures);
}

void InsideView::showFacts() {
    const KernelProfile& profile = m_inside->profile;
    m_facts->begin();
    for (const KernelCause& cause : m_inside->causes) m_facts->addText(withQuotes(cause.message()));
    for (const std::string& sentence : describeLaunchFacts(profile.launch)) m_facts->addText(sentence);
    if (const std::string waits = describeWaitsOf(profile); !waits.empty())
        m_facts->addFact("Its warps wait for", waits);
    m_facts->addFact("These figures are from", profile.source.empty() ? "its launches" : profile.source);
    m_facts->addFullName(profile.name);
    m_facts->finish();
    m_advice->begin();
    for (const std::string& advice : profile.advice) m_advice->addText(advice);
    m_advice->finish();
}

InsideView::Listing InsideView::listingOf(const KernelInside& inside, const Subject& subject, const std::string& file,
                                          bool ofInstructions) {
    const KernelProfile& profile = inside.profile;
    Listing listing;
    if (ofInstructions) {
        const std::vector<std::string> whole = disassemble(profile);
        for (SampledLine& row : sampleInstructions(profile)) {
            const std::size_t index = listing.lines.size();
            const std::string& text = index < whole.size() ? whole[index] : row.text.empty() ? "?" : row.text;
            const int number = static_cast<int>(index) + 1;
            listing.lines.push_back(
                {number, SourceView::shownText(fmt::format("{:<{}} {}", text, whole.empty() ? 12 : 44,
                                                           row.place.line > 0 ? row.place.text() : ""))});
            listing.places.push_back(row.place);
            listing.samples[number] = std::move(row);
        }
        return listing;
    }
    std::map<int, std::string> texts = subject.source ? subject.source(file).lines : std::map<int, std::string>();
    for (const auto& [place, text] : profile.text) {
        if (place.file == file) texts.emplace(place.line, text);
    }
    for (SampledLine& line : sampleLines(profile, LinePlacing::InUsersCode)) {
        if (line.place.file != file) continue;
        texts.emplace(line.place.line, "(its source is not available)");
        listing.samples[line.place.line] = std::move(line);
    }
    for (const auto& [number, text] : texts) listing.lines.push_back({number, SourceView::shownText(text)});
    return listing;
}

void InsideView::list() {
    m_listing.start([inside = m_inside, subject = m_subject, file = m_files->currentData().toString().toStdString(),
                     ofInstructions = m_instructions->isChecked()](
                        const Progress&) { return listingOf(*inside, subject, file, ofInstructions); },
                    std::bind_front(&InsideView::showListing, this));
}

void InsideView::showListing(const Listing& listing) {
    m_placesOfInstructions = listing.places;
    m_source->display(listing.lines, listing.samples);
    if (listing.lines.empty()) return;
    const KernelPlace cause = placeOfCause(*m_inside);
    const auto hottest =
        std::ranges::max_element(listing.samples, {}, [](const auto& entry) { return entry.second.samples; });
    const bool showsCause =
        listing.places.empty() && cause.line > 0 && qs(cause.file) == m_files->currentData().toString();
    const int number = showsCause                         ? cause.line
                       : hottest != listing.samples.end() ? hottest->first
                                                          : listing.lines.front().number;
    m_source->select(number);
    m_source->onChosen(number);
}

void InsideView::describeLine(const KernelPlace& place) {
    m_describing.start(
        [inside = m_inside, place](const Progress&) { return describeKernelLine(inside->profile, place); },
        [this, place](const std::vector<std::pair<std::string, std::string>>& facts) {
            m_line->begin();
            for (const auto& [name, value] : facts) m_line->addFact(name, value);
            if (facts.empty()) m_line->addText(fmt::format("No sample fell on line {}.", place.line));
            m_line->finish();
        });
}

} // namespace ks
