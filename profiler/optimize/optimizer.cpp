#include "profiler/optimize/optimizer.h"

#include "model/core/text/json.h"
#include "model/core/text/text.h"
#include "model/core/text/units.h"
#include "model/io/runs/run_file.h"
#include "model/io/workloads/workload_reader.h"
#include "profiler/optimize/matrix_racer.h"
#include "profiler/optimize/recipe_choice.h"
#include "profiler/optimize/winners_module.h"
#include "profiler/process/engine_client.h"

#include <algorithm>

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

/// A kernel's buffers are there three times: in use, as they began, and as they should end.
std::uint64_t memoryForSearch(const Workload& workload) {
    constexpr double kForContextsBytes = 3e9;
    double mostBytes = 0;
    for (const KernelSpec& kernel : workload.kernels) {
        double bytes = 0;
        for (const ArgumentSpec* view : viewsOf(kernel)) {
            const BufferSpec& buffer = workload.buffers[*view->buffer];
            bytes += buffer.shape.front().evaluate({}) * static_cast<double>(sizeOf(buffer.type));
        }
        mostBytes = std::max(mostBytes, bytes);
    }
    return static_cast<std::uint64_t>(kForContextsBytes + 3 * mostBytes);
}

class Optimizer {
public:
    Optimizer(const OptimizeRequest& request, ProgramRunner& program, const std::stop_token& stop,
              const SearchObserver& observer)
        : m_request(request), m_program(program), m_stop(stop), m_observer(observer), m_scratch(request.directory) {
        m_result.directory = request.directory.string();
    }

    Optimization run(Engine& engine) {
        saveState({});
        report("Recording the program as it is", 0);
        const Stopwatch recording;
        const Interpretation before(m_program.record(path(kBeforeFile), [this](const std::string& python) {
            m_compiler->start(python);
            m_matrices.start(python);
        }));
        m_before = steadyStateOf(before);
        m_result.before = m_before.step;
        m_result.seconds.recording = recording.seconds();

        Prospects prospects = findProspects(before, m_before);
        if (m_request.searchesAll) {
            for (const auto& entry : std::exchange(prospects.skipped, {})) prospects.worthwhile.push_back(entry.first);
        }
        m_result.skipped = std::move(prospects.skipped);
        const bool racesProducts = prospects.productsPaceStep || m_request.searchesAll;
        if (!prospects.worthwhile.empty()) exportAndSearch(prospects.worthwhile, racesProducts, engine);

        const Stopwatch confirming;
        confirmGains();
        tryTemplates();
        m_result.reruns = m_program.finish();
        m_result.seconds.confirming = confirming.seconds();

        std::map<std::string, double> shares;
        for (const KernelGain& gain : m_result.gains) {
            if (gain.isConfirmed && !gain.isProduct()) shares[gain.name] = gain.predictedNs / gain.beforeNs;
        }
        if (!shares.empty()) m_result.predictedStepSavingNs = stepSavingNs(before, shares);
        std::ranges::stable_sort(m_result.gains, std::greater(), &KernelGain::predictedNs);
        writeWinners();
        saveState(encodeOptimization(m_result));
        return std::move(m_result);
    }

private:
    Path path(const char* entry) const { return m_request.directory / entry; }
    void report(const std::string& activity, double fraction) const {
        m_program.mindTimeouts();
        if (m_observer) m_observer(activity, fraction);
    }

    /// `result` is null until the end.
    void saveState(const Json& result) const {
        Json state{{"format", kOptimizeFormat},
                   {"version", kOptimizeVersion},
                   {"command", m_request.command},
                   {"directory", fs::absolute(Path(m_request.workingDirectory) / ".").lexically_normal().string()},
                   {"all_kernels", m_request.searchesAll}};
        if (!result.is_null()) state["result"] = result;
        writeAtomically(path(kOptimizeStateFile), dumpJson(state, 1) + '\n');
    }

    Path trialModule(const std::vector<AppliedConfig>& configs) const {
        Path module = m_scratch.path() / kWinnersFile;
        writeAtomically(module, winnersModule(listOfWinners(configs)), Durability::SurvivesKill);
        return module;
    }

    void warn(const std::vector<std::string>& warnings) {
        m_result.warnings.insert(m_result.warnings.end(), warnings.begin(), warnings.end());
    }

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

    void exportAndSearch(const std::vector<std::string>& names, bool racesProducts, Engine& engine) {
        report("Saving its kernels and their data", 0.15);
        const Stopwatch exporting;
        ExportPlan plan{.names = names, .products = racesProducts ? m_scratch.path() : Path()};
        for (const auto& entry : m_before.kernels) plan.loop.insert(entry.first);
        const ExportOutcome outcome = m_program.exportKernels(path(kWorkloadDirectory), plan);
        warn(outcome.complaints);
        m_result.seconds.exporting = exporting.seconds();

        const auto workload = outcome.isWritten ? loadWorkload(path(kWorkloadDirectory) / "workload.json")
                                                : std::make_shared<const Workload>();
        SearchOptions options = m_request.search;
        options.restingProcesses = m_program.makeRoom(memoryForSearch(*workload));
        Run run = outcome.isWritten ? searchKernels(*workload, options, engine) : Run{.source = kSearchFile};
        m_compiler.reset();
        raceProducts(outcome.steps, run);
        if (!run.cases.empty()) saveRun(run, path(kSearchFile));
    }

    Run searchKernels(const Workload& workload, const SearchOptions& options, Engine& engine) {
        for (const auto& [name, reason] : workload.exported.value_or(ExportedProgram()).skipped)
            m_result.skipped[name] = reason;
        const ChosenRecipes chosen = chooseRecipes(path(kWorkloadDirectory), workload, m_before);
        for (const auto& [name, reason] : chosen.skipped) m_result.skipped[name] = reason;
        ConfigsFound found =
            searchConfigs(engine, *m_compiler, workload, chosen.recipes, options, m_stop,
                          [&](const std::string& activity, double done) { report(activity, 0.25 + 0.45 * done); });
        engine.close(); // The program needs the GPU's memory, and its counters.
        m_result.kernelsSearched = found.searched;
        m_result.kernelsRemembered = found.remembered;
        m_result.configsTried = found.configsTried;
        m_result.seconds.searching = found.run.seconds.total;
        m_result.seconds.checking = found.run.seconds.checking;
        warn(found.run.warnings);
        m_result.kernelsLeft = found.unfinished;

        std::map<std::string, KernelGain> gains;
        for (std::size_t i = 0; i < chosen.recipes.size(); ++i) {
            const Recipe& recipe = chosen.recipes[i];
            const std::string& name = workload.kernels[recipe.kernel].name;
            const auto& [winner, obstacle] = found.kernels[i];
            if (!obstacle.empty()) m_result.skipped[name] = obstacle;
            if (!winner) continue;
            KernelGain& gain = gains.try_emplace(name, KernelGain{name}).first->second;
            gain.beforeNs = m_before.kernels.at(name).eachStepNs.median;
            gain.predictedNs += chosen.timesNs[i] * (1 - winner->us / winner->ownUs);
            gain.changes.push_back({recipe.own, winner->config, recipe.isUsers});
            m_applied.push_back({name, recipe.match, winner->config});
        }
        for (auto& entry : gains) m_result.gains.push_back(std::move(entry.second));
        return std::move(found.run);
    }

    void raceProducts(double steps, Run& run) {
        const Stopwatch racing;
        MatrixRacer::Request request{m_scratch.path(), steps, m_before.step.wholeNs.median, m_request.search};
        if (request.options.budgetSeconds) *request.options.budgetSeconds -= m_result.seconds.searching;
        const MatrixRacer::Result found =
            m_matrices.race(request, m_stop, [&] { report("Racing matrix templates against cuBLAS and cuDNN", 0.7); });
        if (!found.problem.empty()) warn({found.problem});
        for (const RacedProduct& product : found.products) {
            const std::string& name = product.race.kernel;
            const std::size_t templates = product.race.configs.size() - 1;
            m_result.kernelsLeft += product.isSettled ? 0 : 1;
            if (templates == 0) continue;
            run.cases.push_back(product.race);
            ++(product.isRemembered ? m_result.kernelsRemembered : m_result.kernelsSearched);
            m_result.configsTried += product.isRemembered ? 0 : templates;
            if (!product.winner) continue;
            const double nsForEachUs = 1e3 * product.callsInStep;
            m_templateGains.push_back({.name = name,
                                       .changes = {{.winner = product.winner->config}},
                                       .beforeNs = nsForEachUs * product.winner->ownUs,
                                       .predictedNs = nsForEachUs * (product.winner->ownUs - product.winner->us)});
            Params applied = product.winner->config;
            applied.set("fuses", std::int64_t{product.fuses});
            m_templates.push_back({name, product.match, std::move(applied)});
            m_templateLaunches += product.callsInStep;
        }
        m_result.seconds.racingProducts = racing.seconds();
    }

    /// Records the program with the winners, and again if dropping some would show. Then it times the step in pairs.
    void confirmGains() {
        constexpr double kUnseenShare = 0.001; // Of the step; less than two recordings differ by.
        for (bool isFirst = true; !m_applied.empty(); isFirst = false) {
            report(isFirst ? "Trying the winners in the program" : "Trying those that were confirmed", 0.8);
            const SteadyState after =
                steadyStateOf(Interpretation(m_program.recordWith(path(kAfterFile), trialModule(m_applied))));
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
        if (!m_applied.empty()) {
            report("Timing steps with and without the winners, in turn", 0.85);
            m_inTurn = m_program.pair(trialModule(m_applied));
            if (m_inTurn) m_result.paired = pairedStepsOf(*m_inTurn);
            if (m_result.isStepSlower()) dropAllWinners();
        }
        if (!m_applied.empty()) return;
        m_result.after.reset();
        m_result.paired.reset();
    }

    /// Faster kernels are of no use in a slower step.
    void dropAllWinners() {
        warn({fmt::format("With the winners the step took {}, and without them {}.",
                          formatTime(*m_result.stepAfterNs()), formatTime(m_result.stepBeforeNs()))});
        for (KernelGain& gain : m_result.gains) gain.isConfirmed = false;
        m_applied.clear();
    }

    void skipTemplates(const std::string& reason) {
        for (const KernelGain& gain : m_templateGains) m_result.skipped[gain.name] = reason;
    }

    /// Inductor fuses other kernels into a template, so they are judged together, by all of the GPU's work.
    void tryTemplates() {
        constexpr double kLeastShareForARun = 0.01;
        double predictedNs = 0;
        for (const KernelGain& gain : m_templateGains) predictedNs += gain.predictedNs;
        if (predictedNs < kLeastShareForARun * m_result.stepBeforeNs())
            return skipTemplates("a matrix template beats the library, by too little to compile the program again");
        if (!m_inTurn && m_applied.empty()) m_inTurn = m_program.pair(trialModule({})); // Only to time its own step.
        report("Compiling and running the program with the matrix templates", 0.9);
        std::vector<AppliedConfig> all = m_applied;
        all.insert(all.end(), m_templates.begin(), m_templates.end());
        const Path trace = m_scratch.path() / kAfterFile;
        StepTimes before = m_result.before, untilNow = m_result.after.value_or(before);
        const SteadyState compiled =
            steadyStateOf(Interpretation(m_program.recordCompilingWith(trace, trialModule(all))));
        if (!haveSameStep(m_before, compiled, m_templateLaunches))
            return skipTemplates("with matrix templates its steps were cut differently, so no gain could be measured");
        StepTimes after = compiled.step;
        // The recorder's drag could hide the gain, or what a template costs the host.
        const auto unrecordedNs = m_inTurn ? m_program.timeStepsNs() : std::nullopt;
        if (unrecordedNs) {
            before = withoutRecorder(before, m_inTurn->ownNs);
            untilNow = m_applied.empty() ? before : withoutRecorder(untilNow, m_inTurn->tunedNs);
            after = withoutRecorder(after, *unrecordedNs);
        }
        const std::optional<double> savingNs = clearSavingNs(untilNow, after);
        for (KernelGain& gain : m_templateGains) {
            gain.isConfirmed = savingNs.has_value();
            m_result.gains.push_back(gain);
        }
        if (!savingNs) return;
        m_result.templatesSavingNs = savingNs;
        m_result.before = before;
        m_result.after = after;
        m_result.paired.reset();
        m_result.areRunsUnrecorded = unrecordedNs.has_value();
        m_applied = std::move(all);
        fs::rename(trace, path(kAfterFile));
    }

    const OptimizeRequest& m_request;
    ProgramRunner& m_program;
    const std::stop_token& m_stop;
    const SearchObserver& m_observer;
    const TemporaryDirectory m_scratch;
    std::unique_ptr<ConfigCompiler> m_compiler = std::make_unique<ConfigCompiler>();
    MatrixRacer m_matrices;
    SteadyState m_before;
    std::vector<AppliedConfig> m_applied, m_templates;
    std::vector<KernelGain> m_templateGains;
    double m_templateLaunches = 0; ///< In each step.
    std::optional<StepsInTurn> m_inTurn;
    Optimization m_result;
};

} // namespace

Optimization optimize(const OptimizeRequest& request, ProgramRunner& program, Engine& engine,
                      const std::stop_token& stop, const SearchObserver& observer) {
    claimDirectory(request);
    return Optimizer(request, program, stop, observer).run(engine);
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
