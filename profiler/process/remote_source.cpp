#include "profiler/process/remote_source.h"

#include "profiler/process/engine_connection.h"

namespace ks {

std::optional<SourceText> readSourceThrough(const Launcher& launcher, const std::string& file, const std::string& hash,
                                            std::stop_token stop) {
    const EngineEvents none;
    EngineConnection engine(launcher, none, std::move(stop));
    const Json answer = engine.request("source", {{"hash", hash}}, file); // As bytes, since a path need not be UTF-8.
    if (answer.is_null()) return std::nullopt;
    return SourceText{answer.at("hash"), answer.value("lines", std::vector<std::string>())};
}

Json serveSource(const Json& with, const std::string& file) {
    const std::optional<SourceText> source = SourceText::read(file);
    if (!source) return nullptr;
    if (source->hash != with.at("hash").get<std::string>()) return {{"hash", ""}};
    return {{"hash", source->hash}, {"lines", source->lines}};
}

} // namespace ks
