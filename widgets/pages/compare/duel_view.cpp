#include "widgets/pages/compare/duel_view.h"

#include "model/qt/strings.h"
#include "model/report/tables/duel_table.h"
#include "widgets/common/controls.h"
#include "widgets/tables/data_table.h"

#include <QPushButton>

namespace ks {

DuelView::DuelView()
    : m_why(named(makeLabel({}, TextRole::Body, true), "Why the winner wins")),
      m_facts(new DataTable("Winner and slower config")),
      m_stalls(makeButton("Stalls, side by side", [this] { onStallsRequested(m_winner, m_loser); })) {
    setLayout(columnOf({m_why, {m_facts, 1}, rowOf({m_stalls, Stretch()})}, 4));
    m_stalls->hide();
}

void DuelView::display(const std::optional<Duel>& duel, const std::string& run) {
    m_winner = duel ? duel->winner.profile : nullptr;
    m_loser = duel ? duel->loser.profile : nullptr;
    m_stalls->setVisible(onStallsRequested && m_winner != nullptr && m_loser != nullptr);
    m_facts->setVisible(duel.has_value());
    m_why->setAlignment(duel ? Qt::AlignLeft | Qt::AlignTop : Qt::AlignCenter);
    if (!duel) return m_why->setText("Select a config that is clearly slower than the winner, to see why.");
    const std::string scope = run.empty() ? "" : "Both are from " + run + ". ";
    m_why->setText(qs(printable(scope + withQuotes(describeDuel(*duel)))));
    m_facts->setContent({.rows = duelTable(*duel)});
}

} // namespace ks
