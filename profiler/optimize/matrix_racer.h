#pragma once

#include "model/core/system/subprocess.h"
#include "profiler/optimize/search.h"

namespace ks {

/// What the race of one matrix product found.
struct RacedProduct {
    Case race;         ///< The library is its first config.
    std::string match; ///< JSON: what a winner holds for.
    double callsInStep = 0;
    std::optional<Winner> winner; ///< The time that it beat includes the passes over memory that its fusion saves.
    bool fuses = false;           ///< Inductor may fuse other kernels into the winner.
    bool isSettled = false, isRemembered = false;
};

/// Has a Python of the program's race Inductor's matrix templates against cuBLAS and cuDNN. Each settled race is
/// cached.
class MatrixRacer {
public:
    struct Request {
        Path directory;   ///< Of the products that the exporter saved.
        double steps = 0; ///< In which it counted their calls.
        double stepNs = 0;
        SearchOptions options;
    };
    struct Result {
        std::vector<RacedProduct> products;
        std::string problem; ///< Why some are missing.
    };

    /// Importing PyTorch takes seconds, which can pass while the program runs.
    void start(const std::string& python);
    /// `meanwhile` is called many times a second. Throws Cancelled.
    Result race(const Request& request, const std::stop_token& stop, const std::function<void()>& meanwhile);

private:
    /// A line for each product that it got to.
    std::string ask(const Json& job, const std::stop_token& stop, const std::function<void()>& meanwhile,
                    std::string& problem);

    std::optional<Subprocess> m_server;
    DiskCache m_cache{"searches"};
};

} // namespace ks
