#include "model/io/source_text.h"

#include "model/core/error.h"
#include "model/core/hash.h"
#include "model/core/text/text.h"

namespace ks {

SourceText SourceText::of(std::string_view bytes) {
    constexpr std::size_t kLongestLine = 400;
    constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
    SourceText source{digest(bytes)};
    if (bytes.starts_with(kByteOrderMark)) bytes.remove_prefix(kByteOrderMark.size());
    if (bytes.ends_with('\n')) bytes.remove_suffix(1);
    for (std::string_view line : split(bytes, '\n')) {
        if (line.ends_with('\r')) line.remove_suffix(1);
        source.lines.push_back(elided(validUtf8(line), kLongestLine));
    }
    return source;
}

std::optional<SourceText> SourceText::read(const Path& path) try {
    constexpr std::uintmax_t kMostBytes = 16'000'000;
    std::error_code ignored;
    if (!std::filesystem::is_regular_file(path, ignored) || std::filesystem::file_size(path, ignored) > kMostBytes)
        return std::nullopt;
    return of(readFile(path));
} catch (const Error&) {
    return std::nullopt;
}

HeldFile sourceIn(const Trace& trace, const std::string& file, const RemoteSource& remote) {
    const Flat<SourceFile>& files = trace.rows<SourceFile>();
    const auto recorded =
        std::ranges::find(files, file, [&](const SourceFile& one) { return trace.strings[one.file]; });
    if (recorded == files.end()) return {{}, "The trace does not say what this file held."};
    const std::string hash(trace.strings[recorded->hash]);
    HeldFile held;
    bool exists = false;
    const auto takes = [&](const std::optional<SourceText>& source) {
        exists = exists || source;
        if (!source || source->hash != hash) return false;
        for (const std::string& line : source->lines) held.lines.emplace(held.lines.size() + 1, line);
        return true;
    };
    for (const Path& path : {Path(file), Path(trace.source).parent_path() / Path(file).filename()}) {
        if (!takes(SourceText::read(path))) continue;
        held.onDisk = std::filesystem::absolute(path);
        return held;
    }
    if (remote && takes(remote(file, hash))) return held;
    for (const SourceLine& row : trace.rows<SourceLine>()) {
        if (row.file == recorded->file) held.lines[row.line] = trace.strings[row.text];
    }
    const char* const absence = remote ? "is on neither machine" : "is not on this machine";
    held.whyNotWhole =
        fmt::format("The file {}, so these lines come from the trace.", exists ? "has changed since" : absence);
    return held;
}

} // namespace ks
