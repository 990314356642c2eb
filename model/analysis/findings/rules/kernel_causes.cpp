// A kernel's samples show why it is slow. Each kind of cause is a rule, so that each gets a finding.

#include "model/analysis/findings/rules.h"
#include "model/analysis/inside/kernel_inside.h"
#include "model/trace/short_name.h"

namespace ks {
namespace {

/// Its largest, if samples show what that costs.
const KernelCause* sampledCauseIn(const KernelInsides& insides, StringId name) {
    const auto inside = insides.find(name);
    if (inside == insides.end() || inside->second->causes.empty() || inside->second->profile.stalls.empty())
        return nullptr;
    const KernelCause& cause = inside->second->causes.front();
    return cause.share ? &cause : nullptr;
}

template <CauseKind kKind>
std::vector<bool> selectByCause(const Interpretation& meaning, Phase /*phase*/) {
    const Trace& trace = meaning.trace();
    const auto insides = kernelInsidesOf(meaning);
    const auto hasKind = [&](StringId name) {
        const KernelCause* cause = sampledCauseIn(*insides, name);
        return cause != nullptr && cause->kind == kKind;
    };
    std::vector<bool> selected;
    if (std::ranges::none_of(*insides, [&](const auto& entry) { return hasKind(entry.first); })) return selected;
    selected.reserve(trace.gpuEvents.size());
    for (const GpuEvent& gpu : trace.gpuEvents) selected.push_back(hasKind(trace.events.name[gpu.event]));
    return selected;
}

std::optional<double> claimByCause(const JudgedLaunch& launch) {
    if (launch.rate().isGood()) return std::nullopt;
    const auto insides = kernelInsidesOf(launch.meaning);
    return launch.spareNs() *
           sampledCauseIn(*insides, launch.meaning.trace().events.name[launch.gpu.event])->share.value_or(0);
}

std::optional<Finding> describeByCause(const Claims& claims) {
    const auto insides = kernelInsidesOf(claims.meaning);
    const StringId name = claims.meaning.trace().events.name[claims.worst.event];
    const KernelProfile& profile = insides->at(name)->profile;
    const KernelCause& cause = *sampledCauseIn(*insides, name);
    Finding finding{.message = cause.sentenceAbout(profile.name),
                    .evidence =
                        fmt::format("{} {}. This is from {}.", claims.kinds > 1 ? "It and its like take" : "It takes",
                                    claims.share(), profile.source),
                    .action = cause.remedy,
                    .isInsideKernel = true};
    if (cause.place.line == 0) return finding;
    const auto text = profile.text.find(cause.place);
    finding.line = {cause.place.file, cause.place.line, shortName(profile.name),
                    text != profile.text.end() ? text->second : "", CodeOrigin::User};
    return finding;
}

template <std::size_t... kKinds>
constexpr auto rulesFor(std::index_sequence<kKinds...> /*kinds*/) {
    return std::array{KernelRule{.kind = kCauseKinds[kKinds],
                                 .about = KernelRule::About::Speed,
                                 .claim = claimByCause,
                                 .describe = describeByCause,
                                 .select = selectByCause<static_cast<CauseKind>(kKinds)>}...};
}

} // namespace

std::span<const KernelRule> rulesOfKernelCauses() {
    static constexpr auto kRules = rulesFor(std::make_index_sequence<std::size(kCauseKinds)>());
    return kRules;
}

} // namespace ks
