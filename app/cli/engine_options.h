#pragma once

#include "app/cli/command.h"
#include "app/cli/run_text.h"
#include "profiler/engine/benchmark.h"

namespace ks::cli {

/// What `bench` and `tune` share.
struct EngineOptions {
    void addTo(CLI::App& command);

    /// Runs the workload, saves and prints the result.
    ExitCode run(RunDetail detail);

    BenchmarkOptions benchmark;
    std::string workload;
    std::string output;
    std::string tracePath;
    bool json = false;

private:
    Path profilePath(const Workload& loaded) const;

    std::vector<std::string> m_configs;
    std::string m_timer = "cupti";
    std::string m_dump, m_binaries;
};

} // namespace ks::cli
