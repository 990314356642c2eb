#pragma once

#include "model/interpretation/attachments.h"
#include "model/interpretation/rate_basis.h"
#include "model/interpretation/sampled_work.h"
#include "model/interpretation/steps/step_choices.h"
#include "model/interpretation/steps/steps.h"
#include "model/interpretation/work/work_crediting.h"

#include <map>
#include <mutex>

namespace ks {

/// What the user, and the user's settings files, say of a trace.
struct Assumptions {
    StepRule steps;
    std::shared_ptr<const CategoryRules> categories; ///< Null for those of categories.json.
    UserPeaks peaks;
    Attachments attachments;
    std::optional<double> unprofiledNs; ///< A step's time without the profiler.
};

/// The parts of an Interpretation that take longest to find. They follow from the trace, its captures, the category
/// rules and, for the steps, the step rule.
struct Groundwork {
    std::shared_ptr<const Dependencies> dependencies;
    std::shared_ptr<const Classification> classification;
    std::shared_ptr<const CreditedWork> work;
    std::shared_ptr<const Steps> steps; ///< As the rule alone gives them.
};

/// What we make of a trace: its steps, and each GPU event's category, work and rate. It is immutable and cheap to
/// copy, and keeps the trace alive. Its functions take a GpuEvent of that trace itself, not a copy of one.
class Interpretation {
public:
    /// Throws Error for a bad settings file or expression. What `known` holds is not found again.
    explicit Interpretation(std::shared_ptr<const Trace> trace, Assumptions assumptions = {},
                            const Progress& progress = {}, Groundwork known = {});

    /// Works out again only what depends on an assumption that differs, and shares the rest.
    Interpretation with(Assumptions assumptions, const Progress& progress = {}) const;

    const Trace& trace() const { return *m_trace; }
    const std::shared_ptr<const Trace>& sharedTrace() const { return m_trace; }
    const Assumptions& assumptions() const { return m_assumptions; }
    Groundwork groundwork() const { return {m_dependencies, m_classification, m_work, m_stepsOfRule}; }

    const std::vector<Step>& steps() const { return m_steps->all; }
    /// The step whose period holds that time.
    std::optional<std::size_t> stepAt(std::int64_t timeNs) const;
    /// If not, all of the trace is its one step.
    bool hasSteps() const { return m_steps->source != StepSource::None; }
    const Steps& loop() const { return *m_steps; }
    /// The one that takes most time.
    Phase mainPhase() const { return m_steps->phases.front(); }
    const Account& account() const { return m_steps->account; }
    /// What else could be the step, the likeliest first. It takes as long as finding the steps several times.
    std::vector<StepChoice> stepChoices(const Progress& progress = {}) const;
    const Dependencies& dependencies() const { return *m_dependencies; }
    const GraphReplays& graphs() const { return *m_graphs; }
    LaunchSite siteOf(const GpuEvent& gpu) const { return m_graphs->siteOf(*m_trace, gpu); }
    std::int32_t stepOf(const GpuEvent& gpu) const { return m_steps->ofGpuEvent[m_trace->indexOf(gpu)]; }

    const std::vector<Category>& categories() const { return m_classification->categories; }
    CategoryId categoryIdOf(const GpuEvent& gpu) const { return m_classification->ofGpuEvent[m_trace->indexOf(gpu)]; }
    const Category& categoryOf(const GpuEvent& gpu) const { return categories()[categoryIdOf(gpu)]; }
    std::optional<CategoryId> categoryOfOperator(StringId name) const { return m_classification->ofOperatorName[name]; }
    const KernelTraits& traitsOf(const GpuEvent& gpu) const {
        return m_classification->traitsOfName[m_trace->events.name[gpu.event]];
    }
    Framework framework() const { return m_classification->framework; }
    /// One that categories.json always has.
    CategoryId categoryNamed(std::string_view name) const;

    const std::vector<Work>& works() const { return m_work->works; }
    const Credit& creditOf(const GpuEvent& gpu) const {
        return m_work->credits[m_work->ofGpuEvent[m_trace->indexOf(gpu)]];
    }
    const Work& workOf(const GpuEvent& gpu) const { return works()[creditOf(gpu).work]; }

    const SampledWork& sampled() const { return *m_sampled; }
    const RateBasis& basis() const { return *m_basis; }
    /// Null where nothing is attached.
    const AttachedWork* attached() const { return m_attached.get(); }
    LaunchRate rateOf(const GpuEvent& gpu) const;
    bool multipliesInFp32(const GpuEvent& gpu) const;
    bool convolvesInFp32(const GpuEvent& gpu) const;
    /// The trace's own, or else an attachment's.
    Metrics metricsOf(const GpuEvent& gpu) const;

    /// What `make` returns, made once for each key. The result must not hold this Interpretation, which holds it.
    template <class Make>
    auto remembered(const std::string& key, Make make) const {
        using Result = const decltype(make());
        const std::scoped_lock lock(m_memory->mutex);
        std::shared_ptr<const void>& slot = m_memory->results[key];
        if (!slot) slot = std::make_shared<Result>(make());
        return std::static_pointer_cast<Result>(slot);
    }

private:
    struct Memory {
        std::recursive_mutex mutex;
        std::map<std::string, std::shared_ptr<const void>> results;
    };

    void fillGaps(const Progress& progress);

    std::shared_ptr<const Trace> m_trace;
    Assumptions m_assumptions;
    std::shared_ptr<Memory> m_memory;
    std::shared_ptr<const Dependencies> m_dependencies;
    std::shared_ptr<const GraphReplays> m_graphs;
    std::shared_ptr<const Steps> m_stepsOfRule;
    std::shared_ptr<const Steps> m_steps; ///< Those, unless the step's time that the user gave fits others.
    std::shared_ptr<const Classification> m_classification;
    std::shared_ptr<const CreditedWork> m_work;
    std::shared_ptr<const SampledWork> m_sampled;
    std::shared_ptr<const RateBasis> m_basis;
    std::shared_ptr<const AttachedWork> m_attached;
};

} // namespace ks
