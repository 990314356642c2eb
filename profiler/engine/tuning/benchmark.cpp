#include "profiler/engine/tuning/benchmark.h"

#include "model/core/limits.h"
#include "model/core/scope_exit.h"
#include "model/core/statistics.h"
#include "model/core/text/text.h"
#include "model/core/text/units.h"
#include "model/interpretation/device_peaks.h"
#include "model/io/nsight/ncu_csv.h"
#include "model/run/ranking.h"
#include "model/run/wrong_elsewhere.h"
#include "model/workload/config_space.h"
#include "profiler/engine/device/cache_replay.h"
#include "profiler/engine/tuning/case_tuner.h"
#include "profiler/engine/tuning/requested_files.h"

#include <fmt/chrono.h>

#include <algorithm>
#include <numeric>
#include <set>

namespace ks {
namespace {

void requireKnownChoices(const Workload& workload, const BenchmarkOptions& options) {
    const std::vector<std::string> lists = listNames(workload);
    for (const std::string& name : options.lists) {
        if (std::ranges::count(lists, name) > 0) continue;
        throw Error("{} has no config list '{}'; it has {}", workload.name, name,
                    lists.empty() ? "no named lists" : joined(lists, ", "));
    }
    std::set<std::string> parameters;
    for (const KernelSpec& kernel : workload.kernels) parameters.merge(parameterNames(kernel.lists));
    for (const Params& config : options.configs) {
        for (const auto& item : config) {
            if (parameters.contains(item.first)) continue;
            throw Error("{} has no parameter '{}'; it has {}", workload.name, item.first,
                        joined({parameters.begin(), parameters.end()}, ", "));
        }
    }
}

void keepWinners(Case& benchCase) {
    const auto best = rankConfigs(benchCase).best;
    if (!best) return;
    const std::string winner = benchCase.configs[*best].name;
    std::erase_if(benchCase.configs, [&](const Config& config) {
        return config.ok() && !config.baseline && !config.chosen && config.name != winner;
    });
}

class Benchmark {
public:
    Benchmark(Engine& engine, const Workload& workload, const BenchmarkOptions& options,
              const BenchmarkObserver& observer)
        : m_engine(engine), m_workload(workload), m_options(options), m_observer(observer),
          m_kernels(selectKernels(workload, options.kernels)), m_shapes(selectShapes(workload, options.shapes)),
          m_context{engine, workload, options, m_device, m_result.run, std::bind_front(&Benchmark::reportCase, this)} {
        requireKnownChoices(workload, options);
        if (options.profile) m_shapes.resize(1); // One trace shows one shape.
        if (!options.useReferenceFor.empty()) m_substituted = selectKernels(workload, options.useReferenceFor);
        for (const std::size_t kernel : m_substituted) {
            if (!workload.kernels[kernel].reference)
                throw Error("{} has no reference to stand in for it", workload.kernels[kernel].name);
        }
    }

    Benchmark(const Benchmark&) = delete;
    Benchmark& operator=(const Benchmark&) = delete;
    ~Benchmark() { m_engine.events = {}; } // They refer to this object, and the engine outlives it.

    BenchmarkResult run() {
        try {
            open();
            tuneAll();
        } catch (const Cancelled&) {
            m_result.run.cancelled = true;
            for (CaseTuner& tuner : m_tuners) tuner.abandon(status::kCancelled);
        } catch (const Error& error) {
            if (m_started == 0) throw;
            m_result.failure = error.what();
            m_result.run.warnings.push_back(fmt::format("The run ended early: {}", error.what()));
            for (CaseTuner& tuner : m_tuners) tuner.abandon(status::kUntried, error.what());
        }
        markWrongElsewhere(m_result.run);
        if (m_options.winnersOnly) std::ranges::for_each(m_result.run.cases, keepWinners);
        m_result.run.seconds.total = m_stopwatch.seconds();
        return std::move(m_result);
    }

private:
    void open() {
        Run& run = m_result.run;
        run.source = run.workload = m_workload.name;
        run.created = fmt::format("{:%Y-%m-%dT%H:%M:%SZ}", fmt::gmtime(std::time(nullptr)));
        report({"Opening the device"});
        m_device = m_engine.open(m_options.open, m_workload.files);
        run.backend = m_device.backend;
        run.device = m_device.name;
        run.driver = m_device.driver;
        run.compiler = m_device.compiler;
        run.timing = m_device.timing;
        const bool replays = std::ranges::any_of(
            m_kernels, [&](std::size_t kernel) { return replaysCache(m_workload.kernels[kernel], m_device); });
        run.cache = m_options.warmCache ? "warm" : replays ? "replayed" : "cold";
        run.peakGbps =
            m_options.peakGbps ? m_options.peakGbps : findDevicePeaks(m_device.name).value_or(DevicePeaks()).gbps;
        if (!m_device.timingNote.empty()) {
            run.warnings.push_back(fmt::format("Timed with events, which add a few microseconds to each launch: {}.",
                                               m_device.timingNote));
        }
        listCases();
    }

    /// Where no restriction thins a product, its size is known before any of it is listed.
    void listCases() {
        std::vector<std::pair<std::size_t, const Params*>> cases;
        std::set<std::pair<std::size_t, std::string>> seen;
        double surely = 0, listed = 0;
        for (const std::size_t kernel : m_kernels) {
            for (const Params& shape : m_shapes) {
                if (!seen.emplace(kernel, dimensionsOf(m_workload.kernels[kernel], shape).key()).second) continue;
                cases.emplace_back(kernel, &shape);
                if (m_options.configs.empty())
                    surely += leastConfigs(m_workload.kernels[kernel], shape, m_device.limits, m_options.lists);
            }
        }
        requireRoomFor(surely);
        for (const auto& [kernel, shape] : cases)
            requireRoomFor(listed += static_cast<double>(
                               m_tuners.emplace_back(m_context, kernel, *shape).benchCase().configs.size()));
    }

    void requireRoomFor(double configs) const {
        if (configs > static_cast<double>(limits::configs()))
            throw Error("{}: has {} configs over all its kernels and shapes, and the limit is {}; choose some with "
                        "--only, --shape or --configs",
                        m_workload.files.origin, formatNumber(configs),
                        formatCount(static_cast<std::int64_t>(limits::configs())));
    }

    void tuneAll() {
        if (!m_options.budgetSeconds) compileAll();
        report({"Measuring the copy rate", kCompilingShare});
        m_result.run.copyGbps = m_engine.measurePeaks(false).copyGbps;
        m_tuningSince = m_stopwatch.seconds();
        for (CaseTuner& tuner : m_tuners) {
            const auto casesLeft = static_cast<double>(m_tuners.size() - m_started++);
            tuner.tune(m_options.budgetSeconds
                           ? std::optional((*m_options.budgetSeconds - m_stopwatch.seconds()) / casesLeft)
                           : std::nullopt);
            saveRequestedFiles(m_engine, m_options, tuner.kernel(), tuner.shape(), tuner.benchCase());
        }
        if (m_options.open.samplesStalls) sampleStalls();
        if (m_options.counters) collectCounters();
        if (!m_options.timeWhole && !m_options.profile) return;
        for (const Params& shape : m_shapes) runWhole(shape);
    }

    void compileAll() {
        std::vector<Candidate> candidates;
        for (const CaseTuner& tuner : m_tuners) std::ranges::move(tuner.candidates(), std::back_inserter(candidates));
        report({"Compiling"});
        const Stopwatch compiling;
        m_engine.events.onCompiled = [&](std::size_t done, std::size_t total) {
            const double fraction = static_cast<double>(done) / static_cast<double>(total);
            report({fmt::format("Compiled {} of {}", done, total), kCompilingShare * fraction,
                    compiling.seconds() * (1 - fraction) / fraction});
        };
        const ScopeExit stopListening([&] { m_engine.events = {}; });
        m_engine.compile(candidates);
        m_result.run.seconds.compiling += compiling.seconds();
    }

    void sampleStalls() {
        report({"Sampling stalls", 1});
        std::set<std::string> problems;
        for (const CaseTuner& tuner : m_tuners) {
            for (const auto& [candidate, config] : tuner.timed()) {
                const double us = median(config->samplesUs);
                SampledStalls sampled = m_engine.sampleStalls(candidate, us);
                if (!sampled.problem.empty()) problems.insert(sampled.problem);
                config->profiles = std::move(sampled.profiles);
                for (KernelProfile& profile : config->profiles) addRates(*config, us, profile.launch);
            }
        }
        for (const std::string& problem : problems)
            m_result.run.warnings.push_back("Stalls were not sampled: " + problem + '.');
    }

    /// By the bytes that the workload says it needs.
    void addRates(const Config& config, double us, LaunchFacts& launch) const {
        launch.peakGbps = m_result.run.referenceGbps().value_or(0);
        if (config.bytes && launch.peakGbps > 0 && config.profiles.size() == 1)
            launch.memoryPercent = 100 * *config.bytes / (us * 1e3) / launch.peakGbps;
    }

    void collectCounters() {
        report({"Running under Nsight Compute", 1});
        std::vector<Candidate> candidates;
        std::vector<Config*> configs;
        for (const CaseTuner& tuner : m_tuners) {
            for (const auto& [candidate, config] : tuner.leaders()) {
                candidates.push_back(candidate);
                configs.push_back(config);
            }
        }
        if (candidates.empty()) return;
        CounterReport counted = m_engine.collectCounters(candidates);
        m_result.counterReport = std::move(counted.report);
        const std::vector<CountedLaunch> launches =
            readNcuCsv(*memorySource(counted.csv), {}).value_or(CountedLaunches()).launches;
        if (std::ssize(launches) != std::reduce(counted.launches.begin(), counted.launches.end()))
            throw DeviceError("Nsight Compute's report has {} launches, which is not what was run", launches.size());
        std::span rest(launches);
        for (std::size_t i = 0; i < configs.size(); ++i) {
            MetricSum sum;
            for (const CountedLaunch& launch : rest.first(counted.launches.at(i)))
                sum.add(launch.metrics, launch.durationNs.value_or(1));
            for (const Reading& reading : sum.result()) {
                if (reading.coverage == 1)
                    configs[i]->metrics.set(reading); // A part of a config's launches says little.
            }
            rest = rest.subspan(counted.launches[i]);
        }
    }

    void runWhole(const Params& shape) {
        report({"Running the whole workload", 1});
        WholeRequest request{.times = m_options.times, .repeat = m_options.repeat, .profile = m_options.profile};
        WholeTiming timing{.shape = shape.text(), .times = m_options.times, .baselineUs = m_options.baselineUs};
        for (const std::size_t kernel : m_workload.order) {
            const CaseTuner* tuner = tunerFor(kernel, shape);
            if (tuner == nullptr) continue;
            const bool substituted = std::ranges::count(m_substituted, kernel) > 0;
            const auto candidate =
                substituted ? Candidate{.kernel = kernel, .kind = Candidate::Kind::Reference} : tuner->chosen();
            const std::string& name = m_workload.kernels[kernel].name;
            if (!candidate) throw DeviceError("the whole workload cannot run, since no config of {} does", name);
            request.order.push_back(*candidate);
            request.order.back().shape = shape;
            request.expectedSeconds += tuner->chosenSeconds();
            timing.configs.push_back(fmt::format("{}: {}", name, substituted ? "reference" : candidate->config.text()));
        }
        if (request.order.empty()) throw Error("none of the chosen kernels is in the workload's order");
        WholeResult whole = m_engine.runWhole(request);
        timing.passUs = whole.passUs;
        timing.peakBytes = whole.peakBytes;
        timing.verified = whole.verified;
        timing.mismatches = whole.mismatches;
        m_result.run.whole.push_back(std::move(timing));
        m_result.trace = std::move(whole.trace);
    }

    const CaseTuner* tunerFor(std::size_t kernel, const Params& shape) const {
        const Params dimensions = dimensionsOf(m_workload.kernels[kernel], shape);
        const auto found = std::ranges::find_if(m_tuners, [&](const CaseTuner& tuner) {
            return tuner.kernel() == kernel && tuner.benchCase().dimensions == dimensions;
        });
        return found == m_tuners.end() ? nullptr : &*found;
    }

    void reportCase(const std::string& activity, double fractionOfCase) {
        const Case& current = m_result.run.cases[m_started - 1];
        const double fraction =
            (static_cast<double>(m_started - 1) + fractionOfCase) / static_cast<double>(m_tuners.size());
        BenchmarkStatus status{fmt::format("{} {}: {}", current.kernel, current.shape, activity),
                               kCompilingShare + (1 - kCompilingShare) * fraction};
        if (fraction > 0.05) status.secondsLeft = (m_stopwatch.seconds() - m_tuningSince) * (1 - fraction) / fraction;
        report(status);
    }

    void report(const BenchmarkStatus& status) const {
        if (m_observer) m_observer(m_result.run, status);
    }

    static constexpr double kCompilingShare = 0.3;

    Engine& m_engine;
    const Workload& m_workload;
    const BenchmarkOptions& m_options;
    const BenchmarkObserver& m_observer;
    std::vector<std::size_t> m_kernels;
    std::vector<Params> m_shapes;
    std::vector<std::size_t> m_substituted;
    DeviceInfo m_device;
    BenchmarkResult m_result;
    CaseTuner::Context m_context;
    std::vector<CaseTuner> m_tuners;
    std::size_t m_started = 0;
    Stopwatch m_stopwatch;
    double m_tuningSince = 0;
};

} // namespace

BenchmarkResult runBenchmark(Engine& engine, const Workload& workload, const BenchmarkOptions& options,
                             const BenchmarkObserver& observer) {
    return Benchmark(engine, workload, options, observer).run();
}

} // namespace ks
