#pragma once

#include "model/analysis/optimize/optimization.h"
#include "model/core/system/files.h"

#include <functional>
#include <set>

namespace ks {

struct ExportPlan {
    std::vector<std::string> names;
    std::set<std::string, std::less<>> loop; ///< The kernels of a step in the first recording.
    Path products;                           ///< Where the matrix products go; empty to leave them out.
};

struct ExportOutcome {
    bool isWritten = true; ///< False where there was no such kernel. An earlier export then stays.
    std::vector<std::string> complaints;
    double steps = 0; ///< Those in which the products were counted; 0 if that is unknown.
};

/// What `optimize` needs of a program, in this order. One run serves for as much as it can.
/// Each throws Cancelled, and Error if the program fails.
class ProgramRunner {
public:
    virtual ~ProgramRunner() = default;

    /// `onPython` is told of the interpreter as soon as that is known.
    virtual std::shared_ptr<const Trace> record(const Path& trace,
                                                std::function<void(const std::string& python)> onPython) = 0;
    /// Writes a workload of those that are Triton's, with a recipe for each.
    virtual ExportOutcome exportKernels(const Path& directory, const ExportPlan& plan) = 0;
    /// The search needs this much of the GPU's memory. Returns how many of the program's processes stay on that GPU.
    virtual int makeRoom(std::uint64_t bytes) = 0;
    /// Call it often while searching.
    virtual void mindTimeouts() = 0;
    /// `winners` is a module to apply.
    virtual std::shared_ptr<const Trace> recordWith(const Path& trace, const Path& winners) = 0;
    /// Nothing where the program cannot alternate between these and its own configs.
    virtual std::optional<StepsInTurn> pair(const Path& winners) = 0;
    /// For winners that Inductor takes only while it compiles.
    virtual std::shared_ptr<const Trace> recordCompilingWith(const Path& trace, const Path& winners) = 0;
    /// The next steps of that run, with no recorder, timed as `pair` would. Nothing where it cannot be held.
    virtual std::optional<std::vector<double>> timeStepsNs() = 0;
    /// Returns why it had each run after the first.
    virtual std::vector<std::string> finish() = 0;
};

} // namespace ks
