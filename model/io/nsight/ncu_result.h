#pragma once

#include "model/io/cubin/cubin.h"
#include "model/trace/counted_launches.h"

#include <span>

namespace ks {

/// One launch in a report of Nsight Compute. All of it throws protozero::exception where the message is damaged.
class NcuResult {
public:
    /// Both must outlive it.
    NcuResult(std::string_view message, std::span<const std::string_view> strings);

    CountedLaunch launch() const;
    void describeDevice(CountedLaunches& report) const;

    std::string symbol() const;
    std::uint64_t sourceReference() const;
    /// `address` is where its function was loaded, if the report says.
    KernelProfile profile(Cubin& cubin, std::optional<std::uint64_t> address) const;

private:
    /// In its base unit.
    std::optional<double> number(std::string_view metric) const;
    int whole(std::string_view metric) const;
    /// A metric's values by the address of an instruction.
    std::vector<std::pair<std::uint64_t, double>> byAddress(std::string_view metric) const;
    LaunchFacts facts() const;
    std::vector<std::string> advice() const;

    std::string_view m_message;
    std::map<std::string_view, std::string_view> m_metrics; ///< Their messages, by name.
};

} // namespace ks
