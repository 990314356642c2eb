#pragma once

#include "model/core/system/locations.h"
#include "profiler/record/part_format.h"
#include "tests/support/fixtures.h"

#define SKIP_WITHOUT_RECORDER()                                                                                        \
    if (!std::filesystem::exists(ks::programDirectory() / "../lib" / ks::part::kLibraryName))                          \
    QSKIP("the recorder needs the CUDA toolkit")

namespace ks::testing {

/// The command of a simulated program to watch. `options` are those of simulated_recorder.py.
inline std::vector<std::string> simulatedProgram(const std::vector<std::string>& options) {
    std::vector<std::string> words{"python3", "-B", sourceFile("tests/support/simulated_recorder.py")};
    words.insert(words.end(), options.begin(), options.end());
    return words;
}

} // namespace ks::testing
