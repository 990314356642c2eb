#include "widgets/pages/trace/memory/moment_panel.h"

#include "model/qt/strings.h"
#include "model/report/memory_report.h"
#include "widgets/charts/plots.h"
#include "widgets/common/controls.h"
#include "widgets/common/fact_sheet.h"
#include "widgets/tables/data_table.h"

#include <QTabWidget>
#include <span>

namespace ks {
namespace {

using Block = MemoryMoment::Block;

std::vector<QColor> coloursOfOwners(const MemoryProfile& profile, const MemoryMoment& moment) {
    const std::span banded(profile.owners.data(), profile.bands.size());
    std::vector<QColor> colours;
    colours.reserve(moment.owners.size());
    for (const MemoryOwner& owner : moment.owners) {
        const auto isSame = [&](const MemoryOwner& other) { return identityOf(other) == identityOf(owner); };
        colours.push_back(colourOfOwner(profile, std::ranges::find_if(banded, isSame) - banded.begin()));
    }
    return colours;
}

CellStyle swatchOf(const QColor& colour) { return {.swatchRgb = colour.rgb() & 0xFFFFFF}; }

TableContent ownersTable(const std::shared_ptr<const MemoryMoment>& moment, const std::vector<QColor>& colours) {
    const std::vector<Column<MemoryOwner>> columns = {
        {{"Allocated by", "owner"},
         &MemoryOwner::name,
         [colours, first = moment->owners.data()](const MemoryOwner& owner) {
             return swatchOf(colours[&owner - first]);
         },
         [](const MemoryOwner& owner) { return elided(owner.stack, 1500); }},
        {{"Size", "bytes", Format::Bytes, "The sum of its blocks"}, &MemoryOwner::bytes},
        {{"Share", "percent", Format::Percent, "Of the memory allocated at this moment"},
         &MemoryOwner::percent,
         [](const MemoryOwner& owner) { return CellStyle{.barFraction = owner.percent / 100}; }},
        {{"Blocks", "blocks", Format::Count, "Allocations"},
         [](const MemoryOwner& owner) { return owner.blocks > 0 ? Cell(owner.blocks) : Cell(); }},
        {{"", "stack"}, &MemoryOwner::stack}};
    return {.rows = {sharedMember(moment, &MemoryMoment::owners), columns}};
}

TableContent blocksTable(const std::shared_ptr<const MemoryMoment>& moment, const std::vector<QColor>& colours,
                         bool hasTimes) {
    const Format clock = hasTimes ? Format::Time : Format::Count;
    const std::string unit = hasTimes ? "_us" : "";
    const std::vector<Column<Block>> columns = {
        {{"Allocated by", "owner"},
         [moment](const Block& block) { return moment->owners[block.owner].name; },
         [colours](const Block& block) { return swatchOf(colours[block.owner]); }},
        {{"Size", "bytes", Format::Bytes}, &Block::bytes},
        {{"Made at", "made" + unit, clock}, &Block::madeNs},
        {{"Lives for", "lifetime" + unit, clock, "A dash is a block that is still live when the recording ends"},
         [](const Block& block) { return block.freedNs ? Cell(*block.freedNs - block.madeNs) : Cell(); }},
        {{"", "address"}, [](const Block& block) { return fmt::format("{:#x}", block.address); }}};
    return {.rows = {sharedMember(moment, &MemoryMoment::blocks), columns}};
}

BarPlot segmentsPlot(const MemoryMoment& moment, const std::vector<MemoryMoment::Segment>& segments,
                     const std::vector<QColor>& colours) {
    constexpr double kMegabyte = 1e6, kLeastShare = 0.002; // Nearer blocks are drawn as one.
    const QColor free = Theme::current().line;
    BarPlot plot{.valueAxis = "MB from the start of the segment",
                 .valuesAreTimes = false,
                 .isStacked = true,
                 .key = {{"Free", free}, {"In use; the peak's largest owners keep their colours", seriesColour(0)}}};
    for (const MemoryMoment::Segment& segment : segments) {
        const double megabytes = static_cast<double>(segment.bytes) / kMegabyte;
        BarPlot::Row row{.name = qs(formatBytes(segment.freeBytes) + " free"),
                         .bars = {{megabytes, free}},
                         .toolTip = fmt::format("A segment of {} with {}.\nIts largest free piece is {}.",
                                                formatBytes(static_cast<double>(segment.bytes)),
                                                counted(segment.blocks.size(), "block"),
                                                formatBytes(segment.largestFreeBytes))};
        for (const std::size_t index : segment.blocks) {
            const Block& block = moment.blocks[index];
            const double start = static_cast<double>(block.address - segment.address) / kMegabyte;
            const double end = start + block.bytes / kMegabyte;
            if (row.bars.size() > 1 && end - row.bars.back().start < kLeastShare * megabytes)
                row.bars.back().value = end;
            else
                row.bars.push_back({.value = end, .colour = colours[block.owner], .start = start});
        }
        plot.rows.push_back(std::move(row));
    }
    return plot;
}

} // namespace

QColor colourOfOwner(const MemoryProfile& profile, std::size_t owner) {
    return owner < profile.bands.size() && profile.owners[owner].blocks > 0
               ? seriesColour(owner + 1)
               : seriesColour(0).darker(owner < profile.bands.size() ? 140 : 100);
}

MomentPanel::MomentPanel()
    : m_owners(new DataTable("Memory owners")), m_blocks(new DataTable("Memory blocks")),
      m_fragmentation(named(makeLabel({}, TextRole::Body, true), "Fragmentation")),
      m_segments(new PlotView("Segments")), m_stack(named(new FactSheet, "Allocation stack")) {
    auto* tabs = named(new QTabWidget, "Memory views");
    tabs->addTab(m_owners, "Owners");
    tabs->addTab(m_blocks, "Blocks");
    tabs->addTab(widgetOf(columnOf({m_fragmentation, {m_segments, 1}}, kGap)), "Fragmentation");
    m_fragmentation->setAlignment(Qt::AlignTop);
    setLayout(rowOf({splitOf("Memory owners", Qt::Horizontal, {{tabs, 3}, {m_stack, 2}})}));
    connect(tabs, &QTabWidget::currentChanged, this, [this, tabs] {
        auto* table = qobject_cast<DataTable*>(tabs->currentWidget());
        m_stack->setVisible(table != nullptr);
        if (table == nullptr) return;
        table->setCurrentIndex({});
        table->setCurrentIndex(table->model()->index(0, 0));
    });
    connect(m_owners, &DataTable::rowSelected, this,
            [this](RowRef row) { showStack(m_moment->owners.at(row.index), m_moment->owners[row.index].event); });
    connect(m_blocks, &DataTable::rowSelected, this, [this](RowRef row) {
        const Block& block = m_moment->blocks.at(row.index);
        showStack(m_moment->owners[block.owner], block.event);
    });
}

void MomentPanel::display(const MemoryProfile& profile, const std::shared_ptr<const MemoryMoment>& moment) {
    m_moment = moment;
    const std::vector<QColor> colours = coloursOfOwners(profile, *moment);
    m_owners->setContent(ownersTable(moment, colours));
    m_blocks->setContent(blocksTable(moment, colours, profile.hasTimes));
    m_fragmentation->setText(qs(describeFragmentation(*moment)));
    const bool hasSegments = moment->segments && !moment->segments->empty();
    m_segments->setVisible(hasSegments);
    if (hasSegments) m_segments->display(segmentsPlot(*moment, *moment->segments, colours));
    m_stack->begin();
    m_stack->addText("Nothing is allocated at this moment.");
    m_stack->finish();
    DataTable* table = m_blocks->isVisible() ? m_blocks : m_owners;
    table->setCurrentIndex({});
    table->setCurrentIndex(table->model()->index(0, 0));
}

void MomentPanel::showStack(const MemoryOwner& owner, EventId event) {
    m_stack->begin();
    m_stack->addHeading("Its stack, innermost first");
    m_stack->addCode(owner.stack.empty() ? "None was recorded." : elided(owner.stack, 8000));
    if (event != kNoEvent)
        m_stack->addTextAndLink("", "Show on the timeline", [this, event] { onEventRequested(event); });
    m_stack->finish();
}

} // namespace ks
