#pragma once

#include <CLI/CLI.hpp>

#include <functional>

namespace ks::cli {

enum ExitCode { kDone = 0, kGateTripped = 1, kBadInput = 2, kDeviceFailed = 3, kInterrupted = 130 };

/// Runs a command once its options are parsed.
using Action = std::function<ExitCode()>;

// Each declares its options on `command`, and has a file of its own.
Action defineSummary(CLI::App& command);
Action defineKernels(CLI::App& command);
Action defineSlices(CLI::App& command);
Action defineBench(CLI::App& command);
Action defineTune(CLI::App& command);
Action defineCompare(CLI::App& command);
Action defineDevices(CLI::App& command);
Action defineInit(CLI::App& command);

/// A finite number above zero. CLI11's own check lets "nan" through, and prints 300 digits.
const CLI::Validator& positive();

} // namespace ks::cli
