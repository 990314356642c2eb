#include "model/qt/operator_model.h"

#include "model/qt/strings.h"

#include <algorithm>

namespace ks {
namespace {

enum Section { kName, kTime, kPercent, kBackward, kLaunches, kSections };
constexpr const char* kTitles[] = {"Annotation, module, line, operator or kernel", "GPU time", "% time", "Backward",
                                   "Launches"};

int alignmentOf(int section) { return (section == kName ? Qt::AlignLeft : Qt::AlignRight) | Qt::AlignVCenter; }

} // namespace

void OperatorModel::setTree(std::shared_ptr<const OperatorTree> tree) {
    beginResetModel();
    m_tree = std::move(tree);
    endResetModel();
}

QModelIndex OperatorModel::indexOf(std::size_t node) const {
    if (node == 0) return {};
    const auto& siblings = m_tree->nodes[m_tree->nodes[node].parent].children;
    return createIndex(static_cast<int>(std::ranges::find(siblings, node) - siblings.begin()), 0, node);
}

CellStyle OperatorModel::styleAt(const QModelIndex& index) const {
    const OperatorTree::Node& node = m_tree->nodes[index.internalId()];
    CellStyle style{.muted = node.kind == FrameKind::Backward};
    if (index.column() == kName && node.kind == FrameKind::Kernel)
        style = {.swatchRgb = m_categories[node.category].rgb, .isCode = true};
    if (index.column() == kPercent) style.barFraction = percentOf(node.timeNs, m_tree->nodes[0].timeNs) / 100;
    return style;
}

QModelIndex OperatorModel::index(int row, int column, const QModelIndex& parent) const {
    return hasIndex(row, column, parent) ? createIndex(row, column, m_tree->nodes[parent.internalId()].children[row])
                                         : QModelIndex();
}

QModelIndex OperatorModel::parent(const QModelIndex& child) const {
    return indexOf(m_tree->nodes[child.internalId()].parent);
}

int OperatorModel::rowCount(const QModelIndex& parent) const {
    return parent.column() > 0 ? 0 : static_cast<int>(m_tree->nodes[parent.internalId()].children.size());
}

int OperatorModel::columnCount(const QModelIndex& /*parent*/) const { return kSections; }

QVariant OperatorModel::data(const QModelIndex& index, int role) const {
    const OperatorTree::Node& node = m_tree->nodes[index.internalId()];
    if (role == Qt::TextAlignmentRole) return alignmentOf(index.column());
    if (role == Qt::ToolTipRole) return plainToolTip(fmt::format("{} ({})", node.chain(), nameOf(node.kind)));
    if (role != Qt::DisplayRole) return {};
    switch (index.column()) {
    case kName: return qs(printable(node.label()));
    case kTime: return timeText(node.timeNs);
    case kPercent: return qs(formatPercent(percentOf(node.timeNs, m_tree->nodes[0].timeNs)));
    case kBackward: return node.backwardNs > 0 ? timeText(node.backwardNs) : "–";
    default: return qs(formatCount(static_cast<std::int64_t>(node.count)));
    }
}

QVariant OperatorModel::headerData(int section, Qt::Orientation /*orientation*/, int role) const {
    return role == Qt::DisplayRole         ? QVariant(' ' + QString(kTitles[section]) + ' ')
           : role == Qt::TextAlignmentRole ? QVariant(alignmentOf(section))
                                           : QVariant();
}

} // namespace ks
