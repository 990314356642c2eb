#include "profiler/record/injected/device_sampling.h"

#include "model/core/progress.h"
#include "model/core/text/json.h"
#include "model/core/threads.h"
#include "profiler/record/idle_worker.h"
#include "profiler/record/injected/part_writer.h"

#include <algorithm>
#include <future>
#include <span>

namespace ks {
namespace {

/// At 5 µs, launches of 20 µs agree with Nsight Compute to half a percent. The first window is stretched to hold a
/// whole step, though never so far that most launches would share their samples.
constexpr std::int64_t kFinestNs = PmSampler::kUsualIntervalNs, kCoarsestNs = 25'000;
/// The first launches share one window, which lasts some 65 ms at this interval.
constexpr std::int64_t kOpeningIntervalNs = 10'000;
constexpr std::chrono::microseconds kPollingPeriod(500);

std::int64_t intervalFor(std::int64_t loopNs, std::size_t capacity) {
    constexpr double kLoopsInWindow = 2.1; // Wherever it begins, one of them is whole.
    const auto neededNs =
        static_cast<std::int64_t>(kLoopsInWindow * static_cast<double>(loopNs) / static_cast<double>(capacity));
    return neededNs > kCoarsestNs ? kFinestNs : std::max(kFinestNs, (neededNs + 999) / 1000 * 1000);
}

/// Long enough to see a pass of the loop, if its length is known.
double watchingSeconds(std::int64_t loopNs) {
    constexpr double kShortest = 0.02, kLongest = 0.3;
    return loopNs > 0 ? std::clamp(static_cast<double>(loopNs) / 1e9, kShortest, kLongest) : kLongest;
}

/// Setting the sampler up holds the driver's locks, so it cannot wait for idle time half way. Where the program wants
/// every core in a pass of its loop, the sampler stays as it is.
std::optional<std::int64_t> affordableInterval(const PmSampler& sampler, std::int64_t wantedNs, std::int64_t loopNs) {
    if (sampler.intervalNs() == wantedNs) return wantedNs;
    const double seconds = watchingSeconds(loopNs);
    return !wantsEveryCore(seconds) && hasCoreToSpare(seconds) ? wantedNs : sampler.intervalNs();
}

/// Sampling was stopped between its pieces. The first sample after each stop spans the pause, and is dropped.
std::vector<SampleWindow> piecesOf(const SampleWindow& whole, std::int64_t intervalNs) {
    std::vector<SampleWindow> pieces{{.isLost = whole.isLost}};
    for (std::size_t i = 0; i < whole.beginsNs.size(); ++i) {
        if (whole.endsNs[i] - whole.beginsNs[i] > 4 * intervalNs) continue;
        if (!pieces.back().endsNs.empty() && whole.beginsNs[i] > pieces.back().endsNs.back()) pieces.emplace_back();
        const std::size_t width = whole.values.size() / whole.beginsNs.size();
        pieces.back().beginsNs.push_back(whole.beginsNs[i]);
        pieces.back().endsNs.push_back(whole.endsNs[i]);
        std::ranges::copy(std::span(whole.values).subspan(i * width, width), std::back_inserter(pieces.back().values));
    }
    return pieces;
}

} // namespace

DeviceSampling::DeviceSampling(int device, std::vector<std::string> metrics, std::int64_t intervalNs, void (*atExit)(),
                               bool fromFirstLaunch)
    : m_device(device), m_intervalNs(intervalNs) {
    m_thread = threadWithoutSignals([this, atExit, fromFirstLaunch, wanted = std::move(metrics)] {
        try {
            run(wanted, atExit, fromFirstLaunch);
        } catch (const std::exception& error) {
            const std::lock_guard lock(m_mutex);
            m_isReady = false;
            m_problems.emplace_back(error.what());
        }
        m_trigger.close();
        noteSetUp();
    });
}

void DeviceSampling::noteSetUp() {
    const std::lock_guard lock(m_mutex);
    m_isSetUp = true;
    m_wake.notify_all();
}

void DeviceSampling::awaitSetUp() {
    constexpr std::chrono::seconds kPatience(3);
    if (m_isSetUp) return;
    std::unique_lock lock(m_mutex);
    m_wake.wait_for(lock, kPatience, [&] { return m_isSetUp.load(); });
    m_isSetUp = true;
}

/// A program's few kernels may lie far apart, so the window is spent in pieces. Each begins at a launch, and ends once
/// none has come for a third of what is left.
void DeviceSampling::sampleFirstLaunches(PmSampler& sampler, std::int64_t intervalNs) {
    const double wholeSeconds = static_cast<double>(intervalNs) * static_cast<double>(sampler.capacity()) / 1e9;
    double leftSeconds = wholeSeconds;
    while (leftSeconds > wholeSeconds / 10 && sampler.intervalNs() &&
           m_trigger.beforeNextLaunch([&] { sampler.start(intervalNs); })) {
        const Stopwatch open;
        awaitQuiet(leftSeconds / 3, leftSeconds);
        sampler.stop();
        leftSeconds -= open.seconds();
        sampler.drain();
    }
    if (leftSeconds == wholeSeconds) return;
    awaitSpareCores(0);
    const std::vector<SampleWindow> pieces = piecesOf(decode(sampler), intervalNs);
    const std::lock_guard lock(m_mutex);
    m_windows.insert(m_windows.end(), pieces.begin(), pieces.end());
}

void DeviceSampling::awaitQuiet(double quietSeconds, double mostSeconds) const {
    std::uint64_t seen = launches;
    Stopwatch quiet;
    for (const Stopwatch open; !m_isFinishing && open.seconds() < mostSeconds && quiet.seconds() < quietSeconds;) {
        std::this_thread::sleep_for(kPollingPeriod);
        if (const std::uint64_t count = launches; std::exchange(seen, count) != count) quiet = {};
    }
}

void DeviceSampling::run(const std::vector<std::string>& metrics, void (*atExit)(), bool fromFirstLaunch) {
    const std::int64_t openingNs = m_intervalNs > 0 ? m_intervalNs : kOpeningIntervalNs;
    const std::unique_ptr<PmSampler> sampler =
        PmSampler::open(m_device, metrics, fromFirstLaunch ? openingNs : kFinestNs);
    m_metrics = sampler->metrics(); // The writer reads them only once it has a window.
    std::atexit(atExit);
    if (fromFirstLaunch) {
        sampler->makeRoom();
        m_trigger.arm();
    }
    noteSetUp();
    if (fromFirstLaunch) sampleFirstLaunches(*sampler, openingNs);
    std::unique_lock lock(m_mutex);
    for (std::int64_t lastLoopNs = -1;;) {
        // CUPTI makes static objects as it goes, and a handler runs before the destructors of only those made earlier.
        std::atexit(atExit);
        m_isReady = true;
        m_wake.wait(lock, [&] { return m_isFinishing || m_askedLoopNs; });
        if (m_isFinishing) return;
        const std::int64_t loopNs = *std::exchange(m_askedLoopNs, std::nullopt);
        const bool isNewLoop = 2 * std::abs(loopNs - std::exchange(lastLoopNs, loopNs)) > loopNs;
        const std::int64_t wantedNs = m_intervalNs > 0 ? m_intervalNs
                                      : isNewLoop      ? intervalFor(loopNs, sampler->capacity())
                                                       : kFinestNs;
        lock.unlock();
        const bool isUsersChoice = m_intervalNs > 0 && sampler->intervalNs();
        const auto intervalNs = isUsersChoice ? wantedNs : affordableInterval(*sampler, wantedNs, loopNs);
        if (intervalNs) {
            awaitLaunch(loopNs);
            sampler->start(*intervalNs);
        }
        lock.lock();
        if (!intervalNs) continue;
        m_wake.wait_for(lock, std::chrono::nanoseconds(*intervalNs * sampler->capacity()),
                        [&] { return m_isFinishing.load(); });
        lock.unlock();
        sampler->stop();
        awaitSpareCores(loopNs);
        SampleWindow window = decode(*sampler);
        lock.lock();
        m_windows.push_back(std::move(window));
    }
}

/// A window is shorter than the pauses of a program that waits for its data, so it opens when there is work to see.
void DeviceSampling::awaitLaunch(std::int64_t loopNs) const {
    const std::uint64_t before = launches;
    const double seconds = 2 * watchingSeconds(loopNs);
    for (const Stopwatch waiting; launches == before && !m_isFinishing && waiting.seconds() < seconds;)
        std::this_thread::sleep_for(kPollingPeriod);
}

/// Threads that work in step on every core are upset even by one of idle priority. Beside those, the samples stay in
/// the hardware's buffer, if need be until the program ends.
void DeviceSampling::awaitSpareCores(std::int64_t loopNs) {
    constexpr double kRecheckSeconds = 1; // A program that has once wanted them must be calm for longer.
    double seconds = watchingSeconds(loopNs);
    while (!m_isFinishing && wantsEveryCore(std::exchange(seconds, kRecheckSeconds))) {
        std::unique_lock lock(m_mutex);
        m_wake.wait_for(lock, std::chrono::duration<double>(kRecheckSeconds), [&] { return m_isFinishing.load(); });
    }
}

/// It takes up to half a second of a core. Taken from a program whose threads work in step, that would stall them all.
SampleWindow DeviceSampling::decode(PmSampler& sampler) {
    SampleWindow window;
    bool hasMore = true;
    std::async(std::launch::async, [&] {
        runOnlyWhenIdle();
        while (hasMore && !m_isFinishing) hasMore = sampler.decodeSome(window);
    }).get();
    while (hasMore) hasMore = sampler.decodeSome(window); // The program has ended, and is waiting for this.
    return window;
}

void DeviceSampling::addKernel(std::uint64_t name, std::uint64_t variant, std::int64_t startNs) {
    m_schedule.addKernel(name, variant, startNs);
    m_hasNews = true;
}

void DeviceSampling::consider(std::int64_t nowNs) {
    const std::lock_guard lock(m_mutex);
    if (!std::exchange(m_hasNews, false) || !m_isReady) return;
    m_askedLoopNs = m_schedule.due(nowNs);
    if (!m_askedLoopNs) return;
    m_isReady = false;
    m_schedule.noteWindow(nowNs);
    m_wake.notify_all();
}

bool DeviceSampling::writeSome(PartWriter& writer) {
    constexpr std::size_t kSamplesAtOnce = 100;
    if (!m_beingWritten) {
        std::unique_lock lock(m_mutex);
        const std::vector<std::string> problems = std::exchange(m_problems, {});
        if (!m_windows.empty()) {
            m_beingWritten = std::move(m_windows.front());
            m_windows.pop_front();
        }
        lock.unlock();
        for (const std::string& problem : problems)
            writer.addCounterStatus(m_device, "\"no_counters\":" + dumpJson(problem));
        if (!m_beingWritten) return false;
    }
    const std::size_t count = m_beingWritten->beginsNs.size(), end = std::min(count, m_writtenSamples + kSamplesAtOnce);
    writer.addSamples(m_device, m_metrics, *m_beingWritten, m_writtenSamples, end);
    m_writtenSamples = end == count ? 0 : end;
    if (end == count) m_beingWritten.reset();
    return true;
}

void DeviceSampling::finish() {
    {
        const std::lock_guard lock(m_mutex);
        m_isFinishing = true;
    }
    m_wake.notify_all();
    m_trigger.close();
    if (m_thread.joinable()) m_thread.join();
}

} // namespace ks
