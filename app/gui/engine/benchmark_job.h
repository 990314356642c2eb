#pragma once

#include "model/analysis/runs/run_table.h"
#include "model/qt/job.h"
#include "profiler/engine/tuning/benchmark.h"

#include <QTimer>

namespace ks {

/// Drives the engine's child process from a worker thread, and hands the UI thread a new immutable run as it grows.
class BenchmarkJob {
public:
    struct Finished {
        std::shared_ptr<const RunTable> table;
        std::string failure;
        Path profile;       ///< Where the trace was kept, if one was asked for.
        Path counterReport; ///< Where Nsight Compute's report was kept, if there is one.
    };

    BenchmarkJob() = default;
    BenchmarkJob(const BenchmarkJob&) = delete;
    BenchmarkJob& operator=(const BenchmarkJob&) = delete;
    ~BenchmarkJob() { stop(); }

    /// Reads the workload's files afresh, so that edits take effect. The run is saved at `runPath` as it grows, and at
    /// its end even if this job is gone by then.
    void start(const Path& workload, const BenchmarkOptions& options, const std::string& launcher, const Path& runPath);

    /// onFinished still comes, with what was measured.
    void stop() { m_stop.request_stop(); }
    bool isRunning() const { return m_job.isRunning(); }

    std::function<void(const std::shared_ptr<const RunTable>&, const BenchmarkStatus&)> onUpdate;
    std::function<void(Finished)> onFinished;

private:
    Job m_job{Job::Priority::Normal};
    QTimer m_refresh;
    std::stop_source m_stop;
};

} // namespace ks
