#include "profiler/cuda/pm_sampler.h"

#include "model/core/text/text.h"
#include "model/trace/device.h"
#include "profiler/cuda/cupti_api.h"
#include "profiler/cuda/driver.h"

#include <algorithm>
#include <cmath>

#if __has_include(<cupti_pmsampling.h>)
#include <cupti_pmsampling.h>
#include <cupti_profiler_host.h>
#include <cupti_profiler_target.h>
#include <cupti_target.h>

namespace ks {
namespace {

/// CUPTI decodes a window at once, and drops what its image cannot hold. An image takes some 20 kB for each sample and
/// the hardware under half of that, so these bound the memory that the program loses. The hardware gets as much as the
/// image, so that a window survives being closed late on a busy machine.
constexpr std::size_t kMostImageBytes = 160'000'000, kMostSamples = 10'000;

// Each call's parameters begin with their own size. CUPTI takes an earlier release's size, but refuses a later one's.
// So they are given as CUPTI 12.6 has them, by naming the last field of those that have grown since.
#define KS_PARAMETERS(Type, ...)                                                                                       \
    Type { .structSize = Type##_STRUCT_SIZE, __VA_ARGS__ }
#define KS_PARAMETERS_UP_TO(lastField, Type, ...)                                                                      \
    Type { .structSize = CUPTI_PROFILER_STRUCT_SIZE(Type, lastField), __VA_ARGS__ }

/// Another counter that says the same. CUPTI 12.8 gives DRAM's traffic only as a percent of its peak.
struct StandIn {
    const char *wanted, *name;
    bool isPercentOfPeak = false;
};
constexpr StandIn kStandIns[] = {
    {"dram__bytes_read.sum", "dram__bytes_op_read.sum"},
    {"dram__bytes_write.sum", "dram__bytes_op_write.sum"},
    {"dram__bytes_read.sum", "dram__read_throughput.avg.pct_of_peak_sustained_elapsed", true},
    {"dram__bytes_write.sum", "dram__write_throughput.avg.pct_of_peak_sustained_elapsed", true},
    {"dram__bytes_read.sum", "dramc__read_throughput.avg.pct_of_peak_sustained_elapsed", true},
    {"dram__bytes_write.sum", "dramc__write_throughput.avg.pct_of_peak_sustained_elapsed", true}};

double peakGbpsOf(std::size_t device) {
    const Driver driver;
    int clockKhz = 0, busBits = 0;
    driver.deviceAttribute(&clockKhz, CU_DEVICE_ATTRIBUTE_MEMORY_CLOCK_RATE, static_cast<CUdevice>(device));
    driver.deviceAttribute(&busBits, CU_DEVICE_ATTRIBUTE_GLOBAL_MEMORY_BUS_WIDTH, static_cast<CUdevice>(device));
    char name[256] = {};
    driver.deviceName(name, sizeof name, static_cast<CUdevice>(device));
    return trueGbps({.gbps = gbpsOfMemory(clockKhz, busBits)}, name);
}

struct Api {
    Library library{cuptiFileName()};
    KS_IMPORT(initialise, cuptiProfilerInitialize);
    KS_IMPORT(chipName, cuptiDeviceGetChipName);
    KS_IMPORT(availability, cuptiPmSamplingGetCounterAvailability);
    KS_IMPORT(openHost, cuptiProfilerHostInitialize);
    KS_IMPORT(closeHost, cuptiProfilerHostDeinitialize);
    KS_IMPORT(addMetrics, cuptiProfilerHostConfigAddMetrics);
    KS_IMPORT(configSize, cuptiProfilerHostGetConfigImageSize);
    KS_IMPORT(config, cuptiProfilerHostGetConfigImage);
    KS_IMPORT(passes, cuptiProfilerHostGetNumOfPasses);
    KS_IMPORT(evaluate, cuptiProfilerHostEvaluateToGpuValues);
    KS_IMPORT(enable, cuptiPmSamplingEnable);
    KS_IMPORT(disable, cuptiPmSamplingDisable);
    KS_IMPORT(setConfig, cuptiPmSamplingSetConfig);
    KS_IMPORT(start, cuptiPmSamplingStart);
    KS_IMPORT(stop, cuptiPmSamplingStop);
    KS_IMPORT(imageSize, cuptiPmSamplingGetCounterDataSize);
    KS_IMPORT(clearImage, cuptiPmSamplingCounterDataImageInitialize);
    KS_IMPORT(decode, cuptiPmSamplingDecodeData);
    KS_IMPORT(imageInfo, cuptiPmSamplingGetCounterDataInfo);
    KS_IMPORT(sampleInfo, cuptiPmSamplingCounterDataGetSampleInfo);
};

void check(CUptiResult result, const char* action) {
    if (result == CUPTI_SUCCESS) return;
    if (result == CUPTI_ERROR_INSUFFICIENT_PRIVILEGES) throw DeviceError("{}", kNoPermissionForCounters);
    const char* text = "unknown error";
    Cupti::get().resultString(result, &text);
    if (result == CUPTI_ERROR_INVALID_PARAMETER)
        throw DeviceError("CUPTI cannot {} ({}). The release in {} may differ from those that were tried", action, text,
                          Cupti::get().library.directory().string());
    throw DeviceError("CUPTI cannot {} ({}). Counters need a whole GPU from Turing on, and no other tool that holds "
                      "them: stop Nsight, or run `dcgmi profile --pause`",
                      action, text);
}

class CuptiSampler : public PmSampler {
public:
    CuptiSampler(int device, std::vector<std::string> wanted) : m_wanted(std::move(wanted)), m_device(device) {}
    CuptiSampler(const CuptiSampler&) = delete;
    CuptiSampler& operator=(const CuptiSampler&) = delete;
    ~CuptiSampler() override {
        disable();
        closeHost();
    }

    void prepare(std::int64_t intervalNs) {
        const std::vector<std::string>& wanted = m_wanted;
        auto initialising = KS_PARAMETERS(CUpti_Profiler_Initialize_Params);
        check(m_api.initialise(&initialising), "start its profiler");
        auto naming = KS_PARAMETERS(CUpti_Device_GetChipName_Params, .deviceIndex = m_device);
        check(m_api.chipName(&naming), "name the chip");
        m_chip = naming.pChipName;
        std::vector<StandIn> all, kept;
        std::ranges::transform(wanted, std::back_inserter(all),
                               [](const std::string& name) { return StandIn{name.c_str(), name.c_str()}; });
        if (!choose(all)) {
            if (m_host == nullptr)
                askAvailability(); // It takes a third of a second, and only an unknown chip needs it.
            all.insert(all.begin() + std::min<std::ptrdiff_t>(2, std::ssize(all)), std::begin(kStandIns),
                       std::end(kStandIns));
            for (const StandIn& counter : all) {
                const auto serves = [&](const StandIn& other) {
                    return std::string_view(other.wanted) == counter.wanted;
                };
                if (std::ranges::any_of(kept, serves) || std::ranges::count(wanted, counter.wanted) == 0) continue;
                kept.push_back(counter);
                if (!choose(kept)) kept.pop_back();
            }
            if (kept.empty() || !choose(kept)) throw DeviceError("the {} has none of these counters", m_chip);
        }
        configure(intervalNs);
    }

    const std::vector<std::string>& metrics() const override { return m_metrics; }
    std::size_t capacity() const override { return m_capacity; }
    std::optional<std::int64_t> intervalNs() const override { return m_intervalNs; }

    void start(std::int64_t intervalNs) override {
        if (intervalNs != m_intervalNs) configure(intervalNs);
        auto starting = KS_PARAMETERS(CUpti_PmSampling_Start_Params, .pPmSamplingObject = m_sampler);
        check(m_api.start(&starting), "start sampling");
    }

    void stop() override {
        auto stopping = KS_PARAMETERS(CUpti_PmSampling_Stop_Params, .pPmSamplingObject = m_sampler);
        check(m_api.stop(&stopping), "stop sampling");
        m_undecoded.reset();
        m_isDrained = false;
    }

    void makeRoom() override {
        // It is kept: giving back so many pages at once would hold up every thread of the program that maps memory.
        m_image.resize(imageBytes(m_capacity));
        auto clearing =
            KS_PARAMETERS(CUpti_PmSampling_CounterDataImage_Initialize_Params, .pPmSamplingObject = m_sampler,
                          .counterDataSize = m_image.size(), .pCounterData = m_image.data());
        check(m_api.clearImage(&clearing), "make room for samples");
        m_hasRoom = true;
    }

    void drain() override {
        m_isDrained = true;
        auto decoding = KS_PARAMETERS(CUpti_PmSampling_DecodeData_Params, .pPmSamplingObject = m_sampler,
                                      .pCounterDataImage = m_image.data(), .counterDataImageSize = m_image.size());
        if (m_api.decode(&decoding) == CUPTI_SUCCESS && decoding.overflow == 0) return;
        m_intervalNs.reset(); // It samples no more until it is set up again.
        m_capacity = std::max(kMostSamples / 10, m_capacity * 2 / 3);
    }

    bool decodeSome(SampleWindow& window) override {
        constexpr std::size_t kSamplesAtOnce = 16;
        if (!m_undecoded) {
            window.isLost = !fillImage();
            return !window.isLost;
        }
        auto& [next, end] = *m_undecoded;
        for (std::size_t done = 0; done < kSamplesAtOnce && next < end; ++done) evaluate(next++, window);
        return next < end;
    }

private:
    bool fillImage() {
        if (!m_hasRoom) makeRoom();
        if (!m_isDrained) drain();
        m_hasRoom = false;
        if (!m_intervalNs) return false;
        auto info = KS_PARAMETERS(CUpti_PmSampling_GetCounterDataInfo_Params, .pCounterDataImage = m_image.data(),
                                  .counterDataImageSize = m_image.size());
        check(m_api.imageInfo(&info), "count its samples");
        m_undecoded = {1, info.numCompletedSamples}; // The first spans all the time before it.
        return true;
    }

    void askAvailability() {
        auto asking = KS_PARAMETERS(CUpti_PmSampling_GetCounterAvailability_Params, .deviceIndex = m_device);
        check(m_api.availability(&asking), "list the counters");
        m_availability.resize(asking.counterAvailabilityImageSize);
        asking.pCounterAvailabilityImage = m_availability.data();
        check(m_api.availability(&asking), "list the counters");
    }

    /// False if they cannot be sampled together.
    bool choose(const std::vector<StandIn>& counters) {
        closeHost();
        m_counters = counters;
        m_metrics.clear();
        m_names.clear();
        for (const StandIn& counter : counters) {
            m_metrics.emplace_back(counter.wanted);
            m_names.push_back(counter.name);
        }
        auto opening =
            KS_PARAMETERS_UP_TO(pHostObject, CUpti_Profiler_Host_Initialize_Params,
                                .profilerType = CUPTI_PROFILER_TYPE_PM_SAMPLING, .pChipName = m_chip.c_str(),
                                .pCounterAvailabilityImage = m_availability.empty() ? nullptr : m_availability.data());
        if (m_api.openHost(&opening) != CUPTI_SUCCESS) return false;
        m_host = opening.pHostObject;
        auto adding = KS_PARAMETERS(CUpti_Profiler_Host_ConfigAddMetrics_Params, .pHostObject = m_host,
                                    .ppMetricNames = m_names.data(), .numMetrics = m_names.size());
        auto sizing = KS_PARAMETERS(CUpti_Profiler_Host_GetConfigImageSize_Params, .pHostObject = m_host);
        if (m_api.addMetrics(&adding) != CUPTI_SUCCESS || m_api.configSize(&sizing) != CUPTI_SUCCESS) return false;
        m_config.resize(sizing.configImageSize);
        auto making = KS_PARAMETERS(CUpti_Profiler_Host_GetConfigImage_Params, .pHostObject = m_host,
                                    .configImageSize = m_config.size(), .pConfigImage = m_config.data());
        auto counting = KS_PARAMETERS(CUpti_Profiler_Host_GetNumOfPasses_Params, .configImageSize = m_config.size(),
                                      .pConfigImage = m_config.data());
        return m_api.config(&making) == CUPTI_SUCCESS && m_api.passes(&counting) == CUPTI_SUCCESS &&
               counting.numOfPasses == 1;
    }

    std::size_t imageBytes(std::size_t samples) {
        auto sizing = KS_PARAMETERS(CUpti_PmSampling_GetCounterDataSize_Params, .pPmSamplingObject = m_sampler,
                                    .pMetricNames = m_names.data(), .numMetrics = m_names.size(),
                                    .maxSamples = static_cast<std::uint32_t>(samples));
        check(m_api.imageSize(&sizing), "size its samples");
        return sizing.counterDataSize;
    }

    void configure(std::int64_t intervalNs) {
        disable();
        auto enabling = KS_PARAMETERS(CUpti_PmSampling_Enable_Params, .deviceIndex = m_device);
        check(m_api.enable(&enabling), "take the counters");
        m_sampler = enabling.pPmSamplingObject;
        auto setting = KS_PARAMETERS_UP_TO(triggerMode, CUpti_PmSampling_SetConfig_Params,
                                           .pPmSamplingObject = m_sampler, .configSize = m_config.size(),
                                           .pConfig = m_config.data(), .hardwareBufferSize = kMostImageBytes,
                                           .samplingInterval = static_cast<std::uint64_t>(intervalNs),
                                           .triggerMode = CUPTI_PM_SAMPLING_TRIGGER_MODE_GPU_TIME_INTERVAL);
        if (m_api.setConfig(&setting) != CUPTI_SUCCESS) { // Turing and the A100 count only cycles, at about 1.3 GHz.
            setting.triggerMode = CUPTI_PM_SAMPLING_TRIGGER_MODE_GPU_SYSCLK_INTERVAL;
            setting.samplingInterval = setting.samplingInterval * 13 / 10;
            check(m_api.setConfig(&setting), "set the counters up");
        }
        m_intervalNs = intervalNs;
        if (m_capacity == 0)
            m_capacity = std::min(kMostSamples, kMostImageBytes / (imageBytes(kMostSamples) / kMostSamples + 1));
    }

    void evaluate(std::size_t index, SampleWindow& window) {
        auto sample = KS_PARAMETERS(CUpti_PmSampling_CounterData_GetSampleInfo_Params, .pPmSamplingObject = m_sampler,
                                    .pCounterDataImage = m_image.data(), .counterDataImageSize = m_image.size(),
                                    .sampleIndex = index);
        std::vector<double> values(m_names.size(), NAN);
        auto evaluating = KS_PARAMETERS(CUpti_Profiler_Host_EvaluateToGpuValues_Params, .pHostObject = m_host,
                                        .pCounterDataImage = m_image.data(), .counterDataImageSize = m_image.size(),
                                        .rangeIndex = index, .ppMetricNames = m_names.data(),
                                        .numMetrics = m_names.size(), .pMetricValues = values.data());
        if (m_api.sampleInfo(&sample) != CUPTI_SUCCESS || m_api.evaluate(&evaluating) != CUPTI_SUCCESS) return;
        for (std::size_t k = 0; k < values.size(); ++k) {
            if (m_counters[k].isPercentOfPeak)
                values[k] *= m_peakGbps / 100 * static_cast<double>(sample.endTimestamp - sample.startTimestamp);
        }
        window.beginsNs.push_back(static_cast<std::int64_t>(sample.startTimestamp));
        window.endsNs.push_back(static_cast<std::int64_t>(sample.endTimestamp));
        window.values.insert(window.values.end(), values.begin(), values.end());
    }

    void disable() {
        auto disabling = KS_PARAMETERS(CUpti_PmSampling_Disable_Params, .pPmSamplingObject = m_sampler);
        if (std::exchange(m_sampler, nullptr) != nullptr) m_api.disable(&disabling);
    }

    void closeHost() {
        auto closing = KS_PARAMETERS(CUpti_Profiler_Host_Deinitialize_Params, .pHostObject = m_host);
        if (std::exchange(m_host, nullptr) != nullptr) m_api.closeHost(&closing);
    }

    const Api m_api;
    const std::vector<std::string> m_wanted; ///< The counters point into it.
    std::vector<StandIn> m_counters;
    std::size_t m_device, m_capacity = 0;
    std::string m_chip;
    std::vector<std::string> m_metrics;
    std::vector<const char*> m_names;
    std::vector<std::uint8_t> m_availability, m_config, m_image;
    std::optional<std::pair<std::size_t, std::size_t>> m_undecoded; ///< The samples of m_image, once that is filled.
    const double m_peakGbps = peakGbpsOf(m_device);
    CUpti_Profiler_Host_Object* m_host = nullptr;
    CUpti_PmSampling_Object* m_sampler = nullptr;
    std::optional<std::int64_t> m_intervalNs;
    bool m_hasRoom = false, m_isDrained = false;
};

} // namespace

std::unique_ptr<PmSampler> PmSampler::open(int device, const std::vector<std::string>& metrics,
                                           std::int64_t intervalNs) {
    if (Cupti::get().library.find("cuptiPmSamplingEnable") == nullptr)
        throw DeviceError("this CUPTI cannot sample; that needs CUDA 12.6 or later");
    auto sampler = std::make_unique<CuptiSampler>(device, metrics);
    sampler->prepare(intervalNs);
    return sampler;
}

} // namespace ks
#else
std::unique_ptr<ks::PmSampler> ks::PmSampler::open(int /*device*/, const std::vector<std::string>& /*metrics*/,
                                                   std::int64_t /*intervalNs*/) {
    throw DeviceError("this build cannot sample; build it against CUDA 12.6 or later");
}
#endif

void ks::requireCounters(const std::vector<std::string>& sampled, const std::vector<std::string>& needed) {
    int count = 0;
    Driver::get().deviceCount(&count);
    for (int device = 0;; ++device) {
        try {
            std::vector<std::string> lacking = needed;
            const auto sampler = PmSampler::open(device, sampled);
            for (const std::string& metric : sampler->metrics()) std::erase(lacking, metric);
            if (lacking.empty()) return;
            throw DeviceError("the GPU lacks {}, or has no room for so many counters at once", joined(lacking, ", "));
        } catch (const DeviceError&) {
            if (device + 1 >= count) throw;
        }
    }
}
