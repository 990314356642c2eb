#include "widgets/pages/ranks/ranks_view.h"

#include "model/qt/strings.h"
#include "model/report/tables/rank_tables.h"
#include "widgets/charts/plots.h"
#include "widgets/common/controls.h"
#include "widgets/common/messages.h"
#include "widgets/common/theme.h"
#include "widgets/pages/finding_list.h"
#include "widgets/pages/ranks/rank_timeline.h"
#include "widgets/tables/data_table.h"

#include <QComboBox>
#include <QTabWidget>

#include <QPushButton>
#include <algorithm>
#include <map>
#include <ranges>

namespace ks {
namespace {

/// More steps than this share columns.
constexpr std::size_t kMostTiles = 4000;

/// A rank that takes this much more of a step than the others is at full brightness.
constexpr double kGravestShare = 0.25;

/// Time spent waiting is not among them: it is the healthy ranks that have most of that.
constexpr std::pair<const char*, double (*)(const TimeSplit&)> kMeasures[] = {
    {"Holds the others up", nullptr},
    {"Compute", [](const TimeSplit& split) { return split.computeNs; }},
    {"Idle", [](const TimeSplit& split) { return split.idleTotalNs(); }},
    {"Wall time", [](const TimeSplit& split) { return split.wallNs; }}};

/// Null for a rank that holds nobody up.
const Delay* longestDelayOf(const JobAnalysis& job, const RankSummary& rank) {
    const Delay* longest = nullptr;
    for (const Delay& delay : job.delays) {
        if (delay.rank == rank.rank && (longest == nullptr || delay.delayNs > longest->delayNs)) longest = &delay;
    }
    return longest;
}

HeatMapPlot heatMapOf(const JobAnalysis& job, std::size_t measure) {
    const auto& [title, read] = kMeasures[measure];
    const std::size_t width = job.stepNames.size() * job.ranks.size() / kMostTiles + 1;
    HeatMapPlot plot{.columnAxis = "Step",
                     .weakest = "Like the other ranks",
                     .strongest = QString("%1% of a step more").arg(100 * kGravestShare),
                     .hue = &Theme::warning};
    std::map<std::string_view, std::size_t> columnOfStep;
    for (std::size_t step = 0; step < job.stepNames.size(); ++step) {
        const std::string& name = job.stepNames[step];
        columnOfStep[name] = step / width;
        if (step % width == 0) plot.columns << qs(printable(elided(name.substr(name.find('#') + 1), 16)));
    }
    std::map<std::pair<std::optional<int>, std::string_view>, double> delaysNs;
    for (const Delay& delay : job.delays) delaysNs[{delay.rank, delay.step}] = delay.delayNs;

    std::vector<std::optional<double>> values(job.ranks.size() * plot.columns.size());
    std::vector<std::vector<double>> byColumn(plot.columns.size());
    double stepNs = 1;
    for (const RankSummary& rank : job.ranks) {
        for (const StepSplit& step : rank.steps) {
            const double ns = read ? read(step) : delaysNs[{rank.rank, step.name}];
            std::optional<double>& value = values[plot.rows.size() * plot.columns.size() + columnOfStep[step.name]];
            value = std::max(value.value_or(0), ns);
            byColumn[columnOfStep[step.name]].push_back(ns);
        }
        stepNs = std::max(stepNs, rank.mean.wallNs);
        const Delay* delay = longestDelayOf(job, rank);
        plot.rows << (delay != nullptr && !delay->owner.empty() ? qs(printable(elided(delay->owner, 24))) + " · "
                                                                : "") +
                         (rank.rank ? QString("Rank %1").arg(*rank.rank) : QString("?"));
    }
    for (std::vector<double>& column : byColumn) std::ranges::sort(column);
    for (const std::optional<double>& value : values) {
        const std::vector<double>& column = byColumn[plot.tiles.size() % byColumn.size()];
        plot.tiles.push_back(
            value ? HeatMapPlot::Tile{(*value - column[(column.size() - 1) / 2]) / stepNs / kGravestShare,
                                      *value > 0 ? timeText(*value) : "",
                                      fmt::format("{}: {}\nClick to open this rank", title, formatTime(*value))}
                  : HeatMapPlot::Tile{std::nullopt, "–", "This rank has no such step"});
    }
    return plot;
}

std::vector<Column<RankSummary>> columnsWithCause(const std::shared_ptr<const JobAnalysis>& job) {
    std::vector<Column<RankSummary>> columns = rankColumns();
    columns.insert(columns.begin() + 1,
                   {{"Why it is late", "cause", Format::Text, "In the step where it held the others up longest"},
                    [job](const RankSummary& rank) {
                        const Delay* delay = longestDelayOf(*job, rank);
                        return delay != nullptr ? withQuotes(delay->reason) : "";
                    }});
    return columns;
}

/// The bars are shares of the rank's step.
CellStyle styleOf(const JobAnalysis& job, RowRef row, const Heading& heading) {
    const RankSummary& rank = job.ranks[row.index];
    CellStyle style{.strong = job.straggler && rank.rank == job.straggler};
    const std::optional<double> ns = heading.key == "waits_us"           ? rank.waitsNs
                                     : heading.key == "delays_others_us" ? rank.delaysOthersNs
                                                                         : std::nullopt;
    if (ns && rank.mean.wallNs > 0)
        std::tie(style.barFraction, style.barRgb) =
            std::pair(*ns / rank.mean.wallNs, heading.key == "waits_us" ? kNeutralRgb : kHostRgb);
    return style;
}

} // namespace

RanksView::RanksView(const std::shared_ptr<const JobAnalysis>& job) {
    auto* map = new PlotView("Rank heat map");
    QComboBox* measure = makeComboBox("Heat map of");
    for (const auto& entry : kMeasures) measure->addItem(entry.first);
    if (job->meetings.empty()) measure->setCurrentText("Compute");
    const auto showMap = [job, map, measure] {
        if (job->stepNames.empty())
            map->display("These traces have no GPU work.");
        else
            map->display(heatMapOf(*job, measure->currentIndex()));
    };
    connect(measure, &QComboBox::currentIndexChanged, this, showMap);
    showMap();
    map->onClicked = [this, job](std::size_t tile) {
        const std::size_t width = job->stepNames.size() * job->ranks.size() / kMostTiles + 1;
        onRankRequested(qs(job->ranks.at(tile / ((job->stepNames.size() + width - 1) / width)).path));
    };

    auto *ranks = new DataTable("Ranks"), *collectives = new DataTable("Collectives");
    ranks->columns().setOptional({"Overlap", "Copies", "Launch overhead", "Unknown", "Other stream", "Sync"});
    ranks->setContent({.rows = {sharedMember(job, &JobAnalysis::ranks), columnsWithCause(job)},
                       .style = [job](RowRef row, const Heading& heading) { return styleOf(*job, row, heading); }});
    for (const auto signal : {&DataTable::rowClicked, &DataTable::rowActivated})
        connect(ranks, signal, this, [this, job](RowRef row) { onRankRequested(qs(job->ranks[row.index].path)); });
    collectives->setContent({.rows = {sharedMember(job, &JobAnalysis::collectives), collectiveColumns()}});
    auto* tables = named(new QTabWidget, "Job tables");
    tables->addTab(ranks, "Ranks, for each step");
    tables->addTab(makeTimeline(job), "Timeline of all ranks");
    if (!job->delays.empty()) {
        auto* delays = new DataTable("Delays");
        delays->setContent({.rows = {sharedMember(job, &JobAnalysis::delays), delayColumns()}});
        tables->addTab(delays, "Who held the others up");
    }
    tables->addTab(collectives, "Collectives");
    auto* findings = new FindingList(1);
    findings->display(job->findings);
    auto* notes = named(new Banner(Banner::Kind::Warning), "Job notes");
    setLayout(columnOf(
        {rowOf({{named(makeLabel(qs(printable(withQuotes(job->verdict))), TextRole::Title, true), "Job verdict"), 1},
                measure}),
         notes,
         {splitOf("Ranks", Qt::Vertical,
                  {{splitOf("Rank findings", Qt::Horizontal,
                            {{map, 3}, {scrollingPageOf(columnOf({findings, Stretch()})), 2}}),
                    1},
                   {tables, 1}}),
          1}},
        kPageMargin));
    QStringList lines;
    for (const Note& note : job->notes | std::views::take(100)) {
        if (note.message != job->verdict) lines << qs(note.message);
    }
    notes->setMessage(lines.join('\n'));
}

QWidget* RanksView::makeTimeline(const std::shared_ptr<const JobAnalysis>& job) {
    auto* timeline = new RankTimeline(job);
    const auto pathOf = [job](std::size_t rank) { return qs(job->ranks.at(rank).path); };
    QPushButton* compare = makeButton("Compare the two ranks", [this, timeline, pathOf] {
        onDiffRequested(pathOf(timeline->chosen().at(0)), pathOf(timeline->chosen().at(1)));
    });
    compare->setEnabled(false);
    timeline->onChosen = [timeline, compare] { compare->setEnabled(timeline->chosen().size() == 2); };
    timeline->onOpened = [this, pathOf](std::size_t rank) { onRankRequested(pathOf(rank)); };
    QLabel* key = makeLabel(rankTimelineKey(), TextRole::Muted);
    key->setTextFormat(Qt::RichText);
    auto* hint = new ElidedLabel;
    hint->setLine(job->meetings.empty() ? "No collectives pair up, so each rank has its own clock."
                                        : "Click two ranks; double-click opens one.");
    return widgetOf(columnOf({{timeline, 1}, rowOf({key, {hint, 1}, compare})}, 4));
}

} // namespace ks
