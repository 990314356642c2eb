#pragma once

#include "model/qt/job.h"

#include <list>

namespace ks {

/// Jobs that run side by side, where a new one must not cancel the last. Destroying the list cancels them all.
class JobList {
public:
    /// Start it at once: one that is not running is dropped at the next call.
    Job& add(std::function<void(const QString&)> onFailure) {
        m_jobs.remove_if([](const Job& job) { return !job.isRunning(); });
        m_jobs.emplace_back().onFailure = std::move(onFailure);
        return m_jobs.back();
    }

private:
    std::list<Job> m_jobs;
};

} // namespace ks
