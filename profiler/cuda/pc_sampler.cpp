#include "profiler/cuda/pc_sampler.h"

#include "profiler/cuda/cupti_api.h"

#include <cupti_pcsampling.h>

#include <array>

namespace ks {
namespace {

struct PcApi {
    static const PcApi& get() {
        static const PcApi* const instance = new PcApi; // It is used as the program exits.
        return *instance;
    }

    Library library{cuptiFileName()};
    KS_IMPORT(enable, cuptiPCSamplingEnable);
    KS_IMPORT(disable, cuptiPCSamplingDisable);
    KS_IMPORT(configure, cuptiPCSamplingSetConfigurationAttribute);
    KS_IMPORT(reasonCount, cuptiPCSamplingGetNumStallReasons);
    KS_IMPORT(reasons, cuptiPCSamplingGetStallReasons);
    KS_IMPORT(start, cuptiPCSamplingStart);
    KS_IMPORT(stop, cuptiPCSamplingStop);
    KS_IMPORT(take, cuptiPCSamplingGetData);
    KS_IMPORT(checksum, cuptiGetCubinCrc);
};

// Each call's parameters begin with their own size.
#define KS_SIZED(Type, ...)                                                                                            \
    Type { .size = Type##Size, __VA_ARGS__ }

void checkSampling(CUptiResult result, const char* action) {
    if (result == CUPTI_ERROR_INSUFFICIENT_PRIVILEGES) throw DeviceError("{}", kNoPermissionForCounters);
    if (result == CUPTI_ERROR_HARDWARE_BUSY) throw DeviceError("another process or tool holds the GPU's counters");
    if (result == CUPTI_ERROR_OUT_OF_MEMORY)
        throw DeviceError("samples of stalls came faster than CUPTI could take them");
    Cupti::get().check(result, action);
}

} // namespace

struct PcSampler::State {
    /// Room for CUPTI to put parsed samples in.
    class Buffer {
    public:
        explicit Buffer(std::size_t reasons) : m_places(kPlaces), m_reasons(kPlaces * reasons) {
            for (std::size_t i = 0; i < kPlaces; ++i)
                m_places[i] = {.size = sizeof m_places[i], .stallReason = &m_reasons[i * reasons]};
            data.pPcData = m_places.data();
        }

        CUpti_PCSamplingData data{.size = sizeof data, .collectNumPcs = kPlaces};

    private:
        static constexpr std::size_t kPlaces = 5000;
        std::vector<CUpti_PCSamplingPCData> m_places;
        std::vector<CUpti_PCSamplingStallReason> m_reasons;
    };

    CUcontext context = nullptr;
    bool isEnabled = false;
    std::map<std::uint32_t, std::string> reasons; ///< By CUPTI's index.
    std::optional<Buffer> staged, taken;          ///< CUPTI keeps the first for itself.

    ~State() { // NOLINT(bugprone-exception-escape): once it is enabled, the functions have been found
        auto disabling = KS_SIZED(CUpti_PCSamplingDisableParams, .ctx = context);
        if (isEnabled) PcApi::get().disable(&disabling);
    }

    std::vector<std::uint32_t> listReasons() {
        std::size_t count = 0;
        auto counting = KS_SIZED(CUpti_PCSamplingGetNumStallReasonsParams, .ctx = context, .numStallReasons = &count);
        checkSampling(PcApi::get().reasonCount(&counting), "count the reasons for stalls");
        std::vector<std::uint32_t> indices(count);
        std::vector<std::array<char, CUPTI_STALL_REASON_STRING_SIZE>> names(count);
        std::vector<char*> pointers(count);
        std::ranges::transform(names, pointers.begin(), [](auto& name) { return name.data(); });
        auto listing = KS_SIZED(CUpti_PCSamplingGetStallReasonsParams, .ctx = context, .numStallReasons = count,
                                .stallReasonIndex = indices.data(), .stallReasons = pointers.data());
        checkSampling(PcApi::get().reasons(&listing), "list the reasons for stalls");
        for (std::size_t i = 0; i < count; ++i) reasons[indices[i]] = pointers[i];
        return indices;
    }

    void configure(unsigned period) {
        // All samples are lost if CUPTI's thread lets the hardware's buffer fill.
        constexpr std::size_t kHardwareBytes = 256 << 20, kScratchBytes = 16 << 20;
        constexpr std::uint32_t kDrainingPeriodMs = 10;
        std::vector<std::uint32_t> indices = listReasons();
        CUpti_PCSamplingData* buffer = &staged.emplace(indices.size()).data;
        taken.emplace(indices.size());
        std::vector<CUpti_PCSamplingConfigurationInfo> all;
        const auto set = [&](CUpti_PCSamplingConfigurationAttributeType type) -> auto& {
            return all.emplace_back(CUpti_PCSamplingConfigurationInfo{.attributeType = type}).attributeData;
        };
        set(CUPTI_PC_SAMPLING_CONFIGURATION_ATTR_TYPE_SAMPLING_PERIOD).samplingPeriodData = {period};
        set(CUPTI_PC_SAMPLING_CONFIGURATION_ATTR_TYPE_STALL_REASON).stallReasonData = {indices.size(), indices.data()};
        set(CUPTI_PC_SAMPLING_CONFIGURATION_ATTR_TYPE_SCRATCH_BUFFER_SIZE).scratchBufferSizeData = {kScratchBytes};
        set(CUPTI_PC_SAMPLING_CONFIGURATION_ATTR_TYPE_HARDWARE_BUFFER_SIZE).hardwareBufferSizeData = {kHardwareBytes};
        set(CUPTI_PC_SAMPLING_CONFIGURATION_ATTR_TYPE_WORKER_THREAD_PERIODIC_SLEEP_SPAN)
            .workerThreadPeriodicSleepSpanData = {kDrainingPeriodMs};
        set(CUPTI_PC_SAMPLING_CONFIGURATION_ATTR_TYPE_COLLECTION_MODE).collectionModeData = {
            CUPTI_PC_SAMPLING_COLLECTION_MODE_CONTINUOUS};
        set(CUPTI_PC_SAMPLING_CONFIGURATION_ATTR_TYPE_ENABLE_START_STOP_CONTROL).enableStartStopControlData = {1};
        set(CUPTI_PC_SAMPLING_CONFIGURATION_ATTR_TYPE_SAMPLING_DATA_BUFFER).samplingDataBufferData = {buffer};
        auto setting = KS_SIZED(CUpti_PCSamplingConfigurationInfoParams, .ctx = context, .numAttributes = all.size(),
                                .pPCSamplingConfigurationInfo = all.data());
        checkSampling(PcApi::get().configure(&setting), "set the sampling of stalls up");
    }

    /// False once there are no more.
    bool takeSome(PcSamples& samples) {
        CUpti_PCSamplingData& data = taken.value().data;
        data.totalNumPcs = 0;
        auto taking = KS_SIZED(CUpti_PCSamplingGetDataParams, .ctx = context, .pcSamplingData = &data);
        checkSampling(PcApi::get().take(&taking), "hand the samples of stalls over");
        for (const CUpti_PCSamplingPCData& place : std::span(data.pPcData, data.totalNumPcs)) {
            if (place.functionName == nullptr) continue;
            for (const CUpti_PCSamplingStallReason& stall : std::span(place.stallReason, place.stallReasonCount))
                samples[{place.cubinCrc, place.functionName, place.pcOffset,
                         reasons[stall.pcSamplingStallReasonIndex]}] += stall.samples;
        }
        return data.totalNumPcs > 0;
    }
};

PcSampler::PcSampler(CUcontext context, unsigned period) : m_state(std::make_unique<State>()) {
    constexpr std::uint32_t kCuda124 = 22; // A sample's record grew then.
    if (std::uint32_t version = 0;
        Cupti::get().version(&version) != CUPTI_SUCCESS || (version >= kCuda124) != (CUPTI_API_VERSION >= kCuda124))
        throw DeviceError("this CUPTI's samples of stalls cannot be read; that needs CUDA 12.4 or later");
    m_state->context = context;
    auto enabling = KS_SIZED(CUpti_PCSamplingEnableParams, .ctx = context);
    checkSampling(PcApi::get().enable(&enabling), "sample stalls");
    m_state->isEnabled = true;
    m_state->configure(period);
}

PcSampler::~PcSampler() = default;

void PcSampler::start() {
    auto starting = KS_SIZED(CUpti_PCSamplingStartParams, .ctx = m_state->context);
    checkSampling(PcApi::get().start(&starting), "start sampling stalls");
}

void PcSampler::stop(PcSamples& samples) {
    constexpr int kMostRounds = 1000;
    auto stopping = KS_SIZED(CUpti_PCSamplingStopParams, .ctx = m_state->context);
    checkSampling(PcApi::get().stop(&stopping), "stop sampling stalls");
    for (int round = 0; round < kMostRounds && m_state->takeSome(samples); ++round) {
    }
}

std::uint64_t PcSampler::identityOf(std::string_view cubin) {
    auto asking = KS_SIZED(CUpti_GetCubinCrcParams, .cubinSize = cubin.size(), .cubin = cubin.data());
    return PcApi::get().checksum(&asking) == CUPTI_SUCCESS ? asking.cubinCrc : 0;
}

} // namespace ks
