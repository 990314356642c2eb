// What large_inputs.py times inside one process: `benchmark_analysis TRACE` prints seconds, as JSON.
#include "model/analysis/replay/step_model.h"
#include "model/io/loading.h"

#include <fmt/core.h>

#include <chrono>
#include <cstdio>

namespace {

double secondsOf(const auto& work) {
    const auto start = std::chrono::steady_clock::now();
    work();
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

} // namespace

int main(int argc, char** argv) try {
    using namespace ks;
    if (argc != 2) throw std::runtime_error("usage: benchmark_analysis TRACE");
    std::unique_ptr<Interpretation> meaning;
    const double loading = secondsOf([&] {
        meaning = std::make_unique<Interpretation>(loadTrace(argv[1]), Assumptions{.steps = {StepRule::Mode::Markers}});
    });
    const double detection = secondsOf([&] { *meaning = meaning->with({}); });
    const auto model = StepModel::of(*meaning, meaning->loop().phases.at(0));
    const Changes changes{.speedups = {Changes::Speedup::parse("category:gemm=2")}, .dropsWaits = true};
    const double prediction = secondsOf([&] {
        if (!model->predict(*meaning, changes).predictedNs) throw std::runtime_error(model->unchanged().doubt);
    });
    fmt::print("{{\"steps\": {}, \"loading\": {}, \"detection\": {}, \"prediction\": {}}}\n", meaning->steps().size(),
               loading, detection, prediction);
    return 0;
} catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
}
