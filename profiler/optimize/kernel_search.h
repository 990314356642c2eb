#pragma once

#include "profiler/engine/tuning/case_tuner.h"
#include "profiler/optimize/config_compiler.h"

namespace ks {

/// A config that beat the program's own, the two being timed afresh and in turn.
struct Winner {
    Params config;
    double ownUs = 0, us = 0;
};

/// One kernel's descent from the program's own config. Each round is kept in the cache, so it can go on later.
class KernelSearch {
public:
    KernelSearch(const CaseTuner::Context& context, const Recipe& recipe, bool usesCache);

    const Recipe& recipe() const { return m_recipe; }
    /// Asks for the binaries of the next round. False, once there is none and the search has its result.
    bool planRound(ConfigCompiler& compiler, bool hasTime);
    /// Races the round once it has all of them, and then returns true.
    bool receive(ConfigCompiler::Compiled compiled);

    bool isSettled() const { return m_isSettled; }
    std::size_t configsTried() const { return m_configsTried; }
    const std::optional<Winner>& winner() const { return m_winner; }
    /// Why even the program's own config has no result; or empty.
    const std::string& obstacle() const { return m_obstacle; }

private:
    void recall();
    void remember() const;
    void duel(const Params& leader);

    const Recipe& m_recipe;
    CaseTuner m_tuner;
    DiskCache m_cache{"searches"};
    std::string m_key, m_obstacle;
    std::vector<ConfigCompiler::Compiled> m_round;
    std::size_t m_awaited = 0, m_configsTried = 0;
    bool m_isSettled = false, m_isDescending = true;
    std::optional<Winner> m_winner;
};

} // namespace ks
