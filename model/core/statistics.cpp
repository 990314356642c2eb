#include "model/core/statistics.h"

#include <algorithm>
#include <boost/math/distributions/binomial.hpp>
#include <boost/math/distributions/students_t.hpp>
#include <cmath>
#include <numeric>

namespace ks {
namespace {

/// How many samples the interval leaves out at each end: the largest k with P(Binomial(n, 1/2) <= k) <= 2.5%.
std::size_t samplesOutsideInterval(std::size_t count) {
    using namespace boost::math::policies;
    const boost::math::binomial_distribution<double, policy<discrete_quantile<integer_round_down>>> below(
        static_cast<double>(count), 0.5);
    return count < kSamplesForInterval ? 0 : static_cast<std::size_t>(boost::math::quantile(below, 0.025));
}

} // namespace

double quantile(std::span<const double> sorted, double fraction) {
    const double rank = fraction * static_cast<double>(sorted.size() - 1);
    const auto below = static_cast<std::size_t>(rank);
    return std::lerp(sorted[below], sorted[std::min(below + 1, sorted.size() - 1)], rank - static_cast<double>(below));
}

double median(std::vector<double> samples) {
    const auto middle = samples.begin() + static_cast<std::ptrdiff_t>(samples.size() / 2);
    std::nth_element(samples.begin(), middle, samples.end());
    return samples.size() % 2 == 1 ? *middle : (*middle + *std::max_element(samples.begin(), middle)) / 2;
}

double robustDeviation(std::vector<double> samples) {
    constexpr double kForNormalNoise = 1.4826;
    const double centre = median(samples);
    for (double& sample : samples) sample = std::abs(sample - centre);
    return kForNormalNoise * median(std::move(samples));
}

std::pair<double, double> meanAndVariance(std::span<const double> samples) {
    const auto count = static_cast<double>(samples.size());
    const double mean = std::reduce(samples.begin(), samples.end()) / count;
    double squares = 0;
    for (const double sample : samples) squares += (sample - mean) * (sample - mean);
    return {mean, count > 1 ? squares / (count - 1) : 0};
}

Moments momentsOf(std::span<const double> samples, std::size_t count) {
    const double mean = std::reduce(samples.begin(), samples.end()) / static_cast<double>(count);
    double squares = mean * mean * static_cast<double>(count - samples.size());
    for (const double sample : samples) squares += (sample - mean) * (sample - mean);
    return {count, mean, count > 1 ? squares / static_cast<double>(count - 1) : 0};
}

double studentT(double degreesOfFreedom) {
    return boost::math::quantile(boost::math::students_t(std::max(1.0, degreesOfFreedom)), 0.975);
}

Distribution describe(std::vector<double> samples) {
    std::ranges::sort(samples);
    const std::size_t outside = samplesOutsideInterval(samples.size());
    return {.count = samples.size(),
            .min = samples.front(),
            .p10 = quantile(samples, 0.10),
            .p25 = quantile(samples, 0.25),
            .median = quantile(samples, 0.5),
            .p75 = quantile(samples, 0.75),
            .p90 = quantile(samples, 0.90),
            .max = samples.back(),
            .mean = std::accumulate(samples.begin(), samples.end(), 0.0) / static_cast<double>(samples.size()),
            .low = samples[outside],
            .high = samples[samples.size() - 1 - outside]};
}

} // namespace ks
