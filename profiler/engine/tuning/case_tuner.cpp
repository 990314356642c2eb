#include "profiler/engine/tuning/case_tuner.h"

#include "model/core/parallel.h"
#include "model/core/text/text.h"
#include "model/run/ranking.h"
#include "model/workload/config_space.h"
#include "profiler/engine/tuning/case_listing.h"
#include "profiler/engine/tuning/race.h"

#include <algorithm>
#include <numeric>
#include <utility>

namespace ks {
namespace {

/// Adds the time of a scope to one of the run's totals, however the scope ends.
class Timed {
public:
    explicit Timed(double& totalSeconds) : m_total(totalSeconds) {}
    Timed(const Timed&) = delete;
    Timed& operator=(const Timed&) = delete;
    ~Timed() { m_total += m_stopwatch.seconds(); }

private:
    double& m_total;
    Stopwatch m_stopwatch;
};

} // namespace

CaseTuner::CaseTuner(const Context& context, std::size_t kernel, const Params& shape)
    : m_context(context), m_kernel(kernel), m_shape(shape), m_case(context.run.cases.size()) {
    std::vector<ListedConfig> listed = listConfigs(spec(), shape, context.device.limits, context.options);
    context.run.cases.push_back(describeCase(context.workload, spec(), shape));
    if (const std::optional<int> capability = context.device.capability()) {
        result().capability = capability;
        result().multiprocessors = context.device.limits.multiprocessors;
    }
    for (auto& [config, spillsAllowed] : listed) addConfig(std::move(config), spillsAllowed);
    recall();
}

std::size_t CaseTuner::addConfig(Config config, bool spillsAllowed) {
    result().configs.push_back(std::move(config));
    m_spillsAllowed.push_back(spillsAllowed);
    m_launchSeconds.push_back(0);
    return result().configs.size() - 1;
}

Candidate CaseTuner::candidate(std::size_t config) const {
    const Config& entry = result().configs[config];
    const auto late = m_lateBinaries.find(entry.params.key());
    return {m_kernel, m_shape, entry.params, entry.baseline ? Candidate::Kind::Baseline : Candidate::Kind::Config,
            late != m_lateBinaries.end() ? std::optional(late->second) : std::nullopt};
}

std::vector<Candidate> CaseTuner::candidates() const {
    std::vector<Candidate> all;
    if (result().cached) return all;
    for (std::size_t i = 0; i < result().configs.size(); ++i) all.push_back(candidate(i));
    if (spec().reference && !all.empty())
        all.push_back({m_kernel, m_shape, all.front().config, Candidate::Kind::Reference});
    return all;
}

void CaseTuner::recall() {
    const BenchmarkOptions& options = m_context.options;
    if (!options.useWinnerCache || readsUntrackedFiles(spec())) return;
    m_cacheEntry.emplace(m_context.workload, spec(), result(), m_context.device, options);
    auto cached = options.bypassWinnerCache ? std::nullopt : m_cacheEntry->find();
    if (!cached) return;
    result() = std::move(*cached);
    m_spillsAllowed.assign(result().configs.size(), true);
    m_launchSeconds.assign(result().configs.size(), 0);
}

void CaseTuner::tune(std::optional<double> budgetSeconds) {
    if (result().cached) return;
    m_budgetSeconds = budgetSeconds;
    m_stopwatch = {};
    try {
        m_context.report("Running the reference", 0);
        prepare();
        std::vector<std::size_t> all(result().configs.size());
        std::iota(all.begin(), all.end(), 0);
        time(checkAll(all));
        if (m_context.options.refine) refine();
    } catch (const EngineFault& fault) {
        abandon(status::kUntried, fmt::format("the reference failed: {}", fault.what()));
    } catch (const DeviceError&) {
        throw;
    } catch (const Error& error) {
        abandon(status::kUntried, error.what());
    }
    explainNoWinner();
    if (m_cacheEntry && m_worthCaching && rankConfigs(result()).best) m_cacheEntry->store(result());
}

bool CaseTuner::timeIsUp(double shareOfBudget) {
    if (!m_budgetSeconds || m_stopwatch.seconds() < shareOfBudget * *m_budgetSeconds) return false;
    result().message = "the time budget ran out";
    m_worthCaching = false;
    return true;
}

std::vector<std::size_t> CaseTuner::checkAll(const std::vector<std::size_t>& configs) {
    constexpr double kCheckingShare = 0.7;
    // Under a budget nothing is compiled ahead, since most of a large space may never be reached.
    const std::size_t batch = m_budgetSeconds ? coreCount() : configs.size();
    std::vector<std::size_t> passed;
    for (std::size_t position = 0; position < configs.size(); ++position) {
        Config& config = result().configs[configs[position]];
        const bool hasEntrant =
            std::ranges::any_of(result().configs, [](const Config& other) { return other.ok() && !other.baseline; });
        if (hasEntrant && timeIsUp(kCheckingShare)) {
            config.status = status::kUntried;
            config.message = result().message;
            continue;
        }
        if (position % batch == 0) {
            std::vector<Candidate> next;
            for (std::size_t i = position; i < std::min(position + batch, configs.size()); ++i)
                next.push_back(candidate(configs[i]));
            const Timed timed(m_context.run.seconds.compiling);
            m_context.engine.compile(next);
        }
        m_context.report(fmt::format("Checking config {} of {}", position + 1, configs.size()),
                         0.5 * static_cast<double>(position) / static_cast<double>(configs.size()));
        check(configs[position]);
        if (config.ok()) passed.push_back(configs[position]);
    }
    return passed;
}

void CaseTuner::prepare() {
    const Timed timed(m_context.run.seconds.preparing);
    m_context.engine.prepare({m_kernel, m_shape});
}

void CaseTuner::check(std::size_t index) {
    prepare(); // After a restart; its failure is not this config's.
    const Timed timed(m_context.run.seconds.checking);
    Config& config = result().configs[index];
    try {
        const int limit = spec().maxSpills.value_or(m_context.options.maxSpills);
        const Checked checked =
            m_context.engine.check({candidate(index), m_spillsAllowed[index] ? std::nullopt : std::optional(limit)});
        config.status = checked.status;
        config.message = checked.message;
        config.verified = checked.verified;
        config.registers = checked.registers;
        config.spills = checked.spills;
        config.sharedBytes = checked.sharedBytes;
        config.blocks = checked.blocks;
        config.threads = checked.threads;
        config.occupancyPercent = checked.occupancyPercent;
        config.bytes = checked.bytes;
        config.flops = checked.flops;
        m_launchSeconds[index] = checked.seconds;
    } catch (const EngineFault& fault) {
        config.status = fault.status;
        config.message = fault.what();
    }
}

void CaseTuner::time(const std::vector<std::size_t>& entrants) {
    const TakeSamples take = std::bind_front(&CaseTuner::takeSamples, this);
    if (m_context.options.strategy == BenchmarkOptions::Strategy::Race)
        runRace(result(), entrants, take);
    else
        runExhaustive(result(), entrants, m_context.options.samples, take);
}

bool CaseTuner::takeSamples(const std::vector<std::size_t>& configs, int samples) {
    ++m_rounds;
    m_context.report(fmt::format("Round {}: {} left", m_rounds, counted(configs.size(), "config")), 1 - 0.5 / m_rounds);
    try {
        measure(configs, samples);
    } catch (const EngineFault& roundFault) {
        // Replayed one config at a time, so that the fault has an owner.
        bool found = false;
        for (const std::size_t index : configs) {
            prepare();
            try {
                measure({index}, samples);
            } catch (const EngineFault& fault) {
                Config& config = result().configs[index];
                config.status = fault.status;
                config.message = fmt::format("passed its check, then failed while being timed: {}", fault.what());
                config.samplesUs.clear();
                found = true;
            }
        }
        if (!found)
            warn(fmt::format("A round of {} failed ({}), but no config failed alone; it was measured again.",
                             spec().name, roundFault.what()));
        m_worthCaching = false;
    }
    return !timeIsUp();
}

void CaseTuner::measure(const std::vector<std::size_t>& configs, int samples) {
    MeasureRequest request{.rounds = samples, .warmCache = m_context.options.warmCache};
    for (const std::size_t index : configs) {
        request.candidates.push_back(candidate(index));
        request.expectedSeconds += samples * m_launchSeconds[index];
    }
    const Timed timed(m_context.run.seconds.measuring);
    const Measured measured = m_context.engine.measure(request);
    for (std::size_t i = 0; i < configs.size(); ++i) {
        Config& config = result().configs[configs[i]];
        config.samplesUs.insert(config.samplesUs.end(), measured.samplesUs.at(i).begin(),
                                measured.samplesUs.at(i).end());
        if (!config.samplesUs.empty()) continue;
        config.status = status::kUnmeasured;
        config.message = "its timing records were lost on every attempt";
        m_worthCaching = false;
    }
    noteHealth(measured);
}

void CaseTuner::noteHealth(const Measured& measured) {
    const Health& health = measured.health;
    if (health.clockMhz) result().clockMhz = std::min(result().clockMhz.value_or(INT32_MAX), *health.clockMhz);
    if (measured.lostRecords > 0) warn("Some timing records were lost; those launches were measured again.");
    for (const std::string& reason : health.throttleReasons) {
        warn(fmt::format("The GPU's clock was held back by {} while {} was timed; its times may be long.", reason,
                         spec().name));
    }
    if (health.otherProcesses > m_context.options.restingProcesses) {
        warn("Another process was using the GPU; times may be long and noisy.");
        m_worthCaching = false;
    }
}

void CaseTuner::refine() {
    constexpr int kMostMoves = 16;
    for (int move = 0; move < kMostMoves && !timeIsUp(); ++move) {
        const auto centre = rankConfigs(result()).best;
        if (!centre) return;
        std::vector<Params> known;
        std::set<std::string> tried;
        for (const Config& config : result().configs) {
            known.push_back(config.params);
            tried.insert(config.params.key());
        }
        std::vector<std::size_t> added;
        for (const Params& params :
             neighbours(spec(), m_shape, m_context.device.limits, result().configs[*centre].params, known)) {
            if (!tried.insert(params.key()).second) continue;
            Config config = pendingConfig(params);
            config.lists = {"refined"};
            added.push_back(addConfig(std::move(config), false));
        }
        if (!challenge(*centre, added)) return;
    }
}

bool CaseTuner::challenge(std::size_t leader, const std::vector<std::size_t>& added) {
    std::vector<std::size_t> entrants = added.empty() ? added : checkAll(added);
    if (entrants.empty()) return false;
    // The incumbent starts afresh, so that its samples and its rivals' come from the same moments.
    std::vector<double> earlier = std::exchange(result().configs[leader].samplesUs, {});
    entrants.push_back(leader);
    try {
        time(entrants);
    } catch (...) {
        result().configs[leader].samplesUs = std::move(earlier);
        throw;
    }
    return !rankConfigs(result()).standings[leader].tiedWithBest;
}

std::size_t CaseTuner::indexOf(const Params& config) const {
    const std::vector<Config>& configs = result().configs;
    return std::ranges::find(configs, config.key(), [](const Config& one) { return one.params.key(); }) -
           configs.begin();
}

void CaseTuner::resume(const std::vector<Config>& configs) {
    result().configs = configs;
    m_spillsAllowed.assign(configs.size(), true);
    m_launchSeconds.assign(configs.size(), 0);
}

void CaseTuner::addLate(const Params& config, LateBinary binary, const std::string& failure) {
    const std::size_t index = indexOf(config);
    if (index == result().configs.size()) addConfig(pendingConfig(config), false);
    m_lateBinaries[config.key()] = std::move(binary);
    if (failure.empty()) return;
    result().configs[index].status = status::kCompile;
    result().configs[index].message = failure;
}

bool CaseTuner::canRun(const Params& config) const {
    const auto isIt = [&](const PrebuiltConfig& one) { return one.config.key() == config.key(); };
    return m_lateBinaries.contains(config.key()) || std::ranges::any_of(spec().prebuilt, isIt);
}

bool CaseTuner::challengeLeader() {
    std::vector<std::size_t> pending;
    for (std::size_t i = 0; i < result().configs.size(); ++i) {
        if (result().configs[i].status == status::kPending) pending.push_back(i);
    }
    const auto leader = rankConfigs(result()).best;
    if (leader && canRun(result().configs[*leader].params)) return challenge(*leader, pending);
    time(checkAll(pending));
    return true;
}

std::vector<std::vector<double>> CaseTuner::sampleAfresh(const std::vector<Params>& configs, int samples) {
    MeasureRequest request{.rounds = samples};
    for (const Params& config : configs) {
        const std::size_t index = indexOf(config);
        check(index); // Its result may be from other data.
        if (!result().configs[index].ok() || !result().configs[index].verified) return {};
        request.candidates.push_back(candidate(index));
        request.expectedSeconds += samples * m_launchSeconds[index];
    }
    try {
        const Timed timed(m_context.run.seconds.measuring);
        Measured measured = m_context.engine.measure(request);
        noteHealth(measured);
        if (std::ranges::none_of(measured.samplesUs, &std::vector<double>::empty)) return std::move(measured.samplesUs);
    } catch (const EngineFault& fault) {
        warn(fmt::format("{} failed while being timed again: {}", spec().name, fault.what()));
    }
    m_worthCaching = false;
    return {};
}

void CaseTuner::abandon(const char* why, const std::string& message) {
    m_worthCaching = false;
    for (Config& config : result().configs) {
        if (config.status != status::kPending && !(config.ok() && config.samplesUs.empty())) continue;
        config.status = why;
        config.message = message;
    }
}

void CaseTuner::explainNoWinner() {
    if (rankConfigs(result()).best) return;
    std::map<std::string, int> counts;
    std::string firstMessage;
    for (const Config& config : result().configs) {
        if (config.baseline) continue;
        ++counts[config.status];
        if (firstMessage.empty()) firstMessage = config.message;
    }
    std::vector<std::string> parts;
    parts.reserve(counts.size());
    for (const auto& [word, count] : counts) parts.push_back(fmt::format("{} {}", count, word));
    result().message = counts.empty() ? "no config is left after the restrictions"
                                      : fmt::format("every config failed ({}): {}", joined(parts, ", "), firstMessage);
}

void CaseTuner::warn(const std::string& warning) {
    if (std::ranges::count(m_context.run.warnings, warning) == 0) m_context.run.warnings.push_back(warning);
}

std::optional<std::size_t> CaseTuner::chosenIndex() const {
    if (const auto best = rankConfigs(result()).best) return best;
    const auto& configs = result().configs;
    const auto wrong = std::ranges::find_if(
        configs, [](const Config& config) { return config.status == status::kWrong && !config.baseline; });
    return wrong == configs.end() ? std::nullopt : std::optional<std::size_t>(wrong - configs.begin());
}

std::optional<Candidate> CaseTuner::chosen() const {
    return chosenIndex() ? std::optional(candidate(*chosenIndex())) : std::nullopt;
}

double CaseTuner::chosenSeconds() const { return chosenIndex() ? m_launchSeconds[*chosenIndex()] : 0; }

std::vector<std::pair<Candidate, Config*>> CaseTuner::timed() const {
    std::vector<std::pair<Candidate, Config*>> found;
    for (std::size_t i = 0; i < result().configs.size(); ++i) {
        Config& config = result().configs[i];
        if (config.ok() && !config.baseline && !config.samplesUs.empty()) found.emplace_back(candidate(i), &config);
    }
    return found;
}

std::vector<std::pair<Candidate, Config*>> CaseTuner::leaders() const {
    std::vector<std::pair<Candidate, Config*>> found;
    const auto best = rankConfigs(result()).best;
    for (std::size_t i = 0; i < result().configs.size(); ++i) {
        Config& config = result().configs[i];
        if (i == best || (config.chosen && config.ok())) found.emplace_back(candidate(i), &config);
    }
    return found;
}

} // namespace ks
