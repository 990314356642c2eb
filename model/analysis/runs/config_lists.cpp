#include "model/analysis/runs/config_lists.h"

#include "model/core/text.h"
#include "model/run/config_text.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <unordered_map>

namespace ks {
namespace {

/// Exact set cover by depth-first search, from the greedy answer down. Each step takes the shape with the fewest
/// choices.
class CoverSearch {
public:
    /// For each shape, the configs that are good enough there.
    explicit CoverSearch(std::vector<std::vector<std::size_t>> choices, std::size_t configs)
        : m_choices(std::move(choices)), m_covers(configs), m_coverCounts(m_choices.size()) {
        std::erase_if(m_choices, [](const auto& one) { return one.empty(); });
        std::ranges::stable_sort(m_choices, {}, &std::vector<std::size_t>::size);
        for (std::size_t shape = 0; shape < m_choices.size(); ++shape) {
            for (const std::size_t config : m_choices[shape]) m_covers[config].push_back(shape);
        }
        for (auto& one : m_choices)
            std::ranges::stable_sort(one, std::greater(), [&](std::size_t config) { return m_covers[config].size(); });
        search(0);
    }

    std::vector<std::size_t> best;
    bool isProven = true;

private:
    void search(std::size_t shape) {
        constexpr std::size_t kMostWork = 20'000'000;
        while (shape < m_choices.size() && m_coverCounts[shape] > 0) ++shape;
        if (shape == m_choices.size()) {
            best = m_taken;
            return;
        }
        for (const std::size_t config : m_choices[shape]) {
            if (!best.empty() && m_taken.size() + 1 >= best.size()) return;
            isProven = isProven && (best.empty() || (m_work += m_covers[config].size()) < kMostWork);
            if (!isProven) return;
            m_taken.push_back(config);
            for (const std::size_t covered : m_covers[config]) ++m_coverCounts[covered];
            search(shape + 1);
            for (const std::size_t covered : m_covers[config]) --m_coverCounts[covered];
            m_taken.pop_back();
        }
    }

    std::vector<std::vector<std::size_t>> m_choices, m_covers;
    std::vector<int> m_coverCounts;
    std::vector<std::size_t> m_taken;
    std::size_t m_work = 0;
};

void addShape(const Comparison& comparison, std::size_t shape, ConfigMatrix& matrix,
              std::unordered_map<std::string, std::size_t>& indexOf) {
    const auto& entries = comparison.rows[matrix.rows[shape]].entries;
    const Standing* best = nullptr;
    for (const auto& entry : entries) {
        if (entry && entry->standing.medianUs > 0 && (best == nullptr || entry->standing.medianUs < best->medianUs))
            best = &entry->standing;
    }
    for (const auto& entry : entries) {
        for (std::size_t i = 0; entry && i < comparison.caseOf(*entry).configs.size(); ++i) {
            const Config& config = comparison.caseOf(*entry).configs[i];
            if (config.baseline) continue;
            const auto [found, isNew] = indexOf.try_emplace(identityOf(config), matrix.configs.size());
            if (isNew) matrix.configs.push_back({&config, {}, std::vector<ConfigMatrix::Cell>(matrix.rows.size())});
            ConfigMatrix::Entry& own = matrix.configs[found->second];
            for (const std::string& list :
                 config.lists.empty() ? std::vector{comparison.labels[entry->run]} : config.lists) {
                if (std::ranges::count(own.lists, list) == 0) own.lists.push_back(list);
            }
            ConfigMatrix::Cell& cell = own.cells[shape];
            const Standing& standing = entry->ranking.standings[i];
            if (!config.ok() && !cell.slowdown) cell.failure = config.status;
            if (!(standing.medianUs > 0) || best == nullptr) continue;
            const double slowdown = *standing.medianUs / *best->medianUs;
            cell = {std::min(cell.slowdown.value_or(HUGE_VAL), slowdown),
                    cell.isTied || (!config.droppedInRound && areTied(standing, *best))};
        }
    }
}

} // namespace

ConfigMatrix configMatrix(const Comparison& comparison, const std::string& kernel) {
    ConfigMatrix matrix{kernel};
    for (std::size_t row = 0; row < comparison.rows.size(); ++row) {
        if (comparison.rows[row].kernel != kernel) continue;
        matrix.rows.push_back(row);
        matrix.shapes.push_back(comparison.rows[row].shape.empty() ? kernel : comparison.rows[row].shape);
    }
    std::unordered_map<std::string, std::size_t> indexOf;
    for (std::size_t shape = 0; shape < matrix.rows.size(); ++shape) addShape(comparison, shape, matrix, indexOf);
    const auto shapesRun = [](const ConfigMatrix::Entry& entry) {
        return std::ranges::count_if(entry.cells, [](const auto& cell) { return cell.slowdown.has_value(); });
    };
    for (ConfigMatrix::Entry& entry : matrix.configs) {
        entry.wins = std::ranges::count_if(entry.cells, &ConfigMatrix::Cell::isTied);
        for (const ConfigMatrix::Cell& cell : entry.cells) entry.meanSlowdown += std::log(cell.slowdown.value_or(1));
        entry.meanSlowdown =
            std::exp(entry.meanSlowdown / static_cast<double>(std::max<std::ptrdiff_t>(1, shapesRun(entry))));
    }
    std::ranges::stable_sort(matrix.configs, {}, [&](const ConfigMatrix::Entry& entry) {
        return std::pair(-shapesRun(entry), entry.meanSlowdown);
    });
    return matrix;
}

std::vector<ListStanding> standingsOfLists(const ConfigMatrix& matrix) {
    std::map<std::string, std::vector<const ConfigMatrix::Entry*>> members;
    for (const ConfigMatrix::Entry& entry : matrix.configs) {
        for (const std::string& list : entry.lists) members[list].push_back(&entry);
    }
    std::vector<ListStanding> standings;
    for (const auto& [name, entries] : members) {
        ListStanding& standing = standings.emplace_back(ListStanding{name, entries.size()});
        standing.neverWin = std::ranges::count(entries, std::size_t{0}, &ConfigMatrix::Entry::wins);
        for (std::size_t shape = 0; shape < matrix.shapes.size(); ++shape) {
            const ConfigMatrix::Cell& cell = std::ranges::min(entries, {}, [&](const auto* entry) {
                                                 return entry->cells[shape].slowdown.value_or(HUGE_VAL);
                                             })->cells[shape];
            standing.worstSlowdown = std::max(standing.worstSlowdown, cell.slowdown);
            if (cell.isTied)
                standing.wins.push_back(matrix.shapes[shape]);
            else
                standing.losses.push_back(
                    fmt::format("{} ({})", matrix.shapes[shape],
                                cell.slowdown ? fmt::format("+{:.1f}%", 100 * (*cell.slowdown - 1)) : "no time"));
        }
    }
    return standings;
}

SmallestList smallestList(const ConfigMatrix& matrix, double percent) {
    std::vector<std::vector<std::size_t>> choices(matrix.shapes.size());
    for (std::size_t config = 0; config < matrix.configs.size(); ++config) {
        for (std::size_t shape = 0; shape < choices.size(); ++shape) {
            if (matrix.configs[config].cells[shape].slowdown.value_or(HUGE_VAL) <= 1 + percent / 100)
                choices[shape].push_back(config);
        }
    }
    const CoverSearch search(std::move(choices), matrix.configs.size());
    SmallestList list{.isProven = search.isProven};
    for (const std::size_t config : search.best) list.configs.push_back(matrix.configs[config].config);
    return list;
}

std::string SmallestList::python() const {
    std::string text = "configs = [\n";
    for (const Config* config : configs)
        text +=
            fmt::format("    {},\n", config->params.find("num_warps") != nullptr ? asTritonConfig(config->params)
                                                                                 : asPythonDictionary(config->params));
    return text + "]\n";
}

} // namespace ks
