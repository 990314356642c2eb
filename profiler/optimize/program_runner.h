#pragma once

#include "model/trace/trace.h"
#include "model/workload/workload.h"
#include "profiler/record/recording.h"

#include <stop_token>

namespace ks {

struct ExportPlan {
    std::vector<std::string> names;
    std::set<std::string, std::less<>> loop;                 ///< The kernels of a step in the first recording.
    std::function<void(const std::string& python)> onPython; ///< Called at most once, while the program runs.
};

struct ExportOutcome {
    bool isWritten = true; ///< False where there was no such kernel. An earlier export then stays.
    std::vector<std::string> complaints;
};

/// The runs of a program that `optimize` needs. Each throws Cancelled, and Error if the program fails.
class ProgramRunner {
public:
    virtual ~ProgramRunner() = default;
    /// `winners` is a module to apply, or empty.
    virtual std::shared_ptr<const Trace> record(const Path& trace, const Path& winners) = 0;
    /// Writes a workload of those that are Triton's, with a recipe for each.
    virtual ExportOutcome exportKernels(const Path& directory, const ExportPlan& plan) = 0;
};

/// Runs the user's command, until it has made the steps that `request` asks for. It gets no input.
class CommandRunner : public ProgramRunner {
public:
    using Printer = std::function<void(std::string_view bytes)>;
    CommandRunner(RecordRequest request, double mostGb, std::stop_token stop, Printer print);

    std::shared_ptr<const Trace> record(const Path& trace, const Path& winners) override;
    ExportOutcome exportKernels(const Path& directory, const ExportPlan& plan) override;

private:
    std::optional<RecordingEnd> run(const RecordRequest& request, const Path& parts,
                                    std::vector<std::string> environment,
                                    const std::function<void()>& meanwhile = {}) const;

    RecordRequest m_request;
    double m_mostGb;
    std::stop_token m_stop;
    Printer m_print;
};

} // namespace ks
