// The findings about GPU work. Each event is claimed by the first rule that fits it.

#include "model/analysis/findings/findings.h"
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
    kPageable,
    kMisaligned,
    kPlainFp32,
    kDenseMask,
    kDataMovement,
    kTiny,
    kUnderRoof,
    kFlaws
};

/// Where a launch costs the host and the GPU more than its work does.
constexpr double kTinyNs = 5000;
/// Every step has a few dozen tiny kernels, for its loss and its counters; fusing those gains nothing.
constexpr double kFewestInSwarm = 100;
/// Tuned kernels often reach only 60% of the data sheet; under 40%, something is wrong.
constexpr double kUnderRoofPercent = 40;
/// Attention's FLOPs leave out its softmax, and the best causal kernels reach only a third of the data sheet.
constexpr double kAttentionUnderRoofPercent = 25;

struct Claim {
    Flaw flaw;
    double savingNs;
};

struct Tally {
    GpuTotal total;
    double savingNs = 0, criticalNs = 0;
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
    explicit Rules(const Interpretation& meaning) : m_meaning(meaning), m_traits(m_trace.strings.size()) {}

    std::optional<Claim> claim(const GpuEvent& gpu) {
        const auto ns = static_cast<double>(m_trace.events.durationNs[gpu.event]);
        const Traits& traits = traitsOf(gpu);
        const Work& work = m_meaning.workOf(gpu);
        const LaunchRate rate = m_meaning.rateOf(gpu);
        const double percent = rate.percentOfPeak.value_or(0), spareNs = std::max(0.0, ns - kShortestKernelNs);
        const bool multiplies = m_meaning.categoryIdOf(gpu) == m_gemm;
        if (m_meaning.categoryIdOf(gpu) == m_communication) return Claim{kCommunication, ns};
        if (gpu.isPageable) return Claim{kPageable, ns / 2}; // Pinned memory is about twice as fast.
        if (multiplies && (work.misalignedExtent > 0 || traits.isUnaligned) && percent < kUnderRoofPercent &&
            rate.bound != Bound::Latency)
            return Claim{kMisaligned, rate.recoverableNs.value_or(spareNs / 2)};
        if (multiplies && traits.isPlainFp32 && ns > kTinyNs)
            return Claim{kPlainFp32, std::min(spareNs * 0.75, ns - rate.memoryNs.value_or(0))};
        if (work.hasDenseMask) return Claim{kDenseMask, std::max(rate.recoverableNs.value_or(0), spareNs / 2)};
        if (ns < kTinyNs) return Claim{kTiny, ns};
        if (traits.onlyMoves || gpu.route == CopyRoute::WithinDevice) return Claim{kDataMovement, ns};
        if (rate.recoverableNs &&
            percent < (m_meaning.categoryIdOf(gpu) == m_attention ? kAttentionUnderRoofPercent : kUnderRoofPercent))
            return Claim{kUnderRoof, *rate.recoverableNs};
        return std::nullopt;
    }

private:
    struct Traits {
        bool isKnown = false, isUnaligned = false, isPlainFp32 = false, onlyMoves = false;
    };

    const Traits& traitsOf(const GpuEvent& gpu) {
        static const Pattern unaligned("(16|tf32).*_align[12]\\b"),
            moves("_copy_kernel|CatArray|n(chw|hwc)(To|Add)|batched_transpose|^triton_poi_fused(_+(to_copy|clone|"
                  "copy|cat|constant_pad_nd|view|unsafe_view|permute|transpose|t|convert_element_type))+_+\\d+$");
        Traits& traits = m_traits[m_trace.events.name[gpu.event]];
        const std::string_view name = m_trace.nameOf(gpu.event);
        if (!traits.isKnown)
            traits = {true, unaligned.foundIn(name), avoidsMatrixUnits(name) && !contains(name, "gemv"),
                      moves.foundIn(name)};
        return traits;
    }

    const Interpretation& m_meaning;
    const Trace& m_trace = m_meaning.trace();
    const CategoryId m_gemm = m_meaning.categoryNamed("gemm"), m_attention = m_meaning.categoryNamed("attention"),
                     m_communication = m_meaning.categoryNamed("communication");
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

    Finding of(Flaw flaw) const {
        switch (flaw) {
        case kCommunication:
            return {"exposed_communication",
                    fmt::format("Communication runs with no compute beside it for {:.0f}% of the step.",
                                100 * steps.mean.communicationNs / steps.mean.wallNs),
                    fmt::format("{} of its {} overlaps compute. A collective's time includes waiting for other ranks.",
                                formatPercent(steps.mean.overlapPercent().value_or(0)),
                                formatTime(steps.mean.allCommunicationNs)),
                    "Open the directory of all ranks to look for a straggler; then overlap it with compute, or send "
                    "fewer bytes."};
        case kPageable:
            return {"pageable_copies", fmt::format("Copies to or from pageable memory take {}.", share()),
                    launches() + "; each blocks the host, at about half the link's rate.",
                    "Use pinned memory (pin_memory=True) and non_blocking=True."};
        case kMisaligned: return misaligned();
        case kPlainFp32:
            return {"fp32_gemm", fmt::format("fp32 matrix products run off the tensor cores, and take {}.", share()),
                    worst(), "Use torch.autocast, or from Ampere on torch.set_float32_matmul_precision(\"high\")."};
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
                    trace.nameOf(tally.worst().event).starts_with("triton_")
                        ? "Export and tune them, or look at the worst with Nsight Compute."
                        : "Try another layout or size, or torch.compile; or look at the worst with Nsight Compute."};
        }
    }
};

} // namespace

std::vector<Finding> findKernelFaults(const Interpretation& meaning, const Filter& filter, const StepBreakdown& steps,
                                      const Progress& progress) {
    const Trace& trace = meaning.trace();
    Rules rules(meaning);
    std::array<Tally, kFlaws> tallies;
    std::int64_t gpuTimeNs = 0;
    forEachGpuEvent(meaning, {filter.range, filter.step, filter.device}, progress, [&](const GpuEvent& gpu) {
        if (meaning.stepOf(gpu) == kOutsideSteps && trace.hasLaunches) return;
        const std::int64_t durationNs = trace.events.durationNs[gpu.event];
        gpuTimeNs += durationNs;
        const auto claim = rules.claim(gpu);
        if (!claim) return;
        const std::size_t index = trace.indexOf(gpu);
        Tally& tally = tallies[claim->flaw];
        tally.total.add(durationNs);
        tally.savingNs += std::max(0.0, claim->savingNs);
        tally.criticalNs += steps.critical[index] ? std::max(0.0, claim->savingNs) : 0;
        tally.members.resize(trace.gpuEvents.size());
        tally.members[index] = true;
        auto& [variantNs, example] =
            tally.byVariant[{trace.events.name[gpu.event], claim->flaw == kTiny ? 0 : meaning.creditOf(gpu).work}];
        variantNs += claim->savingNs;
        if (example == nullptr || durationNs > trace.events.durationNs[example->event]) example = &gpu;
    });

    std::vector<Finding> findings;
    const auto shares = static_cast<double>(steps.steps.size());
    for (std::size_t flaw = 0; flaw < kFlaws; ++flaw) {
        Tally& tally = tallies[flaw];
        if (tally.total.count == 0 ||
            (flaw == kTiny && static_cast<double>(tally.total.count) < kFewestInSwarm * shares))
            continue;
        Finding& finding =
            findings.emplace_back(Wording{meaning, trace, steps, tally, gpuTimeNs, shares}.of(static_cast<Flaw>(flaw)));
        finding.recoverableNs = flaw == kCommunication ? steps.mean.communicationNs : tally.savingNs / shares;
        if (flaw != kCommunication && trace.hasLaunches) finding.stepSavingNs = tally.criticalNs / shares;
        finding.event = tally.worst().event;
        finding.kernels =
            std::make_shared<const EventSelection>(EventSelection{finding.kind, std::move(tally.members)});
    }
    return findings;
}

} // namespace ks
