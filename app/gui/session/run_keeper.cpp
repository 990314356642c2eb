#include "app/gui/session/run_keeper.h"

#include "model/core/progress.h"
#include "model/io/runs/run_file.h"

#include <algorithm>

namespace ks {
namespace {

bool hasResults(const Run& run) {
    const auto wasTried = [](const Config& config) {
        return config.status != status::kPending && config.status != status::kCancelled;
    };
    return std::ranges::any_of(run.cases,
                               [&](const Case& timed) { return std::ranges::any_of(timed.configs, wasTried); });
}

Run asIfCancelled(Run run) {
    run.cancelled = true;
    for (Case& timed : run.cases) {
        for (Config& config : timed.configs) {
            if (config.status == status::kPending) config.status = status::kCancelled;
        }
    }
    return run;
}

} // namespace

RunKeeper::RunKeeper(Path path)
    : m_path(std::move(path)), m_thread([this](const std::stop_token& stop) { keepSaving(stop); }) {}

void RunKeeper::offer(std::shared_ptr<const Run> soFar) {
    const std::lock_guard lock(m_mutex);
    m_offered.swap(soFar);
}

void RunKeeper::finish(const Run& run) {
    m_thread = {};
    save(run);
}

void RunKeeper::keepSaving(const std::stop_token& stop) try {
    for (double pauseSeconds = 1; !stop.stop_requested();) {
        std::unique_lock lock(m_mutex);
        m_woken.wait_for(lock, stop, std::chrono::duration<double>(pauseSeconds), [] { return false; });
        const std::shared_ptr<const Run> soFar = std::exchange(m_offered, nullptr);
        lock.unlock();
        const Stopwatch saving;
        if (soFar && !stop.stop_requested()) save(asIfCancelled(*soFar));
        pauseSeconds = std::max(1.0, 20 * saving.seconds());
    }
} catch (const std::exception&) {
    return; // finish() will fail too, and say why.
}

void RunKeeper::save(const Run& run) const {
    if (!hasResults(run)) return;
    createDirectories(m_path.parent_path());
    saveRun(run, m_path);
}

} // namespace ks
