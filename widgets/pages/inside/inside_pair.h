#pragma once

#include "widgets/pages/inside/inside_view.h"

namespace ks {

struct Run;
struct TraceAnalysis;

/// Two kernels' insides side by side: of two configs, or of two reports.
class InsidePair : public QWidget {
public:
    struct Choice {
        QString title;
        InsideView::Subject subject;
        const KernelProfile* profile = nullptr; ///< Of a config.
    };
    using Choices = std::vector<Choice>;

    /// The configs that have samples, case by case and the fastest first.
    static Choices choicesIn(const std::vector<std::shared_ptr<const Run>>& runs);
    /// The kernels that have a profile, the longest first.
    static Choices choicesIn(const TraceAnalysis& analysis);

    InsidePair();
    /// Where both sides have the same choices, the right one begins with the second. Otherwise it follows the left one
    /// to a kernel of the same name.
    void display(Choices left, Choices right, bool areTheSame);
    void choose(const KernelProfile* left, const KernelProfile* right);

protected:
    void showEvent(QShowEvent* event) override;

private:
    struct Side {
        Choices choices;
        QComboBox* chooser = nullptr;
        InsideView* view = nullptr;
        int shown = -1;
    };
    void refresh();

    std::array<Side, 2> m_sides;
    bool m_follows = false;
};

} // namespace ks
