// The library that the CUDA driver and NVTX load into a recorded program. It must never stop or change that program.

#include "model/core/json.h"
#include "model/core/locations.h"
#include "model/core/text.h"
#include "profiler/cuda/driver.h"
#include "profiler/record/injected/device_sampling.h"
#include "profiler/record/injected/part_writer.h"
#include "profiler/record/part_format.h"

#include <pthread.h>
#include <unistd.h>

#include <atomic>
#include <condition_variable>
#include <csignal>
#include <fstream>
#include <mutex>
#include <thread>
#include <utility>

namespace ks {
namespace {

constexpr CUpti_ActivityKind kKinds[] = {CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL, CUPTI_ACTIVITY_KIND_MEMCPY,
                                         CUPTI_ACTIVITY_KIND_MEMCPY2,           CUPTI_ACTIVITY_KIND_MEMSET,
                                         CUPTI_ACTIVITY_KIND_MEMORY2,           CUPTI_ACTIVITY_KIND_MARKER};
/// CUPTI withholds a buffer until all its work has run, so this, about a hundred launches, is what a kill loses.
constexpr std::size_t kBufferBytes = 1 << 15;
/// Past this many unwritten buffers, records are dropped and counted rather than the program's memory filled.
constexpr std::size_t kMostBuffers = 16384;
/// CUPTI's own periodic flush hands over only full buffers.
constexpr std::chrono::milliseconds kFlushPeriod(20);

std::int64_t nanosecondsIn(const char* variable) { return std::strtoll(environment(variable).c_str(), nullptr, 10); }

class Recorder {
public:
    /// Null if this process cannot record. Never destroyed: CUPTI's threads outlive static objects.
    static Recorder* get() noexcept {
        static Recorder* const recorder = []() -> Recorder* {
            try {
                const std::string directory = environment(part::kDirectoryVariable);
                return directory.empty() ? nullptr : new Recorder(directory);
            } catch (const std::exception& error) {
                std::fprintf(stderr, "kernelscope: this process is not recorded: %s\n", error.what());
                return nullptr;
            }
        }();
        return recorder;
    }

    /// NVTX may come first, and then fork; so only the driver's call starts the thread.
    void start() noexcept {
        reporting([&] {
            if (m_process != getpid()) becomeChild();
            if (m_cupti == nullptr || m_thread) return;
            finishSamplingWithMainThread();
            sigset_t all, previous;
            sigfillset(&all); // The program's signals must reach the program's threads.
            pthread_sigmask(SIG_SETMASK, &all, &previous);
            m_thread = std::make_unique<std::thread>([this] { reporting([this] { flushUntilStopped(); }); });
            pthread_sigmask(SIG_SETMASK, &previous, nullptr);
        });
    }

    int forwardNvtx(void* exportTable) const noexcept {
        using Initialise = int (*)(void*);
        const auto initialise = m_cupti != nullptr
                                    ? reinterpret_cast<Initialise>(m_cupti->library.find("InitializeInjectionNvtx2"))
                                    : nullptr;
        return initialise != nullptr ? initialise(exportTable) : 0;
    }

private:
    struct Filled {
        std::uint8_t* data;
        std::size_t size;
    };

    explicit Recorder(const Path& directory)
        : m_directory(directory), m_writer(std::make_unique<PartWriter>(directory)) {
        instance = this;
        reporting([&] {
            const Cupti& cupti = Cupti::get();
            cupti.setThreadIdType(CUPTI_ACTIVITY_THREAD_ID_TYPE_SYSTEM);
            cupti.check(cupti.registerBuffers(&Recorder::lend, &Recorder::receive), "register its buffers");
            m_cupti = &cupti;
            watchLaunches();
            const std::int64_t systemNs =
                std::chrono::nanoseconds(std::chrono::system_clock::now().time_since_epoch()).count();
            m_originNs = nowNs() - (systemNs - nanosecondsIn(part::kStartVariable));
            m_writer->setOrigin(m_originNs);
            followSchedule();
            m_startsLate = !m_isEnabled;
            m_writer->flush();
        });
        pthread_atfork(nullptr, nullptr, [] { instance->forgetParentsBuffers(); });
        std::atexit([] { instance->stop(); }); // After CUPTI's own, so that it runs before them.
    }

    template <class Work>
    void reporting(Work work) noexcept {
        try {
            try {
                work();
            } catch (const std::exception& error) {
                m_writer->addStatus("\"problem\":" + dumpJson(error.what()));
                m_writer->flush();
            }
        } catch (const std::exception& error) {
            std::fprintf(stderr, "kernelscope: %s\n", error.what());
        }
    }

    /// The fork may have caught another thread with the lock held and the lists half changed, so none is destroyed.
    void forgetParentsBuffers() noexcept {
        std::construct_at(&m_mutex);
        std::construct_at(&m_wake);
        std::construct_at(&m_thread);
        std::construct_at(&m_samplingMutex);
        std::construct_at(&m_samplers);
        std::construct_at(&m_free);
        std::construct_at(&m_filled);
    }

    void becomeChild() {
        m_process = getpid();
        m_writer = std::make_unique<PartWriter>(m_directory);
        m_writer->setOrigin(m_originNs);
    }

    std::int64_t nowNs() const {
        std::uint64_t timeNs = 0;
        m_cupti->timestamp(&timeNs);
        return static_cast<std::int64_t>(timeNs);
    }

    /// CUPTI has room for one subscriber, so holding that place keeps a second profiler out, or shows that one is
    /// there.
    void watchLaunches() {
        CUpti_SubscriberHandle subscriber = nullptr;
        const auto onLaunch = [](void*, CUpti_CallbackDomain, CUpti_CallbackId, const void*) {
            instance->m_hasLaunched.store(true, std::memory_order_relaxed);
            finishSamplingWithMainThread();
        };
        if (m_cupti->subscribe(&subscriber, onLaunch, nullptr) == CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED)
            m_writer->addStatus(R"("rival":0)");
        if (subscriber == nullptr) return;
        for (const CUpti_CallbackId id :
             {CUPTI_DRIVER_TRACE_CBID_cuLaunchKernel, CUPTI_DRIVER_TRACE_CBID_cuLaunchKernelEx,
              CUPTI_DRIVER_TRACE_CBID_cuGraphLaunch})
            m_cupti->enableCallback(1, subscriber, CUPTI_CB_DOMAIN_DRIVER_API, id);
    }

    /// Nothing stops another profiler from taking the buffers. Launches then go on with no records.
    void noteRival() const {
        if (m_launchedSinceNs > m_writer->lastCallNs() + std::chrono::nanoseconds(kFlushPeriod).count())
            m_writer->addStatus(
                fmt::format(R"("rival":{})", std::max<std::int64_t>(1, m_writer->lastCallNs() - m_originNs)));
    }

    /// Getting the counters ready takes most of a second, so it begins as soon as a device has a context.
    void prepareSamplers() {
        if (!m_samples || !m_isEnabled) return;
        static const Driver driver;
        int count = 0;
        driver.deviceCount(&count);
        for (int device = 0; device < count; ++device) {
            unsigned flags = 0;
            if (int isActive = 0; !m_samplers.contains(device) &&
                                  driver.contextState(device, &flags, &isActive) == CUDA_SUCCESS && isActive != 0)
                samplerOf(device);
        }
    }

    /// Before anything of CUDA's or CUPTI's is destroyed.
    static void finishSampling() {
        if (instance->m_process != getpid()) return;
        const std::lock_guard lock(instance->m_samplingMutex);
        instance->m_samples = false;
        for (auto& [device, sampler] : instance->m_samplers) sampler.finish();
    }

    /// exit() destroys its own thread's objects before it runs any handler.
    static void finishSamplingWithMainThread() {
        struct Guard {
            bool isMain = gettid() == getpid();
            ~Guard() {
                if (isMain) finishSampling();
            }
        };
        thread_local const Guard guard;
    }

    DeviceSampling& samplerOf(int device) {
        if (!m_samplers.contains(device)) {
            const std::vector<std::string_view> names = split(m_metrics, ',');
            m_samplers.try_emplace(device, device, std::vector<std::string>(names.begin(), names.end()),
                                   nanosecondsIn(part::kIntervalVariable), &finishSampling);
        }
        return m_samplers.at(device);
    }

    void noteKernel(const DeviceRecord& record) {
        const Geometry& geometry = record.activity.geometry;
        const std::uint64_t name = std::hash<std::string>()(record.activity.name);
        const auto config = static_cast<std::uint64_t>(geometry.registers) << 32 | geometry.block[0];
        m_repeats.addKernel(name, name ^ config, record.activity.onDevice.beginNs);
        if (m_samples)
            samplerOf(static_cast<int>(record.device)).addKernel(name, name ^ config, record.activity.onDevice.beginNs);
    }

    void saySteadiness() {
        const bool isSteady = m_repeats.due(nowNs()).has_value();
        if (std::exchange(m_wasSteady, isSteady) == isSteady) return;
        const Path mark = m_directory / fmt::format("steady-{}", m_process);
        std::error_code ignored;
        if (isSteady)
            std::ofstream{mark}.close();
        else
            std::filesystem::remove(mark, ignored);
    }

    void followSchedule() {
        const std::int64_t sinceDelayNs = nowNs() - m_originNs - m_delayNs;
        const bool wanted = sinceDelayNs >= 0 && (m_durationNs == 0 || sinceDelayNs < m_durationNs);
        if (wanted == m_isEnabled) return;
        m_isEnabled = wanted;
        // Work is recorded for longer than calls at both ends, or a call would seem to have lost its kernel.
        if (wanted) switchWork();
        switchCalls(CUPTI_CB_DOMAIN_RUNTIME_API, CUPTI_ACTIVITY_KIND_RUNTIME, "cuptiActivityEnableRuntimeApi");
        switchCalls(CUPTI_CB_DOMAIN_DRIVER_API, CUPTI_ACTIVITY_KIND_DRIVER, "cuptiActivityEnableDriverApi");
        if (!wanted) switchWork();
        if (wanted)
            m_enabledNs = nowNs();
        else
            m_stoppedNs = nowNs();
    }

    void switchWork() const {
        for (const CUpti_ActivityKind kind : kKinds)
            m_cupti->check(m_isEnabled ? m_cupti->enable(kind) : m_cupti->disable(kind), "record activity");
    }

    /// Only the calls worth recording, where this CUPTI can choose. Once the program runs, a choice alone records none.
    void switchCalls(CUpti_CallbackDomain domain, CUpti_ActivityKind kind, const char* chooserName) const {
        constexpr CUpti_CallbackId kMostCalls = 2000;
        const auto choose =
            reinterpret_cast<CUptiResult (*)(CUpti_CallbackId, std::uint8_t)>(m_cupti->library.find(chooserName));
        if (choose == nullptr || m_startsLate)
            return m_cupti->check(m_isEnabled ? m_cupti->enable(kind) : m_cupti->disable(kind), "record calls");
        const char* name = nullptr;
        for (CUpti_CallbackId id = 1; id < kMostCalls; ++id) {
            if (m_cupti->callName(domain, id, &name) == CUPTI_SUCCESS && name != nullptr && isWorthRecording(name))
                choose(id, m_isEnabled ? 1 : 0);
        }
    }

    void flushUntilStopped() {
        if (!m_metrics.empty() || m_recordsOperators)
            m_writer->onKernel = [this](const DeviceRecord& record) { noteKernel(record); };
        std::int64_t roundNs = nowNs();
        for (std::unique_lock lock(m_mutex); !m_wake.wait_for(lock, kFlushPeriod, [&] { return m_isStopping; });
             lock.lock()) {
            lock.unlock(); // A flush calls receive(), which takes the lock.
            const std::int64_t sinceNs = std::exchange(roundNs, nowNs());
            if (m_hasLaunched.exchange(false) && m_isEnabled && sinceNs > m_enabledNs) m_launchedSinceNs = sinceNs;
            followSchedule();
            m_cupti->flush(0);
            const std::lock_guard sampling(m_samplingMutex);
            prepareSamplers();
            writeFilled();
            for (auto& [device, sampler] : m_samplers) {
                if (m_isEnabled) sampler.consider(nowNs());
                sampler.drainInto(*m_writer);
            }
            m_writer->flush();
            if (m_recordsOperators) saySteadiness();
            if (!m_lease.empty() && access(m_lease.c_str(), F_OK) != 0) {
                kill(getpid(), SIGTERM);
                return;
            }
        }
    }

    void writeFilled() {
        std::unique_lock lock(m_mutex);
        const std::vector<Filled> filled = std::exchange(m_filled, {});
        lock.unlock();
        for (const Filled& buffer : filled) {
            for (CUpti_Activity* record = nullptr;
                 m_cupti->nextRecord(buffer.data, buffer.size, &record) == CUPTI_SUCCESS;)
                m_writer->add(*m_cupti, *record);
            m_writer->flush();
            const std::lock_guard returning(m_mutex);
            m_free.push_back(buffer.data);
        }
        std::size_t dropped = 0;
        if (m_cupti->droppedRecords(nullptr, 0, &dropped) == CUPTI_SUCCESS && dropped > 0)
            m_writer->addStatus(fmt::format("\"dropped\":{}", dropped));
        m_writer->flush();
    }

    void stop() noexcept {
        if (m_process != getpid()) return; // A forked child has the handler, but no thread and no CUDA.
        if (m_isStopping) return;
        reporting([&] {
            {
                const std::lock_guard lock(m_mutex);
                m_isStopping = true;
            }
            m_wake.notify_all();
            if (m_thread) m_thread->join();
            m_writer->onKernel = nullptr;
            finishSampling();
            for (auto& [device, sampler] : m_samplers) sampler.drainInto(*m_writer);
            if (m_cupti != nullptr) {
                m_cupti->flush(CUPTI_ACTIVITY_FLAG_FLUSH_FORCED);
                writeFilled();
                noteRival();
                m_writer->closeRanges(m_stoppedNs.value_or(nowNs()));
            }
            m_writer->addStatus("\"ended\":true");
            m_writer->flush();
        });
    }

    // These two run on the program's threads, inside its calls. They only hand buffers over.
    static void CUPTIAPI lend(std::uint8_t** buffer, std::size_t* size, std::size_t* maxRecords) {
        Recorder& self = *instance;
        const std::lock_guard lock(self.m_mutex);
        *buffer = nullptr;
        if (!self.m_free.empty()) {
            *buffer = self.m_free.back();
            self.m_free.pop_back();
        } else if (self.m_buffers < kMostBuffers) {
            ++self.m_buffers;
            *buffer = static_cast<std::uint8_t*>(std::aligned_alloc(8, kBufferBytes));
        }
        *size = *buffer != nullptr ? kBufferBytes : 0;
        *maxRecords = 0;
    }

    static void CUPTIAPI receive(CUcontext, std::uint32_t, std::uint8_t* buffer, std::size_t, std::size_t validSize) {
        const std::lock_guard lock(instance->m_mutex);
        if (buffer != nullptr) instance->m_filled.push_back({buffer, validSize});
    }

    static inline Recorder* instance = nullptr;
    const Path m_directory;
    const std::int64_t m_delayNs = nanosecondsIn(part::kDelayVariable),
                       m_durationNs = nanosecondsIn(part::kDurationVariable);
    const std::string m_metrics = environment(part::kMetricsVariable), m_lease = environment(part::kLeaseVariable);
    const bool m_recordsOperators = !environment(part::kOperatorsVariable).empty();
    WindowSchedule m_repeats;
    bool m_wasSteady = false;
    pid_t m_process = getpid();
    std::unique_ptr<PartWriter> m_writer;
    const Cupti* m_cupti = nullptr;
    std::int64_t m_originNs = 0, m_enabledNs = 0, m_launchedSinceNs = 0;
    std::atomic<bool> m_hasLaunched = false;
    std::mutex m_samplingMutex; // For the next two.
    bool m_samples = !m_metrics.empty();
    std::map<int, DeviceSampling> m_samplers;
    std::optional<std::int64_t> m_stoppedNs;
    bool m_isEnabled = false, m_startsLate = false;
    std::unique_ptr<std::thread> m_thread;

    std::mutex m_mutex; // For what follows.
    std::condition_variable m_wake;
    bool m_isStopping = false;
    std::vector<std::uint8_t*> m_free;
    std::vector<Filled> m_filled;
    std::size_t m_buffers = 0;
};

} // namespace
} // namespace ks

extern "C" [[gnu::visibility("default")]] int InitializeInjection() {
    if (ks::Recorder* recorder = ks::Recorder::get()) recorder->start();
    return 1;
}

extern "C" [[gnu::visibility("default")]] int InitializeInjectionNvtx2(void* exportTable) {
    const ks::Recorder* recorder = ks::Recorder::get();
    return recorder != nullptr ? recorder->forwardNvtx(exportTable) : 0;
}
