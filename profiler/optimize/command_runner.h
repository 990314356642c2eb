#pragma once

#include "profiler/optimize/live_program.h"
#include "profiler/optimize/program_runner.h"

namespace ks {

class Export;

/// The steps of each recording: enough for a narrow interval, and few enough to take seconds.
constexpr std::size_t kUsualStageSteps = 30;

/// Runs the user's command, and holds it between the stages. Where it cannot be held, it says why, and runs it again.
class CommandRunner : public ProgramRunner {
public:
    using Printer = LiveProgram::Printer;
    /// With no steady steps in `request`, each run goes on to its own end.
    CommandRunner(RecordRequest request, double mostGb, std::stop_token stop, Printer print);

    std::shared_ptr<const Trace> record(const Path& trace, std::function<void(const std::string&)> onPython) override;
    ExportOutcome exportKernels(const Path& directory, const ExportPlan& plan) override;
    int makeRoom(std::uint64_t bytes) override;
    void mindTimeouts() override;
    std::shared_ptr<const Trace> recordWith(const Path& trace, const Path& winners) override;
    std::optional<StepsInTurn> pair(const Path& winners) override;
    std::shared_ptr<const Trace> recordCompilingWith(const Path& trace, const Path& winners) override;
    std::optional<std::vector<double>> timeStepsNs() override;
    std::vector<std::string> finish() override;

private:
    bool isHeld() const { return m_program && m_program->isHeld(); }
    RecordRequest stage() const;
    void start(const Path& place, LiveProgram::Start start);
    void sayWhyAgain(std::string reason);
    void giveUp(std::string reason);
    void holdIfPossible();
    std::shared_ptr<const Trace> save(const Path& trace, std::optional<RecordingEnd> span) const;
    std::shared_ptr<const Trace> recordAndHold(const Path& trace);
    std::shared_ptr<const Trace> recordAnew(const Path& trace, const Path& winners);
    std::shared_ptr<const Trace> recordSwitched(const Path& trace, const Path& winners);
    std::optional<StepsInTurn> timeTurns(std::size_t pairs, std::size_t stepsInTurn);
    std::optional<StepsInTurn> timeInTurn();
    double exportWhileHeld(const Export& exporting);
    double exportFromStart(const Export& exporting, const Path& place, const ExportPlan& plan);

    RecordRequest m_request;
    double m_mostGb;
    std::stop_token m_stop;
    Printer m_print;
    std::unique_ptr<LiveProgram> m_program;
    Pace m_pace;
    std::size_t m_ranks = 0;
    bool m_hasSeenTriton = false, m_hasSaidWhy = false;
    std::string m_whyAgain; ///< Of the next run.
    std::vector<std::string> m_reruns;
};

} // namespace ks
