#pragma once

// The arguments that name files to read. Each may be HOST:PATH, or lie behind --launcher.

#include "app/cli/command.h"

namespace ks::cli {

/// By the time that the command runs, `path` is that of a copy if the file is on another machine.
CLI::Option* addInput(CLI::App& command, const std::string& name, std::string& path, const std::string& help);
CLI::Option* addInput(CLI::App& command, const std::string& name, std::vector<std::string>& paths,
                      const std::string& help);

/// Gives a command that reads files the option --launcher, unless it has one for its engine.
void offerLauncherForInputs(CLI::App& command);

/// Fetches the command's inputs, and runs it. Its errors name them as the user did.
ExitCode runWithInputs(const CLI::App& command, const std::function<ExitCode()>& run);

} // namespace ks::cli
