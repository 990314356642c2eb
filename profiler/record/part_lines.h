#pragma once

// Reading the recorder's own lines without parsing them.

#include "model/core/text/units.h"

#include <optional>
#include <string_view>

namespace ks::part {

/// How the Python module's marks begin.
constexpr std::string_view kStepMark = R"({"ph":"X","cat":"user_annotation","name":"ProfilerStep#)",
                           kStartMark = R"({"ph":"i","s":"t","cat":"user_annotation","name":"Recording starts")",
                           kStopMark = R"({"ph":"i","s":"t","cat":"user_annotation","name":"Recording stops")";
/// How the recorder's mark of kResumingEvent begins.
constexpr std::string_view kResumingMark = R"({"ph":"i","s":"t","cat":"user_annotation","name":"Tracing resumes")";

/// What follows `key`, up to the next comma or brace. No name can pass for a key: its quotes are escaped.
inline std::string_view valueIn(std::string_view line, std::string_view key) {
    const std::size_t at = line.find(key);
    if (at == std::string_view::npos) return {};
    line.remove_prefix(at + key.size());
    return line.substr(0, line.find_first_of(",}"));
}

inline std::optional<std::int64_t> timeIn(std::string_view line, std::string_view key) {
    const std::string_view value = valueIn(line, key);
    return value.empty() ? std::nullopt : parseScaled(value, 3);
}

/// Of the runtime or the driver.
inline bool isCall(std::string_view line) { return line.starts_with(R"({"ph":"X","cat":"cuda_)"); }

inline bool isCallEndingIn(std::string_view line, std::string_view ending) {
    const std::string_view name = isCall(line) ? valueIn(line, R"("name":)") : "";
    return name.substr(0, name.size() - 1).ends_with(ending);
}

/// A kernel, a copy or a memset.
inline bool isWork(std::string_view line) {
    return line.starts_with(R"({"ph":"X","cat":"kernel")") || line.starts_with(R"({"ph":"X","cat":"gpu_)");
}

} // namespace ks::part
