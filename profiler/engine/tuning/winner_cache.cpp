#include "profiler/engine/tuning/winner_cache.h"

#include "model/core/hash.h"
#include "model/io/runs/run_file.h"

namespace ks {

WinnerCacheEntry::WinnerCacheEntry(const Workload& workload, const KernelSpec& kernel, const Case& untuned,
                                   const DeviceInfo& device, const BenchmarkOptions& options)
    : m_key(fmt::format("{}|{}|{}|{}|{}|{}|{}|{}|{}|{}|{}|{}|{}|{}", KERNELSCOPE_VERSION, digest(workload.files.text),
                        kernel.id, untuned.dimensions.key(), device.name, device.architecture, device.driver,
                        device.compiler, device.timing, options.warmCache, options.refine, options.maxSpills,
                        static_cast<int>(options.strategy), options.samples)) {
    for (const auto& [name, contents] : workload.files.contents) m_key += '|' + name + digest(contents);
    for (const auto& [name, stamp] : workload.files.data) m_key += fmt::format("|{}{}", name, stamp);
    for (const Config& config : untuned.configs) m_key += '|' + config.params.key();
}

std::optional<Case> WinnerCacheEntry::find() const try {
    const auto text = m_cache.find(m_key);
    if (!text) return std::nullopt;
    Case cached = readCase(JsonNode::parse(*text, "cache"));
    cached.cached = true;
    return cached;
} catch (const Error&) {
    return std::nullopt;
}

void WinnerCacheEntry::store(const Case& tuned) const { m_cache.store(m_key, encodeCase(tuned)); }

} // namespace ks
