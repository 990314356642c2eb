#pragma once

#include "model/analysis/kernels/kernel_ranking.h"

namespace ks {

/// What the replay says of the launches of one row. It is of the whole phase, whatever is in view.
struct KernelSaving {
    std::optional<double> atRoofNs, tunedNs;
    double pathNs = 0;
    std::optional<double> slackNs;
};

/// By a group's label and a kernel's name; a whole group has kEmptyString for that.
using KernelSavings = std::map<std::pair<std::string, StringId>, KernelSaving>;

/// Made once for each interpretation, phase and grouping. Empty where the model is not trusted.
std::shared_ptr<const KernelSavings> kernelSavingsOf(const Interpretation& meaning, Phase phase, GroupBy by);

/// How much shorter a launch would be with the best config of an attached run.
std::optional<double> tuningGainNs(const LaunchRate& rate, double durationNs);

} // namespace ks
