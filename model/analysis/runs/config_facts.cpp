#include "model/analysis/runs/config_facts.h"

#include <algorithm>
#include <cmath>

namespace ks {
namespace {

std::optional<double> sizeNamed(const Params& params, std::string_view name) {
    const Value* value = params.find(name);
    const std::optional<double> size = value != nullptr ? numberOf(*value) : std::nullopt;
    return size >= 1 && size <= INT32_MAX ? size : std::nullopt;
}

struct InductorTiling {
    double blocks = 1, elements = 1; ///< Each is 0 where it is unknown.
};

std::optional<InductorTiling> inductorTilingOf(const Case& benchCase, const Params& params) {
    const bool isTiled =
        benchCase.kind == "pointwise" || benchCase.kind == "reduction" || benchCase.kind == "persistent_reduction";
    if (!isTiled || !sizeNamed(params, "XBLOCK")) return std::nullopt;
    InductorTiling tiling;
    for (const auto& [block, extent] : {std::pair("XBLOCK", "xnumel"), {"YBLOCK", "ynumel"}, {"ZBLOCK", "znumel"}}) {
        const std::optional<double> size = sizeNamed(params, block), all = sizeNamed(benchCase.dimensions, extent);
        if (size.has_value() != all.has_value()) return std::nullopt;
        tiling.blocks *= std::ceil(all.value_or(1) / size.value_or(1));
        tiling.elements *= size.value_or(1);
    }
    if (benchCase.kind != "pointwise") {
        // A persistent reduction takes its whole row at once.
        const std::optional<double> row =
            benchCase.kind == "reduction" ? sizeNamed(params, "R0_BLOCK") : sizeNamed(benchCase.dimensions, "r0_numel");
        tiling.elements *= row.value_or(0);
    }
    // A reduction that is split has a grid of another rule.
    if (params.find("RSPLIT_SIZE") != nullptr || params.find("RSPLIT") != nullptr) tiling.blocks = 0;
    return tiling.blocks <= INT32_MAX ? std::optional(tiling) : std::nullopt;
}

} // namespace

ConfigFacts configFactsOf(const Case& benchCase, const Config& config, double ns) {
    constexpr int kWarpThreads = 32, kMostWarps = 32;
    ConfigFacts facts{.config = &config, .ns = ns};
    LaunchFacts& launch = facts.launch = {.blocks = config.blocks.value_or(0),
                                          .threads = config.threads.value_or(0),
                                          .registers = config.registers.value_or(0),
                                          .sharedBytes = config.sharedBytes.value_or(0),
                                          .capability = benchCase.capability.value_or(0),
                                          .multiprocessors = benchCase.multiprocessors.value_or(0),
                                          .dramBytes = config.metrics.value(kDramBytes),
                                          .memoryPercent = config.metrics.value(kDramPercent)};
    // Only NVIDIA's driver gives an occupancy here, so that a warp is known to be 32 threads.
    const double warps = config.occupancyPercent ? sizeNamed(config.params, "num_warps").value_or(0) : 0;
    if (const auto tiling = inductorTilingOf(benchCase, config.params); tiling && warps > 0 && warps <= kMostWarps) {
        if (launch.blocks == 0) launch.blocks = static_cast<std::int64_t>(tiling->blocks);
        if (launch.threads <= 0) launch.threads = kWarpThreads * static_cast<int>(warps);
        if (tiling->elements > 0) facts.elementsPerThread = tiling->elements / launch.threads;
    }
    facts.occupancy = occupancyOf(launch);
    if (!config.profiles.empty())
        facts.profile = &*std::ranges::max_element(config.profiles, {}, &KernelProfile::sampleCount);
    return facts;
}

} // namespace ks
