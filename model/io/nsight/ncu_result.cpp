#include "model/io/nsight/ncu_result.h"

#include "model/core/text/pattern.h"
#include "model/io/native_tracks.h"
#include "model/io/protobuf.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

namespace ks {
namespace {

enum ResultField { kSymbol = 5, kFullName = 7, kGrid = 10, kBlock = 11, kMetric = 13, kSource = 15, kRule = 19 };
enum MetricField { kNameId = 1, kValue = 2, kInstance = 3 };

/// Nothing for text, and for what no metric can be.
std::optional<double> numberIn(std::string_view value) {
    enum { kFloat = 2, kDouble, kUnsigned, kLong };
    constexpr double kLargest = 1e17;
    double number = -1;
    forEachField(value, [&](const Field& field) {
        if (field.tag == kFloat) number = std::bit_cast<float>(static_cast<std::uint32_t>(field.number));
        if (field.tag == kDouble) number = field.real();
        if (field.tag == kUnsigned || field.tag == kLong) number = static_cast<double>(field.number);
    });
    return number >= 0 && number < kLargest ? std::optional(number) : std::nullopt;
}

std::array<std::int32_t, 3> extentsIn(std::string_view message) {
    const auto at = [&](std::uint32_t tag) { return extentOf(fieldOf(message, tag).integer()); };
    return {at(1), at(2), at(3)};
}

/// Its texts have links, such as "@section:Id:Title@" and "@url:Title:https://…@".
std::string withoutLinks(std::string_view text) {
    static const Pattern section("@(?:section|metric):[^:@]*:([^@]*)@"), url("@url:([^:@]*):[^@]*@");
    return url.replaced(section.replaced(validUtf8(text), "\\1"), "\\1");
}

} // namespace

NcuResult::NcuResult(std::string_view message, std::span<const std::string_view> strings) : m_message(message) {
    forEachField(message, [&](const Field& field) {
        if (field.tag != kMetric) return;
        if (const std::uint64_t name = fieldOf(field.bytes, kNameId).number; name < strings.size())
            m_metrics[strings[name]] = field.bytes;
    });
}

std::optional<double> NcuResult::number(std::string_view metric) const {
    const auto found = m_metrics.find(metric);
    return found != m_metrics.end() ? numberIn(fieldOf(found->second, kValue).bytes) : std::nullopt;
}

int NcuResult::whole(std::string_view metric) const {
    return static_cast<int>(std::min(number(metric).value_or(0), 1e7));
}

std::vector<std::pair<std::uint64_t, double>> NcuResult::byAddress(std::string_view metric) const {
    constexpr std::uint32_t kLong = 5;
    std::vector<std::pair<std::uint64_t, double>> values;
    const auto found = m_metrics.find(metric);
    forEachField(found != m_metrics.end() ? found->second : "", [&](const Field& field) {
        if (field.tag == kInstance)
            values.emplace_back(fieldOf(fieldOf(field.bytes, 1).bytes, kLong).number,
                                numberIn(fieldOf(field.bytes, 2).bytes).value_or(0));
    });
    return values;
}

std::string NcuResult::symbol() const { return fieldOf(m_message, kSymbol).text(); }
std::uint64_t NcuResult::sourceReference() const { return fieldOf(fieldOf(m_message, kSource).bytes, 1).number; }

CountedLaunch NcuResult::launch() const {
    // A recording has the demangler's spelling, which Nsight Compute's differs from.
    const std::string name = symbol().empty() ? fieldOf(m_message, kFullName).text() : demangled(symbol());
    const bool hasResources = number("launch__registers_per_thread").has_value();
    const int sharedBytes =
        whole("launch__shared_mem_per_block_static") + whole("launch__shared_mem_per_block_dynamic");
    CountedLaunch launch{
        .name = validUtf8(name),
        .geometry = {extentsIn(fieldOf(m_message, kGrid).bytes), extentsIn(fieldOf(m_message, kBlock).bytes),
                     hasResources ? whole("launch__registers_per_thread") : -1, hasResources ? sharedBytes : -1},
        .device = std::min(whole("launch__device_id"), 10'000),
        .durationNs = number("gpu__time_duration.sum")};
    for (std::size_t id = 0; id < allMetrics().size(); ++id) {
        for (const std::string_view alias : split(allMetrics()[id].counterNames, '|')) {
            if (const auto value = number(alias)) launch.metrics.set({static_cast<MetricId>(id), *value});
        }
    }
    const auto read = number("dram__bytes_read.sum"), written = number("dram__bytes_write.sum");
    if (read && written)
        launch.metrics.set({kDramBytes, *read + *written});
    else if (const auto rate = number("dram__bytes.sum.per_second"); rate && launch.durationNs)
        launch.metrics.set({kDramBytes, std::round(std::min(*rate * *launch.durationNs / 1e9, 1e17))});
    return launch;
}

void NcuResult::describeDevice(CountedLaunches& report) const {
    const auto name = m_metrics.find("device__attribute_display_name");
    if (name == m_metrics.end()) return;
    const LaunchFacts device = facts();
    report.deviceName = validUtf8(fieldOf(fieldOf(name->second, kValue).bytes, 1).bytes);
    report.hardware = {device.capability > 0 ? fmt::format("{}.{}", device.capability / 10, device.capability % 10)
                                             : "",
                       device.multiprocessors, number("device__attribute_total_memory").value_or(0), device.peakGbps};
}

LaunchFacts NcuResult::facts() const {
    const CountedLaunch counted = launch();
    LaunchFacts facts = launchFactsOf(counted.geometry);
    facts.capability =
        10 * whole("device__attribute_compute_capability_major") + whole("device__attribute_compute_capability_minor");
    facts.multiprocessors = whole("device__attribute_multiprocessor_count");
    facts.peakGbps = gbpsOfMemory(number("device__attribute_memory_clock_rate").value_or(0),
                                  whole("device__attribute_global_memory_bus_width"));
    facts.dramBytes = counted.metrics.value(kDramBytes);
    facts.memoryPercent = counted.metrics.value(kDramPercent);
    // Of the whole launch. A share of the active cycles would hide the multiprocessors that stood idle.
    facts.computePercent = number("sm__pipe_tensor_cycles_active.avg.pct_of_peak_sustained_elapsed");
    const auto whileActive = number("sm__pipe_tensor_cycles_active.avg.pct_of_peak_sustained_active");
    const auto active = number("sm__cycles_active.avg"), elapsed = number("sm__cycles_elapsed.avg");
    if (!facts.computePercent && whileActive && active && elapsed > 0)
        facts.computePercent = *whileActive * active.value_or(0) / elapsed.value_or(1);
    return facts;
}

std::vector<std::string> NcuResult::advice() const {
    enum { kTitle = 2, kBody = 3, kWarning = 2, kOptimisation = 4 };
    std::vector<std::string> advice;
    forEachField(m_message, [&](const Field& rule) {
        if (rule.tag != kRule) return;
        const std::string title = elided(validUtf8(fieldOf(rule.bytes, kTitle).bytes), 100);
        forEachField(fieldOf(rule.bytes, kBody).bytes, [&](const Field& item) {
            const std::string_view message = fieldOf(item.bytes, 1).bytes;
            if (const std::uint64_t type = fieldOf(message, 2).number; type == kWarning || type == kOptimisation)
                advice.push_back(title + ": " + withoutLinks(fieldOf(message, 1).bytes));
        });
    });
    return advice;
}

KernelProfile NcuResult::profile(Cubin& cubin, std::optional<std::uint64_t> address) const {
    KernelProfile profile{.name = launch().name, .launch = facts(), .advice = advice()};
    cubin.describe(symbol(), profile);
    // Its first instruction always runs, and is always listed.
    for (const char* metric : {"inst_executed", "smsp__pcsamp_sample_count"}) {
        if (const auto values = byAddress(metric); !address && !values.empty()) address = values.front().first;
    }
    const auto offsetOf = [&](std::uint64_t at) { return profile.offsetFor(at - address.value_or(0)); };
    for (const auto& [name, message] : m_metrics) {
        if (!name.starts_with("smsp__pcsamp_warps")) continue;
        for (const auto& [at, samples] : byAddress(name)) profile.addSamples(offsetOf(at), name, samples);
    }
    using Counts = InstructionCounts;
    for (const auto& [metric, member] : {std::pair{"inst_executed", &Counts::warps},
                                         {"thread_inst_executed", &Counts::threads},
                                         {"memory_l2_theoretical_sectors_global", &Counts::sectors},
                                         {"memory_l2_theoretical_sectors_global_ideal", &Counts::idealSectors},
                                         {"memory_l1_wavefronts_shared", &Counts::turns},
                                         {"memory_l1_wavefronts_shared_ideal", &Counts::idealTurns},
                                         {"smsp__branch_targets_threads_divergent", &Counts::divergences}}) {
        for (const auto& [at, count] : byAddress(metric)) {
            if (count > 0) profile.counts[offsetOf(at)].*member += count;
        }
    }
    return profile;
}

} // namespace ks
