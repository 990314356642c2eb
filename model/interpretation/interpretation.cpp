#include "model/interpretation/interpretation.h"

#include "model/core/parallel.h"

namespace ks {

Interpretation::Interpretation(std::shared_ptr<const Trace> trace, Assumptions assumptions, const Progress& progress,
                               Groundwork known)
    : m_trace(std::move(trace)), m_assumptions(std::move(assumptions)), m_dependencies(std::move(known.dependencies)),
      m_stepsOfRule(std::move(known.steps)), m_classification(std::move(known.classification)),
      m_work(std::move(known.work)) {
    fillGaps(progress);
}

Interpretation Interpretation::with(Assumptions assumptions, const Progress& progress) const {
    Interpretation changed = *this;
    if (!assumptions.categories) assumptions.categories = m_assumptions.categories;
    const bool keepsGraphs = assumptions.attachments.captures == m_assumptions.attachments.captures,
               keepsCategories = keepsGraphs && assumptions.categories == m_assumptions.categories,
               keepsSteps = keepsCategories && assumptions.steps == m_assumptions.steps;
    if (keepsSteps && assumptions.peaks == m_assumptions.peaks &&
        assumptions.attachments == m_assumptions.attachments && assumptions.unprofiledNs == m_assumptions.unprofiledNs)
        return changed;
    if (!keepsGraphs) changed.m_graphs = nullptr;
    if (!keepsSteps) changed.m_stepsOfRule = nullptr;
    if (!keepsSteps || assumptions.unprofiledNs != m_assumptions.unprofiledNs) changed.m_steps = nullptr;
    if (!keepsCategories) changed.m_classification = nullptr;
    if (!keepsCategories) changed.m_work = nullptr;
    if (assumptions.peaks != m_assumptions.peaks) changed.m_basis = nullptr;
    if (!changed.m_steps || assumptions.attachments != m_assumptions.attachments) changed.m_attached = nullptr;
    changed.m_assumptions = std::move(assumptions);
    changed.fillGaps(progress);
    return changed;
}

void Interpretation::fillGaps(const Progress& progress) {
    if (!m_assumptions.categories)
        m_assumptions.categories = std::make_shared<const CategoryRules>(CategoryRules::load());
    m_memory = std::make_shared<Memory>();
    const Trace& trace = *m_trace;
    if (!m_dependencies) m_dependencies = std::make_shared<const Dependencies>(findDependencies(trace, progress));
    if (!m_graphs)
        m_graphs = std::make_shared<const GraphReplays>(
            findGraphReplays(trace, *m_dependencies, m_assumptions.attachments.captures, progress));
    if (!m_classification)
        m_classification =
            std::make_shared<const Classification>(classify(trace, *m_graphs, *m_assumptions.categories, progress));
    const auto ensureWork = [&] {
        if (m_work) return;
        m_work = std::make_shared<const CreditedWork>(creditWork(trace, *m_graphs, *m_classification, progress));
    };
    const auto ensureSteps = [&] {
        if (m_steps) return;
        const StepEvidence evidence{trace, *m_classification, *m_dependencies, progress};
        if (!m_stepsOfRule) m_stepsOfRule = std::make_shared<const Steps>(findSteps(evidence, m_assumptions.steps));
        m_steps = m_stepsOfRule;
        if (!m_assumptions.unprofiledNs) return;
        if (const auto rule = ruleThatFits(evidence, m_assumptions.steps, *m_steps, *m_assumptions.unprofiledNs))
            m_steps = std::make_shared<const Steps>(findSteps(evidence, *rule));
    };
    sideBySide(ensureWork, ensureSteps);
    if (!m_sampled) m_sampled = std::make_shared<const SampledWork>(trace, progress);
    if (!m_basis) m_basis = std::make_shared<const RateBasis>(RateBasis::of(*m_trace, m_assumptions.peaks));
    if (!m_attached && m_assumptions.attachments != Attachments())
        m_attached = std::make_shared<const AttachedWork>(*this, m_assumptions.attachments, progress);
}

std::vector<StepChoice> Interpretation::stepChoices(const Progress& progress) const {
    return listStepChoices({*m_trace, *m_classification, *m_dependencies, progress});
}

CategoryId Interpretation::categoryNamed(std::string_view name) const {
    return static_cast<CategoryId>(std::ranges::find(categories(), name, &Category::name) - categories().begin());
}

std::optional<std::size_t> Interpretation::stepAt(std::int64_t timeNs) const {
    const auto step = std::ranges::upper_bound(steps(), timeNs, {}, [](const Step& one) { return one.period.endNs; });
    if (step == steps().end() || timeNs < step->period.beginNs) return std::nullopt;
    return step - steps().begin();
}

} // namespace ks
