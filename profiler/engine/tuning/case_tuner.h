#pragma once

#include "model/core/progress.h"
#include "profiler/engine/tuning/benchmark.h"
#include "profiler/engine/tuning/winner_cache.h"

namespace ks {

/// Takes one kernel on one shape from its list of configs to a winner.
class CaseTuner {
public:
    struct Context {
        Engine& engine;
        const Workload& workload;
        const BenchmarkOptions& options;
        const DeviceInfo& device;
        Run& run;
        /// `fraction` is of this case.
        std::function<void(const std::string& activity, double fraction)> report;
    };

    /// Adds the case to the run: from the cache of winners if it is there, or with its configs pending. Throws Error.
    CaseTuner(const Context& context, std::size_t kernel, const Params& shape);

    /// What tune() will need compiled.
    std::vector<Candidate> candidates() const;

    void tune(std::optional<double> budgetSeconds);

    /// Takes the results of an earlier tuner of this case in place of its own configs.
    void resume(const std::vector<Config>& configs);
    /// Adds a config that the workload lacks, or gives one that resume() brought its binary.
    void addLate(const Params& config, LateBinary binary, const std::string& failure);
    bool canRun(const Params& config) const;
    /// Races the pending configs against the leader. Returns whether one of them clearly beat it.
    bool challengeLeader();
    /// New samples of these, taken in turn and kept out of the run. Empty if one failed.
    std::vector<std::vector<double>> sampleAfresh(const std::vector<Params>& configs, int samples);
    /// False if another try might give other results.
    bool isWorthKeeping() const { return m_worthCaching && isSettled(result()); }

    /// Gives what has no result yet this status.
    void abandon(const char* why, const std::string& message = {});

    /// The winner; failing that a config that ran and was wrong, so that a whole run can show what it breaks.
    std::optional<Candidate> chosen() const;
    double chosenSeconds() const;
    /// The winner, and the config that the exported program ran.
    std::vector<std::pair<Candidate, Config*>> leaders() const;
    /// All of its own that have a time.
    std::vector<std::pair<Candidate, Config*>> timed() const;

    std::size_t kernel() const { return m_kernel; }
    const Params& shape() const { return m_shape; }
    const Case& benchCase() const { return result(); }

private:
    Case& result() const { return m_context.run.cases[m_case]; }
    const KernelSpec& spec() const { return m_context.workload.kernels[m_kernel]; }
    std::size_t addConfig(Config config, bool spillsAllowed);
    Candidate candidate(std::size_t config) const;
    std::optional<std::size_t> chosenIndex() const;
    void recall();

    std::vector<std::size_t> checkAll(const std::vector<std::size_t>& configs);
    void prepare();
    void check(std::size_t config);
    void time(const std::vector<std::size_t>& entrants);
    bool takeSamples(const std::vector<std::size_t>& configs, int samples);
    void measure(const std::vector<std::size_t>& configs, int samples);
    void noteHealth(const Measured& measured);
    void refine();
    bool challenge(std::size_t leader, const std::vector<std::size_t>& added);
    std::size_t indexOf(const Params& config) const;
    void explainNoWinner();
    void warn(const std::string& warning);
    bool timeIsUp(double shareOfBudget = 1);

    const Context& m_context;
    std::size_t m_kernel;
    Params m_shape;
    std::size_t m_case;
    std::map<std::string, LateBinary> m_lateBinaries; ///< By Params::key().
    std::vector<bool> m_spillsAllowed;
    std::vector<double> m_launchSeconds;
    std::optional<double> m_budgetSeconds;
    Stopwatch m_stopwatch;
    std::optional<WinnerCacheEntry> m_cacheEntry; ///< Nothing where the cache is not used.
    bool m_worthCaching = true;
    int m_rounds = 0;
};

} // namespace ks
