#pragma once

#include "model/run/ranking.h"

namespace ks {

enum class Verdict : std::uint8_t { Same, Faster, Slower, Unclear, Added, Removed };
const char* nameOf(Verdict verdict);

/// Changes smaller than this are "same", unless the user says otherwise.
constexpr double kUsualMinimumEffect = 0.02;

/// A config's time, with what is known of its noise. Noise is a half-width in the logarithm of time.
struct Timing {
    double us = 0;
    std::optional<double> interval; ///< At 95%, from samples or from a stated deviation and count.
    std::optional<double> spread;   ///< From stated percentiles: it guards a verdict, but is no interval.

    /// Nothing for a config with no time.
    static std::optional<Timing> of(const Config& config, const Standing& standing);
};

/// One config that both runs timed.
struct Control {
    std::string name;
    std::string where; ///< Its case, if that is not the one being judged.
    double beforeUs = 0, afterUs = 0;
    bool isSameCode = false; ///< For certain: a library's kernel, or one whose source is known.
};

struct Judgement {
    Verdict verdict = Verdict::Unclear;
    std::string reason;
    double speedup = 1;
    std::optional<std::pair<double, double>> interval; ///< Of the speed-up.
    std::optional<double> drift;                       ///< Of the controls, as a fraction.
    /// Where the verdict is unclear because something is wrong with the runs: what, and the slowdown that it may hide.
    std::string warning;
    std::optional<double> suspectedSlowdown;
};

/// `controls` are of this case. `borrowed` are of others with similar times, and serve where those are few.
Judgement judge(const Timing& before, const Timing& after, const std::vector<Control>& controls,
                const std::vector<Control>& borrowed, double minimumEffect);

} // namespace ks
