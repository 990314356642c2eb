#pragma once

#include "model/analysis/runs/why_it_wins.h"

#include <QWidget>

class QLabel;
class QPushButton;

namespace ks {

class DataTable;

/// Why a case's winner wins: the reason, and its facts beside a slower config's.
class DuelView : public QWidget {
public:
    DuelView();
    /// It keeps nothing of the case but the addresses of the two profiles.
    /// `run` says whose the two configs are, where several runs are shown.
    void display(const std::optional<Duel>& duel, const std::string& run = {});

    /// Offered only if this is set.
    std::function<void(const KernelProfile* winner, const KernelProfile* loser)> onStallsRequested;

private:
    QLabel* m_why;
    DataTable* m_facts;
    QPushButton* m_stalls;
    const KernelProfile *m_winner = nullptr, *m_loser = nullptr;
};

} // namespace ks
