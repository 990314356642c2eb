#include "profiler/optimize/optimizer.h"

#include "model/core/text/json.h"
#include "model/core/text/text.h"
#include "model/core/text/units.h"
#include "model/io/runs/run_file.h"
#include "model/io/workloads/workload_reader.h"
#include "profiler/optimize/winners_module.h"
#include "profiler/process/engine_client.h"

#include <algorithm>
#include <deque>

namespace ks {
namespace {

namespace fs = std::filesystem;

constexpr const char* kWorkloadDirectory = "workload";

void claimDirectory(const OptimizeRequest& request) {
    createDirectories(request.directory);
    OutputGuard guard;
    guard.protectNamedIn(request.command, request.workingDirectory);
    const bool isOurs = fs::exists(request.directory / kOptimizeStateFile);
    if (isOurs) JsonNode::read(request.directory / kOptimizeStateFile).requireFormat(kOptimizeFormat, kOptimizeVersion);
    for (const char* entry : {kBeforeFile, kAfterFile, kWorkloadDirectory, kSearchFile, kWinnersFile}) {
        guard.check(request.directory / entry);
        if (!isOurs && fs::exists(request.directory / entry))
            throw Error("{}: already has a {} that `optimize` did not write; choose another directory",
                        request.directory.string(), entry);
    }
}

class Optimizer {
public:
    Optimizer(const OptimizeRequest& request, ProgramRunner& program, const SearchObserver& observer)
        : m_request(request), m_program(program), m_observer(observer) {
        m_result.directory = request.directory.string();
    }

    Optimization run(Engine& engine, const std::stop_token& stop) {
        claimDirectory(m_request);
        const bool isResumed = storedState() == dumpJson(state(true));
        saveState(state(isResumed));
        report("Recording the program as it is", 0);
        const Stopwatch recording;
        const Interpretation before(m_program.record(path(kBeforeFile), {}));
        m_before = steadyStateOf(before);
        m_result.before = m_before.step;
        m_result.seconds.recording = recording.seconds();

        Prospects prospects = findProspects(before, m_before);
        if (m_request.searchesAll) {
            for (const auto& entry : std::exchange(prospects.skipped, {})) prospects.worthwhile.push_back(entry.first);
        }
        m_result.skipped = std::move(prospects.skipped);
        const bool isExported =
            isResumed ? fs::exists(path(kWorkloadDirectory) / "workload.json") : exportKernels(prospects.worthwhile);
        if (isExported) search(engine, stop);
        m_compiler.reset();
        confirmGains();

        std::map<std::string, double> shares;
        for (const KernelGain& gain : m_result.gains) {
            if (gain.isConfirmed) shares[gain.name] = gain.predictedNs / gain.beforeNs;
        }
        if (!shares.empty()) m_result.predictedStepSavingNs = stepSavingNs(before, shares);
        writeWinners();
        Json last = state(m_result.kernelsLeft > 0);
        last["result"] = encodeOptimization(m_result);
        saveState(last);
        return std::move(m_result);
    }

private:
    Path path(const char* entry) const { return m_request.directory / entry; }
    void report(const std::string& activity, double fraction) const {
        if (m_observer) m_observer(activity, fraction);
    }

    /// An export is used again only by the run that finishes its search. After that the program may have changed.
    Json state(bool canResume) const {
        return {{"format", kOptimizeFormat},
                {"version", kOptimizeVersion},
                {"command", m_request.command},
                {"directory", fs::absolute(Path(m_request.workingDirectory) / ".").lexically_normal().string()},
                {"all_kernels", m_request.searchesAll},
                {"resumes", canResume}};
    }

    /// As JSON, without the result; empty for none.
    std::string storedState() const {
        if (!isOptimizeDirectory(m_request.directory)) return {};
        Json stored = Json::parse(JsonNode::read(path(kOptimizeStateFile)).compact());
        stored.erase("result");
        return dumpJson(stored);
    }

    void saveState(const Json& json) const { writeAtomically(path(kOptimizeStateFile), dumpJson(json, 1) + '\n'); }

    /// A run that had no winner to try has learnt nothing against the earlier ones, so they stay.
    void writeWinners() {
        Json winners = listOfWinners(m_applied);
        if (m_result.gains.empty() && holdsAnything(path(kWinnersFile))) {
            winners = readWinners(path(kWinnersFile));
            if (!winners.empty())
                m_result.warnings.push_back(fmt::format("This run found no winner, so {} keeps the {} that it had.",
                                                        kWinnersFile, counted(winners.size(), "winner")));
        }
        writeAtomically(path(kWinnersFile), winnersModule(winners));
        if (winners.empty()) fs::remove(path(kAfterFile));
    }

    /// False if there was nothing to export.
    bool exportKernels(const std::vector<std::string>& names) {
        if (names.empty()) return false;
        report("Saving its kernels and their data", 0.15);
        const Stopwatch exporting;
        ExportPlan plan{.names = names, .onPython = [&](const std::string& python) { m_compiler->start(python); }};
        for (const auto& entry : m_before.kernels) plan.loop.insert(entry.first);
        const ExportOutcome outcome = m_program.exportKernels(path(kWorkloadDirectory), plan);
        m_result.warnings = outcome.complaints;
        m_result.seconds.exporting = exporting.seconds();
        saveState(state(outcome.isWritten));
        return outcome.isWritten;
    }

    /// The time in each step that a recipe stands for. Launches are told apart by their grids.
    static double timeOf(const Recipe& recipe, const std::vector<const Recipe*>& namesakes,
                         const SteadyKernel& kernel) {
        const auto gridOf = [](const Recipe* one) { return one->tileOf(one->own)->grid; };
        const auto isRecorded = [&](const Recipe* one) { return kernel.shareByGrid.contains(gridOf(one)); };
        // An autotuner may choose otherwise in each run.
        if (std::ranges::none_of(namesakes, isRecorded))
            return kernel.eachStepNs.median / static_cast<double>(namesakes.size());
        if (!isRecorded(&recipe)) return 0;
        return kernel.eachStepNs.median * kernel.shareByGrid.at(gridOf(&recipe)) /
               static_cast<double>(std::ranges::count(namesakes, gridOf(&recipe), gridOf));
    }

    /// Fills m_recipes, the most time first, and returns each one's time.
    std::vector<double> chooseRecipes(const Workload& workload) {
        std::map<std::string, std::vector<const Recipe*>> byName;
        std::deque<Recipe> all;
        for (std::size_t i = 0; i < workload.kernels.size(); ++i) {
            try {
                all.push_back(readRecipe(path(kWorkloadDirectory), i));
                byName[workload.kernels[i].name].push_back(&all.back());
            } catch (const Error& error) {
                m_result.skipped[workload.kernels[i].name] = error.what(); // It costs only that kernel its search.
            }
        }
        // Launches that one winner would serve are searched once, on those that take the most time.
        struct Served {
            double allNs = 0, mostNs = 0;
            const Recipe* recipe = nullptr;
        };
        std::map<std::string, Served> byMatch;
        for (const auto& [name, recipes] : byName) {
            if (!m_before.kernels.contains(name)) continue;
            for (const Recipe* recipe : recipes) {
                const double ns = timeOf(*recipe, recipes, m_before.kernels.at(name));
                if (ns <= 0) continue;
                Served& served = byMatch[name + recipe->match];
                served.allNs += ns;
                if (ns <= served.mostNs) continue;
                served.mostNs = ns;
                served.recipe = recipe;
            }
        }
        std::multimap<double, const Recipe*, std::greater<>> byTime;
        for (const auto& entry : byMatch) byTime.emplace(entry.second.allNs, entry.second.recipe);
        std::vector<double> timesNs;
        for (const auto& [ns, recipe] : byTime) {
            timesNs.push_back(ns);
            m_recipes.push_back(*recipe);
        }
        return timesNs;
    }

    void search(Engine& engine, const std::stop_token& stop) {
        const auto workload = loadWorkload(path(kWorkloadDirectory) / "workload.json");
        for (const auto& [name, reason] : workload->exported.value_or(ExportedProgram()).skipped)
            m_result.skipped[name] = reason;
        const std::vector<double> timesNs = chooseRecipes(*workload);
        const ConfigsFound found =
            searchConfigs(engine, *m_compiler, *workload, m_recipes, m_request.search, stop,
                          [&](const std::string& activity, double done) { report(activity, 0.3 + 0.55 * done); });
        engine.close(); // The program needs the GPU's memory, and its counters.
        saveRun(found.run, path(kSearchFile));
        m_result.kernelsSearched = found.searched;
        m_result.kernelsRemembered = found.remembered;
        m_result.configsTried = found.configsTried;
        m_result.seconds.searching = found.run.seconds.total;
        m_result.seconds.checking = found.run.seconds.checking;
        m_result.warnings.insert(m_result.warnings.end(), found.run.warnings.begin(), found.run.warnings.end());
        m_result.kernelsLeft = found.unfinished;

        std::map<std::string, KernelGain> gains;
        for (std::size_t i = 0; i < m_recipes.size(); ++i) {
            const std::string& name = workload->kernels[m_recipes[i].kernel].name;
            const auto& [winner, obstacle] = found.kernels[i];
            if (!obstacle.empty()) m_result.skipped[name] = obstacle;
            if (!winner) continue;
            KernelGain& gain = gains.try_emplace(name, KernelGain{name}).first->second;
            gain.beforeNs = m_before.kernels.at(name).eachStepNs.median;
            gain.predictedNs += timesNs[i] * (1 - winner->us / winner->ownUs);
            gain.changes.push_back({m_recipes[i].own, winner->config, m_recipes[i].isUsers});
            m_applied.push_back({name, &m_recipes[i], winner->config});
        }
        for (auto& entry : gains) m_result.gains.push_back(std::move(entry.second));
        std::ranges::stable_sort(m_result.gains, std::greater(), &KernelGain::predictedNs);
    }

    /// Runs the program with the winners, and again if dropping some would show in the step.
    void confirmGains() {
        constexpr double kUnseenShare = 0.001; // Of the step; less than two runs differ by.
        const Stopwatch confirming;
        const TemporaryDirectory scratch(m_request.directory);
        const Path trial = scratch.path() / kWinnersFile;
        for (bool isFirst = true; !m_applied.empty(); isFirst = false) {
            report(isFirst ? "Running the program with the winners" : "Running it with those that were confirmed",
                   isFirst ? 0.85 : 0.93);
            writeAtomically(trial, winnersModule(listOfWinners(m_applied)), Durability::SurvivesKill);
            const SteadyState after = steadyStateOf(Interpretation(m_program.record(path(kAfterFile), trial)));
            m_result.after = after.step;
            std::set<std::string> dropped;
            double droppedNs = 0;
            for (KernelGain& gain : m_result.gains) {
                if (!isFirst && !gain.isConfirmed) continue;
                confirm(gain, m_before, after);
                if (gain.isConfirmed) continue;
                dropped.insert(gain.name);
                droppedNs += std::abs(gain.measuredNs.value_or(gain.beforeNs));
            }
            std::erase_if(m_applied, [&](const AppliedConfig& one) { return dropped.contains(one.kernel); });
            if (droppedNs <= kUnseenShare * after.step.wholeNs.median) break;
        }
        if (!m_applied.empty() && m_result.isStepSlower()) dropAllWinners();
        if (m_applied.empty()) m_result.after.reset();
        m_result.seconds.confirming = confirming.seconds();
    }

    /// Faster kernels are of no use in a slower step.
    void dropAllWinners() {
        m_result.warnings.push_back(fmt::format("With the winners the step took {}, and without them {}.",
                                                formatTime(m_result.after->wholeNs.median),
                                                formatTime(m_result.before.wholeNs.median)));
        for (KernelGain& gain : m_result.gains) gain.isConfirmed = false;
        m_applied.clear();
    }

    const OptimizeRequest& m_request;
    ProgramRunner& m_program;
    const SearchObserver& m_observer;
    std::unique_ptr<ConfigCompiler> m_compiler = std::make_unique<ConfigCompiler>();
    SteadyState m_before;
    std::vector<Recipe> m_recipes;
    std::vector<AppliedConfig> m_applied;
    Optimization m_result;
};

} // namespace

Optimization optimize(const OptimizeRequest& request, ProgramRunner& program, Engine& engine,
                      const std::stop_token& stop, const SearchObserver& observer) {
    return Optimizer(request, program, observer).run(engine, stop);
}

Optimization optimizeOnGpu(OptimizeRequest request, const std::stop_token& stop, CommandRunner::Printer print,
                           const SearchObserver& observer) {
    if (request.command.front().ends_with(".py")) request.command.insert(request.command.begin(), "python3");
    CommandRunner program({.command = request.command,
                           .directory = request.workingDirectory,
                           .metrics = countersWith(),
                           .steadySteps = request.steps,
                           .keepsLaterSteps = true},
                          request.mostGb, stop, std::move(print));
    EngineClient engine(stop);
    requireGpu(engine);
    engine.close();
    return optimize(request, program, engine, stop, observer);
}

} // namespace ks
