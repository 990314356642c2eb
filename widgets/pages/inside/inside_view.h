#pragma once

#include "model/analysis/inside/kernel_inside.h"
#include "model/io/source_text.h"
#include "model/qt/job.h"

#include <QWidget>

class QCheckBox;
class QComboBox;
class QLabel;
class QTabWidget;

namespace ks {

class FactSheet;
class FigureRow;
class StallView;

/// Why one kernel is slow: its cause, its figures, and its source with the samples in the margin.
class InsideView : public QWidget {
public:
    /// Called off the UI thread.
    struct Subject {
        std::function<std::shared_ptr<const KernelInside>()> inside;
        /// More of a file than the profile holds; may be empty.
        std::function<HeldFile(const std::string& file)> source;
        /// Its time in a launch, of which a cause gains a share.
        double ns = 0;
    };
    static Subject subjectOf(const Interpretation& meaning, StringId kernel, double ns);

    InsideView();
    void display(Subject subject);

private:
    struct Listing;
    static Listing listingOf(const KernelInside& inside, const Subject& subject, const std::string& file,
                             bool ofInstructions);

    void showInside(const std::shared_ptr<const KernelInside>& inside);
    void showFigures();
    void showFacts();
    void list();
    void showListing(const Listing& listing);
    void describeLine(const KernelPlace& place);

    Subject m_subject;
    std::shared_ptr<const KernelInside> m_inside;
    std::vector<KernelPlace> m_placesOfInstructions; ///< Empty while source is shown.
    QLabel *m_headline, *m_remedy, *m_noCode;
    FigureRow* m_figures;
    QComboBox* m_files;
    QCheckBox* m_instructions;
    StallView* m_source;
    QWidget* m_code;
    QTabWidget* m_tabs;
    FactSheet *m_line, *m_facts, *m_advice;
    Job m_finding, m_listing, m_describing;
};

} // namespace ks
