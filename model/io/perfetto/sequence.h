#pragma once

#include "model/io/protobuf.h"

#include <map>
#include <optional>

namespace ks {

/// Times wrap round in a damaged file, and are then refused.
struct PerfettoClock {
    static constexpr std::uint64_t kBoot = 6, kFirstOwn = 64, kLastOwn = 127;

    std::uint64_t offsetNs = 0, unitNs = 1;
    std::optional<std::uint64_t> last; ///< Where each time is given from the one before.
};

/// What one writer's packets share.
struct PacketSequence {
    /// The fields of InternedData that are read. Each entry has an id, and a text that later packets refer to by it.
    enum Interned {
        kCategories = 1,
        kNames,
        kKeys,
        kGpuSpecifications = 24,
        kStrings = 29,
        kKernels = 1000,
        kKernelArguments
    };

    std::map<std::pair<std::uint32_t, std::uint64_t>, std::string> interned;
    std::map<std::uint64_t, std::int64_t> processOfContext;
    std::map<std::uint64_t, PerfettoClock> clocks;
    std::uint64_t clock = PerfettoClock::kBoot, track = 0;
    std::uint64_t generation = 0; ///< It changes each time that the writer starts afresh.

    std::string text(Interned kind, std::uint64_t id) const {
        const auto found = interned.find({kind, id});
        return found != interned.end() ? found->second : "";
    }
};

/// Each event has its own copy of a text that it only refers to, so a long one is cut.
inline std::string briefText(const Field& field) {
    constexpr std::size_t kLongestText = 8000;
    return std::string(field.bytes.substr(0, kLongestText));
}

} // namespace ks
