#pragma once

#include "model/analysis/replay/outlook.h"
#include "model/analysis/trace_analysis.h"
#include "model/io/source_text.h"
#include "model/qt/job.h"
#include "model/report/bandwidth_colour.h"
#include "model/trace/index/zoom_index.h"

#include <QJsonObject>
#include <QObject>

namespace ks {

class ColumnCache;

/// A Filter as the user set it.
struct FilterChoice {
    std::optional<TimeRange> range;
    std::optional<std::size_t> step, device;
    std::optional<CategoryId> category;
    QString text;
    std::shared_ptr<const EventSelection> selection;
    std::optional<Phase> phase;

    Filter toFilter() const {
        return {range, step, device, category, Pattern::lenient(text.toStdString()), selection, phase};
    }
    bool operator==(const FilterChoice&) const = default;
};

/// What is highlighted. It changes no figure.
struct Focus {
    std::optional<StringId> name;
    EventId event = kNoEvent;
    bool isKernel = false; ///< `name` is that of GPU work.

    bool operator==(const Focus&) const = default;
};

/// All that a load makes off the UI thread.
struct LoadedTrace {
    std::shared_ptr<const ZoomIndex> zoom;
    std::shared_ptr<const TraceAnalysis> analysis;
    bool holdsJob = false;

    static LoadedTrace from(const std::shared_ptr<const Trace>& trace, const Progress& progress, ColumnCache* cache);
};

/// An open trace, with the filter and the focus that all its pages share.
class TraceDocument : public QObject {
    Q_OBJECT
public:
    explicit TraceDocument(LoadedTrace loaded, QObject* parent = nullptr);
    ~TraceDocument() override;

    const Trace& trace() const { return meaning().trace(); }
    const std::shared_ptr<const Trace>& sharedTrace() const { return meaning().sharedTrace(); }
    /// Lags the assumptions until analysisChanged().
    const Interpretation& meaning() const { return m_loaded.analysis->meaning; }
    const ZoomIndex& zoom() const { return *m_loaded.zoom; }
    const std::shared_ptr<const ZoomIndex>& sharedZoom() const { return m_loaded.zoom; }
    /// Lags the filter until analysisChanged().
    const std::shared_ptr<const TraceAnalysis>& analysis() const { return m_loaded.analysis; }

    const FilterChoice& filter() const { return m_history[m_position].filter; }
    void setFilter(const FilterChoice& filter);
    template <class Member, class Value>
    void setFilter(Member FilterChoice::* member, Value value) {
        FilterChoice changed = filter();
        changed.*member = std::move(value);
        setFilter(changed);
    }

    const Focus& focus() const { return m_history[m_position].focus; }
    void setFocus(const Focus& focus);
    void focusEvent(EventId event);
    /// For a focus that the user did not choose: it adds no step to the history.
    void replaceFocus(const Focus& focus);

    bool canGoBack() const { return m_position > 0; }
    bool canGoForward() const { return m_position + 1 < m_history.size(); }
    void goBack();
    void goForward();

    BandwidthScale scale() const { return m_scale; }
    void setScale(BandwidthScale scale);
    const Assumptions& assumptions() const { return m_assumptions; }
    void setUserPeaks(const UserPeaks& peaks);
    void setUnprofiledNs(std::optional<double> ns);

    void setStepRule(const StepRule& rule);

    /// The changes that the user is trying, each under a key of its control's choosing.
    const std::map<std::string, Changes>& trials() const { return m_trials; }
    /// Empty `changes` takes that one away.
    void setTrial(const std::string& key, const Changes& changes);
    void clearTrials();
    /// Null at first, and then lags the analysis and the trials until outlookChanged().
    const std::shared_ptr<const Outlook>& outlook() const { return m_outlook; }

    /// Takes up what storedChoices() gave. The filter follows once the steps are known.
    void restore(const QJsonObject& choices);
    const std::optional<QJsonObject>& choicesToRestore() const { return m_toRestore; }

    /// The workloads and runs that are open in the window.
    void setOpenElsewhere(const Attachments& open);
    void attachFiles(const QStringList& paths);
    const QStringList& attachedFiles() const { return m_attachedFiles; }
    void requestBenchmark(const AttachedKernel& kernel, bool tunes);

    /// Gives what reads source through a launcher. The application sets it, and it is called off the UI thread.
    std::function<RemoteSource(const std::string& launcher, std::stop_token)> remoteSource;

signals:
    void filterChanged();
    void analysisChanged();
    /// Just before analysisChanged(), where its steps are others.
    void stepsChanged();
    void trialsChanged();
    void outlookChanged();
    void focusChanged();
    void scaleChanged();
    void historyChanged();
    void failed(const QString& message);
    /// The user wants Nsight Compute to measure a launch of this kernel.
    void oneLaunchRequested(ks::StringId kernel);
    void benchmarkRequested(const QString& workload, const QString& kernel, bool tunes);

private:
    struct State {
        FilterChoice filter;
        Focus focus;
    };
    void record(const State& state, bool replacesCurrent);
    void announceChangeFrom(const State& previous);
    void refresh();
    void link();
    void forgetSteps();
    void predict();
    void finishRestoring();

    LoadedTrace m_loaded;
    std::vector<State> m_history{1};
    std::size_t m_position = 0;
    BandwidthScale m_scale = BandwidthScale::PercentOfPeak;
    Assumptions m_assumptions;
    QStringList m_attachedFiles;
    Attachments m_attached, m_openElsewhere;
    std::map<std::string, Changes> m_trials;
    std::shared_ptr<const Outlook> m_outlook;
    std::optional<QJsonObject> m_toRestore;
    Job m_analysing, m_reading, m_predicting;
};

} // namespace ks
