#pragma once

// What a client and `kernelscope engine` say to each other. A message is one line of JSON; where it has a "bytes"
// member, that many raw bytes follow the line. The engine speaks first, with its greeting. Each request is answered
// by any number of events and then one "result" or "error".

#include "model/io/runs/run_json.h"
#include "model/kernel/profile_json.h"
#include "profiler/engine/engine.h"

namespace ks {

// While it works, the engine may ask for a data file with a "need" event, which the client answers with a "data"
// message; and during a recording the client may send "input" and "signal" messages, which get no answer.
constexpr int kProtocolVersion = 3;
constexpr const char* kGreetingKey = "kernelscope_engine";

struct Message {
    Json header;
    std::string bytes;
};

/// Cuts a byte stream into messages. Lines that are not messages, such as a login banner, are set aside.
class MessageReader {
public:
    void feed(std::string_view bytes) { m_pending += bytes; }
    std::optional<Message> next();
    /// What follows the last line's end, such as a prompt.
    std::string_view unfinishedLine() const { return m_header ? std::string_view() : m_pending; }

    std::string otherText;

private:
    std::string m_pending;
    std::size_t m_searched = 0;
    std::optional<Json> m_header;
};

/// The line that goes before `bytes`.
std::string encodeHeader(Json header, std::string_view bytes = {});

// nlohmann 3.11's own macro is tied to its unordered type.
#define KS_JSON_MEMBERS(Type, ...)                                                                                     \
    inline void to_json(Json& nlohmann_json_j, const Type& nlohmann_json_t) {                                          \
        NLOHMANN_JSON_EXPAND(NLOHMANN_JSON_PASTE(NLOHMANN_JSON_TO, __VA_ARGS__))                                       \
    }                                                                                                                  \
    inline void from_json(const Json& nlohmann_json_j, Type& nlohmann_json_t) {                                        \
        NLOHMANN_JSON_EXPAND(NLOHMANN_JSON_PASTE(NLOHMANN_JSON_FROM, __VA_ARGS__))                                     \
    }

// For a type that has gained members: an earlier release leaves those out, and they keep their defaults.
#define KS_JSON_IF_THERE(member)                                                                                       \
    if (nlohmann_json_j.contains(#member)) NLOHMANN_JSON_FROM(member)
#define KS_JSON_GROWING_MEMBERS(Type, ...)                                                                             \
    inline void to_json(Json& nlohmann_json_j, const Type& nlohmann_json_t) {                                          \
        NLOHMANN_JSON_EXPAND(NLOHMANN_JSON_PASTE(NLOHMANN_JSON_TO, __VA_ARGS__))                                       \
    }                                                                                                                  \
    inline void from_json(const Json& nlohmann_json_j, Type& nlohmann_json_t) {                                        \
        NLOHMANN_JSON_EXPAND(NLOHMANN_JSON_PASTE(KS_JSON_IF_THERE, __VA_ARGS__))                                       \
    }

// NOLINTBEGIN(readability-identifier-naming): the parameters' names are nlohmann's.
KS_JSON_MEMBERS(DeviceLimits, multiprocessors, maxThreads, maxSharedBytes, warpSize)
KS_JSON_MEMBERS(DeviceInfo, backend, index, name, uuid, architecture, driver, compiler, timing, timingNote, memoryBytes,
                cacheBytes, limits)
KS_JSON_MEMBERS(DeviceList, devices, whyNoGpu)
KS_JSON_MEMBERS(Health, clockMhz, throttleReasons, otherProcesses)
KS_JSON_GROWING_MEMBERS(OpenRequest, backend, device, useEventTimer, timeoutSeconds, comparesOnDevice, revisitsCases,
                        samplesStalls)
KS_JSON_MEMBERS(Peaks, copyGbps, tflops, tflopsMethod)
KS_JSON_MEMBERS(TensorMapLayout, box, elementType, swizzle)
KS_JSON_GROWING_MEMBERS(LateBinary, file, grid, threads, sharedBytes, tensorMaps, scratchBytes)
KS_JSON_GROWING_MEMBERS(Candidate, kernel, shape, config, kind, binary)
KS_JSON_MEMBERS(CheckRequest, candidate, maxSpills, dumpArguments, dumpBinary, underProfiler)
KS_JSON_GROWING_MEMBERS(Checked, status, message, verified, registers, spills, sharedBytes, occupancyPercent, bytes,
                        flops, seconds, launches, blocks, threads)
KS_JSON_MEMBERS(MeasureRequest, candidates, rounds, warmCache, expectedSeconds)
KS_JSON_MEMBERS(Measured, samplesUs, lostRecords, health)
KS_JSON_MEMBERS(WholeRequest, order, times, repeat, profile, expectedSeconds)
KS_JSON_MEMBERS(WholeResult, passUs, peakBytes, verified, mismatches, trace)
inline void to_json(Json& json, const KernelProfile& profile) { json = profileAsJson(profile); }
inline void from_json(const Json& json, KernelProfile& profile) { profile = profileFromJson(json); }
KS_JSON_MEMBERS(SampledStalls, profiles, problem)
// NOLINTEND(readability-identifier-naming)

} // namespace ks
