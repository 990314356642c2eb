#pragma once

#include <CLI/CLI.hpp>

#include <functional>

namespace ks {
class ColumnCache;
struct RecordRequest;
} // namespace ks

namespace ks::cli {

/// `record`, `watch`, `export` and `apply` also pass on the code of the program that they ran.
enum ExitCode : int { kDone = 0, kGateTripped = 1, kBadInput = 2, kDeviceFailed = 3, kInterrupted = 130 };

/// Runs a command once its options are parsed.
using Action = std::function<ExitCode(ColumnCache&)>;

// Each declares its options on `command`, and has a file of its own.
Action defineSummary(CLI::App& command);
Action defineSteps(CLI::App& command);
Action definePath(CLI::App& command);
Action defineWhatIf(CLI::App& command);
Action defineKernels(CLI::App& command);
Action defineLines(CLI::App& command);
Action defineSlices(CLI::App& command);
Action defineSql(CLI::App& command);
Action defineOperators(CLI::App& command);
Action defineMemory(CLI::App& command);
Action defineReport(CLI::App& command);
Action defineCut(CLI::App& command);
Action defineDiff(CLI::App& command);
Action defineBench(CLI::App& command);
Action defineTune(CLI::App& command);
Action defineCompare(CLI::App& command);
Action defineRecord(CLI::App& command);
Action defineWatch(CLI::App& command);
Action defineCapture(CLI::App& command);
Action defineExport(CLI::App& command);
Action defineOptimize(CLI::App& command);
Action defineApply(CLI::App& command);
Action defineDevices(CLI::App& command);
Action defineDoctor(CLI::App& command);
Action defineSchema(CLI::App& command);
Action defineInit(CLI::App& command);
Action defineCompletion(CLI::App& command);
Action defineManual(CLI::App& command);

/// A finite number above zero. CLI11's own check lets "nan" through, and prints 300 digits.
CLI::Validator positive(bool orZero = false);
void addLauncherOption(CLI::App& command, std::string& launcher);
/// --no-stacks and --source.
void addStackOptions(CLI::App& command, RecordRequest& request);
/// What follows `--`, word for word.
CLI::Option* addUserCommand(CLI::App& command, std::vector<std::string>& words, const std::string& help);

} // namespace ks::cli
