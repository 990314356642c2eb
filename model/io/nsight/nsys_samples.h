#pragma once

#include "model/io/sqlite/database.h"

#include <map>

namespace ks {

/// The Python stacks that `nsys profile --python-sampling=true` leaves in the payloads of NVTX marks.
class NsightSamples {
public:
    NsightSamples(Database& database, const Database::Strings& strings, TraceBuilder& builder)
        : m_database(database), m_strings(strings), m_builder(builder) {}

    /// Of a mark in the sampler's domain. `payload` is empty in an export without JSON.
    void add(TrackId thread, std::int64_t timeNs, const std::string& payload);
    void finish();

    static constexpr std::string_view kDomain = "Python Periodic Sampling";

private:
    struct Sample {
        std::int64_t timeNs = 0;
        StackId stack = kNoStack;
    };

    StackId stackOf(const std::string& payload);
    void addRowsOf(TrackId thread, std::vector<Sample>& samples);

    Database& m_database;
    const Database::Strings& m_strings;
    TraceBuilder& m_builder;
    std::map<std::array<std::int64_t, 4>, StackId> m_frames; ///< By caller, file, function and line.
    std::map<TrackId, std::vector<Sample>> m_samples;
    std::size_t m_withoutPayload = 0;
};

} // namespace ks
