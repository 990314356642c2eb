// Gives each kernel its share of its operator's modelled work.

#include "model/core/block_sort.h"
#include "model/core/text.h"
#include "model/interpretation/work/work_models.h"
#include "model/trace/assembly/assembly.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

namespace ks {
namespace {

class Crediting {
public:
    explicit Crediting(Assembly& assembly)
        : m_assembly(assembly), m_trace(assembly.trace), m_traits(m_trace.strings.size()) {
        m_trace.works = {
            {.formula = "No operator is known to have launched it, so there are no shapes to estimate from."}};
        learnConvolutions();
    }

    void creditAll() {
        std::vector<GpuEvent*> launched;
        for (GpuEvent& gpu : m_trace.gpuEvents) {
            const bool isKernel = m_trace.events.role[gpu.event] == Role::Kernel;
            if (gpu.bytes >= 0)
                gpu.source = !isKernel                             ? WorkSource::Copy
                             : m_trace.dialect == kCountersDialect ? WorkSource::Counters
                                                                   : WorkSource::File;
            if (gpu.launcher != kNoEvent)
                launched.push_back(&gpu);
            else if (factsOf(gpu.event) != kEmptyString)
                gpu.work = workOf(gpu.event, gpu);
        }
        blockSort(
            launched, [](const GpuEvent* a, const GpuEvent* b) { return a->launcher < b->launcher; },
            m_assembly.progress);
        for (auto first = launched.begin(); first != launched.end();) {
            m_assembly.progress.checkCancel();
            const auto last = std::find_if(first, launched.end(),
                                           [&](const GpuEvent* gpu) { return gpu->launcher != (*first)->launcher; });
            credit({first, last});
            first = last;
        }
    }

private:
    /// What a kernel's name gives away.
    struct Traits {
        bool isKnown = false, avoidsMatrixUnits = false;
        std::uint8_t elementBytes = 4;
    };

    const Traits& traitsOf(const GpuEvent& gpu) {
        static const Pattern halves("BFloat16|Half|OpaqueType<2u>");
        Traits& traits = m_traits[m_trace.events.name[gpu.event]];
        const std::string_view name = m_trace.nameOf(gpu.event);
        if (!traits.isKnown)
            traits = {true, avoidsMatrixUnits(name), static_cast<std::uint8_t>(halves.foundIn(name) ? 2 : 4)};
        return traits;
    }

    StringId factsOf(EventId event) const {
        const auto& facts = m_assembly.raw.facts;
        const auto found = std::ranges::lower_bound(facts, event, {}, &RawTrace::Facts::event);
        return found != facts.end() && found->event == event ? found->json : kEmptyString;
    }

    OperatorCall callOf(EventId event, int listElementBytes = 4) const {
        return OperatorCall::parse(m_trace.nameOf(event), m_trace.strings[factsOf(event)], listElementBytes);
    }

    void learnConvolutions() {
        std::set<StringId> seen;
        for (const auto& [event, json] : m_assembly.raw.facts) {
            if (m_trace.nameOf(event) != "aten::cudnn_convolution_backward" || !seen.insert(json).second) continue;
            const OperatorCall call = callOf(event);
            if (call.tensor(0) == nullptr || call.tensor(1) == nullptr || call.tensor(2) == nullptr) continue;
            const auto [entry, isNew] = m_convolutionOutputs.try_emplace(
                {call.tensor(0)->extents, call.tensor(2)->extents}, call.tensor(1)->extents);
            if (entry->second != call.tensor(1)->extents) entry->second.reset(); // The same shapes with two strides.
        }
    }

    std::uint32_t workOf(EventId event, const GpuEvent& longest) {
        const EventId parent = contains(m_trace.nameOf(event), "_backward_") ? m_trace.parents[event] : kNoEvent;
        const int elementBytes = traitsOf(longest).elementBytes;
        const std::uint32_t id = m_keys.intern({m_trace.events.name[event], factsOf(event),
                                                parent != kNoEvent ? factsOf(parent) : kEmptyString,
                                                static_cast<std::uint32_t>(longest.category << 8 | elementBytes)});
        if (id < m_trace.works.size()) return id;
        const std::optional<OperatorCall> outer = parent != kNoEvent ? std::optional(callOf(parent)) : std::nullopt;
        m_trace.works.push_back(
            modelWork(callOf(event, elementBytes), {m_trace.categories[longest.category].name, elementBytes,
                                                    outer ? &*outer : nullptr, &m_convolutionOutputs}));
        return id;
    }

    /// By time, so that together they have the operator's work exactly once. FLOPs go only to the kernels that are of
    /// the longest one's category, and not to the transposes and fills round it.
    void credit(std::span<GpuEvent* const> events) {
        const auto isKernel = [&](const GpuEvent* gpu) { return m_trace.events.role[gpu->event] == Role::Kernel; };
        const auto weightOf = [&](const GpuEvent* gpu) {
            return isKernel(gpu) ? static_cast<double>(std::max<std::int64_t>(1, m_trace.events.durationNs[gpu->event]))
                                 : 0;
        };
        const GpuEvent& longest = **std::ranges::max_element(
            events, {}, [&](const GpuEvent* gpu) { return std::pair(weightOf(gpu), gpu->category); });
        const std::uint32_t id = workOf(longest.launcher, longest);
        for (GpuEvent* gpu : events)
            gpu->work =
                factsOf(gpu->event) != kEmptyString && !m_trace.works[id].collective ? workOf(gpu->event, *gpu) : id;
        const Work& work = m_trace.works[id];

        double allWeight = 0, mainWeight = 0;
        for (const GpuEvent* gpu : events) {
            allWeight += weightOf(gpu);
            mainWeight += gpu->category == longest.category ? weightOf(gpu) : 0;
        }
        // Rounding the running total keeps the shares' sum exact.
        const auto nextShare = [](double total, double weight, double& weightSoFar, double weights) {
            const double before = std::round(total * (weightSoFar / weights));
            return std::round(total * ((weightSoFar += weight) / weights)) - before;
        };
        double allSoFar = 0, mainSoFar = 0;
        for (GpuEvent* gpu : events) {
            if (!isKernel(gpu) || gpu->work != id) continue;
            gpu->precision = work.precision == Precision::Fp32 && !traitsOf(*gpu).avoidsMatrixUnits ? Precision::Tf32
                                                                                                    : work.precision;
            if (work.flops && gpu->flops < 0 && gpu->category == longest.category)
                gpu->flops = nextShare(*work.flops, weightOf(gpu), mainSoFar, mainWeight);
            if (gpu->bytes >= 0) continue;
            if (work.bytes)
                gpu->bytes = static_cast<std::int64_t>(nextShare(*work.bytes, weightOf(gpu), allSoFar, allWeight));
            const std::int32_t blocks = m_trace.geometries[gpu->geometry].grid[0];
            if (work.bytesPerBlock && blocks > 0) gpu->bytes = static_cast<std::int64_t>(*work.bytesPerBlock * blocks);
            if (gpu->bytes >= 0) gpu->source = work.isLowerBound ? WorkSource::LowerBound : WorkSource::Estimate;
            gpu->sharesWork = work.bytes && weightOf(gpu) < allWeight;
        }
    }

    Assembly& m_assembly;
    Trace& m_trace;
    std::vector<Traits> m_traits;                  ///< By StringId.
    Interner<std::array<std::uint32_t, 4>> m_keys; ///< Its ids are those of Trace::works.
    std::map<std::pair<Extents, Extents>, std::optional<Extents>> m_convolutionOutputs;
};

} // namespace

bool avoidsMatrixUnits(std::string_view kernelName) {
    static const Pattern plain("sgemm|simt|ffma|scudnn|f32f32_f32f32|gemv|Cijk_.*_SB?_"),
        matrix("tf32|tensorop|_MI\\d");
    return plain.foundIn(kernelName) && !matrix.foundIn(kernelName);
}

void creditModelledWork(Assembly& assembly) {
    Crediting(assembly).creditAll();
    assembly.raw.facts = std::vector<RawTrace::Facts>();
}

} // namespace ks
