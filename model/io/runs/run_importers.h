#pragma once

#include "model/core/json_document.h"
#include "model/io/runs/run_import.h"

namespace ks {

struct ImportInput {
    const std::string& text;
    const Path& path;
    const ImportChoices& choices;

    /// Python writes Infinity and NaN, which become null.
    JsonNode json() const;
    std::string strictJsonText() const;
    /// Without colour codes.
    std::vector<std::string> lines() const;
};

// One for each format. run_import.cpp says how each is recognised.
Run importTritonCache(const ImportInput& input);
Run importTritonLog(const ImportInput& input);
Run importInductorLog(const ImportInput& input);
Run importInductorProducts(const ImportInput& input);
Run importInductorBestConfig(const ImportInput& input);
Run importInductorKernels(const ImportInput& input);
Run importKernelTuner(const ImportInput& input);
Run importT4(const ImportInput& input);
Run importNvbench(const ImportInput& input);
bool isTimingCsv(std::string_view head);
Run importTimingCsv(const ImportInput& input);

// What they share.

/// "A: 1, B: None" or "A=1, B='x'". None and Triton's defaults are left out, so that configs match across tools.
Params parseConfigText(std::string_view text, char assignment);
/// A failure, with this message, where the time is unknown, infinite or not above zero.
Config timedConfig(Params params, std::optional<double> timeUs, const std::string& failure = "its time is not finite");
/// Marks the first of the fastest, as every tuner chooses.
void chooseFastest(Case& benchCase);
/// Microseconds in one of a unit such as "ms" or "seconds".
std::optional<double> microsecondsIn(std::string_view unit);

} // namespace ks
