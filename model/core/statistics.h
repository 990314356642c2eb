#pragma once

#include <span>
#include <utility>
#include <vector>

namespace ks {

/// Linear interpolation between ranks, as NumPy's default. `sorted` must not be empty.
double quantile(std::span<const double> sorted, double fraction);

/// `samples` must not be empty.
double median(std::vector<double> samples);
/// The standard deviation as the median absolute deviation gives it, which a few wild samples cannot move.
double robustDeviation(std::vector<double> samples);

/// The variance is the unbiased estimate, and 0 for one sample. `samples` must not be empty.
std::pair<double, double> meanAndVariance(std::span<const double> samples);

struct Moments {
    std::size_t count = 0;
    double mean = 0, variance = 0;
};
/// Of `samples`, and as many zeros as make `count` in all.
Moments momentsOf(std::span<const double> samples, std::size_t count);

/// The 97.5th percentile of Student's t.
double studentT(double degreesOfFreedom);

struct Distribution {
    std::size_t count = 0;
    double min = 0, p10 = 0, p25 = 0, median = 0, p75 = 0, p90 = 0, max = 0, mean = 0;
    /// A 95% confidence interval of the median, from order statistics, so it assumes no shape of distribution.
    /// Under kSamplesForInterval samples none reaches 95%, and this is just the range.
    double low = 0, high = 0;
};

constexpr std::size_t kSamplesForInterval = 6;

/// `samples` must not be empty.
Distribution describe(std::vector<double> samples);

} // namespace ks
