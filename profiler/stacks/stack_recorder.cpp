#include "profiler/stacks/stack_recorder.h"

#include "model/core/threads.h"
#include "model/trace/tables/stack_samples.h"
#include "profiler/stacks/gil_holder.h"
#include "profiler/stacks/thread_id.h"

#include <fmt/format.h>

#include <sys/prctl.h>

#include <random>

namespace ks {
namespace {

/// Each costs the sampler some tens of microseconds while it runs.
constexpr std::size_t kMostSampledThreads = 32;

/// PyTorch runs a backward pass on such a thread, while the one that called backward() waits.
bool isAutogradsThread() {
    std::array<char, 16> name{};
    prctl(PR_GET_NAME, name.data());
    return std::string_view(name.data()).starts_with("pt_autograd");
}

/// Where a thread's state holds that thread's own id, which shows later that the state is still that thread's.
std::size_t placeOfOwnId(Address threadState) {
    constexpr std::size_t kLastPlace = 200;
    TrustedMemory memory;
    for (std::size_t place = 0; place <= kLastPlace; place += sizeof(pthread_t)) {
        if (valueAt<pthread_t>(memory, threadState + place) == pthread_self()) return place;
    }
    return 0;
}

} // namespace

struct StackRecorder::Thread {
    const pthread_t handle = pthread_self();
    const bool isMain = ownThreadId() == getpid();
    const bool isAutograds = isAutogradsThread();
    std::atomic<Address> state = 0; ///< Python's.
    std::atomic<std::size_t> placeOfId = 0;

    // Its own.
    std::optional<PythonWalker> python;
    std::optional<NativeWalker> native;
    FrameNumber lastStack = 0;

    // The sampler's.
    ThreadWatch watch;
    FrameNumber sampledStack = 0;
    std::optional<Sample> open;
};

StackRecorder::StackRecorder(std::function<std::int64_t()> clock, std::string compiledLines)
    : m_clock(std::move(clock)) {
    if (!m_isNative && !m_python.layout) {
        const std::string_view version = m_python.version();
        m_obstacle = fmt::format("Stacks were not recorded: that needs the usual build of CPython 3.10 to 3.14, and "
                                 "this is {}.",
                                 version.substr(0, version.find_first_of("(|") - 1));
        return;
    }
    if (m_isNative && !NativeWalker::isAvailable())
        m_obstacle = "Stacks were not recorded, since libunwind.so.8 is missing.";
    if (m_python.layout) {
        m_walker.emplace(*m_python.layout, m_python.codeType, m_table);
        m_callbacks.emplace(m_python, m_table, [this] { return stackHere(); }, std::move(compiledLines));
        if (char probe = 0; !m_memory.copy(m_python.codeType, &probe, 1))
            m_obstacle = "Stacks were not sampled between calls, since this system forbids process_vm_readv.";
        // From here, where Python is surely alive.
        m_callbacks->request(false);
    }
    stackHere();
    m_sampler = threadWithoutSignals([this] { sampleUntilStopped(); });
}

StackRecorder::Thread& StackRecorder::ownThread() {
    // Plain values, which no exit destroys. The sampler frees a thread's record once the thread has ended.
    thread_local const StackRecorder* owner = nullptr;
    thread_local Thread* own = nullptr;
    if (owner == this) return *own;
    auto made = std::make_unique<Thread>();
    if (m_python.layout)
        made->python.emplace(*m_python.layout, m_python.codeType, m_table);
    else
        made->native.emplace(m_table);
    const std::scoped_lock lock(m_mutex);
    own = m_newThreads.emplace_back(std::move(made)).get();
    owner = this;
    return *own;
}

FrameNumber StackRecorder::pythonStackOf(Thread& thread) {
    const FrameNumber base = thread.isAutograds ? m_lastBackward.load(std::memory_order_relaxed) : 0;
    // As it ends, Python frees the frames of every thread but the main one, even in the middle of a call.
    const PythonCallbacks::Stay stay(*m_callbacks);
    if (!m_python.isRunning()) return 0;
    const auto state = reinterpret_cast<Address>(m_python.ownThreadState());
    if (state == 0) return base;
    if (!stay && !thread.isMain)
        return thread.python->walk(*std::make_unique<GuardedMemory>(), state, base).value_or(0);

    if (thread.placeOfId.load(std::memory_order_relaxed) == 0) thread.placeOfId = placeOfOwnId(state);
    thread.state.store(state, std::memory_order_relaxed);
    TrustedMemory memory;
    return thread.python->walk(memory, state, base).value_or(0);
}

FrameNumber StackRecorder::stackHere() noexcept try {
    if (!m_isNative && !m_python.layout) return 0;
    Thread& thread = ownThread();
    if (thread.native) return thread.native->walk();
    const FrameNumber stack = pythonStackOf(thread);
    if (std::exchange(thread.lastStack, stack) != stack && !thread.isAutograds && m_table.isInBackward(stack))
        m_lastBackward = stack;
    return stack;
} catch (const std::exception&) {
    return 0;
}

void StackRecorder::closeSample(Thread& thread) {
    constexpr std::size_t kMostUntaken = 1'000'000;
    const std::scoped_lock lock(m_mutex);
    if (thread.open && m_samples.size() < kMostUntaken) m_samples.push_back(*thread.open);
    thread.open.reset();
}

/// The line at fault is the holder's, and that thread may never make a call of its own.
FrameNumber StackRecorder::withHolderOfGil(FrameNumber stack, Address waiter, Address awaited) {
    for (int tries = 3; tries > 0; --tries) {
        m_memory.forget();
        const Address holder = holderOfGil(m_memory, awaited, waiter);
        if (holder == 0) break;
        if (const auto both = m_walker->walk(m_memory, holder, m_table.add(stack, {"", kHoldingGil}))) return *both;
    }
    return stack;
}

bool StackRecorder::sample(Thread& thread, std::int64_t lastNs, std::int64_t nowNs) {
    constexpr std::int64_t kLongestSampleNs = 200'000'000; // A kill loses the one that is open.
    const std::optional<ThreadWatch::Look> look = thread.watch.look(nowNs - lastNs);
    if (!look) return false;
    FrameNumber stack = 0;
    if (m_walker) {
        const Address state = thread.state.load(std::memory_order_relaxed);
        // A running thread's frames may change under a walk, and then seldom under the next few too.
        for (int tries = look->hasRun || !thread.open ? 3 : 0; tries > 0; --tries) {
            m_memory.forget();
            const bool isItsOwn = valueAt<pthread_t>(m_memory, state + thread.placeOfId) == thread.handle;
            const std::optional<FrameNumber> found = isItsOwn ? m_walker->walk(m_memory, state, 0) : 0;
            if (!found) continue;
            thread.sampledStack = *found;
            break;
        }
        stack = thread.sampledStack;
        if (m_table.isInBackward(stack)) m_lastBackward = stack;
        m_callbacks->request(m_table.isInDynamo(stack));
        if (stack != 0 && look->state == kWaitingForGil) stack = withHolderOfGil(stack, state, look->awaited);
        const bool isHeldUp = look->state != kAsleep && look->state != kInIo;
        if (stack != 0 && isHeldUp && m_callbacks->isCollecting()) stack = m_table.add(stack, {"", kCollectingGarbage});
    }
    if (thread.native) {
        const bool isBlocked = look->state == kAsleep || look->state == kInIo;
        stack = thread.native->sample(m_memory, thread.watch.runsInKernel() || isBlocked);
    }
    std::optional<Sample>& open = thread.open;
    if (open && (open->stack != stack || open->state != look->state || nowNs - open->beginNs > kLongestSampleNs))
        closeSample(thread);
    if (!open) open = Sample{lastNs, nowNs, thread.watch.id(), stack, look->state};
    open->endNs = nowNs;
    return true;
}

void StackRecorder::sampleUntilStopped() try {
    // A steady period could keep time with the program's loop.
    std::minstd_rand random(getpid());
    std::uniform_int_distribution<std::int64_t> periodNs(3 * kSamplePeriodNs / 4, 5 * kSamplePeriodNs / 4);
    for (std::int64_t lastNs = m_clock(), round = 0; !m_isStopping; ++round) {
        std::this_thread::sleep_for(std::chrono::nanoseconds(periodNs(random)));
        {
            const std::scoped_lock lock(m_mutex);
            std::ranges::move(m_newThreads, std::back_inserter(m_watched));
            m_newThreads.clear();
        }
        if (m_callbacks) m_callbacks->request(false);
        const std::int64_t nowNs = m_clock();
        std::size_t sampled = 0;
        for (std::unique_ptr<Thread>& thread : m_watched) {
            const bool hasCode = m_isNative || (thread->state != 0 && !thread->isAutograds);
            const bool isWanted = m_isSampling && hasCode && (thread->isMain || ++sampled < kMostSampledThreads);
            const bool hasEnded =
                isWanted ? !sample(*thread, lastNs, nowNs) : round % 256 == 0 && thread->watch.hasEnded();
            if (thread->open && (hasEnded || !isWanted)) closeSample(*thread);
            if (hasEnded) thread.reset();
        }
        std::erase(m_watched, nullptr);
        lastNs = nowNs;
    }
    for (const std::unique_ptr<Thread>& thread : m_watched) closeSample(*thread);
} catch (const std::exception&) {
    return; // With no memory left, the program has the better use for it.
}

void StackRecorder::stop() {
    m_isStopping = true;
    if (m_sampler.joinable()) m_sampler.join();
}

std::vector<StackRecorder::Sample> StackRecorder::takeSamples() {
    const std::scoped_lock lock(m_mutex);
    return std::exchange(m_samples, {});
}

} // namespace ks
