#include "model/qt/job.h"

#include <QCoreApplication>
#include <QThreadPool>

#include <atomic>

namespace ks {
namespace {

int runningJobs = 0;

QThreadPool& pool() {
    static QThreadPool instance;
    // Far more than cores: a short analysis must never queue behind a long load or benchmark.
    instance.setMaxThreadCount(256);
    return instance;
}

} // namespace

void Job::launch(std::function<Task(const Progress&)> work) {
    cancel();
    m_stop = {};
    setRunning(true);
    // `this` is used only in posted tasks, which are dropped once the destructor has requested the stop.
    pool().start([this, stop = m_stop.get_token(), work = std::move(work)] {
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
            deliver = [this, message = QString::fromUtf8(error.what())] {
                if (const auto handler = onFailure)
                    handler(message);
                else
                    qWarning("%s", qUtf8Printable(message));
            };
        }
        post(stop, [this, deliver = std::move(deliver)] {
            setRunning(false);
            deliver();
        });
    });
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
    const auto unlessStale = [stop, task = std::move(task)] {
        if (!stop.stop_requested()) task();
    };
    QMetaObject::invokeMethod(QCoreApplication::instance(), unlessStale, Qt::QueuedConnection);
}

void Job::discard(std::shared_ptr<const void> value) {
    if (value) pool().start([value = std::move(value)] {});
}

bool Job::anyRunning() { return runningJobs > 0; }

void Job::waitForThreads() { pool().waitForDone(); }

} // namespace ks
