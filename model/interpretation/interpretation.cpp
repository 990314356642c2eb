#include "model/interpretation/interpretation.h"

#include "model/core/parallel.h"

namespace ks {

Interpretation::Interpretation(std::shared_ptr<const Trace> trace, Assumptions assumptions, const Progress& progress)
    : m_trace(std::move(trace)), m_assumptions(std::move(assumptions)) {
    fillGaps(progress);
}

Interpretation Interpretation::with(Assumptions assumptions, const Progress& progress) const {
    Interpretation changed = *this;
    if (!assumptions.categories) assumptions.categories = m_assumptions.categories;
    const bool keepsGraphs = assumptions.attachments.captures == m_assumptions.attachments.captures,
               keepsCategories = keepsGraphs && assumptions.categories == m_assumptions.categories,
               keepsSteps = keepsCategories && assumptions.steps == m_assumptions.steps;
    if (!keepsGraphs) changed.m_graphs = nullptr;
    if (!keepsSteps) changed.m_steps = nullptr;
    if (!keepsCategories) changed.m_classification = nullptr;
    if (assumptions.peaks != m_assumptions.peaks) changed.m_basis = nullptr;
    if (!keepsSteps || assumptions.attachments != m_assumptions.attachments) changed.m_attached = nullptr;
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
    if (!m_classification) {
        m_classification =
            std::make_shared<const Classification>(classify(trace, *m_graphs, *m_assumptions.categories, progress));
        m_work = nullptr;
    }
    parallelFor(2, [&](std::size_t part) {
        if (part == 0 && !m_work)
            m_work = std::make_shared<const CreditedWork>(creditWork(trace, *m_graphs, *m_classification, progress));
        if (part == 0 || m_steps) return;
        const StepEvidence evidence{trace, *m_classification, *m_dependencies, progress};
        m_steps = std::make_shared<const Steps>(findSteps(evidence, m_assumptions.steps));
        m_stepsOfTotals = m_assumptions.steps.isChosen
                              ? m_steps
                              : std::make_shared<const Steps>(findSteps(evidence, {StepRule::Mode::MarkersAsDrawn}));
    });
    if (!m_basis) m_basis = std::make_shared<const RateBasis>(RateBasis::of(*m_trace, m_assumptions.peaks));
    if (!m_attached && m_assumptions.attachments != Attachments())
        m_attached = std::make_shared<const AttachedWork>(*this, m_assumptions.attachments, progress);
}

Interpretation Interpretation::forTotals() const {
    Interpretation totals = *this;
    totals.m_steps = m_stepsOfTotals;
    totals.m_memory = std::make_shared<Memory>();
    return totals;
}

CategoryId Interpretation::categoryNamed(std::string_view name) const {
    return static_cast<CategoryId>(std::ranges::find(categories(), name, &Category::name) - categories().begin());
}

LaunchRate Interpretation::rateOf(const GpuEvent& gpu) const {
    const Trace& trace = *m_trace;
    const Credit& credit = creditOf(gpu);
    LaunchRate rate{.source = credit.source, .attached = m_attached ? m_attached->find(*this, gpu) : nullptr};
    if (credit.bytes >= 0) rate.bytes = static_cast<double>(credit.bytes);
    if (credit.flops >= 0) rate.flops = credit.flops;
    if (rate.attached != nullptr) {
        if (rate.attached->source > rate.source)
            std::tie(rate.bytes, rate.source) = std::pair(rate.attached->bytes, rate.attached->source);
        if (!rate.flops) rate.flops = rate.attached->flops;
    }
    const auto durationNs = static_cast<double>(trace.events.durationNs[gpu.event]);
    if (!rate.bytes || durationNs == 0) return rate;
    const DevicePeaks& peaks = m_basis->peaks[gpu.device];
    const bool isModelled = rate.source == WorkSource::Estimate || rate.source == WorkSource::LowerBound;
    if (isModelled && peaks.gbps && *rate.bytes / durationNs > *peaks.gbps && m_work->works[credit.work].mayOverstate)
        return {.flops = rate.flops, .attached = rate.attached}; // The launch disproves the model's assumption.
    rate.gbps = *rate.bytes / durationNs;
    if (rate.source == WorkSource::LowerBound || !peaks.gbps) return rate;

    rate.memoryNs = *rate.bytes / *peaks.gbps;
    std::optional<double> tflops = peaks.tflopsFor(credit.precision);
    // Only tf32 can outrun the fp32 units.
    if (credit.precision == Precision::Fp32 && rate.flops && tflops && *rate.flops / durationNs / 1e3 > *tflops)
        tflops = peaks.tflopsFor(Precision::Tf32);
    if (rate.flops && tflops) rate.computeNs = *rate.flops / *tflops / 1e3;
    rate.percentOfPeak = 100 * std::max(*rate.memoryNs, rate.computeNs.value_or(0)) / durationNs;

    // Bytes alone say nothing of a kernel that computes, and a link binds a copy that leaves the device.
    const bool isCopy = trace.events.role[gpu.event] == Role::Memcpy;
    if (!rate.computeNs && (rate.flops || categoryOf(gpu).computes)) return rate;
    if (isCopy && gpu.route != CopyRoute::WithinDevice) return rate;
    const double memoryNs = (isCopy ? 2 : 1) * *rate.memoryNs / kAttainableBandwidth;
    const double computeNs = rate.computeNs.value_or(0) / kAttainableCompute;
    const double leastNs = std::max({memoryNs, computeNs, kShortestKernelNs});
    rate.bound = leastNs == kShortestKernelNs ? Bound::Latency : leastNs == computeNs ? Bound::Compute : Bound::Memory;
    rate.recoverableNs = std::max(0.0, durationNs - leastNs);
    return rate;
}

Metrics Interpretation::metricsOf(const GpuEvent& gpu) const {
    Metrics own = m_trace->metricsOf(gpu.event);
    const AttachedKernel* kernel = own.empty() && m_attached ? m_attached->find(*this, gpu) : nullptr;
    return kernel != nullptr ? kernel->metrics : own;
}

} // namespace ks
