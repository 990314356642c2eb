#include "model/qt/job.h"

#include <QCoreApplication>

#include <atomic>
#include <deque>
#include <future>
#include <list>
#include <mutex>
#include <sys/resource.h>

// Work crosses threads through the standard library's locks and not Qt's, which ThreadSanitizer cannot see.

namespace ks {
namespace {

int runningJobs = 0;

/// Carries tasks to the UI thread, one in each turn of its event loop.
class Inbox : public QObject {
public:
    /// First called on the UI thread.
    static Inbox& instance() {
        static Inbox inbox;
        return inbox;
    }

    void put(Job::Task task) {
        const std::lock_guard lock(m_mutex);
        m_tasks.push_back(std::move(task));
        QCoreApplication::postEvent(this, new QEvent(QEvent::User));
    }

protected:
    void customEvent(QEvent* /*event*/) override {
        std::unique_lock lock(m_mutex);
        const Job::Task task = std::move(m_tasks.front());
        m_tasks.pop_front();
        lock.unlock();
        try {
            task();
        } catch (const std::exception& error) { // Qt's event loop does not survive one.
            qWarning("%s", error.what());
        }
    }

private:
    std::mutex m_mutex;
    std::deque<Job::Task> m_tasks;
};

std::list<std::future<void>>& threads() {
    Inbox::instance(); // Made first, so that it outlives them.
    static std::list<std::future<void>> all;
    return all;
}

/// On Linux this is for the calling thread, and the threads that it starts.
void giveWay() {
    constexpr int kNicer = 6; // The UI thread then gets four fifths of a core that both want.
    setpriority(PRIO_PROCESS, 0, getpriority(PRIO_PROCESS, 0) + kNicer);
}

/// A thread each, so that a short analysis never queues behind a long load. What `task` holds is freed there too.
void runOnThread(Job::Task task) {
    threads().remove_if(
        [](const auto& thread) { return thread.wait_for(std::chrono::seconds(0)) == std::future_status::ready; });
    threads().push_back(
        std::async(std::launch::async, [task = std::move(task)]() mutable { std::exchange(task, {})(); }));
}

} // namespace

void Job::launch(std::function<Task(const Progress&)> work) {
    cancel();
    m_stop = {};
    setRunning(true);
    // `this` is used only in posted tasks, which are dropped once the destructor has requested the stop.
    runOnThread([this, stop = m_stop.get_token(), priority = m_priority, work = std::move(work)] {
        if (priority == Priority::Low) giveWay();
        std::atomic<int> lastPercent = -1;
        const auto report = [&](double fraction) {
            const int percent = static_cast<int>(100 * fraction);
            if (lastPercent.exchange(percent) == percent) return;
            post(stop, [this, fraction] {
                if (onProgress) onProgress(fraction);
            });
        };
        Task deliver;
        try {
            deliver = work({stop, report});
        } catch (const std::exception& error) {
            deliver = [message = std::string(error.what())] { throw Error("{}", message); };
        }
        post(stop, [this, stop, deliver = std::move(deliver)] {
            setRunning(false);
            deliverOrReport(stop, deliver);
        });
    });
}

void Job::deliverOrReport(const std::stop_token& stop, const Task& deliver) {
    const auto handler = onFailure; // Either handler may destroy this job, which requests the stop.
    try {
        deliver();
    } catch (const std::exception& error) {
        if (!handler || stop.stop_requested()) throw;
        handler(QString::fromStdString(error.what()));
    }
}

void Job::cancel() {
    m_stop.request_stop();
    setRunning(false);
}

void Job::setRunning(bool running) {
    if (running != std::exchange(m_isRunning, running)) runningJobs += running ? 1 : -1;
}

void Job::post(const std::stop_token& stop, Task task) {
    if (stop.stop_requested()) return;
    Inbox::instance().put([stop, task = std::move(task)] {
        if (!stop.stop_requested()) task();
    });
}

void Job::discard(std::shared_ptr<const void> value) {
    if (value) runOnThread([value = std::move(value)] {});
}

bool Job::anyRunning() { return runningJobs > 0; }

void Job::waitForThreads() { threads().clear(); }

} // namespace ks
