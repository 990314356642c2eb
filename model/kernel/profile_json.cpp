#include "model/kernel/profile_json.h"

#include "model/core/error.h"

#include <boost/algorithm/hex.hpp>

namespace ks {
namespace {

/// No count is negative, and sums of such counts stay finite.
double countFrom(const Json& json) { return std::clamp(json.get<double>(), 0.0, 1e18); }

Json launchAsJson(const LaunchFacts& launch) {
    return {{"blocks", launch.blocks},
            {"threads", launch.threads},
            {"registers", launch.registers},
            {"shared_bytes", launch.sharedBytes},
            {"capability", launch.capability},
            {"multiprocessors", launch.multiprocessors},
            {"peak_gbps", launch.peakGbps},
            {"dram_bytes", launch.dramBytes},
            {"memory_percent", launch.memoryPercent},
            {"compute_percent", launch.computePercent}};
}

LaunchFacts launchFromJson(const Json& json) {
    const auto ifKnown = [&](const char* key) { return json.at(key).get<std::optional<double>>(); };
    return {json.at("blocks"),         json.at("threads"),         json.at("registers"), json.at("shared_bytes"),
            json.at("capability"),     json.at("multiprocessors"), json.at("peak_gbps"), ifKnown("dram_bytes"),
            ifKnown("memory_percent"), ifKnown("compute_percent")};
}

} // namespace

Json profileAsJson(const KernelProfile& profile) {
    std::vector<std::string> files;
    std::map<std::string, std::size_t> indices;
    const auto indexOf = [&](const std::string& file) {
        const auto [entry, isNew] = indices.try_emplace(file, files.size());
        if (isNew) files.push_back(file);
        return entry->second;
    };
    Json owners = Json::array(), stalls = Json::array(), counts = Json::array(), text = Json::array();
    for (const auto& [offset, one] : profile.owners)
        owners.push_back({offset, indexOf(one.own.file), one.own.line, indexOf(one.users.file), one.users.line,
                          one.routine, indexOf(one.shared.file), one.shared.line});
    for (const auto& [offset, reasons] : profile.stalls) stalls.push_back(Json::array({offset, reasons}));
    for (const auto& [offset, one] : profile.counts)
        counts.push_back({offset, one.warps, one.threads, one.sectors, one.idealSectors, one.turns, one.idealTurns,
                          one.divergences});
    for (const auto& [place, line] : profile.text) text.push_back({indexOf(place.file), place.line, line});
    return {{"name", profile.name},
            {"source", profile.source},
            {"architecture", profile.architecture},
            {"code", boost::algorithm::hex(profile.code)},
            {"files", files},
            {"owners", std::move(owners)},
            {"stalls", std::move(stalls)},
            {"idle_samples", profile.idleSamples},
            {"counts", std::move(counts)},
            {"launch", launchAsJson(profile.launch)},
            {"advice", profile.advice},
            {"text", std::move(text)}};
}

KernelProfile profileFromJson(const Json& json) try {
    constexpr std::size_t kLongestPath = 4096;
    KernelProfile profile{.name = json.at("name"),
                          .source = json.at("source"),
                          .architecture = json.at("architecture"),
                          .code = boost::algorithm::unhex(json.at("code").get<std::string>()),
                          .idleSamples = countFrom(json.at("idle_samples")),
                          .launch = launchFromJson(json.at("launch")),
                          .advice = json.at("advice").get<std::vector<std::string>>()};
    const auto placeAt = [&files = json.at("files")](const Json& row, std::size_t first) {
        return KernelPlace{
            files.at(row.at(first).get<std::size_t>()).get_ref<const std::string&>().substr(0, kLongestPath),
            row.at(first + 1)};
    };
    for (const Json& row : json.at("owners"))
        profile.owners[row.at(0)] = {placeAt(row, 1), placeAt(row, 3), row.at(5), placeAt(row, 6)};
    for (const Json& row : json.at("stalls")) {
        for (const auto& [reason, samples] : row.at(1).items()) profile.stalls[row.at(0)][reason] = countFrom(samples);
    }
    for (const Json& row : json.at("counts")) {
        const auto at = [&](std::size_t index) { return countFrom(row.at(index)); };
        profile.counts[row.at(0)] = {at(1), at(2), at(3), at(4), at(5), at(6), at(7)};
    }
    for (const Json& row : json.at("text")) profile.text[placeAt(row, 0)] = row.at(2);
    return profile;
} catch (const Json::exception& error) {
    throw Error("a kernel's samples are malformed: {}", error.what());
} catch (const boost::algorithm::hex_decode_error&) {
    throw Error("a kernel's code is not hexadecimal");
}

} // namespace ks
