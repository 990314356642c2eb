#pragma once

#include "model/core/progress.h"

#include <QString>

#include <memory>

namespace ks {

/// Runs one piece of work at a time off the UI thread. Starting another, or destroying this, cancels the last, and
/// a cancelled job delivers nothing. Use it only from the UI thread.
class Job {
public:
    using Task = std::function<void()>;

    /// A job gives way to the UI thread. One that starts a program to measure must not, as the program inherits that.
    enum class Priority { Low, Normal };

    Job() = default;
    explicit Job(Priority priority) : m_priority(priority) {}
    Job(const Job&) = delete;
    Job& operator=(const Job&) = delete;
    ~Job() { cancel(); }

    /// `work(progress)` must touch no widget. `done(result)` runs on the UI thread. What either throws goes to
    /// onFailure.
    template <class Work, class Done>
    void start(Work work, Done done) {
        launch([work = std::move(work), done = std::move(done)](const Progress& progress) -> Task {
            return [done, result = std::make_shared<decltype(work(progress))>(work(progress))] {
                done(std::move(*result));
            };
        });
    }

    void cancel();
    bool isRunning() const { return m_isRunning; }

    /// Frees a large result on another thread.
    static void discard(std::shared_ptr<const void> value);

    /// Whether any job's result is still to come.
    static bool anyRunning();
    static void waitForThreads();

    std::function<void(double)> onProgress;
    std::function<void(const QString&)> onFailure;

private:
    void launch(std::function<Task(const Progress&)> work);
    void setRunning(bool running);
    void deliverOrReport(const std::stop_token& stop, const Task& deliver);
    /// Queues `task` on the UI thread from the job's own. It is dropped if the job is cancelled first.
    static void post(const std::stop_token& stop, Task task);

    std::stop_source m_stop;
    Priority m_priority = Priority::Low;
    bool m_isRunning = false;
};

} // namespace ks
