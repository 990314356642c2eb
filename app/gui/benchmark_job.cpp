#include "app/gui/benchmark_job.h"

#include "model/io/workload_reader.h"
#include "profiler/process/engine_client.h"

#include <atomic>

namespace ks {
namespace {

std::shared_ptr<const RunTable> tableOf(Run run) {
    return std::make_shared<const RunTable>(tabulateRun(std::make_shared<const Run>(std::move(run))));
}

} // namespace

void BenchmarkJob::start(const Path& workload, const BenchmarkOptions& options) {
    m_stop = {};
    m_job.onFailure = [this](const QString& message) { onFinished({.failure = message.toStdString()}); };
    const auto work = [this, workload, options, stop = m_stop.get_token()](const Progress& progress) {
        // Snapshots take at most a tenth of this thread's time, and are never queued faster than the window draws them.
        constexpr double kShortestPauseSeconds = 0.04;
        const auto isQueued = std::make_shared<std::atomic<bool>>(false);
        Stopwatch sinceSnapshot;
        double pauseSeconds = 0;
        const auto observe = [&](const Run& run, const BenchmarkStatus& status) {
            std::shared_ptr<const RunTable> table;
            if (sinceSnapshot.seconds() >= pauseSeconds && !run.cases.empty() && !isQueued->exchange(true)) {
                const Stopwatch copying;
                table = tableOf(run);
                pauseSeconds = std::max(kShortestPauseSeconds, 10 * copying.seconds());
                sinceSnapshot = {};
            }
            Job::post(progress.stop, [this, table, status, isQueued] {
                onUpdate(table, status);
                if (table) *isQueued = false;
            });
        };
        EngineClient engine(stop);
        BenchmarkResult result = runBenchmark(engine, *loadWorkload(workload), options, observe);
        return Finished{tableOf(std::move(result.run)), std::move(result.trace), std::move(result.failure)};
    };
    m_job.start(work, [this](Finished finished) { onFinished(std::move(finished)); });
}

} // namespace ks
