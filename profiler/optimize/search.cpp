#include "profiler/optimize/search.h"

#include "model/core/parallel.h"
#include "model/core/text/text.h"

#include <deque>

namespace ks {

ConfigsFound searchConfigs(Engine& engine, ConfigCompiler& compiler, const Workload& workload,
                           const std::vector<Recipe>& recipes, const SearchOptions& options,
                           const std::stop_token& stop, const SearchObserver& observer) {
    // Enough that no core waits while the GPU races, and few enough that the budget goes to the first kernels.
    const std::size_t mostPending = 4 * coreCount();
    const Stopwatch stopwatch;
    const auto hasTime = [&] { return !options.budgetSeconds || stopwatch.seconds() < *options.budgetSeconds; };
    for (const Recipe& recipe : recipes) compiler.warmUp(recipe); // While the engine starts.
    const DeviceInfo device = engine.open(options.open, workload.files);
    ConfigsFound result{.run = {.source = workload.name,
                                .workload = workload.name,
                                .backend = device.backend,
                                .device = device.name,
                                .driver = device.driver,
                                .timing = device.timing}};
    const BenchmarkOptions racing{.open = options.open, .restingProcesses = options.restingProcesses};
    const CaseTuner::Context context{engine, workload, racing, device, result.run, [](const std::string&, double) {}};

    std::deque<KernelSearch> searches;
    std::map<std::size_t, KernelSearch*> active; // By kernel.
    const auto advance = [&](KernelSearch& search) {
        if (search.planRound(compiler, hasTime()))
            active[search.recipe().kernel] = &search;
        else
            active.erase(search.recipe().kernel);
    };
    while (searches.size() < recipes.size() || !active.empty()) {
        if (searches.size() < recipes.size() && compiler.pending() < mostPending) {
            KernelSearch& search = searches.emplace_back(context, recipes[searches.size()], options.usesCache);
            result.remembered += search.isSettled() ? 1 : 0;
            advance(search);
            continue;
        }
        const std::size_t done = searches.size() - active.size();
        if (observer)
            observer(fmt::format("Searching: {} of {} done", done, counted(recipes.size(), "kernel")),
                     static_cast<double>(done) / static_cast<double>(recipes.size()));
        ConfigCompiler::Compiled compiled = compiler.take(stop);
        KernelSearch& search = *active.at(compiled.kernel);
        if (search.receive(std::move(compiled))) advance(search);
    }

    for (const KernelSearch& search : searches) {
        result.kernels.push_back({search.winner(), search.obstacle()});
        result.searched += search.configsTried() > 0 ? 1 : 0;
        result.configsTried += search.configsTried();
        result.unfinished += !search.isSettled() && search.obstacle().empty() ? 1 : 0;
    }
    if (result.unfinished > 0)
        result.run.warnings.push_back(
            fmt::format("The budget ran out with {} left to search. The same command goes on from there.",
                        counted(result.unfinished, "kernel")));
    result.run.seconds.total = stopwatch.seconds();
    return result;
}

} // namespace ks
