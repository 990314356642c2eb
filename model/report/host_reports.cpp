#include "model/report/host_reports.h"

#include "model/report/findings_report.h"
#include "model/report/tables/host_tables.h"

namespace ks {
namespace {

Report nodeReport(const std::shared_ptr<const OperatorTree>& tree, std::size_t index, double leastPercent) {
    const OperatorTree::Node& node = tree->nodes[index];
    Report report;
    report.addFigures({{inJson("name"), node.name},
                       {inJson("kind"), nameOf(node.kind)},
                       {inJson("count"), node.count},
                       {inJson("time_us", Format::Time), node.timeNs},
                       {inJson("backward_us", Format::Time), node.backwardNs}});
    const auto isShown = [&](std::size_t child) {
        return percentOf(tree->nodes[child].timeNs, tree->nodes[0].timeNs) >= leastPercent;
    };
    report
        .addParts(std::ranges::count_if(node.children, isShown),
                  [=](std::size_t i) { return nodeReport(tree, tree->nodes[index].children[i], leastPercent); })
        .named("children");
    return report;
}

} // namespace

Report slicesReport(const Trace& trace, std::vector<SliceRow> slices) {
    Report report;
    report.addRows({std::move(slices), sliceColumns()}).named("slices").alsoCsv();
    report.append(notesReport(trace.notes));
    return report;
}

Report operatorsReport(OperatorTree tree, double leastPercent) {
    const auto shared = std::make_shared<const OperatorTree>(std::move(tree));
    Report report;
    report.addRows(operatorTable(shared, leastPercent)).limit(SIZE_MAX, kLongTable);
    report.addPart(nodeReport(shared, 0, leastPercent)).named("tree").only(kJson);
    return report;
}

} // namespace ks
