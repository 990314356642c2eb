#pragma once

#include "model/analysis/ranks/ranks.h"

#include <QWidget>

namespace ks {

/// A job's ranks side by side. It holds their summaries; a click asks for one rank's whole trace.
class RanksView : public QWidget {
public:
    explicit RanksView(const std::shared_ptr<const JobAnalysis>& job);
    std::function<void(const QString& path)> onRankRequested;
    std::function<void(const QString& first, const QString& second)> onDiffRequested;

private:
    QWidget* makeTimeline(const std::shared_ptr<const JobAnalysis>& job);
};

} // namespace ks
