#pragma once

#include "tests/support/program.h"

namespace ks::testing {

/// A program of a random shape, and what its simulation knows of it.
struct RandomProgram {
    std::shared_ptr<const Trace> trace;
    std::string description;
    std::size_t steps = 0;
    /// From the end of the first step to the end of the last.
    double meanStepUs = 0;
    double judgedStepUs = 0;    ///< The same without a pause that comes only once.
    double busyShare = 0;       ///< Of that.
    bool stepsAreAlike = false; ///< No pause recurs that only some of them have.
};

/// The same seed gives the same program, with its kernels `speed` times as fast.
RandomProgram randomProgram(unsigned seed, double speed = 1);

} // namespace ks::testing
