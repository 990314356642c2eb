// The findings about GPU work. Each event is claimed by the first rule that fits it.

#include "model/analysis/findings/findings.h"
#include "model/analysis/replay/step_model.h"
#include "model/core/text.h"
#include "model/core/units.h"
#include "model/trace/short_name.h"

#include <algorithm>
#include <cmath>
#include <map>

namespace ks {
namespace {

enum Flaw : std::uint8_t {
    kCommunication,
    kSmallCollectives,
    kPageable,
    kMisaligned,
    kPlainFp32,
    kFp32Convolution,
    kDenseMask,
    kDataMovement,
    kTiny,
    kExcessTraffic,
    kEmptySms,
    kSlowClock,
    kUnderRoof,
    kFlaws
};

/// Where a launch costs the host and the GPU more than its work does.
constexpr double kTinyNs = 5000;
/// Every step has a few dozen tiny kernels, for its loss and its counters; fusing those gains nothing.
constexpr double kFewestInSwarm = 100;
/// A model has one for each parameter where nothing buckets them; DDP's buckets are a few dozen at most.
constexpr std::ptrdiff_t kFewestToBucket = 50;
/// Tuned kernels often reach only 60% of the data sheet; under 40%, something is wrong.
constexpr double kUnderRoofPercent = 40;
/// Attention's FLOPs leave out its softmax, and the best causal kernels reach only a third of the data sheet.
constexpr double kAttentionUnderRoofPercent = 25;

/// Caches and padding explain a little more traffic than shapes need; this much is a second pass or a bad stride.
constexpr double kExcessFactor = 1.5;
/// Sampled figures are sure enough for a finding from a few samples on, and while few of those are shared.
constexpr double kSureNs = 20'000, kSureSharedPercent = 50;
/// Of the clock's top. It wanders by a few percent under any load.
constexpr double kSlowClockShare = 0.88;

struct Claim {
    Flaw flaw;
    double savingNs;
};

struct Tally {
    GpuTotal total;
    double savingNs = 0;
    std::vector<float> savingsNs; ///< By GPU event, in view or not.
    std::map<std::pair<StringId, std::uint32_t>, std::pair<double, const GpuEvent*>> byVariant; ///< By name and work.
    std::vector<bool> members;

    const GpuEvent& worst() const {
        return *std::ranges::max_element(byVariant, {}, [](const auto& entry) {
                    return entry.second.first;
                })->second.second;
    }
};

class Rules {
public:
    Rules(const Interpretation& meaning, Phase phase) : m_meaning(meaning), m_traits(m_trace.strings.size()) {
        // In inference each all-reduce feeds the next layer, so they cannot be joined.
        if (phase != Phase::Step) return;
        const auto small = std::ranges::count_if(m_trace.gpuEvents, [&](const GpuEvent& gpu) {
            return meaning.categoryIdOf(gpu) == m_communication && isInPhase(meaning, gpu, phase) &&
                   isSmallReduction(gpu);
        });
        m_bucketsHelp = small >= kFewestToBucket * std::ranges::count(meaning.steps(), phase, &Step::phase);
    }

    std::optional<Claim> claim(const GpuEvent& gpu) {
        const auto ns = static_cast<double>(m_trace.events.durationNs[gpu.event]);
        const Traits& traits = traitsOf(gpu);
        const Work& work = m_meaning.workOf(gpu);
        const bool multiplies = m_meaning.categoryIdOf(gpu) == m_gemm;
        if (m_meaning.categoryIdOf(gpu) == m_communication)
            return Claim{m_bucketsHelp && isSmallReduction(gpu) ? kSmallCollectives : kCommunication, ns};
        if (gpu.isPageable) return Claim{kPageable, ns / 2}; // Pinned memory is about twice as fast.
        if (ns < kTinyNs && !multiplies && !work.hasDenseMask) return Claim{kTiny, ns}; // Most are, and need no rate.
        const LaunchRate rate = m_meaning.rateOf(gpu);
        const double percent = rate.percentOfPeak.value_or(0), spareNs = std::max(0.0, ns - kShortestKernelNs);
        if (multiplies && (work.misalignedExtent > 0 || traits.isUnaligned) && percent < kUnderRoofPercent &&
            rate.bound != Bound::Latency)
            return Claim{kMisaligned, rate.recoverableNs.value_or(spareNs / 2)};
        if (multiplies && traits.isPlainFp32 && ns > kTinyNs)
            return Claim{kPlainFp32, std::min(spareNs * 0.75, ns - rate.memoryNs.value_or(0))};
        // 16-bit tensor cores have twice the rate of tf32, and move half the bytes.
        if (m_meaning.categoryIdOf(gpu) == m_convolution && ns > kTinyNs &&
            (work.flops ? work.precision == Precision::Fp32 : traits.saysFp32))
            return Claim{kFp32Convolution, spareNs / 2};
        if (work.hasDenseMask) return Claim{kDenseMask, std::max(rate.recoverableNs.value_or(0), spareNs / 2)};
        if (ns < kTinyNs) return Claim{kTiny, ns};
        if (traits.onlyMoves || gpu.route == CopyRoute::WithinDevice) return Claim{kDataMovement, ns};
        if (const auto sampled = claimBySamples(gpu, rate, ns)) return sampled;
        if (rate.recoverableNs &&
            percent < (m_meaning.categoryIdOf(gpu) == m_attention ? kAttentionUnderRoofPercent : kUnderRoofPercent))
            return Claim{kUnderRoof, *rate.recoverableNs};
        return std::nullopt;
    }

private:
    std::optional<Claim> claimBySamples(const GpuEvent& gpu, const LaunchRate& rate, double ns) const {
        const SampledWork::Launch sampled = m_meaning.sampled().of(m_trace.indexOf(gpu));
        if (!sampled || m_trace.events.role[gpu.event] != Role::Kernel || ns < kSureNs ||
            sampled[kSharedPercent] > kSureSharedPercent)
            return std::nullopt;
        if (rate.bound == Bound::Memory && rate.neededBytes > 0 && rate.bytes > kExcessFactor * *rate.neededBytes)
            return Claim{kExcessTraffic,
                         ns - std::max(rate.computeNs.value_or(0), ns * *rate.neededBytes / *rate.bytes)};
        if (const double active = sampled[kSmPercent].value_or(100); active < 50 && rate.percentOfPeak < 50)
            return Claim{kEmptySms, std::min(rate.recoverableNs.value_or(ns), ns * (1 - active / 100))};
        const double topMhz = m_meaning.sampled().topClockMhz(gpu.device);
        if (const double mhz = sampled[kClockMhz].value_or(topMhz); mhz < kSlowClockShare * topMhz)
            return Claim{kSlowClock, rate.bound == Bound::Memory ? 0 : ns * (1 - mhz / topMhz)};
        return std::nullopt;
    }

    bool isSmallReduction(const GpuEvent& gpu) {
        constexpr double kSmallBytes = 1e6,
                         kSmallNs = 100'000; // Below these, a collective's time is mostly its latency.
        const std::optional<Collective>& collective = m_meaning.workOf(gpu).collective;
        if (!collective || !collective->bytes)
            return traitsOf(gpu).reduces && static_cast<double>(m_trace.events.durationNs[gpu.event]) < kSmallNs;
        return *collective->bytes < kSmallBytes && (traitsOf(gpu).reduces || contains(collective->name, "allreduce") ||
                                                    contains(collective->name, "all_reduce"));
    }

    struct Traits {
        bool isKnown = false, isUnaligned = false, isPlainFp32 = false, onlyMoves = false, saysFp32 = false,
             reduces = false;
    };

    const Traits& traitsOf(const GpuEvent& gpu) {
        static const Pattern fp32("f32f32|tf32|scudnn|sgemm|<float|_fp32"), half("f16|(?i:half|bfloat)"),
            reduces("(?i)all_?reduce");
        static const Pattern unaligned("(16|tf32).*_align[12]\\b"),
            moves("_copy_kernel|CatArray|n(chw|hwc)(To|Add)|batched_transpose|^triton_poi_fused(_+(to_copy|clone|"
                  "copy|cat|constant_pad_nd|view|unsafe_view|permute|transpose|t|convert_element_type))+_+\\d+$");
        Traits& traits = m_traits[m_trace.events.name[gpu.event]];
        const std::string_view name = m_trace.nameOf(gpu.event);
        if (!traits.isKnown)
            traits = {true,
                      unaligned.foundIn(name),
                      avoidsMatrixUnits(name) && !contains(name, "gemv"),
                      moves.foundIn(name),
                      fp32.foundIn(name) && !half.foundIn(name),
                      reduces.foundIn(name)};
        return traits;
    }

    const Interpretation& m_meaning;
    const Trace& m_trace = m_meaning.trace();
    const CategoryId m_gemm = m_meaning.categoryNamed("gemm"), m_attention = m_meaning.categoryNamed("attention"),
                     m_communication = m_meaning.categoryNamed("communication"),
                     m_convolution = m_meaning.categoryNamed("convolution");
    bool m_bucketsHelp = false;
    std::vector<Traits> m_traits;
};

struct Wording {
    const Interpretation& meaning;
    const Trace& trace;
    const StepBreakdown& steps;
    const Tally& tally;
    std::int64_t gpuTimeNs;
    double stepCount;

    std::string share() const { return fmt::format("{:.0f}% of GPU time", percentOf(tally.total.timeNs, gpuTimeNs)); }
    std::string launches() const {
        return counted(static_cast<std::size_t>(std::ceil(static_cast<double>(tally.total.count) / stepCount)),
                       "launch") +
               (meaning.hasSteps() ? " a step" : "");
    }

    std::string worst() const {
        const GpuEvent& gpu = tally.worst();
        const LaunchRate rate = meaning.rateOf(gpu);
        const std::string& shapes = meaning.workOf(gpu).shapes;
        return fmt::format(
            "The worst is {}{}{}.", shortName(trace.nameOf(gpu.event)),
            shapes.empty() ? "" : " on " + elided(shapes, 70),
            rate.bound != Bound::Unknown ? fmt::format(", at {} of its peak", formatPercent(*rate.percentOfPeak)) : "");
    }

    Finding misaligned() const {
        const Work& work = meaning.workOf(tally.worst());
        const std::size_t count = tally.byVariant.size();
        const std::string subject =
            fmt::format("{} take{} {}", counted(count, "matrix product"), count == 1 ? "s" : "", share());
        if (work.misalignedExtent == 0)
            return {"misaligned_gemm", subject + " on kernels for misaligned sizes.", worst(),
                    "Pad their sizes to multiples of 64; record_shapes=True shows which."};
        return {"misaligned_gemm",
                fmt::format("{} because {} is not a multiple of {}.", subject, work.misalignedExtent, work.alignment),
                worst(),
                fmt::format("Pad {} to {}, so that the library can use its fast kernels.", work.misalignedExtent,
                            (work.misalignedExtent + 63) / 64 * 64)};
    }

    Finding sampled(Flaw flaw) const {
        const GpuEvent& gpu = tally.worst();
        const SampledWork::Launch launch = meaning.sampled().of(trace.indexOf(gpu));
        const LaunchRate rate = meaning.rateOf(gpu);
        if (flaw == kExcessTraffic)
            return {"excess_traffic",
                    fmt::format("Kernels that move far more bytes than their shapes need take {}.", share()),
                    fmt::format("{} It moves {} where {} would do.", worst(), formatBytes(*rate.bytes),
                                formatBytes(*rate.neededBytes)),
                    "Make its inputs contiguous, or fuse its passes over them, as torch.compile does."};
        if (flaw == kEmptySms)
            return {
                "empty_sms", fmt::format("Kernels that leave most multiprocessors empty take {}.", share()),
                fmt::format("{} It keeps {} of them active.", worst(), formatPercent(*launch[kSmPercent])),
                "Give it more blocks: split its longest dimension, use a larger batch, or run other work beside it."};
        return {"clock_drops", fmt::format("The clock drops for {}.", share()),
                fmt::format("It falls from {:.0f} MHz to {:.0f} MHz in {}.", meaning.sampled().topClockMhz(gpu.device),
                            *launch[kClockMhz], shortName(trace.nameOf(gpu.event))),
                "The GPU is at its limit of power or heat; `nvidia-smi -q -d PERFORMANCE` says which."};
    }

    Finding of(Flaw flaw) const {
        switch (flaw) {
        case kExcessTraffic:
        case kEmptySms:
        case kSlowClock: return sampled(flaw);
        case kCommunication:
            return {"exposed_communication",
                    fmt::format("Communication runs with no compute beside it for {:.0f}% of the step.",
                                100 * steps.typical.communicationNs / steps.typical.wallNs),
                    fmt::format("{} of its {} overlaps compute. A collective's time includes waiting for other ranks.",
                                formatPercent(steps.typical.overlapPercent().value_or(0)),
                                formatTime(steps.typical.allCommunicationNs)),
                    "Open the directory of all ranks to look for a straggler; then overlap it with compute, or send "
                    "fewer bytes."};
        case kPageable:
            return {"pageable_copies", fmt::format("Copies to or from pageable memory take {}.", share()),
                    launches() + "; each blocks the host, at about half the link's rate.",
                    "Use pinned memory (pin_memory=True) and non_blocking=True."};
        case kSmallCollectives:
            return {"small_collectives", fmt::format("{} are small all-reduces, and take {}.", launches(), share()),
                    "Each pays a collective's latency for few bytes, and costs the host a call.",
                    "Bucket them: use DistributedDataParallel or FSDP, or flatten the tensors and reduce them once."};
        case kFp32Convolution:
            return {"fp32_convolution", fmt::format("Convolutions run in fp32, and take {}.", share()), worst(),
                    "Use mixed precision (torch.autocast), with the channels_last memory format."};
        case kMisaligned: return misaligned();
        case kPlainFp32:
            return {"fp32_gemm", fmt::format("fp32 matrix products run off the tensor cores, and take {}.", share()),
                    worst(),
                    trace.vendor == Vendor::Amd || trace.vendor == Vendor::Huawei
                        ? "Use mixed precision (torch.autocast)."
                        : "Use torch.autocast, or from Ampere on torch.set_float32_matmul_precision(\"high\")."};
        case kDenseMask:
            return {"dense_attention_mask", fmt::format("Attention with a dense mask takes {}.", share()),
                    worst() + " A mask rules out the flash kernels and skips no block.",
                    "Pass is_causal=True where that is the mask, or use flex_attention."};
        case kDataMovement:
            return {"data_movement", fmt::format("Pure copies, casts and padding take {}.", share()),
                    launches() + " compute nothing. " + worst(),
                    "Keep tensors in one type and layout, or let torch.compile fuse these into their neighbours."};
        case kTiny:
            return {"tiny_kernels", fmt::format("{} last under 5 µs each.", launches()),
                    fmt::format("They are {}, and each also costs the host a call.", share()),
                    "Fuse them with torch.compile, or use the foreach or fused form of the operator."};
        default:
            return {"under_roof", fmt::format("Kernels far under their peak take {}.", share()), worst(),
                    trace.nameOf(tally.worst().event).starts_with("triton_") && trace.vendor != Vendor::Amd
                        ? "Tune them with `kernelscope export` and `tune`, or look at the worst with Nsight Compute."
                        : fmt::format("Try another layout or size, or torch.compile; or look at the worst with {}.",
                                      trace.vendor == Vendor::Amd      ? "rocprof-compute"
                                      : trace.vendor == Vendor::Huawei ? "msprof op"
                                                                       : "Nsight Compute")};
        }
    }
};

using Tallies = std::array<Tally, kFlaws>;

/// Fills each tally's savingsNs alone.
void listSavings(const Interpretation& meaning, Phase phase, Tallies& tallies) {
    const Trace& trace = meaning.trace();
    Rules rules(meaning, phase);
    for (const StepGraph::Node& node : StepModel::of(meaning, phase)->graph().nodes) {
        const auto claim = isOnGpu(node.kind) ? rules.claim(trace.gpuEvents[node.work]) : std::nullopt;
        if (!claim) continue;
        std::vector<float>& savingsNs = tallies[claim->flaw].savingsNs;
        if (savingsNs.size() <= node.work) savingsNs.resize(node.work + 1);
        savingsNs[node.work] = static_cast<float>(std::max(0.0, claim->savingNs));
    }
}

/// Fills the rest. Returns the time of all the GPU events in view.
std::int64_t tallyClaims(const Interpretation& meaning, const Filter& filter, Phase phase, Tallies& tallies,
                         const Progress& progress) {
    const Trace& trace = meaning.trace();
    Rules rules(meaning, phase);
    std::int64_t gpuTimeNs = 0;
    StepCounter counter(meaning, filter);
    forEachGpuEvent(meaning, filter.inTime(), progress, [&](const GpuEvent& gpu) {
        if (!counter.add(gpu)) return;
        const std::int64_t durationNs = trace.events.durationNs[gpu.event];
        gpuTimeNs += durationNs;
        const auto claim = rules.claim(gpu);
        if (!claim) return;
        const std::size_t index = trace.indexOf(gpu);
        Tally& tally = tallies[claim->flaw];
        tally.total.add(durationNs);
        tally.savingNs += std::max(0.0, claim->savingNs);

        tally.members.resize(trace.gpuEvents.size());
        tally.members[index] = true;
        auto& [variantNs, example] =
            tally.byVariant[{trace.events.name[gpu.event], claim->flaw == kTiny ? 0 : meaning.creditOf(gpu).work}];
        variantNs += claim->savingNs;
        if (example == nullptr || durationNs > trace.events.durationNs[example->event]) example = &gpu;
    });
    return gpuTimeNs;
}

std::vector<Finding> findingsOf(const Interpretation& meaning, const StepBreakdown& steps, Tallies tallies,
                                std::int64_t gpuTimeNs) {
    const Trace& trace = meaning.trace();
    listSavings(meaning, steps.phase, tallies);
    std::vector<Finding> findings;
    const auto shares = static_cast<double>(std::max<std::size_t>(1, steps.stepCount * steps.deviceCount));
    for (std::size_t flaw = 0; flaw < kFlaws; ++flaw) {
        Tally& tally = tallies[flaw];
        if (tally.total.count == 0 ||
            (flaw == kTiny && static_cast<double>(tally.total.count) < kFewestInSwarm * shares))
            continue;
        Finding& finding =
            findings.emplace_back(Wording{meaning, trace, steps, tally, gpuTimeNs, shares}.of(static_cast<Flaw>(flaw)));
        const double communicatingNs = tallies[kCommunication].savingNs + tallies[kSmallCollectives].savingNs;
        finding.recoverableNs = flaw <= kSmallCollectives
                                    ? steps.typical.communicationNs * tally.savingNs / std::max(1.0, communicatingNs)
                                    : tally.savingNs / shares;
        finding.isAlwaysShown = flaw == kSmallCollectives || (flaw == kSlowClock && 2 * tally.total.timeNs > gpuTimeNs);
        finding.change.savingsNs = {std::make_shared<const std::vector<float>>(std::move(tally.savingsNs))};
        finding.event = tally.worst().event;
        finding.kernels =
            std::make_shared<const EventSelection>(EventSelection{finding.kind, std::move(tally.members)});
    }
    return findings;
}

} // namespace

KernelFaults findKernelFaults(const Interpretation& meaning, const Filter& filter, const Progress& progress) {
    const auto tallies = std::make_shared<Tallies>();
    const std::int64_t gpuTimeNs = tallyClaims(meaning, filter, judgedPhase(meaning, filter), *tallies, progress);
    return [&meaning, tallies, gpuTimeNs](const StepBreakdown& steps) {
        return findingsOf(meaning, steps, std::move(*tallies), gpuTimeNs);
    };
}

} // namespace ks
