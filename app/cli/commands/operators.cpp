#include "app/cli/support/terminal.h"
#include "app/cli/support/trace_options.h"
#include "model/analysis/host/operator_tree.h"
#include "model/core/json.h"
#include "model/core/text.h"
#include "model/core/units.h"

namespace ks::cli {
namespace {

struct Options : TraceOptions {
    TreeOptions tree;
    double leastPercent = 1;
};

bool isShown(const OperatorTree& tree, std::size_t node, double leastPercent) {
    return percentOf(tree.nodes[node].timeNs, tree.nodes[0].timeNs) >= leastPercent;
}

Json nodeAsJson(const OperatorTree& tree, std::size_t index, double leastPercent) {
    const OperatorTree::Node& node = tree.nodes[index];
    Json children = Json::array();
    for (const std::size_t child : node.children) {
        if (isShown(tree, child, leastPercent)) children.push_back(nodeAsJson(tree, child, leastPercent));
    }
    return {{"name", node.name},
            {"kind", nameOf(node.kind)},
            {"count", node.count},
            {"time_us", toMicroseconds(node.timeNs)},
            {"backward_us", toMicroseconds(node.backwardNs)},
            {"children", std::move(children)}};
}

void printNode(const OperatorTree& tree, std::size_t index, double leastPercent, std::size_t depth) {
    const OperatorTree::Node& node = tree.nodes[index];
    printLine(fmt::format("{:>9} {:>6}  {}{}", formatTime(static_cast<double>(node.timeNs)),
                          formatPercent(percentOf(node.timeNs, tree.nodes[0].timeNs)), std::string(2 * depth, ' '),
                          printable(elided(node.name, 90))));
    for (const std::size_t child : node.children) {
        if (isShown(tree, child, leastPercent)) printNode(tree, child, leastPercent, depth + 1);
    }
}

} // namespace

Action defineOperators(CLI::App& command) {
    const auto options = std::make_shared<Options>();
    options->addTo(command);
    command.add_flag("--bottom-up", options->tree.bottomUp, "Start from the kernels");
    command.add_option("--min-percent", options->leastPercent, "Leave out what has less of the GPU time; 1 by default")
        ->check(positive(true));
    return [options] {
        const auto trace = options->load();
        const OperatorTree tree = buildOperatorTree(*trace, options->filterFor(*trace), options->tree);
        if (options->json)
            printJson({{"tree", nodeAsJson(tree, 0, options->leastPercent)}});
        else
            printNode(tree, 0, options->leastPercent, 0);
        return kDone;
    };
}

} // namespace ks::cli
