#pragma once

#include "model/analysis/findings/findings.h"

namespace ks {

/// A law that an analysis breaks. docs/steps.md states them.
struct Violation {
    enum class Spoils : std::uint8_t { Verdict, Gain, Rate };
    std::string text;
    Spoils spoils = Spoils::Verdict;
    std::size_t finding = 0; ///< Whose gain.
};

/// Each is checked against the trace's own events, or against another analysis than the one that made the claim.
std::vector<Violation> violationsOf(const Interpretation& meaning, const Filter& filter, const StepBreakdown& steps,
                                    const Diagnosis& diagnosis);

/// Withholds the verdict or the gain that breaks one, with a note.
void enforceLaws(const Interpretation& meaning, const Filter& filter, const StepBreakdown& steps, Diagnosis& diagnosis);

} // namespace ks
