// The library that the CUDA driver and NVTX load into a recorded program. It must never stop or change that program.

#include "model/core/progress.h"
#include "model/core/system/locations.h"
#include "model/core/text/json.h"
#include "model/core/text/text.h"
#include "model/core/threads.h"
#include "profiler/record/idle_worker.h"
#include "profiler/record/injected/activity_switch.h"
#include "profiler/record/injected/own_pauses.h"
#include "profiler/record/injected/part_writer.h"
#include "profiler/record/injected/peer_copies.h"
#include "profiler/record/injected/record_buffers.h"
#include "profiler/record/injected/samplers.h"
#include "profiler/record/injected/stall_sampling.h"
#include "profiler/record/launch_gate.h"
#include "profiler/record/part_format.h"
#include "profiler/stacks/host_python.h"
#include "profiler/stacks/thread_id.h"

#include <pthread.h>
#include <unistd.h>

#include <atomic>
#include <condition_variable>
#include <fstream>
#include <mutex>
#include <thread>
#include <utility>

namespace ks {
namespace {

constexpr CUpti_CallbackId kLaunches[] = {CUPTI_DRIVER_TRACE_CBID_cuLaunchKernel,
                                          CUPTI_DRIVER_TRACE_CBID_cuLaunchKernelEx,
                                          CUPTI_DRIVER_TRACE_CBID_cuLaunchCooperativeKernel,
                                          CUPTI_DRIVER_TRACE_CBID_cuGraphLaunch,
                                          CUPTI_DRIVER_TRACE_CBID_cuLaunchKernel_ptsz,
                                          CUPTI_DRIVER_TRACE_CBID_cuLaunchKernelEx_ptsz,
                                          CUPTI_DRIVER_TRACE_CBID_cuLaunchCooperativeKernel_ptsz,
                                          CUPTI_DRIVER_TRACE_CBID_cuGraphLaunch_ptsz};
/// A program makes one of these before it starts its own clock, as a rule.
constexpr CUpti_CallbackId kPreparations[] = {
    CUPTI_DRIVER_TRACE_CBID_cuMemAlloc_v2, CUPTI_DRIVER_TRACE_CBID_cuMemAllocPitch_v2,
    CUPTI_DRIVER_TRACE_CBID_cuMemAllocManaged, CUPTI_DRIVER_TRACE_CBID_cuEventCreate};
/// CUPTI's own periodic flush hands over only full buffers.
constexpr std::chrono::milliseconds kFlushPeriod(20);
/// Records are written in idle time. But a kill loses those that wait, so on a machine with none they wait no longer.
constexpr std::int64_t kLongestBacklogNs = 500'000'000;
/// Asking whether the kernels repeat costs a look at each of them.
constexpr std::int64_t kConsideringPeriodNs = 15'000'000;

std::int64_t nanosecondsIn(const char* variable) { return std::strtoll(environment(variable).c_str(), nullptr, 10); }

std::vector<std::string> wantedMetrics() {
    const std::string list = environment(part::kMetricsVariable);
    if (list.empty()) return {};
    const std::vector<std::string_view> names = split(list, ',');
    return {names.begin(), names.end()};
}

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
            if (!m_switch || m_thread) return;
            finishSamplingWithMainThread();
            // It is never destroyed, since a launch may come at any moment of the exit.
            if (m_subscriber != nullptr && !environment(part::kLeaseVariable).empty())
                m_gate = std::make_unique<LaunchGate>(m_directory).release();
            if (m_subscriber != nullptr && !environment(part::kStacksVariable).empty()) recordStacks();
            if (m_subscriber != nullptr && !environment(part::kStallsVariable).empty())
                m_stalls = std::make_unique<StallSampling>(*m_cupti, m_subscriber, m_directory).release(); // Likewise.
            if (m_subscriber != nullptr && mayEndSoon()) sampleFromFirstLaunch();
            m_thread = std::make_unique<std::thread>(
                threadWithoutSignals([this] { reporting([this] { flushUntilStopped(); }); }));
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
            const ActivitySwitch::Options options{
                .startsLate = !isWanted(), .tracesWholeGraphs = !environment(part::kWholeGraphsVariable).empty()};
            m_switch =
                std::make_unique<ActivitySwitch>(cupti, m_subscriber != nullptr ? &m_peerCopies : nullptr, options);
            followSchedule();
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
        std::construct_at(&m_samplers, std::vector<std::string>(), 0, nullptr);
        std::construct_at(&m_buffers);
        std::construct_at(&m_pauses);
        m_gate = nullptr;
        m_stacks = nullptr;
        m_stalls = nullptr;
    }

    void becomeChild() {
        m_process = getpid();
        std::construct_at(&m_samplers, wantedMetrics(), nanosecondsIn(part::kIntervalVariable), &finishSampling);
        m_writer = std::make_unique<PartWriter>(m_directory);
        m_writer->setOrigin(m_originNs);
    }

    std::int64_t nowNs() const {
        std::uint64_t timeNs = 0;
        m_cupti->timestamp(&timeNs);
        return static_cast<std::int64_t>(timeNs);
    }

    void recordStacks() {
        auto* stacks = new CallStacks(*m_cupti, m_subscriber); // Never destroyed, as the gate is not.
        if (const std::string& obstacle = stacks->recorder().obstacle(); !obstacle.empty())
            m_writer->addStatus("\"no_stacks\":" + dumpJson(obstacle));
        stacks->recorder().setSampling(m_isEnabled);
        m_writer->setStacks(stacks);
        m_stacks = stacks;
    }

    /// A Python program takes longer to start than the counters do.
    bool mayEndSoon() const { return wantsCounters() && !wantedMetrics().empty() && !HostPython().isRunning(); }

    void sampleFromFirstLaunch() {
        m_samplesEarly = true;
        m_cupti->enableCallback(1, m_subscriber, CUPTI_CB_DOMAIN_RESOURCE, CUPTI_CBID_RESOURCE_CONTEXT_CREATED);
        for (const CUpti_CallbackId id : kPreparations)
            m_cupti->enableCallback(1, m_subscriber, CUPTI_CB_DOMAIN_DRIVER_API, id);
    }

    void noteContext(CUcontext context) {
        if (std::uint32_t device = 0; m_samplesEarly && m_cupti->deviceId(context, &device) == CUPTI_SUCCESS)
            m_samplers.sampleFromFirstLaunch(static_cast<int>(device));
    }

    template <class Work>
    void pausing(const Work& work) noexcept {
        m_pauses.timing(*m_cupti, work);
    }

    /// On the program's threads, inside its calls.
    static void CUPTIAPI onCallback(void*, CUpti_CallbackDomain domain, CUpti_CallbackId id, const void* data) {
        CallStacks* stacks = instance->m_stacks;
        StallSampling* stalls = instance->m_stalls;
        if (domain == CUPTI_CB_DOMAIN_RESOURCE) {
            const auto& resource = *static_cast<const CUpti_ResourceData*>(data);
            if (stacks != nullptr) stacks->noteNode(id, resource);
            if (stalls != nullptr) stalls->noteResource(id, resource);
            if (id == CUPTI_CBID_RESOURCE_CONTEXT_CREATED) instance->noteContext(resource.context);
            return;
        }
        const auto& call = *static_cast<const CUpti_CallbackData*>(data);
        if (stalls != nullptr) instance->pausing([&] { stalls->noteCall(id, call); });
        if (stacks != nullptr && instance->isTracing()) stacks->noteCall(id, call);
        if (AwaitedEvents::follows(id)) return instance->m_awaited.note(*instance->m_cupti, id, call);
        if (PeerCopies::follows(id)) return instance->m_peerCopies.note(*instance->m_cupti, call);
        if (Polls::follows(id)) {
            if (instance->isTracing()) instance->m_polls.note(*instance->m_cupti, id, call);
            return;
        }
        if (call.callbackSite == CUPTI_API_EXIT && std::ranges::count(kPreparations, id) > 0 &&
            instance->m_samplers.mayHoldLaunch())
            return instance->pausing([] { instance->m_samplers.awaitSetUp(); });
        if (call.callbackSite != CUPTI_API_ENTER || std::ranges::count(kLaunches, id) == 0) return;
        Polls::noteLaunch();
        if (LaunchGate* gate = instance->m_gate) gate->pass();
        instance->m_hasLaunched.store(true, std::memory_order_relaxed);
        if (instance->m_samplers.mayHoldLaunch()) instance->pausing([] { instance->m_samplers.beforeLaunch(); });
        DeviceSampling::noteLaunch();
        finishSamplingWithMainThread();
    }

    /// CUPTI has room for one subscriber, so holding that place keeps a second profiler out, or shows that one is
    /// there.
    void watchLaunches() {
        if (m_cupti->subscribe(&m_subscriber, &onCallback, nullptr) == CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED)
            m_writer->addStatus(R"("rival":0)");
        if (m_subscriber == nullptr) return;
        for (const auto calls : std::initializer_list<std::span<const CUpti_CallbackId>>{
                 kLaunches, AwaitedEvents::kCalls, PeerCopies::kCalls, Polls::kCalls}) {
            for (const CUpti_CallbackId id : calls)
                m_cupti->enableCallback(1, m_subscriber, CUPTI_CB_DOMAIN_DRIVER_API, id);
        }
    }

    /// Nothing stops another profiler from taking the buffers. Launches then go on with no records.
    void noteRival() const {
        if (m_launchedSinceNs > m_writer->lastCallNs() + std::chrono::nanoseconds(kFlushPeriod).count())
            m_writer->addStatus(
                fmt::format(R"("rival":{})", std::max<std::int64_t>(1, m_writer->lastCallNs() - m_originNs)));
    }

    static void finishSampling() {
        if (instance->m_process != getpid()) return;
        instance->m_samplers.finish();
        if (StallSampling* stalls = instance->m_stalls) stalls->finish();
    }

    /// exit() destroys its own thread's objects before it runs any handler.
    static void finishSamplingWithMainThread() {
        struct Guard {
            bool isMain = ownThreadId() == getpid();
            ~Guard() {
                if (isMain) finishSampling();
            }
        };
        thread_local const Guard guard;
    }

    void noteKernel(const DeviceRecord& record) {
        const Geometry& geometry = record.activity.geometry;
        const std::uint64_t name = std::hash<std::string>()(record.activity.name);
        const auto config = static_cast<std::uint64_t>(geometry.registers) << 32 | geometry.block[0];
        if (StallSampling* stalls = m_stalls) stalls->noteKernel(record.activity.name);
        m_repeats.addKernel(name, name ^ config, record.activity.onDevice.beginNs);
        m_samplers.addKernel(static_cast<int>(record.device), name, name ^ config, record.activity.onDevice.beginNs);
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

    bool isWanted() const {
        const std::int64_t sinceDelayNs = nowNs() - m_originNs - m_delayNs;
        const bool isInTime = sinceDelayNs >= 0 && (m_durationNs == 0 || sinceDelayNs < m_durationNs);
        return !m_cannotWrite && isInTime && !hasFile(part::kStopFile);
    }

    bool isTracing() const { return m_isEnabled && !m_isPaused; }

    void followSchedule() {
        const bool wanted = isWanted();
        if (wanted == m_isEnabled) return;
        m_isEnabled = wanted;
        if (const CallStacks* stacks = m_stacks) stacks->recorder().setSampling(isTracing());
        m_switch->set(wanted);
        if (wanted)
            m_enabledNs = nowNs();
        else
            m_stoppedNs = nowNs();
    }

    /// Between a watch's turns CUPTI goes on, and its records are dropped.
    void followTurns() {
        const bool pauses = hasFile(part::kPauseFile);
        if (m_isPaused.exchange(pauses) == pauses) return;
        if (const CallStacks* stacks = m_stacks) stacks->recorder().setSampling(isTracing());
        if (pauses)
            m_writer->pauseAt(nowNs());
        else
            m_writer->resumeAt(nowNs());
    }

    /// This thread does only what must be on time, and that takes microseconds.
    void flushUntilStopped() {
        if (!wantedMetrics().empty() || m_recordsOperators || m_stalls != nullptr)
            m_writer->onKernel = [this](const DeviceRecord& record) { noteKernel(record); };
        IdleWorker writing([this] { return writeInBackground(); });
        std::int64_t roundNs = nowNs();
        for (std::unique_lock lock(m_mutex); !m_wake.wait_for(lock, kFlushPeriod, [&] { return m_isStopping; });
             lock.lock()) {
            lock.unlock();
            const std::int64_t sinceNs = std::exchange(roundNs, nowNs());
            if (m_hasLaunched.exchange(false) && m_isEnabled && sinceNs > m_enabledNs) m_launchedSinceNs = sinceNs;
            followSchedule();
            if (m_isWatched) followTurns();
            collect(0);
            m_wantsCounters = wantsCounters();
            if (m_wantsCounters) m_samplers.prepare();
            if (LaunchGate* gate = m_gate) gate->poll();
            writing.wake([this] { return m_buffers.backlogNs() > kLongestBacklogNs; });
        }
    }

    bool wantsCounters() const {
        // The hardware serves either stalls or counters.
        if (const StallSampling* stalls = m_stalls; !m_isEnabled || (stalls != nullptr && !stalls->hasEnded()))
            return false;
        return !m_isWatched || hasFile(part::kCountersFile);
    }

    bool hasFile(const char* name) const { return access((m_directory / name).c_str(), F_OK) == 0; }

    void collect(std::uint32_t flushFlags) {
        m_cupti->flush(flushFlags);
        m_buffers.exchange();
        if (std::size_t dropped = 0; m_cupti->droppedRecords(nullptr, 0, &dropped) == CUPTI_SUCCESS)
            m_dropped += dropped;
    }

    bool writeInBackground() noexcept {
        if (m_cannotWrite) return false;
        bool hasWritten = false, isWhole = false;
        reporting([&] {
            // A watch has no end, so a backlog would take ever more of the program's memory.
            if (m_isWatched && m_buffers.wasSwamped()) throw Error("it launches faster than the watch can follow");
            hasWritten = writeSome();
            if (const std::int64_t timeNs = steadyNowNs(); timeNs - m_consideredNs > kConsideringPeriodNs) {
                m_consideredNs = timeNs;
                if (m_isEnabled && m_wantsCounters) m_samplers.consider(nowNs());
                if (m_recordsOperators) saySteadiness();
                if (StallSampling* stalls = m_stalls) {
                    const std::optional<std::int64_t> loopNs = m_repeats.due(nowNs());
                    stalls->noteSteadiness(loopNs.has_value(), loopNs.value_or(0));
                }
            }
            isWhole = true;
        });
        m_cannotWrite = !isWhole; // Recording then stops, so that it costs the program no more.
        return hasWritten;
    }

    /// One buffer, and some samples. False if there was neither.
    bool writeSome() {
        const std::optional<RecordBuffers::Filled> buffer = m_buffers.takeNext();
        m_writer->markResuming();
        if (buffer) {
            for (CUpti_Activity* record = nullptr;
                 m_cupti->nextRecord(buffer->data, buffer->size, &record) == CUPTI_SUCCESS;)
                m_writer->add(*m_cupti, *record, m_awaited);
            m_buffers.giveBack(buffer->data);
        }
        for (const Polls::Call& poll : m_polls.take()) m_writer->addPoll(poll);
        for (const TimeRange pause : m_pauses.take()) m_writer->addPause(pause);
        const bool hadSamples = m_samplers.writeSome(*m_writer);
        m_writer->addStacks();
        if (StallSampling* stalls = m_stalls) {
            if (const std::string problem = stalls->takeProblem(); !problem.empty())
                m_writer->addStatus("\"no_stalls\":" + dumpJson(problem));
        }
        if (const std::size_t dropped = m_dropped.exchange(0); dropped > 0)
            m_writer->addStatus(fmt::format("\"dropped\":{}", dropped));
        m_writer->flush();
        return buffer || hadSamples;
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
            if (const CallStacks* stacks = m_stacks) stacks->recorder().stop();
            m_writer->onKernel = [this](const DeviceRecord& record) {
                if (StallSampling* stalls = m_stalls) stalls->noteKernel(record.activity.name);
            };
            finishSampling();
            if (m_cupti != nullptr) {
                collect(CUPTI_ACTIVITY_FLAG_FLUSH_FORCED);
                while (!(m_isWatched && m_cannotWrite) && writeSome()) {
                }
                noteRival();
                if (m_peerCopies.mayBeMissing()) m_writer->addStatus(R"("no_peer_copies":true)");
                m_writer->closeRanges(m_stoppedNs.value_or(nowNs()));
            }
            m_writer->addStatus("\"ended\":true");
            m_writer->flush();
        });
    }

    // These two run on the program's threads, inside its calls. They only hand buffers over.
    static void CUPTIAPI lend(std::uint8_t** buffer, std::size_t* size, std::size_t* maxRecords) {
        *buffer = instance->m_buffers.lend();
        *size = *buffer != nullptr ? RecordBuffers::kBytes : 0;
        *maxRecords = 0;
    }

    static void CUPTIAPI receive(CUcontext, std::uint32_t, std::uint8_t* buffer, std::size_t, std::size_t validSize) {
        instance->m_buffers.receive(buffer, validSize);
    }

    static inline Recorder* instance = nullptr;
    const Path m_directory;
    const std::int64_t m_delayNs = nanosecondsIn(part::kDelayVariable),
                       m_durationNs = nanosecondsIn(part::kDurationVariable);
    const bool m_recordsOperators = !environment(part::kOperatorsVariable).empty();
    const bool m_isWatched = !environment(part::kSocketVariable).empty();
    WindowSchedule m_repeats;
    bool m_wasSteady = false;
    pid_t m_process = getpid();
    std::unique_ptr<PartWriter> m_writer;
    const Cupti* m_cupti = nullptr;
    std::int64_t m_originNs = 0, m_enabledNs = 0, m_launchedSinceNs = 0, m_consideredNs = 0;
    std::atomic<bool> m_hasLaunched = false, m_samplesEarly = false;
    std::atomic<LaunchGate*> m_gate = nullptr;
    std::atomic<CallStacks*> m_stacks = nullptr;
    std::atomic<StallSampling*> m_stalls = nullptr;
    CUpti_SubscriberHandle m_subscriber = nullptr;
    RecordBuffers m_buffers;
    AwaitedEvents m_awaited;
    Polls m_polls;
    OwnPauses m_pauses;
    PeerCopies m_peerCopies;
    std::atomic<std::size_t> m_dropped = 0;
    Samplers m_samplers{wantedMetrics(), nanosecondsIn(part::kIntervalVariable), &finishSampling};
    std::optional<std::int64_t> m_stoppedNs;
    std::atomic<bool> m_isEnabled = false, m_isPaused = false;
    std::atomic<bool> m_cannotWrite = false, m_wantsCounters = true;
    std::unique_ptr<ActivitySwitch> m_switch;
    std::unique_ptr<std::thread> m_thread;

    std::mutex m_mutex; // For what follows.
    std::condition_variable m_wake;
    bool m_isStopping = false;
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
